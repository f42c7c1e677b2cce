package triage

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/shrink"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// record adds a finding, or returns the earlier one that is the same bug.
func (d *Desk) record(f *Finding) (recorded *Finding, isNew bool) {
	if f.repeats != nil {
		return f.repeats, false
	}
	for _, old := range d.findings {
		// An investigation that was cut off cannot tell.
		if old.symptom == f.symptom && (d.err != nil && !old.Known() || old.Known() && (covers(old, f) || sameCase(old, f))) {
			return old, false
		}
	}
	var first *Finding
	d.findings = slices.DeleteFunc(d.findings, func(old *Finding) bool {
		if old.symptom != f.symptom || old.Known() || !same(old, f) {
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
	d.findings = append(slices.DeleteFunc(d.findings, func(old *Finding) bool { return d.subsume(f, old) }), f)
	return f, true
}

// subsume lets a new finding take over an older one whose own case it explains: that was the same bug, seen too narrowly.
func (d *Desk) subsume(f, old *Finding) bool {
	p := old.failure.Plan
	if old.symptom != f.symptom || old.Known() || old.flaky || len(keyOf(f.needs)) == 0 || !feature.Of(p).Has(f.needs...) {
		return false
	}
	if cured, _ := d.takeOut(p, f.needs); !cured || d.err != nil {
		return false
	}
	old.needs = f.needs
	f.absorb(old)
	return true
}

func namesOf(list []result.Need, keep func(feature.Weight) bool) (names []string) {
	for _, need := range list {
		if keep(feature.WeightOf(need)) {
			names = append(names, need.Feature)
		}
	}
	return names
}

func telling(w feature.Weight) bool    { return w == feature.Telling }
func structural(w feature.Weight) bool { return w != feature.Incidental }

func find(list []result.Need, name string) (result.Need, bool) {
	i := slices.IndexFunc(list, func(n result.Need) bool { return n.Feature == name })
	if i < 0 {
		return result.Need{}, false
	}
	return list[i], true
}

// same reports whether a new finding is an old one again, reached by another way.
func same(old, f *Finding) bool {
	if len(old.needs) == 0 || len(f.needs) == 0 {
		return len(old.needs) == len(f.needs) && old.flaky == f.flaky
	}
	oldKey, key := keyOf(old.needs), keyOf(f.needs)
	var shared []result.Need
	for _, need := range f.needs {
		if oldNeed, ok := find(old.needs, need.Feature); ok {
			// With two sizes at play, one may make up for the other.
			if otherThreshold(oldNeed, need) && (len(namesOf(f.needs, telling)) <= 1 || feature.IsActivation(need)) {
				return false
			}
			shared = append(shared, need)
		}
	}
	// A bug whose cause is no feature has needs that differ a little from case to case.
	if len(shared) >= 2 && 3*len(shared) >= len(f.needs)+len(old.needs) && len(namesOf(shared, structural)) >= 2 {
		return true
	}
	if len(key) > 0 || len(oldKey) > 0 {
		return slices.Equal(key, oldKey) || len(oldKey) > 0 && !slices.ContainsFunc(oldKey, func(name string) bool {
			oldNeed, _ := find(old.needs, name)
			need, _ := find(f.needs, name)
			return need.Text != oldNeed.Text // else it is the old bug with more besides
		})
	}
	if len(namesOf(f.needs, telling)) > 0 || len(namesOf(old.needs, telling)) > 0 {
		return len(namesOf(shared, telling)) > 0
	}
	// Between common needs, it takes a part of the other's shape, and something in common.
	shape := len(namesOf(shared, structural))
	within := shape == len(namesOf(f.needs, structural)) || shape == len(namesOf(old.needs, structural))
	return len(shared) > 0 && within && (shape > 0 || len(namesOf(slices.Concat(f.needs, old.needs), structural)) == 0)
}

// keyOf returns the telling needs that are not about numbers.
func keyOf(list []result.Need) []string {
	return namesOf(slices.DeleteFunc(slices.Clone(list), feature.IsNumber), telling)
}

// otherThreshold reports whether two needs for one feature lie far enough apart to be two bugs.
func otherThreshold(old, need result.Need) bool {
	if feature.IsActivation(need) {
		return feature.Apart(old, need)
	}
	switch far := 1024.0; {
	case need.Feature == feature.Large && old.From != nil && need.From != nil:
		return *need.From < *old.From/far
	case need.Feature == feature.Tiny && old.To != nil && need.To != nil:
		return *need.To > *old.To*far
	}
	size, _ := feature.IsSize(need)
	return size && *need.From > *old.From+2 && *need.From > 3 && (need.To == nil && need.Modulus == 0 || old.To == nil && old.Modulus == 0)
}

// absorb makes f account for another finding too: it keeps the needs that they share, and the smaller case.
func (f *Finding) absorb(other *Finding) {
	var shared []result.Need
	for _, need := range f.needs {
		if otherNeed, ok := find(other.needs, need.Feature); ok {
			shared = append(shared, widened(need, otherNeed))
		}
	}
	f.needs, f.wasted = shared, f.wasted+other.wasted
	if !other.flaky && f.flaky || other.flaky == f.flaky && shrink.Smaller(other.failure.Plan, f.failure.Plan) {
		f.failure, f.flaky, f.hints = other.failure, other.flaky, other.hints
	}
	for _, property := range other.properties {
		f.count(property, other.counts[property])
	}
}

func widened(a, b result.Need) result.Need {
	outer := func(x, y *float64, pick func(x, y float64) float64) *float64 {
		if x == nil || y == nil {
			return nil
		}
		return new(pick(*x, *y))
	}
	least := func(x, y float64) float64 { return min(x, y) }
	most := func(x, y float64) float64 { return max(x, y) }
	wraps := func(n result.Need) bool { return n.From != nil && n.To != nil && *n.From > *n.To }
	w := result.Need{Feature: a.Feature, From: outer(a.From, b.From, least), To: outer(a.To, b.To, most)}
	switch {
	case a.Feature == feature.Digits:
		if w.To = outer(a.To, b.To, least); w.To == nil {
			w.To = cmp.Or(a.To, b.To)
		}
	case wraps(a) != wraps(b), wraps(a) && !wraps(w):
		w.From, w.To = nil, nil
	case a.Modulus == b.Modulus && a.Modulus > 0:
		w.Modulus, w.Residues = a.Modulus, slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Residues, b.Residues))))
	}
	return feature.Worded(w)
}

