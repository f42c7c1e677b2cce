package trial

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/spec"
)

// throughTail turns the intervals of a row's outputs into those of the answer.
func throughTail(j judge.Judge, head spec.Head, labels []float64, outputs []judge.Interval) []judge.Interval {
	if outputs = j.Head(head, outputs); labels != nil {
		return judge.Label(labels, outputs)
	}
	return outputs
}

// probabilities judges the answers of a softmax.
type probabilities struct{ judge.Judge }

// Conclusive does not hold for a probability that matters, and whose interval reaches 0.
func (j probabilities) Conclusive(v judge.Interval) bool {
	const negligible = 0x1p-12
	return j.Judge.Conclusive(v) && (v.Radius < math.Abs(v.Mid) || v.Radius < negligible)
}

func (n Network) answerJudge() judge.Judge {
	if n.Head == spec.Softmax && n.Judge != nil {
		return probabilities{n.Judge}
	}
	return n.Judge
}

// An Answer is what a head and labels, if there are any, make of a network's outputs From and up to To.
type Answer struct {
	From, To int
	Head     spec.Head
	Labels   []float64
}

// Answering returns p, which has one network and no head, for a [Rules.File] whose rows have these answers side by side.
// It reuses p's intervals, which can take seconds to find.
func (p *Plan) Answering(file *spec.ONNXFile, answers ...Answer) *Plan {
	plan, rules, network := *p, *p.Rules, p.Networks[0]
	if rules.File, rules.Joined = file, len(answers) > 1; !rules.Joined {
		network.Head, rules.Labels = answers[0].Head, answers[0].Labels
	}
	var places []int
	answerJudge := network.Judge
	for _, a := range answers {
		for i := a.From; i < a.To; i++ {
			places = append(places, i)
		}
		if a.Head == spec.Softmax {
			answerJudge = probabilities{network.Judge}
		}
	}
	if _, r := network.Network.Dims(); rules.Joined || len(places) < r {
		network.Network = edit.OutputsAt(network.Network, places)
	}
	plan.Rules, plan.Networks, plan.Calls = &rules, []Network{network}, slices.Clone(p.Calls)
	plan.Case.Network, plan.Case.Head = network.Network, network.Head
	for i, call := range p.Calls {
		plan.Calls[i].Want, plan.Calls[i].Judge = make([][]judge.Interval, len(call.Want)), answerJudge
		for k, outputs := range call.Want {
			for _, a := range answers {
				plan.Calls[i].Want[k] = append(plan.Calls[i].Want[k], throughTail(network.Judge, a.Head, a.Labels, outputs[a.From:a.To])...)
			}
		}
	}
	return &plan
}

// OnlyInFile reports whether the answer is of a kind that no export gives.
func (r *Rules) OnlyInFile() bool { return r.Labels != nil || r.Joined }
