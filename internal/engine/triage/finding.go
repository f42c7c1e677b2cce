package triage

import (
	"slices"
	"sync/atomic"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A Finding is a bug under investigation.
type Finding struct {
	failure *trial.Failure
	symptom result.Symptom
	also    []result.Symptom
	needs   []result.Need
	// size is that of its errors, or 0 if that is not known.
	size float64
	// worst is the largest error of so many measured cases.
	worst    float64
	measured int
	flaky    bool
	// dormant says that the finding is flakyInRegion, and that its own case did not fail in this run.
	dormant bool
	hints   []string
	known   *result.Known
	// narrower is what a known failure's entry could be narrowed to.
	narrower *Finding
	strikes  []Strike
	// repeats is set if an investigation led back to that finding.
	repeats *Finding
	// wasted is the effort spent on cases that turned out to be this bug again.
	wasted int
	// died and survived count the new cases that ran with the needs of a crash or hang, by whether they ended the evaluator.
	died, survived atomic.Int64
}

// A Strike counts the cases of one property that a finding accounts for.
type Strike struct {
	Property string
	// Cleared counts those of the Cases that went on to pass, with the needs taken out.
	Cases, Cleared int
}

// Known reports whether a known-failures file lists the finding.
func (f *Finding) Known() bool { return f.known != nil }

// Needs returns the features without which its case passes.
func (f *Finding) Needs() []result.Need { return f.needs }

// Count adds to the finding's strikes.
func (f *Finding) Count(s Strike) {
	i := slices.IndexFunc(f.strikes, func(old Strike) bool { return old.Property == s.Property })
	if i < 0 {
		i, f.strikes = len(f.strikes), append(f.strikes, Strike{Property: s.Property})
	}
	f.strikes[i].Cases += s.Cases
	f.strikes[i].Cleared += s.Cleared
}

func (f *Finding) symptoms() []result.Symptom { return append([]result.Symptom{f.symptom}, f.also...) }

func (f *Finding) addSymptom(s result.Symptom) {
	if !slices.Contains(f.symptoms(), s) && s != result.WrongGradient {
		f.also = append(f.also, s)
	}
}

// resembles reports whether a failure has a symptom of the finding, and an error of its order.
// What follows a missing check is a matter of chance, so there a new finding takes any symptom.
func (f *Finding) resembles(other *trial.Failure) bool {
	if !f.Known() && f.lacksCheck() && other.Plan.Final().Kind&trial.Invalid != 0 {
		return true
	}
	// A wrong value can hide in the outputs, and yet show in a gradient; but not in the first, if it takes a vjp to cause it.
	isFirst := len(other.Plan.Calls) == 1 && other.Plan.Case.Callers <= 1
	follows := f.symptom == result.WrongValue && other.Symptom == result.WrongGradient && !(isFirst && leftByVJP(f.symptom, f.needs))
	return (follows || slices.Contains(f.symptoms(), other.Symptom)) && other.Within(f.size)
}

// lacksCheck reports whether the bug lies in the answer to an invalid call.
func (f *Finding) lacksCheck() bool {
	return len(f.needs) > 0 && feature.Of(f.needs[0]).IsInvalid && f.failure.Plan.Final().Kind&trial.Invalid != 0
}

// strikesAnyCase reports whether the finding's bug can fail a case that has none of its needs.
func (f *Finding) strikesAnyCase() bool {
	c := f.failure.Plan.Case
	reloads := slices.ContainsFunc(c.Steps, func(step spec.Call) bool { return step.Close })
	confined := slices.ContainsFunc(f.needs, func(need result.Need) bool { return feature.Of(need).SparesLaterCases })
	borderline := f.symptom == result.Hung && len(f.needs) > 0 // it only just fits its time limit
	return f.flaky && c.Callers <= 1 && !borderline && !f.flakyInRegion() || (len(c.Others) > 0 || reloads) && !confined
}

// flakyInRegion reports whether the finding is a flaky known failure that says which cases it strikes, as one of some processors does.
// Slow loads and races are not among them: a larger case of those fails every time. Nor are entries of the first release.
func (f *Finding) flakyInRegion() bool {
	return f.flaky && f.Known() && f.known.Error > 0 && len(f.known.Needs) > 0 && f.symptom != result.Hung && f.failure.Plan.Case.Callers <= 1 && f.stateless()
}

// stateless reports whether the bug needs no help from earlier calls. What a row or a vjp leaves behind can reach later calls too.
func (f *Finding) stateless() bool {
	p := f.failure.Plan
	return len(p.Calls) == 1 && p.Kinds&trial.Overflow == 0 && !leftByVJP(f.symptom, f.needs) &&
		!slices.ContainsFunc(f.needs, func(need result.Need) bool { return feature.Of(need).SpansCalls })
}

// leftByVJP reports whether a bug is a wrong value that takes a vjp to show.
func leftByVJP(symptom result.Symptom, needs []result.Need) bool {
	return symptom == result.WrongValue && feature.AboutGradients(needs)
}
