package triage

import (
	"slices"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/shrink"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// record adds a finding, or returns the earlier one that is the same bug.
func (x tester) record(f *Finding) (recorded *Finding, isNew bool) {
	if f.repeats != nil {
		return f.repeats, false
	}
	for _, old := range x.findings {
		// An investigation that was cut off cannot tell.
		if x.mayExplain(old, f.failure) && (x.err != nil && !old.Known() || old.Known() && (covers(old, f) || sameCase(old, f))) {
			return old, false
		}
	}
	var first *Finding
	x.findings = slices.DeleteFunc(x.findings, func(old *Finding) bool {
		if old.Known() || !same(old, f) && (first == nil || !same(old, first)) {
			return false
		}
		if first == nil {
			first = old
			first.absorb(f)
			return false
		}
		first.absorb(old)
		return true
	})
	if first != nil {
		return first, false
	}
	x.findings = append(slices.DeleteFunc(x.findings, func(old *Finding) bool { return x.subsume(f, old) }), f)
	return f, true
}

// subsume lets a new finding take over an older one whose own case it explains: that was the same bug, seen too narrowly.
func (x tester) subsume(f, old *Finding) bool {
	p := old.failure.Plan
	if !f.resembles(old.failure) || old.Known() || old.flaky || old.isCoarser() || len(distinctiveNonNumbers(f.needs)) == 0 || !feature.SurveyOf(p).Has(f.needs...) {
		return false
	}
	if cured, _ := x.takeOut(p, f.needs); !cured || x.err != nil {
		return false
	}
	old.needs = f.needs
	f.absorb(old)
	return true
}

func namesOf(list []result.Need, keep func(feature.Specificity) bool) (names []string) {
	for _, need := range list {
		if keep(feature.SpecificityOf(need)) {
			names = append(names, need.Feature)
		}
	}
	return names
}

func distinctive(w feature.Specificity) bool   { return w == feature.Distinctive }
func notIncidental(w feature.Specificity) bool { return w != feature.Incidental }

func find(list []result.Need, name string) (result.Need, bool) {
	if i := slices.IndexFunc(list, func(n result.Need) bool { return n.Feature == name }); i >= 0 {
		return list[i], true
	}
	return result.Need{}, false
}

// same reports whether a new finding is an old one again, reached by another way.
func same(old, f *Finding) bool {
	if old.symptom != f.symptom && !(old.lacksCheck() && f.lacksCheck()) || !trial.SameOrder(old.size, f.size) {
		return false
	}
	if len(old.needs) == 0 || len(f.needs) == 0 {
		return len(old.needs) == len(f.needs) && old.flaky == f.flaky
	}
	oldKey, key := distinctiveNonNumbers(old.needs), distinctiveNonNumbers(f.needs)
	var shared []result.Need
	for _, need := range f.needs {
		if oldNeed, ok := find(old.needs, need.Feature); ok {
			// Ranges far apart mean two bugs, unless a second distinctive size could explain the difference.
			if feature.Apart(oldNeed, need) && (len(namesOf(f.needs, distinctive)) <= 1 || isActivation(need)) {
				return false
			}
			shared = append(shared, need)
		}
	}
	// A bug whose cause is no feature has needs that differ a little from case to case.
	if n := len(namesOf(shared, notIncidental)); n >= 2 && 3*n >= len(namesOf(slices.Concat(f.needs, old.needs), notIncidental)) {
		return true
	}
	if len(key) > 0 || len(oldKey) > 0 {
		return slices.Equal(key, oldKey) || len(oldKey) > 0 && !slices.ContainsFunc(oldKey, func(name string) bool {
			oldNeed, _ := find(old.needs, name)
			need, _ := find(f.needs, name)
			return need.Text != oldNeed.Text // else it is the old bug with more besides
		})
	}
	if len(namesOf(f.needs, distinctive)) > 0 || len(namesOf(old.needs, distinctive)) > 0 {
		// Slight errors in networks of one shape are one bug, whichever numbers seemed to matter.
		shape := func(f *Finding) []string {
			return namesOf(slices.DeleteFunc(slices.Clone(f.needs), isNumber), notIncidental)
		}
		alike := max(old.failure.Size(), f.failure.Size()) < slight && len(shape(f)) > 0 && slices.Equal(shape(old), shape(f))
		return alike || len(namesOf(shared, distinctive)) > 0
	}
	// With no distinctive needs, they match if they share a need, and one's common needs are all among the other's.
	shape := len(namesOf(shared, notIncidental))
	within := shape == len(namesOf(f.needs, notIncidental)) || shape == len(namesOf(old.needs, notIncidental))
	return len(shared) > 0 && within && (shape > 0 || len(namesOf(slices.Concat(f.needs, old.needs), notIncidental)) == 0)
}

// distinctiveNonNumbers returns the distinctive needs that are not about numbers.
func distinctiveNonNumbers(list []result.Need) []string {
	return namesOf(slices.DeleteFunc(slices.Clone(list), isNumber), distinctive)
}

// absorb makes f account for another finding too: it keeps the needs that they share, and the smaller case.
func (f *Finding) absorb(other *Finding) {
	var shared []result.Need
	for _, need := range f.needs {
		if otherNeed, ok := find(other.needs, need.Feature); ok {
			shared = append(shared, feature.Merged(need, otherNeed))
		}
	}
	f.needs, f.size, f.wasted = shared, max(f.size, other.size), f.wasted+other.wasted
	f.worst, f.measured = max(f.worst, other.worst), f.measured+other.measured
	symptoms := slices.Concat(f.symptoms(), other.symptoms())
	if !other.flaky && f.flaky || other.flaky == f.flaky && shrink.Smaller(other.failure.Plan, f.failure.Plan) {
		f.failure, f.symptom, f.also, f.flaky, f.hints = other.failure, other.symptom, nil, other.flaky, other.hints
	}
	for _, symptom := range symptoms {
		f.addSymptom(symptom)
	}
	for _, strike := range other.strikes {
		f.Count(strike)
	}
}
