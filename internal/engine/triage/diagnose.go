package triage

import (
	"time"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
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
	info, tried, failed := x.plan.Rules.Info, 0, 0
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
