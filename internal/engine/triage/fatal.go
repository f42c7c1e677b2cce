package triage

import (
	"context"
	"slices"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// mayEnd reports whether p has the needs of a crash or hang.
func (f *Finding) mayEnd(p *trial.Plan) bool {
	return slices.ContainsFunc(f.symptoms(), trial.Fatal) && len(f.needs) > 0 && feature.SurveyOf(p).Has(f.needs...)
}

// sparesSome reports whether cases with the finding's needs may well survive: its needs then say less than its cause.
func (f *Finding) sparesSome() bool {
	const deathsForEachSurvivor = 4
	trials := int64(16)
	if slices.Contains(f.symptoms(), result.Hung) {
		trials = 4
	}
	return f.died.Load() < trials+deathsForEachSurvivor*f.survived.Load()
}

// Avoid has remove take the needs of crashes and hangs out of p, since each costs a restart.
// It returns nil if they cannot be taken out, and p itself if it has none.
// If daring, it leaves those of a known failure that spares some cases: a new bug in those would be a wrong pass.
func (t *Tracker) Avoid(p *trial.Plan, daring bool, remove func(*trial.Plan, []result.Need) *trial.Plan) *trial.Plan {
	for _, f := range t.findings {
		if p != nil && f.mayEnd(p) && !(daring && f.Known() && f.sparesSome()) {
			p = remove(p, f.needs)
		}
	}
	return p
}

// Run runs a new case, and notes how it fared if it has the needs of a crash or hang.
func (t *Tracker) Run(ctx context.Context, runner *trial.Runner, p *trial.Plan) (trial.Outcome, error) {
	outcome, err := t.runWarily(ctx, runner, p)
	for _, f := range t.findings {
		switch {
		case !f.Known() || !f.mayEnd(p):
		case outcome.Failure != nil && trial.Fatal(outcome.Failure.Symptom):
			f.died.Add(1)
		default:
			f.survived.Add(1)
		}
	}
	return outcome, err
}

// runWarily has shorter time limits if the case has the needs of a hang already found.
// A hang without needs stands for every case only while none has passed.
func (t *Tracker) runWarily(ctx context.Context, runner *trial.Runner, p *trial.Plan) (trial.Outcome, error) {
	if !slices.ContainsFunc(t.findings, func(f *Finding) bool {
		return slices.Contains(f.symptoms(), result.Hung) && (len(f.needs) > 0 || !t.Runner.HasPassed()) && feature.SurveyOf(p).Has(f.needs...)
	}) {
		return runner.Run(ctx, p)
	}
	outcome, err := runner.Run(ctx, runner.WithShortTimeouts(p, 5))
	if f := outcome.Failure; f != nil {
		f.Plan, f.Unconfirmed = f.Plan.WithTimeouts(p.Rules.Timeout, p.Rules.LoadTimeout), f.Symptom == result.Hung
	}
	return outcome, err
}
