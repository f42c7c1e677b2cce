package triage

import (
	"slices"
	"time"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// coarser returns a new finding if the evaluator turns out to be less precise than it declares. Probing such a bug would find a dozen causes.
func (x tester) coarser(f *trial.Failure) *Finding {
	// Entries of the first release record such a bug by its digits, and must go on excusing it.
	if x.Coarser == nil || f.Symptom != result.WrongValue || slices.ContainsFunc(x.findings, func(old *Finding) bool { return old.Known() && feature.AboutDigits(old.needs) }) {
		return nil
	}
	shown, need, fitting := x.Coarser(x.ctx)
	if shown == nil {
		return nil
	}
	// A case that the fitting declaration does not cure has become another bug's.
	x.strays = func(p *trial.Plan) bool {
		held, _, err := fitting.Fit(p.Case)
		return err == nil && x.run(held) != nil
	}
	shown.Plan.Case.Property = f.Plan.Case.Property
	finding := &Finding{failure: x.shrunk(shown, time.Now().Add(x.ShrinkTime)), symptom: result.WrongValue, needs: []result.Need{need}, size: trial.AnySize}
	x.findings = append(x.findings, finding)
	return finding
}

// CoarserFinding returns the latest finding that says which declaration fits, or nil.
func (t *Tracker) CoarserFinding() *Finding {
	for _, f := range slices.Backward(t.findings) {
		if f.isCoarser() {
			return f
		}
	}
	return nil
}

// Forget keeps a finding from accounting for any case.
func (t *Tracker) Forget(f *Finding) {
	t.findings = slices.DeleteFunc(t.findings, func(other *Finding) bool { return other == f })
}

func (f *Finding) isCoarser() bool { return NamesCoarser(result.Known{Needs: f.needs}) }

// NamesCoarser reports whether a known failure says which declaration fits.
func NamesCoarser(known result.Known) bool {
	return len(known.Needs) == 1 && feature.Of(known.Needs[0]).IsCoarser
}
