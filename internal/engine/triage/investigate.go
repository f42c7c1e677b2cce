package triage

import (
	"cmp"
	"slices"
	"time"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/shrink"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// A mode is how plans must be run for one bug to show.
type mode struct {
	// fresh opens a new evaluator for every run, where what ran before could matter.
	fresh bool
	// retries are further runs of a plan that passed.
	retries int
	// hurry shortens the time limits, so that a hang can be shrunk.
	hurry bool
}

// Retries is how often a case that is known to be flaky runs before it counts as passing.
const Retries = 50

// run returns the failure of p, or nil if it passes. After an error, everything passes.
func (d *Desk) run(p *trial.Plan) *trial.Failure {
	for try := 0; try <= d.mode.retries && d.err == nil; try++ {
		if d.mode.fresh && try == 0 {
			d.Runner.Close()
			d.effort += restartEffort
		}
		sent := p
		if d.mode.hurry {
			sent = d.Runner.Hurried(p, 20)
		}
		var outcome trial.Outcome
		outcome, d.err = d.Runner.Run(d.ctx, sent)
		d.effort += len(p.Calls)
		if f := outcome.Failure; f != nil {
			f.Plan = f.Plan.WithTimeouts(p.Rules.Timeout, p.Rules.LoadTimeout)
			if f.Symptom == result.Hung {
				d.effort += hangEffort
			} else if trial.Fatal(f.Symptom) {
				d.effort += restartEffort
			}
			return f
		}
	}
	return nil
}

// runAs runs p in a mode of its own, and returns a failure with that symptom.
func (d *Desk) runAs(m mode, p *trial.Plan, symptom result.Symptom) *trial.Failure {
	defer func(old mode) { d.mode = old }(d.mode)
	d.mode = m
	if f := d.run(p); f != nil && f.Symptom == symptom {
		return f
	}
	return nil
}

// unexplained runs p, and returns a failure with that symptom which no finding accounts for.
func (d *Desk) unexplained(p *trial.Plan, symptom result.Symptom) *trial.Failure {
	f := d.run(p)
	if f == nil {
		return nil
	}
	if _, f = d.explain(f); f == nil || f.Symptom != symptom {
		return nil
	}
	return f
}

// oneAtATime returns the failure that the calls of several callers give when one makes them all, or else f: then it is a race.
func (d *Desk) oneAtATime(f *trial.Failure) *trial.Failure {
	c := f.Plan.Case
	if c.Callers <= 1 {
		return f
	}
	calls := slices.Repeat(edit.Calls(c), c.Callers*trial.RoundsPerCaller/len(f.Plan.Calls)+2)
	c.Callers = 0
	if p, err := f.Plan.With(edit.WithCalls(c, calls)); err == nil {
		return cmp.Or(d.run(p), f)
	}
	return f
}

// investigate makes a finding of a failure that no other explains.
func (d *Desk) investigate(f *trial.Failure) *Finding {
	deadline := time.Now().Add(d.ShrinkTime)
	finding := &Finding{failure: f, symptom: f.Symptom}
	defer func() { d.mode = mode{} }()
	if !d.reproduce(finding, deadline) {
		finding.flaky = d.err == nil
		// What came before may have been too much to replay.
		if i := slices.IndexFunc(d.findings, func(old *Finding) bool { return old.symptom == f.Symptom && old.unsteady() }); i >= 0 {
			finding.repeats = d.findings[i]
		}
		return finding
	}
	start := finding.failure
	if d.mode.fresh { // with its history, it may be a bug already found
		if finding.repeats, _ = d.explain(start); finding.repeats != nil {
			return finding
		}
	}
	finding.failure = d.shrunk(start, deadline)
	// If the result does not stand alone, the attempts before it played a part, or a time limit was too short.
	if !d.confirm(finding) && d.err == nil && !d.mode.fresh {
		d.mode.fresh, finding.flaky = f.Symptom != result.Hung, false
		finding.failure = d.shrunk(start, deadline.Add(d.ShrinkTime/2))
		d.confirm(finding)
	}
	if finding.flaky && f.Symptom == result.Hung { // it was only slow
		finding.failure, finding.flaky = f, false
	}
	if time.Now().After(deadline) || d.err != nil {
		finding.hints = append(finding.hints, "Shrinking was cut short, so a smaller case may exist.")
	}
	d.diagnose(finding)
	return finding
}

// reproduce finds a case and a mode in which the failure shows on a fresh evaluator.
func (d *Desk) reproduce(finding *Finding, deadline time.Time) bool {
	f := finding.failure
	d.mode = mode{hurry: f.Symptom == result.Hung}
	if f.Plan.Case.Callers > 1 {
		d.mode.retries = 2
	}
	found := func(m mode, p *trial.Plan) bool {
		m.fresh, m.hurry = true, d.mode.hurry
		again := d.runAs(m, p, f.Symptom)
		if again != nil {
			finding.failure = again
		}
		return again != nil
	}
	if found(mode{retries: 5 * d.mode.retries}, f.Plan) {
		return true
	}
	// Nothing tells two flaky bugs apart.
	if slices.ContainsFunc(d.findings, func(old *Finding) bool { return old.symptom == f.Symptom && old.flaky && old.unsteady() }) {
		return false
	}
	for length := 1; f.Plan.Case.Callers <= 1 && length < 4*len(f.Earlier) && time.Now().Before(deadline); length *= 4 {
		cases := append(slices.Clone(f.Earlier[max(len(f.Earlier)-length, 0):]), f.Plan.Case)
		joined, err := f.Plan.With(edit.Join(cases...))
		// Twice, since a long history gives a flaky fault many chances.
		if err == nil && found(mode{}, joined) && found(mode{}, finding.failure.Plan) && len(finding.failure.Plan.Calls) > 1 {
			d.mode.fresh = true
			return true
		}
	}
	finding.failure, d.mode.retries = f, Retries/2
	return found(mode{retries: 4 * Retries}, f.Plan)
}

func (d *Desk) shrunk(f *trial.Failure, deadline time.Time) *trial.Failure {
	return shrink.Failure(f, func(p *trial.Plan) *trial.Failure {
		if slices.ContainsFunc(d.Without, func(need result.Need) bool { return feature.Of(p).Has(need) }) {
			return nil
		}
		return d.unexplained(p, f.Symptom)
	}, func() bool { return d.err != nil || time.Now().After(deadline) })
}

// confirm runs the finding's case as a replay would: on a fresh evaluator, with the full time limits and arithmetic.
func (d *Desk) confirm(finding *Finding) bool {
	p := finding.failure.Plan
	if rules := *p.Rules; rules.Arithmetic.Bits != 0 {
		rules.Arithmetic.Bits, rules.Arithmetic.Precision = 0, rules.Info.Precision
		if strict, err := rules.Plan(p.Case); err == nil {
			p = strict
		}
	}
	runs := 2
	if finding.symptom == result.Hung {
		runs = 1
	}
	for range runs {
		again := d.runAs(mode{fresh: true}, p, finding.symptom)
		if again == nil {
			finding.flaky = d.err == nil
			return d.mode.retries > 0
		}
		finding.failure = again
	}
	finding.flaky = d.mode.retries > 0 && (p.Case.Callers > 1 || finding.flaky || d.mode.retries > 2)
	return true
}
