package feature

import (
	"cmp"
	"math"
	"sort"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// modestGradient is under any bound that people clip at.
const modestGradient = 0x1p-6

// largeGradient is the need of a backward pass that clips. Gradients are linear in the cotangents, so scaling those changes nothing else.
var largeGradient = &Feature{
	name: "large-gradient", text: "a gradient that is not small", specificity: Distinctive, IsNumber: true, unlisted: true, costly: true,
	test:   func(s *Survey) bool { return largestGradient(s.plan) >= modestGradient },
	within: func(s *Survey, need Need) bool { return inRange(need, largestGradient(s.plan)) },
	words: func(need Need) string {
		return "a gradient on the way back whose size is roughly " + rangeText(need, 5)
	},
	remove: func(p *trial.Plan, need Need) spec.Case {
		return withGradientsUnder(p, *cmp.Or(need.From, new(modestGradient))/16)
	},
	apart: large.apart,
	narrow: func(x *Probe, need Need) (Need, bool) {
		bound := func(doublings int) float64 { return math.Ldexp(modestGradient, doublings) }
		failing := sort.Search(math.Ilogb(largestGradient(x.Plan)/modestGradient)+1, func(doublings int) bool {
			return !x.Passes(x.Plan.Edited(withGradientsUnder(x.Plan, bound(doublings))))
		})
		need.From = new(bound(failing - 2)) // the last that passed may have been half its bound
		return need, false
	},
}

// largestGradient returns the size of the largest by any number or value, for one row or for a batch.
func largestGradient(p *trial.Plan) (largest float64) {
	note := func(x float64) {
		if size := math.Abs(x); size <= math.MaxFloat64 {
			largest = max(largest, size)
		}
	}
	for _, call := range p.Calls {
		if call.Gradient == nil {
			continue
		}
		for _, want := range call.Gradient.Want {
			note(want.Mid)
		}
		// The reference is slow. In a very large case, some wanted gradient is about as large as any other.
		const mostWork = 1 << 15
		n := p.Networks[call.Network].Network
		if _, weights := edit.Size(n); weights*len(call.Inputs) > mostWork {
			continue
		}
		g := n.Graph()
		for i, row := range call.Inputs {
			for _, size := range adjointSizes(g, row, call.Gradient.Cotangents[i]) {
				note(size)
			}
		}
	}
	return largest
}

// adjointSizes returns, for each vertex, the sum of the sizes of what flows back to its value.
func adjointSizes(g *spec.Graph, row, cotangent []float64) map[string]float64 {
	theta, _, err := reference.Gradient(g, row, cotangent)
	if err != nil {
		return nil
	}
	bySum, byBias, sizes := map[string]float64{}, theta[len(g.Edges):], map[string]float64{}
	for _, v := range g.Vertices {
		if v.Activation.Name != "" {
			bySum[v.ID], byBias = byBias[0], byBias[1:]
		}
	}
	for i, id := range g.Outputs {
		sizes[id] = math.Abs(cotangent[i])
	}
	for _, e := range g.Edges {
		sizes[e.From] += math.Abs(e.Weight * bySum[e.To])
	}
	return sizes
}

// withGradientsUnder scales the cotangents down, though not so far that small gradients underflow and hide a bug.
func withGradientsUnder(p *trial.Plan, bound float64) spec.Case {
	c, format := p.Case, p.Rules.Format()
	_, excess := math.Frexp(largestGradient(p) / bound)
	c.Cotangents = edit.CloneRows(c.Cotangents)
	for _, row := range c.Cotangents {
		for i, x := range row {
			row[i] = format.Round(math.Ldexp(x, -min(max(excess, 0), format.MaxExponent/2)))
		}
	}
	return c
}
