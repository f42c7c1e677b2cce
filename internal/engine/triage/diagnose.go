package triage

import (
	"math"
	"slices"
	"time"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A diagnosis finds what a smallest case needs in order to fail.
type diagnosis struct {
	*feature.Probe
	needs []result.Need
	// without has the case with each need taken out.
	without map[string]*trial.Plan
}

// leastDiagnosis holds even if there is no time to shrink: without its needs, a finding would absorb other bugs.
const leastDiagnosis = 15 * time.Second

func (x tester) newDiagnosis(f *Finding) *diagnosis {
	deadline := time.Now().Add(max(x.ShrinkTime/2, leastDiagnosis))
	d := &diagnosis{without: map[string]*trial.Plan{}, Probe: &feature.Probe{
		Plan: f.failure.Plan, Symptom: f.symptom, Run: x.outcome,
		Unexplained: func(again *trial.Failure) bool { return x.unexplained(again, f.symptom) != nil },
		OutOfTime:   func() bool { return f.flaky || x.err != nil || time.Now().After(deadline) },
	}}
	for _, old := range x.findings {
		d.Earlier = append(d.Earlier, result.Known{Symptom: old.symptom, Needs: old.needs, Error: old.size})
	}
	return d
}

// diagnose sets the finding's needs and size. A flaky case cannot be probed, so it only gets a need that takes no probe.
func (x tester) diagnose(f *Finding) {
	d := x.newDiagnosis(f)
	f.size = trial.AnySize
	if needs := d.SoleCause(); needs != nil {
		if f.needs = needs; feature.Of(needs[0]).NearlyEverywhere {
			f.size = d.size(f.failure)
		}
		return
	} else if f.flaky {
		f.size = flakySize(f.failure)
		return
	}
	for _, need := range feature.SurveyOf(d.Plan).Present() {
		if d.OutOfTime() {
			break
		}
		if p := feature.Remove(d.Plan, need); d.Passes(p) && !d.Spurious(need, p) {
			d.needs, d.without[need.Feature] = append(d.needs, need), p
		}
	}
	if d.OnlyLogits(d.needs) {
		d.needs = slices.DeleteFunc(d.needs, func(need result.Need) bool {
			return (isNumber(need) || isActivation(need)) && !feature.IsLargeLogit(need)
		})
	}
	d.dropCoincidences()
	traded := d.dropTradable()
	d.dropImplied(f.failure)
	d.dropReplaceable()
	d.needs = d.Narrowed(d.needs)
	d.addRegionOfOnlyActivation()
	for _, need := range traded {
		if left, ok := d.Remainder(need); ok && !slices.ContainsFunc(d.needs, func(n result.Need) bool { return n.Feature == need.Feature }) {
			d.needs = slices.SortedFunc(slices.Values(append(d.needs, left)), feature.Compare)
		}
	}
	if f.symptom == result.WrongGradient && len(d.Plan.Networks) == 1 {
		if part, ok := d.GradientPart(d.variants()); ok {
			d.needs = slices.SortedFunc(slices.Values(append(d.needs, part)), feature.Compare)
		}
	}
	// Without a need, a slow case would excuse every hang. Under short limits, none of its rewrites may have passed.
	if f.symptom == result.Hung && len(d.needs) == 0 && x.Runner.HasPassed() {
		d.Run = tester{inquiry: x.inquiry, fresh: x.fresh}.outcome
		if need, found := d.Bulk(); found {
			d.needs = []result.Need{need}
		}
	}
	if d.OutOfTime() {
		f.hints = append(f.hints, "There was no time to try every feature, so the needs may be too broad.")
	}
	if mostPlausible := 4; len(namesOf(d.needs, notIncidental)) > mostPlausible {
		f.hints = append(f.hints, "So many needs suggest a cause that is not among the features: go by the case.")
	}
	if x.err == nil {
		f.needs, f.size = d.needs, d.size(f.failure)
	}
}

// addRegionOfOnlyActivation is for an activation that no other can replace. Its region then explains the numbers.
func (d *diagnosis) addRegionOfOnlyActivation() {
	declared := d.Plan.Rules.Info.Activations
	if len(declared) != 1 || slices.ContainsFunc(d.needs, isActivation) || d.Symptom != result.WrongValue && d.Symptom != result.WrongGradient {
		return
	}
	if region := d.Narrowed([]result.Need{{Feature: declared[0]}})[0]; feature.Ranged(region) && d.Passes(feature.Remove(d.Plan, region)) {
		d.needs = slices.SortedFunc(slices.Values(append(slices.DeleteFunc(d.needs, isNumber), region)), feature.Compare)
	}
}

// dropTradable drops and returns the needs that a case can do without, once it is larger in another direction.
func (d *diagnosis) dropTradable() (traded []result.Need) {
	all := slices.DeleteFunc(slices.Clone(d.needs), isNumber)
	for _, need := range all {
		for p := range d.Trades(need) {
			// It must be this bug still, and no other that a larger case meets.
			if len(all) > 1 && d.Fails(p) && slices.ContainsFunc(all, func(other result.Need) bool { return d.curedWithout(p, other) }) {
				traded, d.needs = append(traded, need), slices.DeleteFunc(d.needs, func(n result.Need) bool { return n.Feature == need.Feature })
				break
			}
		}
	}
	return traded
}

// dropCoincidences drops the needs whose removal only hid the bug. For example, swapped outputs look right
// once a rewrite makes them equal. Such a case fails again with other numbers.
func (d *diagnosis) dropCoincidences() {
	const tiny, variants = 6, 8
	if vertices, _ := edit.Size(d.Plan.Case.Network); vertices > tiny || len(d.needs) < 2 || trial.Fatal(d.Symptom) {
		return
	}
	var real []result.Need
	failing := map[string][]*trial.Plan{}
	for _, need := range d.needs {
		without := feature.RemoveKeepingSizes(d.Plan, need)
		for variant := 0; variant < variants && !d.OutOfTime(); variant++ {
			if p := d.lacking(edit.Varied(without, edit.AnyRole, variant), need); d.Fails(p) {
				failing[need.Feature] = append(failing[need.Feature], p)
			}
		}
		if failing[need.Feature] == nil {
			real = append(real, need)
		}
	}
	if len(real) == 0 || d.OutOfTime() {
		return
	}
	d.needs = slices.DeleteFunc(d.needs, func(need result.Need) bool {
		cases := failing[need.Feature]
		return len(cases) >= variants/2 && !slices.ContainsFunc(cases, func(p *trial.Plan) bool { return !d.curedWithout(p, real[0]) })
	})
}

// dropReplaceable drops a need that only makes the bug visible: the case also fails without it, once other numbers or activations do that.
func (d *diagnosis) dropReplaceable() {
	for i, need := range slices.Backward(slices.Clone(d.needs)) {
		others := edit.Cut(d.needs, i, i+1)
		if len(others) == 0 || d.OutOfTime() || feature.SpecificityOf(need) == feature.Distinctive && !isNumber(need) && !isActivation(need) {
			continue
		}
		// A bug that a few activations share still needs one of them.
		missing := 1
		if isActivation(need) {
			missing = max(len(d.Plan.Rules.Info.Activations)/4, 1)
		}
		for _, c := range slices.Concat(d.variants(), d.nearby(need)) {
			if d.OutOfTime() {
				return
			}
			if p := d.lacking(c, need); d.Fails(p) && d.curedWithout(p, others[0]) {
				if missing--; missing == 0 {
					d.needs = others
					break
				}
			}
		}
	}
}

// lacking prepares an edit of the case, with the need taken out, or returns nil.
func (d *diagnosis) lacking(c spec.Case, need result.Need) *trial.Plan {
	p := d.Plan.Edited(c)
	if p != nil && feature.SurveyOf(p).Has(need) {
		return feature.Remove(p, need)
	}
	return p
}

// curedWithout reports whether p has the need, and passes once it is out.
func (d *diagnosis) curedWithout(p *trial.Plan, need result.Need) bool {
	return feature.SurveyOf(p).Has(need) && d.Passes(feature.Remove(p, need))
}

// variants returns the case with other numbers, and with each declared activation throughout.
func (d *diagnosis) variants() (cases []spec.Case) {
	for variant := range 8 {
		roles := []edit.Role{edit.AnyRole, edit.Weight | edit.Bias, edit.Input}[variant%3]
		cases = append(cases, edit.Varied(d.Plan.Case, roles, variant))
	}
	info := d.Plan.Rules.Info
	for _, name := range info.Activations {
		cases = append(cases, edit.Replaced(d.Plan.Case, func(spec.Activation) bool { return true }, edit.Usual(name, info)))
		if len(d.Plan.Networks) > 1 { // they may have to differ
			cases = append(cases, edit.Replaced(d.Plan.Case, func(a spec.Activation) bool { return a.Name != spec.Identity }, edit.Usual(name, info)))
		}
	}
	return cases
}

// nearby returns other ways for a small case to do without an incidental number: one number changed, and perhaps a bias to make up for it.
func (d *diagnosis) nearby(need result.Need) (cases []spec.Case) {
	const mostNumbers = 16
	// changed returns c with one of its numbers changed, and whether it has so many.
	changed := func(c spec.Case, roles edit.Role, chosen int, to func(float64) float64) (spec.Case, bool) {
		c = edit.Nets(c, edit.Every, func(n *edit.Net) {
			n.Numbers(roles, func(x *float64) {
				if chosen--; chosen == -1 {
					*x = to(*x)
				}
			})
		})
		return c, chosen < 0
	}
	if _, many := changed(d.Plan.Case, edit.AnyRole, mostNumbers, math.Abs); many || !isNumber(need) || feature.SpecificityOf(need) != feature.Incidental {
		return nil
	}
	for number := range mostNumbers {
		c, _ := changed(d.Plan.Case, edit.AnyRole, number, func(x float64) float64 { return 2*math.Abs(x) + 1 })
		p := d.Plan.Edited(c)
		for bias, more := 0, p != nil && !feature.SurveyOf(p).Has(need); more; bias++ {
			cases = append(cases, c)
			c, more = changed(p.Case, edit.Bias, bias, func(x float64) float64 { return x - 16 })
		}
	}
	return cases
}

func isNumber(need result.Need) bool     { return feature.Of(need).IsNumber }
func isActivation(need result.Need) bool { return feature.Of(need).IsActivation }
