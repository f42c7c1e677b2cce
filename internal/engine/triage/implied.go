package triage

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/shrink"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// dropImplied drops a need whose rewrite also took out another: a fan-in of 17 needs 18 vertices, but they are not the cause.
func (d *diagnosis) dropImplied(f *trial.Failure) {
	left := map[string]*feature.Survey{}
	for _, need := range d.needs {
		left[need.Feature] = feature.SurveyOf(d.without[need.Feature])
	}
	for i, need := range slices.Backward(slices.Clone(d.needs)) {
		var lost []result.Need
		for j, other := range d.needs {
			if isNumber(other) && !isNumber(need) || feature.Of(need).IsInvalid && !feature.Of(other).IsInvalid {
				continue // removing structure always removes some numbers, and mending a call some structure, which proves nothing
			}
			if len(d.without[need.Feature].Networks) < len(d.without[other.Feature].Networks) {
				continue // a network takes its features with it
			}
			if feature.Of(need).IsQuantized && feature.SpecificityOf(other) == feature.Incidental {
				continue
			}
			if j != i && !left[need.Feature].Has(other) && (j < i || left[other.Feature].Has(need)) {
				lost = append(lost, other)
			}
		}
		if len(lost) > 0 && !d.curesAlone(f, need, slices.Concat(d.needs[:i], lost)) {
			d.needs = slices.Delete(d.needs, i, i+1)
		}
	}
}

// curesAlone reports whether a smaller case lacks a size, keeps those other needs, and passes with any numbers.
// The size's own rewrite cuts a network's end, which in a smallest case is where the bug strikes: past the 8th layer, only the 9th has an activation.
func (d *diagnosis) curesAlone(f *trial.Failure, size result.Need, kept []result.Need) (cured bool) {
	const variants, mostTries = 4, 3
	if !feature.Of(size).IsSize() {
		return false
	}
	tries := 0
	shrink.Failure(f, func(p *trial.Plan) *trial.Failure {
		if survey := feature.SurveyOf(p); !survey.Has(size) && survey.Has(kept...) {
			tries, cured = tries+1, d.Passes(p)
			for variant := 0; variant < variants && cured; variant++ {
				cured = !d.Fails(p.Edited(edit.Varied(p.Case, edit.AnyRole, variant)))
			}
		}
		return nil
	}, func() bool { return cured || tries == mostTries || d.OutOfTime() })
	return cured
}
