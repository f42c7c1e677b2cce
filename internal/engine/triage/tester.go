package triage

import (
	"context"
	"slices"
	"time"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// An inquiry is one call of Add or AddKnown. After its first error, every plan passes without being run.
type inquiry struct {
	*Tracker
	ctx context.Context
	err error
	// effort counts calls to the evaluator, with restarts and hangs at what they cost.
	effort int
	// insists says that a flaky bug is about, so that a plan only fails if it does so every time.
	insists bool
}

// steadyRuns is how many more times a plan must fail where an inquiry insists.
const steadyRuns = 5

const restartEffort, hangEffort = 150, 4000

// A tester runs an inquiry's plans in the way that one bug needs in order to show. It is passed by value, so a change of its settings does not reach the caller.
type tester struct {
	*inquiry
	// fresh opens a new evaluator for every run, where what ran before could matter.
	fresh bool
	// retries are further runs of a plan that passed.
	retries int
	// shortTimeouts makes a hang quick enough to shrink.
	shortTimeouts bool
	// unlike are the findings that the bug at hand must not turn into.
	unlike []*Finding
	// strays, if set, reports whether a failing plan shows another bug than the one that is being shrunk.
	strays func(*trial.Plan) bool
}

// Retries is how often a case that is known to be flaky runs before it counts as passing.
const Retries = 50

// retryTime ends the retries sooner. A load that hung once, and now only just fits its limit, would take many minutes.
const retryTime = 10 * time.Second

func (t *Tracker) newTester(ctx context.Context) tester {
	return tester{inquiry: &inquiry{Tracker: t, ctx: ctx}}
}

// outcome returns the verdict on p: its first failure, or else its last pass.
func (x tester) outcome(p *trial.Plan) (outcome trial.Outcome) {
	if x.fresh && x.err == nil {
		x.Runner.Close()
		x.effort += restartEffort
	}
	sent := p
	if x.shortTimeouts {
		sent = x.Runner.WithShortTimeouts(p, 20)
	}
	for try, started := 0, time.Now(); try <= x.retries && time.Since(started) < retryTime && x.err == nil && outcome.Failure == nil; try++ {
		outcome, x.err = x.Runner.Run(x.ctx, sent)
		x.effort += len(p.Calls)
	}
	for try := 0; try < steadyRuns && x.insists && x.retries == 0 && x.err == nil && outcome.Failure != nil; try++ {
		outcome, x.err = x.Runner.Run(x.ctx, sent)
		x.effort += len(p.Calls)
	}
	if f := outcome.Failure; f != nil {
		f.Plan = f.Plan.WithTimeouts(p.Rules.Timeout, p.Rules.LoadTimeout)
		if f.Symptom == result.Hung {
			x.effort += hangEffort
		} else if trial.Fatal(f.Symptom) {
			x.effort += restartEffort
		}
	}
	return outcome
}

// run returns the failure of p, or nil if it passes.
func (x tester) run(p *trial.Plan) *trial.Failure { return x.outcome(p).Failure }

// mayExplain reports whether a failure can be an earlier finding's. One that comes every time is not a bug that does not show in this run.
func (x tester) mayExplain(old *Finding, f *trial.Failure) bool {
	return old.resembles(f) && !(old.dormant && x.insists)
}

// explain returns the finding that accounts for a failure, or else what still fails once the findings' needs are out.
func (x tester) explain(f *trial.Failure) (*Finding, *trial.Failure) {
	var tried []*Finding
	needsSteps, turns := false, map[*Finding]int{}
	for range 3*len(x.findings) + 1 {
		survey, i := feature.SurveyOf(f.Plan), -1
		for k, old := range x.findings { // they take turns, since taking out one's needs can bring another's back
			if (i < 0 || turns[old] < turns[x.findings[i]]) &&
				len(old.needs) > 0 && !slices.Contains(tried, old) && survey.Has(old.needs...) && x.mayExplain(old, f) {
				i = k
			}
		}
		nearest := i
		if i < 0 { // one without needs may yet account for it
			nearest = slices.IndexFunc(x.findings, func(old *Finding) bool { return len(old.needs) == 0 && x.mayExplain(old, f) })
		}
		// A slightly wrong value does not excuse a gradient that is far off.
		if g := f.Behind(); g != nil && nearest >= 0 && !x.findings[nearest].resembles(g) {
			f, tried = g, nil
			continue
		} else if i < 0 {
			break
		}
		// A bug of one call cannot be why a call fails that passes on its own.
		if len(f.Plan.Calls) > 1 && x.findings[i].stateless() && !trial.Fatal(f.Symptom) {
			if !needsSteps {
				if alone := x.runLastCall(f.Plan); alone != nil {
					f, tried = alone, nil
					continue
				}
			}
			needsSteps, tried = true, append(tried, x.findings[i])
			continue
		}
		turns[x.findings[i]]++
		switch cured, rest := x.takeOut(f.Plan, x.findings[i].needs); {
		case rest != nil:
			f, tried, needsSteps = x.oneAtATime(rest), nil, false
		case cured:
			x.findings[i].addSymptom(f.Symptom)
			return x.findings[i], nil
		default:
			tried = append(tried, x.findings[i])
		}
	}
	return nil, f
}

// unexplained returns what is left of a failure that no finding accounts for, if it has that symptom. The failure may be nil.
func (x tester) unexplained(f *trial.Failure, symptom result.Symptom) *trial.Failure {
	if f != nil {
		_, f = x.explain(f)
	}
	if f == nil || f.Symptom != symptom || slices.ContainsFunc(x.unlike, func(old *Finding) bool {
		return x.mayExplain(old, f) && feature.SurveyOf(f.Plan).Has(old.needs...)
	}) {
		return nil
	}
	return f
}

// unlikeOf returns the findings whose errors are too slight for f's, and which could still take it once shrinking had made that slight:
// those without needs to take out, and known ones, where that would be a wrong pass.
func (t *Tracker) unlikeOf(f *trial.Failure) []*Finding {
	return slices.DeleteFunc(slices.Clone(t.findings), func(old *Finding) bool {
		return len(old.needs) > 0 && !old.Known() || f.Within(old.size)
	})
}

func (x tester) runLastCall(p *trial.Plan) *trial.Failure {
	c := p.Case
	c.Steps, c.Others = nil, nil
	alone, err := p.With(c)
	if err != nil {
		return nil
	}
	return x.run(alone)
}

// failsAtTheSameCall reports whether f's calls end in the same one every time. A flaky bug may strike a long case each time, but not at one place.
func (x tester) failsAtTheSameCall(f *trial.Failure) bool {
	if len(f.Plan.Calls) == 1 || f.Plan.Case.Callers > 1 {
		return false
	}
	defer func(insisted bool) { x.insists = insisted }(x.insists)
	x.insists = false
	for range 1 + steadyRuns {
		if again := x.run(f.Plan); again == nil || again.Symptom != f.Symptom || len(again.Plan.Calls) != len(f.Plan.Calls) {
			return false
		}
	}
	return true
}

// takeOut removes each need in turn. One rewrite can hide another bug by chance, but several are unlikely to.
func (x tester) takeOut(p *trial.Plan, needs []result.Need) (cured bool, rest *trial.Failure) {
	for _, need := range needs[:min(len(needs), 3)] {
		if without := feature.Remove(p, need); without != nil {
			if rest = x.run(without); rest != nil {
				return false, rest
			}
			cured = true
		}
	}
	return cured, nil
}
