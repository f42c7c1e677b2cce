package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A kernel may be chosen by a layer's size and by its place in the network. These cases isolate one layer: the layers before it
// only give it operands, and those after it only carry its values to the outputs.

// An isolation is a layer's size, and how many layers lie before and after it.
type isolation struct {
	block
	before, after int
	// second gives the layer another activation than the clearest: a curve, if there is one.
	second bool
}

// isolations has each size in each place, as far as the limits allow.
func isolations(l spec.Limits) (all []isolation) {
	const wide, far = 1100, 12
	for _, around := range [][2]int{{0, 0}, {0, 1}, {1, 1}, {1, 0}} {
		for _, size := range []block{largeBlock, {1, wide, laneCount}, {1, laneCount, wide}} {
			if !over(around[0]+1+around[1], l.Depth) {
				all = append(all, isolation{block: size, before: around[0], after: around[1]})
			}
		}
	}
	for _, around := range [][2]int{{0, far}, {far, 1}, {far, 0}} {
		if !over(4, l.Depth) {
			all = append(all, isolation{block: block{2, laneCount, laneCount}, before: around[0], after: around[1]})
		}
	}
	return all
}

// cutTo lowers a layer that is large in all three directions.
func (layer isolation) cutTo(most block) isolation {
	if layer.batch >= most.batch {
		layer.block = block{most.batch, min(layer.inputs, most.inputs), min(layer.outputs, most.outputs)}
	}
	return layer
}

func over(n, limit int) bool { return limit > 0 && n > limit }

// within narrows the layer until the declared width and parameters hold it. If one side is the wider, the other gives way first.
func (layer isolation) within(l spec.Limits) isolation {
	step := max(l.WidthMultiple, 1)
	others := max(min(layer.before+layer.after, cmp.Or(l.Depth, math.MaxInt)-1), l.MinDepth-1)
	narrow, wide := &layer.inputs, &layer.outputs
	if *narrow > *wide {
		narrow, wide = wide, narrow
	}
	square := *narrow == *wide
	for _, side := range []*int{narrow, wide} {
		*side = min((*side+step-1)/step*step, cmp.Or(l.Width, math.MaxInt)/step*step)
	}
	for *wide > step && over((*narrow+1)*((*wide+1)*min(1+others, 2)+*narrow*max(others-1, 0)), l.Parameters) {
		if square || *narrow == step {
			*wide -= step
		}
		*narrow = max(*narrow-step, step)
	}
	return layer
}

// isolatedSizes has the cases of each isolation.
func isolatedSizes(info spec.Info, backward bool) (sizes []Size) {
	add := func(s shape, layer isolation, fill isolatingFill) {
		if s.suits(info) {
			sizes = append(sizes, Size{&dimension{shape: s, build: func(b *Builder, _ int) Sample { return b.isolated(layer, fill) }}, 1})
		}
	}
	// The identity lets every number through. If sums have room, it also gives large exact cases, which show any lost term.
	mixed, hasIdentity := len(info.Activations) > 1, slices.Contains(info.Activations, spec.Identity)
	roomy := arithmetic.Of(info.Precision).Kind == arithmetic.Wide && info.Limits.Sum == 0
	for _, layer := range isolations(info.Limits) {
		large := layer.block == largeBlock
		if layer = layer.within(info.Limits); Quantizes(info) {
			for _, fainter := range []int{0, 15} {
				add(anyLayers, layer, func(b *Builder, f *Frame, layer int) []float64 { return b.fillIsolatedIntegers(f, layer, fainter) })
			}
			continue
		}
		layer.second = mixed && hasIdentity && backward // only a curve has slopes to spoil
		cheaper, other := layer.cutTo(smallerBlock), layer.cutTo(smallerBlock)
		if other.second = !layer.second; backward {
			layer = cheaper
		}
		for first := 0; first < laneCount; first += min(layer.inputs, layer.outputs) {
			lanes := func(b *Builder, f *Frame, layer int) []float64 { return b.fillLanes(f, layer, first) }
			if add(anyLayers, layer, lanes); large {
				add(layersAsGraph, layer, lanes)
			}
			if mixed && (large || !hasIdentity) {
				add(anyLayers, other, lanes)
			}
		}
		if !hasIdentity || !roomy {
			add(anyLayers, cheaper, (*Builder).weave)
		}
	}
	return sizes
}

// An isolatingFill gives a frame its numbers for the sake of one layer. It returns a row, which the whole batch repeats.
type isolatingFill func(b *Builder, f *Frame, layer int) []float64

func (b *Builder) isolated(layer isolation, fill isolatingFill) Sample {
	layer = layer.cutTo(b.blocked())
	f, index := b.isolatingFrame(layer)
	f.allocate()
	rows := edit.CloneRows(edit.Cycled([][]float64{fill(b, f, index)}, b.Batch(layer.batch)))
	if b.backward {
		b.cotangents = b.cotangentsAtEnds(len(rows), len(f.outputs))
	}
	return Sample{f.Network(b.Form), rows}
}

