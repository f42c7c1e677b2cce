package feature

import (
	"cmp"
	"math"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// vertexFacts are a vertex's intervals at one row, and the sizes of the weights other than 0 on the edges that leave it.
type vertexFacts struct {
	sum, value         judge.Interval
	lightest, heaviest float64
}

// eachVertex visits those of every row of a valid call, as far as they are bounded.
func eachVertex(p *trial.Plan, visit func(vertexFacts)) {
	eachGraph(p, func(call trial.Call, g *spec.Graph) {
		lightest, heaviest := map[string]float64{}, map[string]float64{}
		for _, e := range g.Edges {
			if size := math.Abs(e.Weight); size > 0 {
				lightest[e.From], heaviest[e.From] = min(cmp.Or(lightest[e.From], size), size), max(heaviest[e.From], size)
			}
		}
		for _, row := range call.Inputs {
			sums, values := call.Judge.Vertices(row)
			for i, v := range g.Vertices {
				if values[i].Bounded() {
					visit(vertexFacts{sums[i], values[i], cmp.Or(lightest[v.ID], 1), heaviest[v.ID]})
				}
			}
		}
	})
}

// eachGraph visits each valid call, with its vertices in the order of its judge. A quantised network has none.
func eachGraph(p *trial.Plan, visit func(trial.Call, *spec.Graph)) {
	for _, call := range p.Calls {
		n := p.Networks[call.Network]
		if _, quantized := n.Network.(*spec.Quantized); call.Want == nil || quantized {
			continue
		}
		g := n.Network.Graph()
		if n.Kind == trial.WrongOrder {
			g = edit.InOrder(g)
		}
		visit(call, g)
	}
}
