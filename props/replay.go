package props

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"example.com/ffcheck/internal/engine/triage"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Replay runs stored cases as they are, each on a fresh evaluator, and gives one property for each, in order.
// It rounds a case to the evaluator's precision, with a note if that changes a number.
// A case outside the declaration is not applicable, and leaves the results incomplete.
func (c Config) Replay(ctx context.Context, open spec.Factory, cases ...spec.Case) (*result.Results, error) {
	s, err := c.start(ctx, open, "replay")
	if err != nil {
		return nil, err
	}
	defer s.runner.Close()
	var unfit error
	for i, stored := range cases {
		stored.Property = cmp.Or(stored.Property, "replay")
		p, rounded, err := s.replayRules().Fit(stored)
		if ctx.Err() != nil {
			return s.finish(ctx.Err()), nil
		} else if stored.Property == ownFileProperty {
			unfit = fmt.Errorf("case %d only failed as the model's own file, which it does not hold: run verify again", i+1)
			s.results.Properties = append(s.results.Properties, result.Property{Name: stored.Property, Status: result.NotApplicable, Reason: unfit.Error()})
			continue
		} else if err != nil {
			unfit = fmt.Errorf("case %d is outside what the evaluator declares: %w", i+1, err)
			s.results.Properties = append(s.results.Properties, result.Property{Name: stored.Property, Status: result.NotApplicable, Reason: err.Error()})
			continue
		}
		if i > 0 {
			s.runner.Close()
		}
		if err := s.replayOne(ctx, p, rounded); err != nil {
			return s.finish(err), nil
		}
	}
	return s.finish(unfit), nil
}

// runUntilItFails repeats a case that passes, and says whether it had to. A race needs its chance, and so does any flaky bug.
func (s *session) runUntilItFails(ctx context.Context, p *trial.Plan) (outcome trial.Outcome, again bool, err error) {
	const flakyTries, flakyTime = 5000, 10 * time.Second
	outcome, err = s.runner.Run(ctx, p)
	passes := func() bool { return outcome.Failure == nil && err == nil }
	if again = passes(); again {
		outcome, err = s.runner.RunAfresh(ctx, p)
	}
	racing, started := p.Case.Callers > 1, time.Now()
	for tries := 0; passes() && (racing && tries < 4*triage.Retries || (racing || p.Case.Flaky) && tries < flakyTries && time.Since(started) < flakyTime); tries++ {
		outcome, err = s.runner.Run(ctx, p)
	}
	return outcome, again, err
}

func (s *session) replayOne(ctx context.Context, p *trial.Plan, rounded bool) error {
	outcome, again, err := s.runUntilItFails(ctx, p)
	if err != nil {
		return err
	}
	var t tally
	t.add(&property{}, p, outcome, false)
	if rounded {
		t.note(fmt.Sprintf("the case was rounded to %s, which changed a number", p.Rules.Info.Precision))
	}
	name := p.Case.Property
	var own []result.Finding
	if outcome.Failure != nil {
		f := triage.Describe(outcome.Failure, nil, again)
		f.Properties, f.Cases = []string{name}, 1
		s.results.Findings = triage.AppendNamed(s.results.Findings, f)
		own = s.results.Findings[len(s.results.Findings)-1:]
	}
	rejects := p.Final().Kind&trial.Invalid != 0
	t.refusesValid = rejects && outcome.Failure == nil && s.refusesAll(ctx, p.Networks[0].Form)
	verdict := t.verdict(name, rejects, own)
	verdict.Failures, verdict.FirstFailure = len(own), len(own)
	s.results.Properties = append(s.results.Properties, verdict)
	return nil
}