// covers reports whether a known failure accounts for a new finding. It never widens: a new neighbour must show.
func covers(known, f *Finding) bool {
	if len(known.needs) == 0 {
		return len(f.needs) == 0 && known.flaky == f.flaky
	}
	survey, required := feature.Of(f.failure.Plan), 0
	for _, need := range known.needs {
		own, ok := find(f.needs, need.Feature)
		switch {
		case feature.WeightOf(need) == feature.Incidental && len(namesOf(known.needs, structural)) > 0:
			continue
		case !ok || otherThreshold(need, own) || !survey.Has(need) && need.Feature != feature.Large && need.Feature != feature.Tiny:
			return false
		case need.Feature == feature.Digits && need.To != nil && (own.To == nil || *own.To < *need.To-3):
			return false
		}
		required++
	}
	return required > 0 && slices.Equal(namesOf(f.needs, telling), namesOf(known.needs, telling))
}

// sameCase reports whether two findings differ in no more than the property that they came from.
func sameCase(a, b *Finding) bool {
	x, y := a.failure.Plan.Case, b.failure.Plan.Case
	x.Property = y.Property
	xText, xErr := x.MarshalJSON()
	yText, yErr := y.MarshalJSON()
	return xErr == nil && yErr == nil && bytes.Equal(xText, yText)
}

// Admit replays a known failure, and lets it account for later cases unless its own now passes.
// One that the evaluator's declaration leaves out cannot be replayed, and so is not stale.
func (d *Desk) Admit(ctx context.Context, rules *trial.Rules, known result.Known) (stale bool, err error) {
	p, _, err := rules.Fit(known.Case)
	if err != nil {
		d.unfit = append(d.unfit, result.Finding{
			Name: cmp.Or(slug(known.Name), "known"), Symptom: cmp.Or(known.Symptom, result.WrongValue), Case: known.Case, Known: true, Comment: known.Comment,
			Message: "this known failure was not replayed: " + err.Error(),
		})
		return false, nil
	}
	d.ctx, d.err, d.mode = ctx, nil, mode{}
	// Only what follows other loads, or a pass, is worth an evaluator of its own.
	f := d.run(p)
	if f == nil || len(p.Networks) > 1 {
		d.mode = mode{fresh: true}
		if known.Flaky || p.Case.Callers > 1 {
			d.mode.retries = Retries
		}
		f = d.run(p)
	}
	finding := &Finding{failure: f, symptom: known.Symptom, needs: known.Needs, flaky: known.Flaky, known: &known}
	switch {
	case d.err != nil || f == nil && !known.Flaky:
		return d.err == nil, d.err
	case f == nil:
		finding.failure = &trial.Failure{Symptom: known.Symptom, Message: "the case is flaky, and did not fail this time", Plan: p}
	case known.Symptom == "" || len(known.Needs) == 0:
		finding.symptom, d.mode = f.Symptom, mode{hurry: f.Symptom == result.Hung, fresh: len(p.Networks) > 1}
		d.diagnose(finding)
	}
	d.findings = append(d.findings, finding)
	return false, d.err
}
