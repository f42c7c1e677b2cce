package feature

import (
	"cmp"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// The counts are sizes that other sizes add or multiply up to.
var (
	vertices = sized(Feature{name: "vertices", text: "%s vertices", specificity: Common}, size{least: 3, resize: resizeVertices, isCount: true,
		measure: perGraph(func(g *graphFacts) int { return len(g.Vertices) })})
	weights = sized(Feature{name: "weights", text: "%s weights", specificity: Common}, size{least: 2, resize: resizeWeights, isCount: true,
		measure: both(perLayers(func(ls *spec.Layers) int { _, edges := edit.Size(*ls); return edges }), perGraph(func(g *graphFacts) int { return len(g.Edges) }))})
	layerWeights = sized(Feature{name: "layer-weights", text: "a layer with %s weights", specificity: Common}, size{least: 2, resize: resizeLayerWeights, isCount: true,
		measure: perLayer(func(l *spec.Layer) int { return len(l.Weights) * len(l.Weights[0]) })})
	work = sized(Feature{name: "work", text: "a batch times weights of %s", specificity: Common}, size{least: 2, resize: resizeWork, isCount: true,
		measure: perCall(func(c *callFacts) int { return len(c.Inputs) * c.weights })})
)

// justAbovePassing lowers a count's need. The smallest case may lie well past the threshold, since a product moves in large steps.
func justAbovePassing(x *Probe, need Need) (Need, bool) {
	if without := Remove(x.Plan, need); without != nil {
		z := Of(need).size
		need = atLeast(need.Feature, max(z.largest(SurveyOf(without))+1, z.least))
	}
	return need, false
}

// Bulk returns the need of a case that may only be too large for its time limit: a fraction of its size, below which it passes.
// The fraction leaves room for a slower day, and takes few probes, since each that fails lasts the whole limit.
func (x *Probe) Bulk() (Need, bool) {
	survey := SurveyOf(x.Plan)
	for _, fraction := range []int{4, 32} {
		for _, f := range []*Feature{weights, work} {
			n := f.size.largest(survey) / fraction
			if n < f.size.least || f == work && work.size.largest(survey) == weights.size.largest(survey) {
				continue
			}
			if need := atLeast(f.name, n); x.Passes(Remove(x.Plan, need)) {
				return need, true
			}
		}
	}
	return Need{}, false
}

// resizeVertices drops the last neurons but one, and then the last inputs.
func resizeVertices(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, nil, func(n *edit.Net, g *spec.Graph, x *edit.Index) {
		gone, excess := edit.Set{}, len(g.Vertices)-to(len(g.Vertices))
		spare := min(excess, len(g.Vertices)-len(g.Inputs)-1)
		for v, vertex := range slices.Backward(g.Vertices) {
			if !x.IsInput[v] && len(gone) < spare {
				gone[vertex.ID] = true
			}
		}
		for _, id := range g.Inputs[max(len(g.Inputs)-(excess-spare), 1):] {
			gone[id] = true
		}
		edit.KeepingFed(g, func() { n.DropExposing(gone) })
	})
}

func resizeWeights(p *trial.Plan, to func(int) int) spec.Case {
	unit := max(p.Rules.Info.Limits.WidthMultiple, 1)
	return onLayersOrGraph(p, func(n *edit.Net, ls spec.Layers) {
		_, count := edit.Size(ls)
		for most := to(count); count > most && n.Depth() > 0; _, count = edit.Size(n.Network) {
			ls, _ = edit.LayersOf(n.Network)
			widths := ls.Widths()
			if widest := slices.Max(widths); widest > unit && len(widths) < 64 {
				n.Resize(slices.Index(widths, widest), max(min(widest*most/count, widest-1)/unit*unit, unit))
			} else {
				n.DropLayers(min(n.Depth()*most/count, n.Depth()-1), n.Depth(), false)
			}
		}
	}, func(n *edit.Net, g *spec.Graph, _ *edit.Index) {
		if len(g.Edges) > 0 {
			g.Edges = g.Edges[:min(to(len(g.Edges)), len(g.Edges))]
		}
		if gone := edit.Sourceless(g); len(gone) < len(g.Vertices)-len(g.Inputs) {
			n.DropExposing(gone)
		}
	})
}

func resizeLayerWeights(p *trial.Plan, to func(int) int) spec.Case {
	unit := max(p.Rules.Info.Limits.WidthMultiple, 1)
	return onLayersOrGraph(p, func(n *edit.Net, ls spec.Layers) {
		widths := ls.Widths()
		for i := range ls {
			for most := to(widths[i] * widths[i+1]); widths[i]*widths[i+1] > most && max(widths[i], widths[i+1]) > unit; {
				wider, other := i, i+1
				if widths[other] > widths[wider] {
					wider, other = other, wider
				}
				widths[wider] = max(most/widths[other]/unit*unit, unit)
				n.Resize(wider, widths[wider])
			}
		}
	}, nil)
}

// resizeWork shortens the batches, and cuts the networks if a single row is too much.
func resizeWork(p *trial.Plan, to func(int) int) spec.Case {
	most := 0
	for _, call := range SurveyOf(p).calls {
		most = max(most, to(len(call.Inputs)*call.weights))
	}
	p = cmp.Or(p.Edited(resizeWeights(p, func(n int) int { return min(n, most) })), p)
	calls := SurveyOf(p).calls
	return edit.EachCall(p.Case, func(i int, call *spec.Call) {
		if rows := max(most/max(calls[i].weights, 1), 1); rows < len(call.Inputs) {
			call.Inputs = call.Inputs[len(call.Inputs)-rows:]
		}
	})
}
