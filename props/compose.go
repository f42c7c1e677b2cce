package props

import (
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

func composeProperties(info spec.Info) []*property {
	front, back := leastParts(info, slices.Contains(info.Forms, spec.FormMLP))
	return []*property{
		{name: "compose/layers", cases: 200, forms: build.LayerForms(info), build: splitLayers, notApplicable: needsDepth(info, front+back)},
		{name: "compose/graph", cases: 200, forms: build.LayerForms(info), build: layersAsGraph, notApplicable: when(len(build.GraphForms(info)) == 0, noGraphs)},
	}
}

// leastParts returns the fewest layers before and after a split. The front part of an MLP gains an identity layer.
func leastParts(info spec.Info, mlp bool) (front, back int) {
	back = max(info.Limits.MinDepth, 1)
	if mlp {
		return max(back-1, 1), back
	}
	return back, back
}

// splitLayers runs the parts of a network one after another, each on what the evaluator made of the one before, and then the whole.
func splitLayers(b *build.Builder, _ int) (spec.Case, error) {
	front, back := leastParts(b.Info, b.Form == spec.FormMLP)
	ls, rows, err := mixedLayers(b, front+back)
	if err != nil {
		return spec.Case{}, err
	}
	return inParts(b, rows, front, back, len(ls), func(start, end int) spec.Network { return inForm(ls[start:end], b.Form) })
}

// inParts is splitLayers for a network of that depth, from which layers cuts a part.
func inParts(b *build.Builder, rows [][]float64, front, back, depth int, layers func(start, end int) spec.Network) (spec.Case, error) {
	var s callList
	everywhere, split, start := b.Chance(0.3), b.Int(front, depth-back), 0
	for end := 1; end <= depth; end++ {
		if end == split || end == depth || everywhere && back == 1 {
			part := spec.Call{Network: s.add(layers(start, end), b.Form), Chained: start > 0, Close: true}
			if start == 0 {
				part.Inputs = rows
			}
			s.calls, start = append(s.calls, part), end
		}
	}
	s.once(layers(0, depth), b.Form, rows)
	return s.done()
}

// layersAsGraph compares layers with their graph, or a sparse MLP with its zero-filled layers.
func layersAsGraph(b *build.Builder, _ int) (spec.Case, error) {
	frame := b.Sparse
	if b.Chance(0.4) {
		frame = func() *build.Frame { return b.Layers(1) }
	}
	sample := b.Mixed(frame)
	g := inForm(sample.Network, spec.FormGraph).Graph()
	ls, err := g.Layers()
	if err != nil {
		return spec.Case{}, build.ErrUnsuitable
	}
	var s callList
	s.once(inForm(ls, b.Form), b.Form, sample.Rows)
	s.once(g, choice.Pick(b.Source, build.GraphForms(b.Info)...), sample.Rows)
	return s.done()
}
