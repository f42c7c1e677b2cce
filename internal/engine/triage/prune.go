package triage

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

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

// dropImplied drops a need whose rewrite also took out another: a fan-in of 17 needs 18 vertices, but they are not the cause.
func (x *diagnosis) dropImplied() {
	left := map[string]*feature.Survey{}
	for _, need := range x.needs {
		left[need.Feature] = feature.Of(x.without[need.Feature])
	}
	for i, need := range slices.Backward(slices.Clone(x.needs)) {
		for j, other := range x.needs {
			if feature.IsNumber(other) && !feature.IsNumber(need) {
				continue // whatever is cut has numbers in it
			}
			if j != i && !left[need.Feature].Has(other) && (j < i || left[other.Feature].Has(need)) {
				x.needs = slices.Delete(x.needs, i, i+1)
				break
			}
		}
	}
}

// dropReplaceable drops a need that only makes the bug visible: the case also fails without it, once other numbers or activations do that.
func (x *diagnosis) dropReplaceable() {
	for i, need := range slices.Backward(slices.Clone(x.needs)) {
		others := edit.Cut(x.needs, i, i+1)
		if len(others) == 0 || x.late() || feature.WeightOf(need) == feature.Telling && !feature.IsNumber(need) && !feature.IsActivation(need) {
			continue
		}
		for _, c := range x.variants() {
			if x.late() {
				return
			}
			if p, ok := x.lacking(c, need); ok && x.fails(p) && x.curedWithout(p, others[0]) {
				x.needs = others
				break
			}
		}
	}
}

// lacking prepares an edit of the case, with the need taken out.
func (x *diagnosis) lacking(c spec.Case, need result.Need) (*trial.Plan, bool) {
	p, err := feature.Edited(x.plan, c)
	if err == nil && feature.Of(p).Has(need) {
		return feature.Remove(p, need)
	}
	return p, err == nil
}

// curedWithout reports whether p has the need, and passes once it is out.
func (x *diagnosis) curedWithout(p *trial.Plan, need result.Need) bool {
	if !feature.Of(p).Has(need) {
		return false
	}
	cured, ok := feature.Remove(p, need)
	return ok && !x.fails(cured)
}

// variants returns the case with other numbers, and with each declared activation throughout.
func (x *diagnosis) variants() (cases []spec.Case) {
	for salt := range 8 {
		roles := []edit.Role{edit.AnyRole, edit.Weight | edit.Bias, edit.Input}[salt%3]
		cases = append(cases, x.varied(x.plan.Case, roles, salt))
	}
	info := x.plan.Rules.Info
	for _, name := range info.Activations {
		cases = append(cases, feature.Replaced(x.plan, func(spec.Activation) bool { return true }, edit.Usual(name, info)))
	}
	return cases
}

func (x *diagnosis) varied(c spec.Case, roles edit.Role, salt int) spec.Case {
	return edit.Nets(c, edit.Every, func(n *edit.Net) { n.Vary(roles, salt); salt += 4 })
}
