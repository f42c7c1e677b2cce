package triage

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// AddKnown replays a known failure, and lets it account for later cases unless its own now passes.
// One that the evaluator's declaration leaves out cannot be replayed, and so is not stale.
func (t *Tracker) AddKnown(ctx context.Context, rules *trial.Rules, known result.Known) (stale bool, err error) {
	p, _, err := rules.Fit(known.Case)
	if err != nil {
		t.unreplayed = append(t.unreplayed, result.Finding{
			Name: cmp.Or(slug(known.Name), "known"), Symptom: cmp.Or(known.Symptom, result.WrongValue), Case: known.Case, Known: true, Comment: known.Comment,
			Message: "this known failure was not replayed: " + err.Error(),
		})
		return false, nil
	}
	x := t.newTester(ctx)
	failsEarlier := func(f *trial.Failure) bool {
		return f != nil && p.Case.Callers <= 1 && len(f.Plan.Calls) < len(p.Calls)
	}
	// If it passed, ended early or loads several networks, earlier cases may have affected it, so it gets a fresh evaluator.
	f := x.run(p)
	if f == nil || failsEarlier(f) || len(p.Networks) > 1 {
		x.fresh = true
		if known.Flaky || p.Case.Callers > 1 {
			x.retries = Retries
		}
		f = x.run(p)
	}
	if f == nil && x.err == nil {
		var outcome trial.Outcome
		outcome, x.err = t.Runner.RunAfresh(ctx, p)
		f = outcome.Failure
	}
	f = seenAs(known.Symptom, f)
	finding := &Finding{failure: f, symptom: known.Symptom, also: known.Also, needs: known.Needs, size: known.Error, flaky: known.Flaky, known: &known}
	// Whatever strikes the case of a flaky entry today may be another bug, so the entry stays as it was recorded.
	asRecorded := known.Flaky && known.Symptom != "" && known.Error > 0
	if asRecorded && f != nil && !finding.resembles(f) {
		t.changed, f = append(t.changed, f), nil
	}
	if failsEarlier(f) && known.Symptom != "" { // what is left of its case would stand for another bug
		finding.failure = &trial.Failure{Symptom: known.Symptom, Message: "the case now fails at an earlier call", Plan: p}
	}
	switch {
	case x.err != nil || f == nil && !known.Flaky:
		return x.err == nil, x.err
	case f == nil:
		finding.failure = &trial.Failure{Symptom: known.Symptom, Message: "the case is flaky, and did not fail this time", Plan: p}
		finding.dormant = finding.flakyInRegion()
	case asRecorded:
	case known.Symptom != "" && !known.Flaky && (failsEarlier(f) || known.Error > 0 && !finding.resembles(f)):
		t.changed = append(t.changed, f)
		if len(known.Needs) == 0 {
			return false, nil
		}
	case known.Symptom == "" || len(known.Needs) == 0:
		finding.symptom = f.Symptom
		tester{inquiry: x.inquiry, fresh: len(p.Networks) > 1, shortTimeouts: f.Symptom == result.Hung}.diagnose(finding)
		if known.Error > 0 {
			finding.size = known.Error
		}
		if known.Symptom == "" || known.Error == 0 { // what it excuses would grow with the bug
			finding.narrower = &Finding{needs: finding.needs, size: finding.size}
		}
	case known.Error == 0 && known.Symptom == result.WrongValue && f.Symptom == result.WrongValue && finding.stateless():
		if finding.narrower = t.newTester(ctx).narrower(finding); t.Narrowing && finding.narrower != nil {
			finding.needs, finding.size = finding.narrower.needs, finding.narrower.size
		}
	}
	t.findings = append(t.findings, finding)
	return false, x.err
}

// AssignChanged gives the first of the properties those changed cases that belong to none of them, such as one of verify's.
func (t *Tracker) AssignChanged(properties []string) {
	for _, f := range t.changed {
		if len(properties) > 0 && !slices.Contains(properties, f.Plan.Case.Property) {
			f.Plan.Case.Property = properties[0]
		}
	}
}

// TakeChanged returns, once, those cases of a property's known failures that now fail in another way than their entries say.
func (t *Tracker) TakeChanged(property string) (taken []*trial.Failure) {
	t.changed = slices.DeleteFunc(t.changed, func(f *trial.Failure) bool {
		if f.Plan.Case.Property == property {
			taken = append(taken, f)
		}
		return f.Plan.Case.Property == property
	})
	return taken
}

// narrower gives an entry of the first release a size, and its activation a region. It returns nil if that changes nothing.
func (x tester) narrower(f *Finding) *Finding {
	d, changed := x.newDiagnosis(f), false
	d.needs = slices.Clone(f.needs)
	for i, need := range d.needs {
		if changed = changed || feature.Of(need).WasLoose; !isActivation(need) {
			continue
		}
		if region := d.Narrowed([]result.Need{{Feature: need.Feature}})[0]; region.Mirrored || feature.Ranged(region) && !feature.Ranged(need) {
			d.needs[i], changed = region, true
		}
	}
	if size := d.size(f.failure); !d.OutOfTime() && (changed || size < trial.AnySize) {
		return &Finding{needs: d.needs, size: size}
	}
	return nil
}

// covers reports whether a known failure accounts for a new finding. It never widens: a new neighbour must show.
func covers(known, f *Finding) bool {
	if len(known.needs) == 0 {
		return len(f.needs) == 0 && known.flaky == f.flaky
	}
	survey, required := feature.SurveyOf(f.failure.Plan), 0
	for _, need := range known.needs {
		own, ok := find(f.needs, need.Feature)
		switch {
		case feature.SpecificityOf(need) == feature.Incidental && len(namesOf(known.needs, notIncidental)) > 0:
			continue
		case ok && known.known.Error == 0 && feature.Of(need).WasLoose && !feature.Apart(need, own):
		case !ok || !survey.Covers(need, own):
			return false
		}
		required++
	}
	return required > 0 && slices.Equal(namesOf(f.needs, distinctive), namesOf(known.needs, distinctive))
}

// sameCase reports whether two findings differ in no more than the property that they came from.
func sameCase(a, b *Finding) bool {
	x, y := a.failure.Plan.Case, b.failure.Plan.Case
	x.Property = y.Property
	xText, xErr := x.MarshalJSON()
	yText, yErr := y.MarshalJSON()
	return xErr == nil && yErr == nil && bytes.Equal(xText, yText) && a.failure.Plan.Rules.Unjudged == b.failure.Plan.Rules.Unjudged
}
