package props

import (
	"fmt"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

func orderProperties(info spec.Info) []*property {
	graphs := build.GraphForms(info)
	labels := &property{name: "order/labels", cases: 300, forms: graphs, near: []string{"input-labels", "output-labels", "names"}, build: sometimesTogether(otherLabels)}
	return []*property{
		{name: "order/vertices", cases: 150, forms: graphs, near: []string{"late-input", "early-output"}, build: sometimesTogether(vertexOrders)},
		{name: "order/edges", cases: 200, forms: graphs, about: "edge-order", build: sometimesTogether(edgeOrders)},
		labels.followedBy(inTurn(build.JoinedNames())),
		{name: "order/neurons", cases: 150, forms: build.LayerForms(info), build: sometimesTogether(neuronOrders), notApplicable: needsDepth(info, 2)},
	}
}

// sometimesTogether keeps the first network of every third case loaded, since those that are loaded at once may share a plan.
func sometimesTogether(variants builder) builder {
	return func(b *build.Builder, i int) (spec.Case, error) {
		c, err := variants(b, i)
		if i%3 == 2 && len(c.Steps) > 0 {
			c.Steps[0].Close = false
		}
		return c, err
	}
}

func needsDepth(info spec.Info, depth int) string {
	limit := info.Limits.Depth
	return when(limit > 0 && limit < depth, fmt.Sprintf("it needs %d layers, and the depth is limited to %d", depth, limit))
}

func mixedGraph(b *build.Builder) (*spec.Graph, [][]float64) {
	sample := b.Mixed(b.Graph)
	return sample.Network.Graph(), sample.Rows
}

// A graph with up to this many orders gets them all.
const allOrders = 24

func vertexOrders(b *build.Builder, _ int) (spec.Case, error) {
	g, rows := mixedGraph(b)
	orders := build.Orders(g, allOrders)
	if orders == nil {
		orders = [][]int{b.Order(g), b.Order(g), b.Order(g), b.Order(g)}
	}
	var s callList
	for _, order := range orders {
		s.once(edit.Reordered(g, order), b.Form, rows)
	}
	return s.done()
}

func edgeOrders(b *build.Builder, _ int) (spec.Case, error) {
	g, rows := mixedGraph(b)
	var s callList
	s.once(g, b.Form, rows)
	s.once(b.ShuffledEdges(g), b.Form, rows)
	s.once(b.ShuffledEdges(g), b.Form, rows)
	return s.done()
}

func otherLabels(b *build.Builder, _ int) (spec.Case, error) {
	g, rows := mixedGraph(b)
	var s callList
	s.once(g, b.Form, rows)
	s.once(b.Renamed(g), b.Form, rows)
	relabelled := b.Relabelled(build.Sample{Network: g, Rows: rows})
	s.once(relabelled.Network, b.Form, relabelled.Rows)
	return s.done()
}

// mixedLayers draws at least that many layers, as layers whatever the form.
func mixedLayers(b *build.Builder, leastDepth int) (spec.Layers, [][]float64, error) {
	var f *build.Frame
	sample := b.Mixed(func() *build.Frame { f = b.Layers(leastDepth); return f })
	if ls := f.Network(spec.FormLayers).(spec.Layers); len(ls) >= leastDepth {
		return ls, sample.Rows, nil
	}
	return nil, nil, build.ErrUnsuitable
}

func inForm(n spec.Network, form spec.Form) spec.Network {
	converted, _ := edit.InForm(n, form) // if it cannot be done, the plan says so
	return converted
}

func neuronOrders(b *build.Builder, _ int) (spec.Case, error) {
	ls, rows, err := mixedLayers(b, 2)
	if err != nil {
		return spec.Case{}, err
	}
	var s callList
	s.once(inForm(ls, b.Form), b.Form, rows)
	s.once(inForm(b.PermutedNeurons(ls), b.Form), b.Form, rows)
	return s.done()
}
