package triage

import (
	"slices"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// A rewrite may add to a network, for which one at a declared limit has no room. Such a case keeps the needs
// of an earlier finding, and shrinking would only seek out more like it: they would pass for a bug that needs that size.

// heldByLimits returns a finding that could have struck f, and whose needs only the declared sizes keep in its case; or nil.
func (x tester) heldByLimits(f *trial.Failure) *Finding {
	limits := f.Plan.Rules.Info.Limits
	if len(x.findings) == 0 || limits.Width == 0 && limits.Depth == 0 && limits.Parameters == 0 {
		return nil
	}
	unlimited, rules := *f.Plan, *f.Plan.Rules
	unlimited.Rules, rules.Info.Limits.Width, rules.Info.Limits.Depth, rules.Info.Limits.Parameters = &rules, 0, 0, 0
	survey := feature.SurveyOf(f.Plan)
	for _, old := range x.findings {
		canLoseOne := func(p *trial.Plan) bool {
			return slices.ContainsFunc(old.needs, func(need result.Need) bool { return feature.Remove(p, need) != nil })
		}
		if len(old.needs) > 0 && survey.Has(old.needs...) && x.mayExplain(old, f) && !canLoseOne(f.Plan) && canLoseOne(&unlimited) {
			return old
		}
	}
	return nil
}
