package props

import (
	"context"
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/triage"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// A bug strikes the cases of many properties. It fails those nearest to its cause, and the others pass if their cases do without it.

// A distance says how little a property has to do with a finding's cause.
type distance int

const (
	// onSubject is a property that is about one of the needs.
	onSubject distance = iota
	// general and special are properties of values: in plain networks, and in ones of a special kind.
	general
	special
	unrelated
)

func (p *property) distanceTo(needs []result.Need) distance {
	switch {
	case p.gradient != feature.AboutGradients(needs):
		return unrelated
	case slices.ContainsFunc(needs, func(need result.Need) bool {
		return (need.Feature == p.about || slices.Contains(p.near, need.Feature)) && feature.SpecificityOf(need) != feature.Incidental
	}):
		return onSubject
	case p.general:
		return general
	case p.activation == "" && strings.HasPrefix(p.name, "value/") || p.gradient && p.about == "":
		return special
	}
	return unrelated
}

// setAside runs a failed case to its end without the finding's needs, and files whatever else that shows.
func (s *search) setAside(ctx context.Context, r *run, f failedCase, finding *triage.Finding) error {
	const mostFindings = 4
	var met []*triage.Finding
	cleared := 0
	for p, made := f.whole, f.Plan.Calls; ; {
		// The case has had its verdict once it passes, or meets a bug that is the property's own. The calls after that may hold another.
		if finding == nil || r.distanceTo(finding.Needs()) == onSubject {
			if cleared = len(met); finding == nil || len(made) >= len(p.Calls) {
				break
			}
		}
		if finding == s.tracker.CoarserFinding() || slices.Contains(met, finding) || len(met) == mostFindings || r.end == 0 {
			break
		}
		if met, p = append(met, finding), r.withoutOneOf(p, finding.Needs()); p == nil {
			break
		}
		outcome, err := s.tracker.Run(ctx, s.runner, p)
		if finding = nil; outcome.Failure != nil {
			made = outcome.Failure.Plan.Calls
			finding, err = s.file(ctx, r, outcome.Failure)
		} else {
			r.merge(&tally{handled: outcome.Handled, outputs: outcome.Outputs})
		}
		if err != nil {
			return err
		}
	}
	for _, finding := range met[:cleared] {
		finding.Count(triage.Strike{Property: r.name, Cleared: 1})
	}
	return nil
}

// withoutOneOf returns the case without one of the needs, if it is still a case of the property; or else nil.
// A case that lacks them was struck through what ran before it, and is returned as it is.
func (p *property) withoutOneOf(plan *trial.Plan, needs []result.Need) *trial.Plan {
	if len(needs) > 0 && !feature.SurveyOf(plan).Has(needs...) {
		return plan
	}
	for _, need := range needs {
		if without := feature.Remove(plan, need); without != nil && p.keepsSubject(plan, without) {
			return without
		}
	}
	return nil
}

func (p *property) keepsSubject(before, after *trial.Plan) bool {
	if p.gradient && after.Case.Cotangents == nil {
		return false
	} else if p.rejects {
		return after.Kinds&trial.Invalid != 0
	}
	subject, err := feature.Parse(p.about)
	return err != nil || feature.SurveyOf(after).Has(subject) || !feature.SurveyOf(before).Has(subject)
}

// findings returns those so far, each with the properties that it fails. It also counts each property's cases that are set aside.
// A property among the awaited has yet to run: if it is nearer to a finding, it is left to take the blame.
func (s *search) findings(awaited []*run) []result.Finding {
	runs := map[string]*run{}
	for _, r := range s.runs {
		runs[r.name], r.aside = r, 0
	}
	findings := s.tracker.Findings()
	for i, f := range findings {
		nearest, blamed := unrelated, []string{}
		for _, r := range awaited {
			if r.skipped == "" && r.distanceTo(f.Needs) == general {
				nearest = general
			}
		}
		for _, strike := range s.tracker.Strikes(i) {
			nearest = min(nearest, runs[strike.Property].distanceTo(f.Needs))
		}
		for k, strike := range s.tracker.Strikes(i) {
			r := runs[strike.Property]
			// A few cases always resist a rewrite. They are not judged, and so count for nothing.
			cleared := 10*strike.Cleared >= 9*strike.Cases || 10*(strike.Cases-strike.Cleared) <= r.tried && len(f.Needs) > 0
			if !cleared || r.ended != "" || r.distanceTo(f.Needs) == nearest && (nearest != unrelated || k == 0) {
				blamed = append(blamed, r.name)
			} else {
				r.aside += strike.Cases
			}
		}
		findings[i].Properties = blamed
	}
	return findings
}
