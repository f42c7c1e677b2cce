package edit

import (
	"slices"

	"example.com/ffcheck/spec"
)

// OnLayers makes change leave graphs alone. Boundary i of layers is what layer i takes in: 0 is the inputs.
func OnLayers(change func(*Net, spec.Layers)) func(*Net) {
	return func(n *Net) {
		if ls, ok := LayersOf(n.Network); ok && len(ls) > 0 {
			change(n, ls)
		}
	}
}

// at returns the values at a boundary.
func (t trace) at(widths []int, boundary int) []float64 {
	first := 0
	for _, width := range widths[:boundary] {
		first += width
	}
	values := make([]float64, widths[boundary])
	for i := range values {
		values[i] = t.values[first+i].Mid
	}
	return values
}

// DropNeurons removes the neurons, or inputs, from lo up to hi at a boundary.
// With fold, what they gave the next layer at the last row goes into its biases.
func (n *Net) DropNeurons(boundary, lo, hi int, fold bool) {
	ls, _ := LayersOf(n.Network)
	if boundary > len(ls) {
		return
	}
	widths := ls.Widths()
	if _, quantized := n.Network.(*spec.Quantized); fold && quantized {
		n.HoldValues()
	} else if fold && boundary < len(ls) {
		if t, ok := n.lastTrace(); ok {
			values := t.at(widths, boundary)
			for j, row := range ls[boundary].Weights {
				for k := lo; k < min(hi, len(row)); k++ {
					ls[boundary].Biases[j] += row[k] * values[k]
				}
			}
		}
	}
	if boundary == 0 {
		n.dropColumns(widths[0], func(i int) bool { return lo <= i && i < hi })
	} else {
		n.reshapeLayer(boundary-1, func(width int) []int { return Cut(Span(0, width), lo, hi) })
	}
	if boundary < len(ls) {
		for j, row := range ls[boundary].Weights {
			ls[boundary].Weights[j] = Cut(row, lo, hi)
		}
	}
}

// Resize gives a boundary that width, by dropping its last neurons or repeating its first.
func (n *Net) Resize(boundary, width int) {
	n.HoldValues()
	ls, _ := LayersOf(n.Network)
	resize := func(rows [][]float64) {
		for i, row := range rows {
			rows[i] = Cycled(row, width)
		}
	}
	if boundary == 0 {
		resize(n.Rows)
	} else {
		n.reshapeLayer(boundary-1, func(old int) []int { return Cycled(Span(0, old), width) })
	}
	if boundary < len(ls) {
		resize(ls[boundary].Weights)
	}
}

// DropLayers removes the layers from lo up to hi. With fold, the next layer keeps its sums:
// at every row if it becomes the first, and otherwise at the last row.
func (n *Net) DropLayers(lo, hi int, fold bool) {
	ls, _ := LayersOf(n.Network)
	if hi = min(hi, len(ls)); lo >= hi {
		return
	} else if q, ok := n.Network.(*spec.Quantized); ok {
		n.dropQuantizedLayers(q, lo, hi, fold)
		return
	}
	widths, kept := ls.Widths(), spec.Layers(Cut(ls, lo, hi))
	var traces []trace
	if fold && hi < len(ls) {
		traces = n.traces(n.Rows)
	}
	switch {
	case len(kept) == 0:
	case hi == len(ls):
		if n.Form == spec.FormMLP {
			kept[lo-1].Activation = spec.Named(spec.Identity)
		}
	case lo == 0 && traces != nil:
		for i, t := range traces {
			n.Rows[i] = t.at(widths, hi)
		}
	default:
		for j, row := range kept[lo].Weights {
			kept[lo].Weights[j] = Cycled(row, widths[lo])
		}
		if traces != nil {
			t := traces[len(traces)-1]
			sums, values := trace{values: t.sums}.at(widths, hi+1), t.at(widths, lo)
			for j, row := range kept[lo].Weights {
				kept[lo].Biases[j] = sums[j]
				for k, w := range row {
					kept[lo].Biases[j] -= w * values[k]
				}
			}
		}
	}
	n.Network = kept
}

// PassThrough returns a layer that hands each of its inputs to one neuron.
func PassThrough(width int, a spec.Activation) spec.Layer {
	l := spec.Layer{Weights: make([][]float64, width), Biases: make([]float64, width), Activation: a}
	for i := range l.Weights {
		l.Weights[i] = make([]float64, width)
		l.Weights[i][i] = 1
	}
	return l
}

// InForm returns the same function as a network that can travel in that form, if there is one.
// Layers with one activation become an MLP by gaining an identity layer.
func InForm(network spec.Network, form spec.Form) (spec.Network, bool) {
	ls, layered := network.(spec.Layers)
	switch _, quantized := network.(*spec.Quantized); {
	case quantized:
		return network, form == spec.FormQuantized || form == spec.FormONNX
	case form == spec.FormONNX, layered != (form == spec.FormGraph) && (form != spec.FormMLP || ls.IsMLP()):
		return network, true
	case network.Validate() != nil:
		return network, layered && form != spec.FormGraph
	case form == spec.FormGraph:
		g := ls.Graph()
		TidyNames(nil, g)
		return g, true
	case !layered:
		ls, err := network.Graph().Layers()
		if err != nil {
			return network, false
		}
		return InForm(ls, form)
	}
	_, r := ls.Dims()
	ls = append(slices.Clip(ls), PassThrough(r, spec.Named(spec.Identity)))
	return ls, ls.IsMLP()
}

// Size returns the number of vertices and edges that n has, or would have as a graph.
func Size(n spec.Network) (vertices, edges int) {
	ls, layered := LayersOf(n)
	if !layered {
		return len(n.Graph().Vertices), len(n.Graph().Edges)
	}
	vertices, _ = ls.Dims()
	for _, l := range ls {
		vertices += len(l.Weights)
		for _, row := range l.Weights {
			edges += len(row)
		}
	}
	return vertices, edges
}
