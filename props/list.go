package props

import (
	"context"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/spec"
)

// A Listing says what a run would check.
type Listing struct {
	Evaluator            spec.Info
	Properties, Features []Entry
}

// An Entry is a property or a feature.
type Entry struct {
	Name string
	// Text describes a feature.
	Text string
	// Cases is how many a property has in a default run.
	Cases int
	// NotApplicable, if set, says why no case of this evaluator is for it, or has it.
	NotApplicable string
}

// List opens the evaluator, and says which properties and features apply to it. It evaluates nothing.
func (c Config) List(ctx context.Context, open spec.Factory) (*Listing, error) {
	s, err := c.start(ctx, open, "list")
	if err != nil {
		return nil, err
	}
	defer s.runner.Close()
	listing := &Listing{Evaluator: s.declared}
	var coverage feature.Coverage
	for _, p := range properties(s.rules.Info) {
		entry := Entry{Name: p.name, Cases: p.cases, NotApplicable: p.whyNot(s.rules, s.without)}
		if listing.Properties = append(listing.Properties, entry); entry.NotApplicable != "" {
			continue
		}
		for i := range min(p.cases/8, 100) {
			if plan, err := p.plan(s.rules, choice.Seeded(0, p.name, i), i); err == nil {
				coverage.Add(plan)
			}
		}
	}
	seen := feature.Total(&coverage).Features
	for _, need := range feature.All() {
		impossible := feature.Of(need).IsQuantized && !build.Quantizes(s.declared)
		absent := when(impossible || seen[need.Feature] == 0 && feature.Counted(need), "no case within the declaration has them")
		listing.Features = append(listing.Features, Entry{Name: need.Feature, Text: need.Text, NotApplicable: absent})
	}
	slices.SortStableFunc(listing.Features, func(a, b Entry) int { return min(len(a.NotApplicable), 1) - min(len(b.NotApplicable), 1) })
	return listing, nil
}
