package triage

import (
	"slices"
	"time"

	"example.com/ffcheck/internal/edit"
	"example.com/ffcheck/internal/feature"
	"example.com/ffcheck/internal/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A diagnosis finds what a smallest case needs in order to fail.
type diagnosis struct {
	*Desk
	plan     *trial.Plan
	symptom  result.Symptom
	deadline time.Time
	needs    []result.Need
	// without has the case with each need taken out.
	without map[string]*trial.Plan
}

// leastDiagnosis holds even if there is no time to shrink: without its needs, a finding would absorb other bugs.
const leastDiagnosis = 15 * time.Second

func (d *Desk) diagnose(f *Finding) {
	deadline := time.Now().Add(max(d.ShrinkTime/2, leastDiagnosis))
	if f.failure.Plan.Case.Callers > 1 { // a race would make every other feature look needed
		callers, _ := feature.Parse(feature.Callers)
		f.needs = []result.Need{callers}
		return
	}
	if f.flaky {
		return
	}
	x := &diagnosis{Desk: d, plan: f.failure.Plan, symptom: f.symptom, deadline: deadline, without: map[string]*trial.Plan{}}
	for _, probe := range []func() (result.Need, bool){x.saturation, x.oneActivation} {
		if need, found := probe(); found {
			f.needs = []result.Need{need}
			return
		}
	}
	for _, need := range feature.Of(x.plan).Present() {
		if x.late() {
			break
		}
		if p, ok := feature.Remove(x.plan, need); ok && !x.fails(p) && !x.anyActivationFails(need) && !x.onlyHidden(need, p) {
			x.needs, x.without[need.Feature] = append(x.needs, need), p
		}
	}
	x.dropCoincidences()
	x.dropImplied()
	x.dropReplaceable()
	x.narrow()
	if x.late() {
		f.hints = append(f.hints, "There was no time to try every feature, so the needs may be too broad.")
	}
	if d.err == nil {
		f.needs = x.needs
	}
}

func (x *diagnosis) late() bool { return x.err != nil || time.Now().After(x.deadline) }

func (x *diagnosis) fails(p *trial.Plan) bool { return x.unexplained(p, x.symptom) != nil }

// anyActivationFails reports whether most other activations would do in place of the one that seems needed.
func (x *diagnosis) anyActivationFails(need result.Need) bool {
	if !feature.IsActivation(need) {
		return false
	}
	info, tried, failed := x.plan.Terms.Info, 0, 0
	for _, name := range info.Activations {
		if name == need.Feature || name == spec.Identity || x.late() {
			continue
		}
		c := feature.Replaced(x.plan, func(a spec.Activation) bool { return a.Name == need.Feature }, edit.Usual(name, info))
		if p, err := feature.Edited(x.plan, c); err == nil {
			if tried++; x.fails(p) {
				failed++
			}
		}
	}
	return failed >= 2 && 2*failed >= tried
}

// onlyHidden reports whether cutting a size merely took away the one input that showed the bug.
func (x *diagnosis) onlyHidden(need result.Need, without *trial.Plan) bool {
	if size, _ := feature.IsSize(need); !size || feature.WeightOf(need) != feature.Telling {
		return false
	}
	p, err := feature.Edited(without, x.varied(without.Case, edit.Input, 0))
	return err == nil && x.fails(p)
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
	info := x.plan.Terms.Info
	for _, name := range info.Activations {
		cases = append(cases, feature.Replaced(x.plan, func(spec.Activation) bool { return true }, edit.Usual(name, info)))
	}
	return cases
}

func (x *diagnosis) varied(c spec.Case, roles edit.Role, salt int) spec.Case {
	return edit.Nets(c, edit.Every, func(n *edit.Net) { n.Vary(roles, salt); salt += 4 })
}
