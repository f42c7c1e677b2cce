package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// finish steers a graph that ends in those outputs, after making it as deep as the declaration asks.
func (b *Builder) finish(f *Frame, depth int, outputs ...int) Sample {
	for ; depth < b.Info.Limits.MinDepth; depth++ {
		outputs[0] = f.add(b.activation(), outputs[0])
	}
	batch := 1
	if f.outputs = outputs; depth <= 3 {
		batch = choice.Pick(b.Source, 1, 1, 2, 3)
	}
	return b.fillLarge(f, batch, false)
}

// spread adds vertices that each hang on one of the sources.
func (b *Builder) spread(f *Frame, count int, sources []int) []int {
	added := make([]int, count)
	for i := range added {
		added[i] = f.add(b.activation(), sources[i%len(sources)])
	}
	return added
}

func (b *Builder) fanIn(n int) Sample {
	b.sometimesExact(0.7)
	f, n := &Frame{}, b.Width(n)
	if b.Info.Limits.Depth == 1 || n > 130 || b.Chance(0.5) {
		return b.finish(f, 1, f.add(b.activation(), f.addInputs(n)...))
	}
	return b.finish(f, 2, f.add(b.activation(), b.spread(f, n, f.addInputs(b.Width(b.few())))...))
}

func (b *Builder) fanOut(n int) Sample {
	b.sometimesExact(0.8)
	f, depth := &Frame{}, 1
	source := f.addInputs(1)
	if b.Depth(2) > 1 && b.Chance(0.5) {
		source, depth = b.spread(f, 1, source), 2
	}
	return b.finish(f, depth, b.spread(f, b.Width(n), source)...)
}

// manyLabels has many inputs and outputs, but no vertex with many edges.
func (b *Builder) manyLabels(n int) Sample {
	b.sometimesExact(0.8)
	f := &Frame{}
	inputs := f.addInputs(b.Width(n))
	choice.Shuffle(b.Source, inputs)
	outputs := b.spread(f, len(inputs), inputs)
	if b.Chance(0.5) {
		choice.Shuffle(b.Source, outputs)
	}
	return b.finish(f, 1, outputs...)
}

func (b *Builder) chain(depth int) Sample {
	b.sometimesExact(0.9)
	f, depth := &Frame{}, b.Depth(depth)
	last := f.addInputs(1)[0]
	for range depth {
		last = f.add(b.activation(), last)
	}
	return b.finish(f, depth, last)
}

// span is a chain with edges from its start, and from a few places along it, that skip to its end.
func (b *Builder) span(n int) Sample {
	b.sometimesExact(1)
	f, depth := &Frame{}, b.Depth(n+1)
	f.addInputs(1)
	for v := range depth {
		f.add(b.activation(), v)
	}
	sources := []int{0, 1, b.Int(0, depth-1), depth - 1}
	sources = slices.DeleteFunc(sources, func(u int) bool { return u >= depth })
	slices.Sort(sources)
	sources = slices.Compact(sources)
	f.units[depth].sources = sources[max(len(sources)-b.Width(len(sources)), 0):]
	return b.finish(f, depth, depth)
}

// diamonds doubles the number of paths at every level or two.
func (b *Builder) diamonds(depth int) Sample {
	b.sometimesExact(1)
	f, depth, waist := &Frame{}, b.Depth(depth), b.Chance(0.5)
	level := f.addInputs(1)
	for i := range depth {
		next := []int{f.add(b.activation(), level...)}
		if i < depth-1 && (!waist || i%2 == 0) && b.Width(2) > 1 {
			next = append(next, f.add(b.activation(), level...))
		}
		level = next
	}
	return b.finish(f, depth, level...)
}

