package triage

import (
	"slices"

	"example.com/ffcheck/internal/edit"
	"example.com/ffcheck/internal/feature"
	"example.com/ffcheck/internal/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// oneActivation returns the one need of an evaluator that gets a single activation right.
func (x *diagnosis) oneActivation() (need result.Need, found bool) {
	info := x.plan.Terms.Info
	if len(info.Activations) < 3 || trial.Fatal(x.symptom) || x.plan.Kinds != trial.Valid || !plainCall(x.plan) {
		return need, false
	}
	var right []string
	for _, name := range info.Activations {
		if !x.failsAlone(edit.Usual(name, info)) {
			if right = append(right, name); len(right) > 1 {
				return need, false
			}
		}
	}
	if len(right) == 0 {
		return need, false
	}
	need = feature.OtherThan(right[0])
	without, ok := feature.Remove(x.plan, need)
	return need, ok && !x.fails(without) && !x.late()
}

func (x *diagnosis) failsAlone(a spec.Activation) bool {
	return slices.ContainsFunc([]float64{-2, 0.5}, func(argument float64) bool {
		p, ok := x.neuron(a, []float64{argument})
		return ok && !x.late() && x.fails(p)
	})
}

// dropCoincidences drops the needs of a tiny case that are only due to its plain numbers. Two outputs may be swapped,
// and nearly any rewrite then makes them equal. With other numbers, the bug shows again, until a firm need is out too.
func (x *diagnosis) dropCoincidences() {
	const tiny, salts = 6, 8
	if vertices, _ := edit.Size(x.plan.Case.Network); vertices > tiny || len(x.needs) < 2 || trial.Fatal(x.symptom) {
		return
	}
	var firm []result.Need
	failing := map[string][]*trial.Plan{}
	for _, need := range x.needs {
		without := x.without[need.Feature].Case
		if need.Feature == feature.UnusedInput {
			without = feature.Wired(x.plan)
		}
		for salt := 0; salt < salts && !x.late(); salt++ {
			if p, ok := x.lacking(x.varied(without, edit.AnyRole, salt), need); ok && x.fails(p) {
				failing[need.Feature] = append(failing[need.Feature], p)
			}
		}
		if failing[need.Feature] == nil {
			firm = append(firm, need)
		}
	}
	if len(firm) == 0 || x.late() {
		return
	}
	x.needs = slices.DeleteFunc(x.needs, func(need result.Need) bool {
		cases := failing[need.Feature]
		return len(cases) >= salts/2 && !slices.ContainsFunc(cases, func(p *trial.Plan) bool { return !x.curedWithout(p, firm[0]) })
	})
}
