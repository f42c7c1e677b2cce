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
	"example.com/ffcheck/spec"
)

// oneAtATime returns the failure that the calls of several callers give when one makes them all, or else f: then it is a race.
func (x tester) oneAtATime(f *trial.Failure) *trial.Failure {
	c := f.Plan.Case
	if c.Callers <= 1 {
		return f
	}
	calls := edit.Calls(c)
	repeated := slices.DeleteFunc(slices.Clone(calls), func(call spec.Call) bool { return call.Network != 0 })
	for i := range c.Callers * trial.RoundsPerCaller / 2 { // callers put any call after any other
		for _, k := range []int{i, i / len(repeated)} {
			calls = append(calls, spec.Call{Inputs: repeated[k%len(repeated)].Inputs})
		}
	}
	for range trial.FreshStarts {
		calls[len(calls)-1].Close = true
		for _, call := range repeated {
			calls = append(calls, spec.Call{Inputs: call.Inputs})
		}
	}
	c.Callers = 0
	if p, err := f.Plan.With(edit.WithCalls(c, calls)); err == nil {
		return cmp.Or(x.run(p), f)
	}
	return f
}

// investigate makes a finding of a failure that no other explains.
func (x tester) investigate(f *trial.Failure) *Finding {
	deadline := time.Now().Add(x.ShrinkTime)
	finding := &Finding{failure: f, symptom: f.Symptom, size: trial.AnySize}
	x, reproduced := x.reproduce(finding, deadline)
	if !reproduced {
		finding.flaky, finding.size = x.err == nil, flakySize(f)
		// What came before may have been too much to replay.
		if i := slices.IndexFunc(x.findings, func(old *Finding) bool { return old.strikesAnyCase() && old.resembles(f) }); i >= 0 {
			finding.repeats = x.findings[i]
		} else {
			finding.repeats = x.flakyLike(f)
		}
		return finding
	}
	start := finding.failure
	x.unlike = x.unlikeOf(start)
	if x.fresh { // with its history, it may be a bug already found
		if finding.repeats, _ = x.explain(start); finding.repeats != nil {
			return finding
		}
	}
	finding.failure = x.shrunk(start, deadline)
	if old := x.heldByLimits(finding.failure); old != nil && time.Now().Before(deadline) { // no smaller case fails without its needs
		finding.repeats = old
		return finding
	}
	// If the result does not stand alone, the attempts before it played a part, or a time limit was too short.
	if !x.confirm(finding) && x.err == nil && !x.fresh {
		x.fresh, finding.flaky = f.Symptom != result.Hung, false
		finding.failure = x.shrunk(start, deadline.Add(x.ShrinkTime/2))
		x.confirm(finding)
	}
	if finding.flaky && f.Symptom == result.Hung { // it was only slow
		finding.failure, finding.flaky = f, false
	}
	if time.Now().After(deadline) || x.err != nil {
		finding.hints = append(finding.hints, "Shrinking was cut short, so a smaller case may exist.")
	}
	x.diagnose(finding)
	return finding
}

// reproduce gives the finding a case that fails on a fresh evaluator, and returns the tester that such cases need.
func (x tester) reproduce(finding *Finding, deadline time.Time) (tester, bool) {
	f := finding.failure
	if x.shortTimeouts = f.Symptom == result.Hung; f.Plan.Case.Callers > 1 {
		x.retries = 2
	}
	found := func(p *trial.Plan, retries int) bool {
		return finding.showsAgain(tester{inquiry: x.inquiry, fresh: true, retries: retries, shortTimeouts: x.shortTimeouts}, p)
	}
	if found(f.Plan, 5*x.retries) {
		return x, true
	}
	// Flaky bugs with one symptom cannot be told apart, so this counts as the earlier one.
	if x.flakyLike(f) != nil {
		return x, false
	}
	for length := 1; f.Plan.Case.Callers <= 1 && time.Now().Before(deadline); length *= 4 {
		earlier := f.Earlier(length)
		if len(earlier) <= length/4 { // there are no more
			break
		}
		joined, err := f.Plan.With(edit.Join(append(earlier, f.Plan.Case)...))
		// Twice, since a long history gives a flaky fault many chances.
		if err == nil && found(joined, 0) && found(finding.failure.Plan, 0) && len(finding.failure.Plan.Calls) > 1 {
			x.fresh = true
			return x, true
		}
	}
	finding.failure, x.retries = f, Retries/2
	return x, found(f.Plan, 4*Retries)
}

// showsAgain reports whether p fails with the finding's symptom, and if so makes that its failure.
func (f *Finding) showsAgain(x tester, p *trial.Plan) bool {
	again := seenAs(f.symptom, x.run(p))
	if again == nil || again.Symptom != f.symptom {
		return false
	}
	f.failure = again
	return true
}

// seenAs returns the wrong gradient behind f if that is the symptom sought, and otherwise f, which may be nil.
func seenAs(symptom result.Symptom, f *trial.Failure) *trial.Failure {
	if f != nil && symptom == result.WrongGradient {
		return cmp.Or(f.Behind(), f)
	}
	return f
}

func (x tester) shrunk(f *trial.Failure, deadline time.Time) *trial.Failure {
	held := x.heldByLimits(f) != nil
	return shrink.Failure(f, func(p *trial.Plan) *trial.Failure {
		if slices.ContainsFunc(x.Without, func(need result.Need) bool { return feature.SurveyOf(p).Has(need) }) {
			return nil
		}
		again := x.unexplained(x.run(p), f.Symptom)
		if again == nil || x.strays != nil && x.strays(p) {
			return nil
		}
		nowHeld := x.heldByLimits(again) != nil
		if nowHeld && !held { // it may have moved to that finding's bug
			return nil
		}
		held = nowHeld
		return again
	}, func() bool { return x.err != nil || time.Now().After(deadline) })
}

// confirm runs the finding's case as a replay would: on a fresh evaluator, with the full time limits and arithmetic.
func (x tester) confirm(finding *Finding) bool {
	p, runs := finding.failure.Plan.AsDeclared(), 2
	if finding.symptom == result.Hung {
		runs = 1
	}
	for range runs {
		if !finding.showsAgain(tester{inquiry: x.inquiry, fresh: true}, p) {
			finding.flaky = x.err == nil
			return x.retries > 0
		}
	}
	finding.flaky = x.retries > 0 && (p.Case.Callers > 1 || finding.flaky || x.retries > 2)
	return true
}
