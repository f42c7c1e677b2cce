package feature

import (
	"cmp"
	"math"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

var heads = []*Feature{headOf(spec.Softmax, "8.1"), headOf(spec.LogSoftmax, "8.2"), largeLogit}

func headOf(head spec.Head, clause string) *Feature {
	return &Feature{
		name: string(head), text: "the head " + string(head), specificity: Distinctive, Clause: clause,
		test: func(s *Survey) bool {
			return anyOf(s.plan.Networks, func(n *trial.Network) bool { return n.Head == head })
		},
		remove: func(p *trial.Plan, _ Need) spec.Case { return edit.WithoutHead(p.Case, head) },
		hint: func(_ spec.Info, got float64, _ judge.Interval) string {
			switch {
			case math.IsInf(got, -1) && head == spec.LogSoftmax:
				return "The logarithm of a probability that underflows is infinite. Compute s - max - log(sum(exp(s - max))), with each row's own maximum."
			case math.IsNaN(got) || math.IsInf(got, 0):
				return "exp overflows or underflows, unless each row's own maximum is first taken from its logits."
			}
			return ""
		},
	}
}

// ordinaryLogit is the size up to which exp neither overflows nor underflows, even of a difference in float16.
const ordinaryLogit = 4

// largeLogit is the region of a head's bug. Small numbers can add up to such a logit.
var largeLogit = &Feature{
	name: "large-logit", text: "a logit whose size is above 4", specificity: Distinctive, IsNumber: true,
	test: func(s *Survey) bool { return largestLogit(s.plan) > ordinaryLogit },
	remove: func(p *trial.Plan, _ Need) spec.Case {
		for try := 0; try < 8 && largestLogit(p) > ordinaryLogit; try++ { // a curve need not shrink as fast as its argument
			_, excess := math.Frexp(largestLogit(p) / ordinaryLogit)
			hasHead := func(k int) bool { return p.Networks[k].Head != "" }
			p = cmp.Or(p.Edited(edit.Nets(p.Case, hasHead, func(n *edit.Net) { scaleOutputs(n, -excess-try) })), p)
		}
		return p.Case
	},
}

func largestLogit(p *trial.Plan) (largest float64) {
	for _, call := range p.Calls {
		if n := p.Networks[call.Network]; n.Head != "" && call.Want != nil {
			for _, row := range call.Inputs {
				logits, _ := reference.Eval(n.Network, row)
				for _, logit := range logits {
					if size := math.Abs(logit); size <= math.MaxFloat64 {
						largest = max(largest, size)
					}
				}
			}
		}
	}
	return largest
}

// scaleOutputs multiplies the outputs' sums by a power of two.
func scaleOutputs(n *edit.Net, exponent int) {
	scale := func(x *float64) { *x = math.Ldexp(*x, exponent) }
	switch network := n.Network.(type) {
	case spec.Layers:
		(&edit.Net{Network: network[len(network)-1:]}).Numbers(edit.Weight|edit.Bias, scale)
	case *spec.Graph:
		isOutput := map[string]bool{}
		for _, id := range network.Outputs {
			isOutput[id] = true
		}
		for v, vertex := range network.Vertices {
			if isOutput[vertex.ID] {
				scale(&network.Vertices[v].Bias)
			}
		}
		for e, edge := range network.Edges {
			if isOutput[edge.To] {
				scale(&network.Edges[e].Weight)
			}
		}
	}
}
