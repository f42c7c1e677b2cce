package feature

import (
	"math"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/spec"
)

var heads = []*Feature{headOf(spec.Softmax, "8.1"), headOf(spec.LogSoftmax, "8.2")}

func headOf(head spec.Head, clause string) *Feature {
	return &Feature{
		name: string(head), text: "the head " + string(head), specificity: Distinctive, Clause: clause,
		test:   func(s *Survey) bool { return s.plan.Case.Head == head },
		remove: onCase(func(c *spec.Case) { c.Head = "" }),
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