// isolatingFrame returns the layers, as far as the declaration allows them, and the index of the isolated one.
func (b *Builder) isolatingFrame(layer isolation) (f *Frame, index int) {
	depth := b.Depth(layer.before + 1 + layer.after)
	if len(b.Info.Activations) == 0 {
		depth = 1
	}
	if layer.before > 0 {
		index = max(depth-1-layer.after, 0)
	}
	widths := slices.Repeat([]int{b.Width(min(layer.inputs, layer.outputs, laneCount))}, depth+1)
	widths[index], widths[index+1] = b.Width(layer.inputs), b.Width(layer.outputs)
	own := b.clearest(b.Info.Activations)
	if b.Use(own); layer.second {
		own = b.Usual(choice.Pick(b.Source, preferred(b.Info.Activations,
			func(name string) bool { return !b.backward || slopeAt(name, unfadingSum) != 0 },
			func(name string) bool { return name != own.Name },
			func(name string) bool { return !activation.Named(name).Exact() },
			b.hasNoDeclaredError,
			func(name string) bool { return spec.Named(name).Apply(-1) < 0 },
		)...))
	}
	if b.Form == spec.FormMLP || b.Info.OneActivation || b.palette[0] != identity {
		b.Use(own)
		return b.Dense(widths...), index
	}
	f = b.Dense(widths...)
	for v := range widths[index+1] {
		f.units[f.firstOf(index+1)+v].activation = own
	}
	return f, index
}

// clearest draws, among the named activations, one that hides the least of its argument.
func (b *Builder) clearest(names []string) spec.Activation {
	if len(names) == 0 {
		return identity
	}
	return b.Usual(choice.Pick(b.Source, preferred(names,
		func(name string) bool { return name == spec.Identity },
		func(name string) bool { return slopeAt(name, unfadingSum) != 0 },
		b.hasNoDeclaredError,
		func(name string) bool { return math.IsInf(activation.Named(name).Most, 1) },
		func(name string) bool { return activation.Named(name).Exact() },
	)...))
}

// everyday is a power of two that any format can hold a few times over.
func (b *Builder) everyday() float64 { return min(1, b.logitRoom()) }

// weave has every place of every layer count in some short sum, so that a term that is lost anywhere shows beside a curve's allowance.
func (b *Builder) weave(f *Frame, layer int) []float64 {
	z := make([]float64, len(f.units))
	for v := range f.inputs {
		z[v] = b.everyday() * []float64{1, -0.5, 0.5}[v%3]
	}
	for i := range len(f.widths) - 1 {
		sources, width := f.widths[i], f.widths[i+1]
		for j := range width {
			v := f.firstOf(i+1) + j
			u := &f.units[v]
			for k := j % sources; k < sources && (i >= layer || b.backward); k += width {
				weight, _ := b.carrying(identity, u.activation, b.everyday()/2)
				u.weights[k] = b.round(weight * b.everyday() * float64(1-2*((k/width+j)%2)))
			}
			target := b.everyday() * []float64{0.75, 1.5, -0.75}[(j+i)%3]
			if i > layer {
				target = b.everyday() * unfadingSum
			}
			u.bias = b.round(target - u.sum(z))
			z[v] = b.round(steeringValue(u.activation, u.sum(z)+u.bias))
		}
	}
	return z[:len(f.inputs)]
}

// carrying returns the weight and bias with which activation a passes on any change in x, a value of the activation from.
func (b *Builder) carrying(from, a spec.Activation, x float64) (weight, bias float64) {
	most := math.Ldexp(1, math.Ilogb(b.format.Largest()))
	weight = math.Ldexp(b.everyday(), -1-math.Ilogb(cmp.Or(x, 0.5)))
	if b.doubt(from, x) > 0 { // a curve's allowance does not shrink with its value
		weight = min(weight, 1)
	}
	if slope := slopeAt(a.Name, unfadingSum); !canBeExact(a) {
		weight = b.round(min(weight, 1) / math.Round(slope*16) * 16)
		return weight, b.round(unfadingSum*b.everyday() - float64(weight*x))
	}
	return b.round(math.Copysign(min(weight, max(most, 1)), x)), 0
}

// cotangentsAtEnds use every digit, at any size. Only the first and last row have any, so that a sum over the batch blurs none.
func (b *Builder) cotangentsAtEnds(rows, outputs int) [][]float64 {
	cotangents := edit.NewRows(rows, outputs, 0)
	for i := range outputs {
		cotangents[0][i] = b.round(math.Ldexp(b.Sign()*b.Real(1, 2), choice.Pick(b.Source, 0, 0, -30, 30)))
	}
	copy(cotangents[rows-1], cotangents[0])
	return cotangents
}
