package feature

import (
	"math"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

var heads = []*Feature{headOf(spec.Softmax, "8.1"), headOf(spec.LogSoftmax, "8.2")}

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
