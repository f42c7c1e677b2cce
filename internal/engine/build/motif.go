package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// An optimiser rewrites a few neighbours at a time, and must check who else needs their values. Random weights never
// look like what it seeks, so these cases go through every short chain of the things that it knows.

// A link is how a vertex reads the one before it, and perhaps a second source.
type link struct {
	weight, second, bias float64
	// skips says that the second source is the vertex two back, and not an input.
	skips bool
}

var (
	bareLink  = link{weight: 1}
	denseLink = link{weight: 1.25, second: -0.5, bias: 0.25}
	// layerLinks are also an activation on its own, a scale, a negation, a shift and a normalisation.
	layerLinks = []link{denseLink, bareLink, {weight: 1.5}, {weight: -1}, {weight: 1, bias: -0.75}, {weight: -0.75, bias: 0.5}}
	graphLinks = append(slices.Clip(layerLinks), link{weight: 1, second: 1}, link{weight: 1, second: 1, skips: true})
)

// A use is what needs a vertex's value, beside the next of its chain.
type use int

const (
	noOtherUse use = iota
	asOutput
	bySecondReader
)

type motifVertex struct {
	link
	activation string
	use        use
}

// A motif is a dense vertex, and the one or two that follow it.
type motif []motifVertex

// motifs has every chain of three over the identity, a kinked activation and a curve, and those of two over all the activations.
func motifs(info spec.Info, links []link) (all []motif) {
	if info.OneActivation || len(info.Activations) == 0 || arithmetic.Of(info.Precision).Largest() < 4 {
		return nil
	}
	fits := func(depth int) bool {
		return depth >= info.Limits.MinDepth && depth <= cmp.Or(info.Limits.Depth, depth)
	}
	if fits(2) {
		all = slices.DeleteFunc(chains(2, links, info.Activations), func(m motif) bool {
			return m[1].link != bareLink && m[0].activation != spec.Identity && m[1].activation != spec.Identity
		})
	}
	if fits(3) {
		all = append(all, chains(3, links, typicalActivations(info))...)
	}
	return all
}

func typicalActivations(info spec.Info) (names []string) {
	is := func(wanted string) func(string) bool { return func(name string) bool { return name == wanted } }
	bends := func(name string) bool { return name != spec.Identity }
	curves := func(name string) bool { return !activation.Named(name).Exact() }
	for _, wishes := range [][]func(string) bool{{is(spec.Identity)}, {is(spec.ReLU), bends}, {is(spec.Tanh), curves, bends}} {
		names = append(names, preferred(info.Activations, wishes...)[0])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func chains(length int, links []link, activations []string) (all []motif) {
	before := []motif{nil}
	if length > 1 {
		before = chains(length-1, links, activations)
	} else {
		links = []link{denseLink}
	}
	for _, m := range before {
		for _, l := range links {
			for _, name := range activations {
				all = append(all, append(slices.Clip(m), motifVertex{link: l, activation: name}))
			}
		}
	}
	return all
}

// GraphMotifs returns builders of graphs that have the motifs side by side, each also with every other use of an inner vertex.
func GraphMotifs(info spec.Info) (builders []func(*Builder) Sample) {
	const mostOutputs, outputsOfOne, parametersOfOne = 96, 2, 11
	together := min(cmp.Or(info.Limits.Width, mostOutputs), mostOutputs) / outputsOfOne
	together = min(together, cmp.Or(info.Limits.Parameters, math.MaxInt)/parametersOfOne)
	if together == 0 || info.Limits.WidthMultiple > 1 || !slices.Contains(info.Forms, spec.FormGraph) {
		return nil
	}
	var all []motif
	for _, m := range motifs(info, graphLinks) {
		all = append(all, m)
		for inner := range len(m) - 1 {
			for _, u := range []use{asOutput, bySecondReader} {
				all = append(all, slices.Clone(m))
				all[len(all)-1][inner].use = u
			}
		}
	}
	for some := range slices.Chunk(all, together) {
		builders = append(builders, func(b *Builder) Sample { return b.motifGraph(some) })
	}
	return builders
}

func (b *Builder) motifGraph(motifs []motif) Sample {
	b.Form = spec.FormGraph
	f, one := &Frame{}, b.motifUnit()
	x := f.addInputs(2)
	add := func(v motifVertex, before, second int) int {
		u := &f.units[f.add(b.Usual(v.activation), before)]
		if u.weights, u.bias = []float64{v.weight}, v.bias*one; v.second != 0 {
			u.sources, u.weights = append(u.sources, second), append(u.weights, v.second)
		}
		return len(f.units) - 1
	}
	for _, m := range motifs {
		twoBack, before := x[1], x[0]
		for i, v := range m {
			second := x[1]
			if v.skips {
				second = twoBack
			}
			twoBack, before = before, add(v, before, second)
			if v.use == bySecondReader {
				f.outputs = append(f.outputs, add(motifVertex{link: link{weight: 0.5, bias: 1}, activation: m[0].activation}, before, 0))
			} else if v.use == asOutput || i == len(m)-1 {
				f.outputs = append(f.outputs, before)
			}
		}
	}
	return Sample{f.Graph(), b.motifRows(len(x))}
}

// LayerMotifs returns a builder for each motif, with a layer for each vertex.
func LayerMotifs(info spec.Info) (builders []func(*Builder) Sample) {
	if !slices.Contains(info.Forms, spec.FormLayers) {
		return nil
	}
	for _, m := range motifs(info, layerLinks) {
		builders = append(builders, func(b *Builder) Sample { return b.motifLayers(m) })
	}
	return builders
}

func (b *Builder) motifLayers(m motif) Sample {
	b.Form = spec.FormLayers
	width, one := b.Width(2), b.motifUnit()
	var ls spec.Layers
	for _, v := range m {
		l := spec.Layer{Weights: edit.NewRows(width, width, 0), Biases: make([]float64, width), Activation: b.Usual(v.activation)}
		for j, row := range l.Weights {
			row[(j+1)%width] = v.second
			if row[j], l.Biases[j] = v.weight, v.bias*one/float64(1+j%2); j%2 == 1 && math.Abs(v.weight) != 1 { // each channel has a scale of its own
				row[j] = 0.5
			}
		}
		ls = append(ls, l)
	}
	return Sample{ls, b.motifRows(width)}
}

// motifUnit scales the inputs and biases, so that the sums stay within what is judged.
func (b *Builder) motifUnit() float64 { return math.Ldexp(1, min(math.Ilogb(b.largestSum()/32), 0)) }

// motifRows bring a dense vertex's sum to either side of 0: by less than a shift, by more, and past any clip.
func (b *Builder) motifRows(width int) (rows [][]float64) {
	unit := b.motifUnit()
	for _, pair := range [][]float64{{1.5, 0.5}, {-1, 0.75}, {0.5, 0.75}, {-0.5, -0.5}, {6, -2}, {-3, 1.5}} {
		rows = append(rows, edit.Cycled([]float64{pair[0] * unit, pair[1] * unit}, width))
	}
	return rows
}
