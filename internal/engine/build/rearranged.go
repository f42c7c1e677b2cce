package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A cache's key may hold a list as a set, a matrix without its places, or only what it works out from the scales.
// These twins have the same parts, in another arrangement.

// A twinning returns a network and its twin.
type twinning func(b *Builder, width int) (Sample, spec.Network)

var (
	matrixTwinnings = []twinning{
		inMatrix(func(w [][]float64) { // the neurons
			for i := range len(w) / 2 {
				for k := range w[i] {
					w[i][k], w[len(w)-1-i][k] = w[len(w)-1-i][k], w[i][k]
				}
			}
		}),
		inRows(slices.Reverse),
		inMatrix(func(w [][]float64) { // transposed
			for i := range min(len(w), len(w[0])) {
				for k := range i {
					w[i][k], w[k][i] = w[k][i], w[i][k]
				}
			}
		}),
		inRows(func(row []float64) { _ = slices.DeleteFunc(row, func(w float64) bool { return w == 0 }) }), // which leaves the zeros last
		inRows(func(row []float64) {
			for k := range row {
				row[k] = 0 - row[k]
			}
		}),
	}
	graphTwinnings = []twinning{
		inGraph(func(g *spec.Graph) { slices.Reverse(g.Inputs) }),
		inGraph(func(g *spec.Graph) { slices.Reverse(g.Outputs) }),
		inGraph(func(g *spec.Graph) { slices.Reverse(inner(g.Inputs)) }),
		inGraph(func(g *spec.Graph) { slices.Reverse(inner(g.Outputs)) }),
		inGraph(func(g *spec.Graph) { slices.Reverse(g.Edges) }),
		inGraph(func(g *spec.Graph) { slices.Reverse(g.Vertices[:len(g.Inputs)]) }),
		inGraph(func(g *spec.Graph) { slices.Reverse(g.Vertices[len(g.Vertices)-len(g.Outputs):]) }),
	}
	scaleTwinnings = []twinning{
		inScales(func(q *spec.Quantized) { slices.Reverse(q.Layers[0].WeightScales) }),
		inScales(func(q *spec.Quantized) { // the same multipliers, but another clamp at 6
			q.Input.Scale *= 2
			for i := range q.Layers {
				q.Layers[i].Output.Scale *= 2
			}
		}),
	}
)

// Rearrangements returns a builder for each such pair, small and large enough to be packed, in each declared form.
func Rearrangements(info spec.Info) (builders []func(*Builder) (Sample, spec.Network)) {
	for _, form := range info.Forms {
		twinnings := matrixTwinnings
		if Quantizes(info) {
			twinnings = slices.Concat(twinnings, scaleTwinnings)
		} else if slices.Contains(GraphForms(info), form) {
			twinnings = slices.Concat(twinnings, graphTwinnings)
		}
		for _, twins := range twinnings {
			for _, width := range []int{4, 7, 35} {
				builders = append(builders, func(b *Builder) (Sample, spec.Network) {
					b.Form = form
					return twins(b, width)
				})
			}
		}
	}
	return builders
}

// gappedLayer fills a square layer that lacks a third of its weights.
func (b *Builder) gappedLayer(width int) (f *Frame, rows [][]float64) {
	b.Use(b.clearest())
	f = b.Shaped(width, width)
	f.allocate()
	for v := len(f.inputs); v < len(f.units); v++ {
		u := &f.units[v]
		for k := range u.weights {
			u.weights[k] = keptIf((v+k)%3 > 0, b.nonzero(3))
		}
		u.bias = b.unit * b.nonzero(3)
	}
	if Quantizes(b.Info) {
		c := b.drawCalibration(f, 1)
		return f, c.quantize(f, b.integerRows(b.Batch(4), len(f.inputs), c))
	}
	return f, b.wholeRows(b.Batch(4), len(f.inputs))
}

// inMatrix changes the last layer's weights, which the frame shares.
func inMatrix(change func(w [][]float64)) twinning {
	return func(b *Builder, width int) (Sample, spec.Network) {
		f, rows := b.gappedLayer(width)
		original := f.Network(b.Form).Clone()
		ls, _ := edit.LayersOf(f.Network(spec.FormLayers))
		change(ls[len(ls)-1].Weights)
		return Sample{original, rows}, f.Network(b.Form)
	}
}

func inRows(change func(row []float64)) twinning {
	return inMatrix(func(w [][]float64) {
		for _, row := range w {
			change(row)
		}
	})
}

func inGraph(reorder func(*spec.Graph)) twinning {
	return func(b *Builder, width int) (Sample, spec.Network) {
		f, rows := b.gappedLayer(width)
		twin := f.Graph()
		reorder(twin)
		return Sample{f.Graph(), rows}, twin
	}
}

// inner leaves out both ends, by which a hasty test takes a list for one in order.
func inner(labels []string) []string { return labels[1:max(len(labels)-1, 1)] }

// inScales starts from layers whose values pass 6, with a scale for each neuron if that is declared.
func inScales(change func(*spec.Quantized)) twinning {
	return func(b *Builder, width int) (Sample, spec.Network) {
		width = b.Width(width)
		q := b.passingOn(width, b.Depth(1))
		for i := range q.Layers {
			q.Layers[i].Activation = spec.Named(preferred(b.Info.Activations, func(name string) bool { return name == spec.ReLU6 })[0])
		}
		if first := &q.Layers[0]; b.Info.PerChannel {
			first.WeightScales = edit.Cycled(first.WeightScales, width)
			first.WeightScales[0] /= 4
		}
		twin := q.Clone().(*spec.Quantized)
		change(twin)
		return Sample{q, edit.NewRows(1, width, float64(q.Input.ZeroPoint+40))}, twin
	}
}
