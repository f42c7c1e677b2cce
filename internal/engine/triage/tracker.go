// Package triage turns failing cases into findings: one for each bug.
//
// A failing case first has the needs of the findings so far taken out. If it then passes, it counts
// under one of them. If it still fails, what is left is shrunk, clear of those findings, into a new one.
package triage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// A Tracker keeps the findings of one run. Only Avoid and Run may be called concurrently.
type Tracker struct {
	Runner     *trial.Runner
	ShrinkTime time.Duration
	// Without lists features that no smaller case may have.
	Without []result.Need

	// Narrowing holds the known failures of the first release to what they will excuse once they are updated.
	Narrowing bool

	// Coarser, if set, is asked before a wrong value is investigated. If the evaluator is merely
	// less precise than it declares, it returns a failure that shows as much, its need, and the rules that fit.
	Coarser func(context.Context) (shown *trial.Failure, need result.Need, fitting *trial.Rules)

	findings []*Finding
	// unreplayed are known failures outside the declaration.
	unreplayed []result.Finding
	// changed are the cases of known failures that now fail in another way.
	changed []*trial.Failure
}

const (
	// mostWasted is the effort spent on a finding's repeats before cases that look like it are taken to be it.
	mostWasted = 12000
	// MostFindings is where one more finding would no longer help its reader.
	MostFindings = 40
)

// Full reports whether there are too many new findings to look for more.
func (t *Tracker) Full() bool {
	return len(slices.DeleteFunc(slices.Clone(t.findings), (*Finding).Known)) >= MostFindings
}

// Add counts a failing case under a finding, which it makes if it must. It does so
// even if ctx ends, or the evaluator does not start again, and then also returns that error.
// It returns nil if an unconfirmed hang turns out to have been only slow.
func (t *Tracker) Add(ctx context.Context, f *trial.Failure) (*Finding, error) {
	x, property := t.newTester(ctx), f.Plan.Case.Property
	f = x.oneAtATime(f)
	if flaky := t.flakyLike(f); flaky != nil {
		if x.insists = true; x.runLastCall(f.Plan) == nil && !x.failsAtTheSameCall(f) {
			flaky.Count(Strike{Property: property, Cases: 1})
			return flaky, x.err
		}
	}
	var filed *Finding
	// Shrinking can move from one bug to another, so the case is looked at again after each new finding.
	for range 4 {
		old, rest := x.explain(f)
		if rest != nil {
			old = x.assumedRepeat(rest)
		}
		if old != nil {
			filed = cmp.Or(filed, old)
			break
		}
		if rest.Unconfirmed {
			if f = x.run(rest.Plan); f == nil {
				return nil, x.err
			}
			continue
		}
		if coarser := x.coarser(rest); coarser != nil {
			filed = cmp.Or(filed, coarser)
			break
		}
		before := x.effort
		finding, isNew := x.record(x.investigate(rest))
		if filed == nil || filed.Known() || !slices.Contains(t.findings, filed) {
			filed = finding
		} else if finding != filed && isNew {
			finding.Count(Strike{Property: property, Cases: 1, Cleared: 1})
		}
		if !isNew {
			finding.wasted += x.effort - before
		}
		if f = rest; !isNew || len(finding.needs) == 0 && f.Within(finding.size) || finding.strikesAnyCase() || f.Symptom == result.Hung || x.err != nil {
			break
		}
	}
	filed.Count(Strike{Property: property, Cases: 1})
	filed.measure(f)
	return filed, x.err
}

// flakyLike returns a flaky finding that could have struck f, or nil.
func (t *Tracker) flakyLike(f *trial.Failure) *Finding {
	for _, old := range t.findings {
		if old.flaky && old.resembles(f) && (old.strikesAnyCase() || old.flakyInRegion() && feature.SurveyOf(f.Plan).Has(old.needs...)) {
			return old
		}
	}
	return nil
}

// assumedRepeat returns a finding that has cost enough already, and that the failure resembles.
func (x tester) assumedRepeat(f *trial.Failure) *Finding {
	survey := feature.SurveyOf(f.Plan)
	for _, old := range x.findings {
		// If an investigation met no case that passes, another would end where it did.
		futile := !x.Runner.HasPassed() && (!old.Known() || old.wasted > 0)
		spent := old.wasted > mostWasted || len(old.needs) == 0 && (old.symptom == result.Hung || futile) || x.Full()
		switch {
		case !spent || !x.mayExplain(old, f):
		case old.Known() && old.known.Error > 0: // a mistake here would be a wrong pass
			// Only a case that passes on a fresh evaluator can have been struck by what came before it.
			anyCase := old.strikesAnyCase()
			if survey.Has(old.needs...) && (len(old.needs) > 0 || !anyCase) || anyCase && x.passesAlone(f.Plan) {
				return old
			}
		case old.strikesAnyCase() || survey.Has(old.needs[:min(len(old.needs), 1)]...):
			return old
		}
	}
	return nil
}

// passesAlone reports whether p can pass on a fresh evaluator.
func (x tester) passesAlone(p *trial.Plan) bool {
	const tries = 4
	for range tries {
		if (tester{inquiry: x.inquiry, fresh: true}).run(p) == nil {
			return true
		}
	}
	return false
}