// evolved is a sparse graph of many vertices, whose edges span any distance.
func (b *Builder) evolved(size int) Sample {
	b.sometimesExact(1)
	f := &Frame{}
	f.addInputs(b.Width(b.Int(2, 12)))
	levels, used := make([]int, len(f.units)), make([]bool, len(f.units))
	deepest := cmp.Or(b.Info.Limits.Depth, math.MaxInt)
	for range b.cappedSize(b.Int(size/2, size), 0) {
		var sources []int
		level := 0
		for range b.Width(b.Int(1, 4)) {
			if u := b.Int(0, len(f.units)-1); levels[u] < deepest && !slices.Contains(sources, u) {
				sources, level, used[u] = append(sources, u), max(level, levels[u]+1), true
			}
		}
		if len(sources) > 0 {
			slices.Sort(sources)
			f.add(b.activation(), sources...)
			levels, used = append(levels, level), append(used, false)
		}
	}
	var outputs []int
	for v := len(f.inputs); v < len(f.units); v++ {
		if !used[v] {
			outputs = append(outputs, v)
		}
	}
	if len(outputs) == 0 {
		outputs = append(outputs, f.add(b.activation(), 0))
	}
	return b.finish(f, max(slices.Max(levels), 4), outputs[len(outputs)-b.Width(len(outputs)):]...)
}

// ownAlphas gives each of n outputs an alpha of its own, as a trained PReLU has, if the declaration allows.
func (b *Builder) ownAlphas(n int) Sample {
	f, names := &Frame{}, b.withFreeAlpha()
	input := f.addInputs(1)[0]
	var outputs []int
	for k := range b.Width(n) {
		a := b.activation()
		if len(names) > 0 {
			a = b.rounded(spec.Activation{Name: names[k%len(names)], Alpha: float64(k+1) / 64})
		}
		outputs = append(outputs, f.add(a, input))
	}
	if len(names) == 0 || b.Info.Limits.MinDepth > 1 || b.attempt > 0 {
		return b.finish(f, 1, outputs...)
	}
	f.allocate()
	for _, v := range outputs { // every sum is negative in the first row, where alone an alpha shows
		f.units[v].weights[0] = b.round(0.5)
	}
	f.outputs = outputs
	return Sample{f.Graph(), [][]float64{{b.round(-1)}, {b.round(0.5)}}[:b.Batch(2)]}
}

// withFreeAlpha lists the activations whose alpha may be any number, and another at each vertex.
func (b *Builder) withFreeAlpha() []string {
	return slices.DeleteFunc(slices.Clone(b.Info.Activations), func(name string) bool {
		return b.Info.OneActivation || !spec.Named(name).HasAlpha() || len(b.Info.Alphas[name]) > 0
	})
}

// nearCopies has outputs of that fan-in which differ from the first in one thing, as an optimiser that merges equal vertices must see.
func (b *Builder) nearCopies(fanIn int) Sample {
	b.sometimesExact(1)
	f, a, free := &Frame{}, b.activation(), b.withFreeAlpha()
	if len(free) > 0 {
		a = b.rounded(spec.Activation{Name: choice.Pick(b.Source, free...), Alpha: 0.5})
	}
	inputs := f.addInputs(b.Width(fanIn + 1))
	sources := inputs[:b.Width(min(fanIn, len(inputs)))]
	last := len(sources) - 1
	changes := []func(*unit){
		func(*unit) {},
		func(u *unit) { u.activation.Alpha -= keptIf(len(free) > 0, 0.25) },
		func(u *unit) { u.activation = b.passThrough(a) },
		func(u *unit) { u.bias += b.unit },
		func(u *unit) { u.weights[last]++ },
		func(u *unit) { u.weights[0], u.weights[last] = u.weights[last], u.weights[0] },
		func(u *unit) { u.sources = inputs[len(inputs)-len(sources):] },
	}
	var outputs []int
	for range b.Width(len(changes)) {
		outputs = append(outputs, f.add(a, sources...))
	}
	b.finish(f, 1, slices.Clone(outputs)...)
	for k, v := range outputs {
		u := &f.units[v]
		for i := range u.weights {
			u.weights[i] = float64(1 + i%3)
		}
		u.bias = b.unit
		changes[k%len(changes)](u)
	}
	rows := b.wholeRows(b.Batch(2), len(inputs))
	for i := range rows[0] { // a sum below 0, where an alpha shows
		rows[0][i] = -b.unit * float64(2+i%2)
	}
	return Sample{f.Network(b.Form), rows}
}
