package trial

import (
	"slices"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/spec"
)

// throughTail turns the intervals of a row's outputs into those of the answer.
func (r *Rules) throughTail(n Network, outputs []judge.Interval) []judge.Interval {
	if outputs = n.Judge.Head(n.Head, outputs); r.Labels != nil {
		return judge.Label(r.Labels, outputs)
	}
	return outputs
}

// probabilities judges the answers of a softmax.
type probabilities struct{ judge.Judge }

// Conclusive does not hold for a probability that matters, and whose interval reaches 0.
func (j probabilities) Conclusive(v judge.Interval) bool {
	const negligible = 0x1p-12
	return j.Judge.Conclusive(v) && (v.Radius < v.Mid || v.Radius < negligible)
}

func (n Network) answerJudge() judge.Judge {
	if n.Head == spec.Softmax && n.Judge != nil {
		return probabilities{n.Judge}
	}
	return n.Judge
}

// WithTail returns p, which has one network and no head, with that head and with the [Rules.File] and [Rules.Labels] that go with it.
// It reuses p's intervals, which can take seconds to find.
func (p *Plan) WithTail(head spec.Head, file *spec.ONNXFile, labels []float64) *Plan {
	plan, rules := *p, *p.Rules
	rules.File, rules.Labels = file, labels
	plan.Rules, plan.Case.Head, plan.Calls = &rules, head, slices.Clone(p.Calls)
	plan.Networks = slices.Clone(p.Networks)
	plan.Networks[0].Head = head
	for i, call := range p.Calls {
		plan.Calls[i].Want, plan.Calls[i].Judge = slices.Clone(call.Want), plan.Networks[0].answerJudge()
		for k, outputs := range call.Want {
			plan.Calls[i].Want[k] = rules.throughTail(plan.Networks[0], outputs)
		}
	}
	return &plan
}

// Joined returns p for a file whose rows have the answers of the parts side by side. Each part is p, or p with a tail.
// The network repeated has p's outputs once for each, and so says how long a row is.
func (p *Plan) Joined(parts []*Plan, file *spec.ONNXFile, repeated spec.Network) *Plan {
	plan := p.WithTail("", file, nil)
	plan.Rules.Joined, plan.Case.Network, plan.Networks[0].Network = true, repeated, repeated
	for i, call := range plan.Calls {
		for k := range call.Want {
			call.Want[k] = nil
			for _, part := range parts {
				call.Want[k] = append(call.Want[k], part.Calls[i].Want[k]...)
			}
		}
	}
	return plan
}

// OnlyInFile reports whether the answer is of a kind that no export gives.
func (r *Rules) OnlyInFile() bool { return r.Labels != nil || r.Joined }
