package props

import (
	"cmp"
	"context"
	"slices"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/triage"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// admitCoarser heeds a known failure that names a declaration, if that still is the one that fits.
func (s *search) admitCoarser(ctx context.Context) {
	if known := s.tracker.CoarserFinding(); known != nil {
		s.sought, s.fit = true, s.bestFit(ctx)
		if s.fit != nil && !s.roundsTo(ctx, s.fit.Machine) {
			s.fit = nil
			s.tracker.Forget(known) // rounding a case would cure it, so the entry would excuse the wrong conversion
		} else if s.fit != nil && feature.Coarser(s.declared.Precision, s.fit.Machine).Feature == known.Needs()[0].Feature {
			s.holdToFit()
			s.markStaleInFit(ctx, func(known result.Known) bool { return known.Symptom == result.Hung })
		}
	}
}

// followsFit reports whether an entry is judged in any coarser arithmetic, since in the declared one rounding alone could fail its case.
// An entry of the first release goes on as it did.
func followsFit(known result.Known) bool { return !triage.NamesCoarser(known) && known.Error > 0 }

// markStaleInFit looks again at entries that were replayed before the run was held to the coarser arithmetic.
func (s *search) markStaleInFit(ctx context.Context, wasReplayed func(result.Known) bool) {
	scratch := &triage.Tracker{Runner: s.runner}
	for i, known := range s.Known {
		if followsFit(known) && wasReplayed(known) && !slices.Contains(s.results.Stale, known.Label(i)) {
			if stale, _ := scratch.AddKnown(ctx, s.rulesToReplay(known), known); stale { // the next case meets any error too
				s.results.Stale = append(s.results.Stale, known.Label(i))
			}
		}
	}
}

// inFit returns the failure of an outdated case in the arithmetic that the run is held to. If it has none there, it returns f.
func (s *search) inFit(ctx context.Context, f *trial.Failure) (*trial.Failure, error) {
	if !s.isOutdated(f.Plan) {
		return f, nil
	}
	p, _, unfit := s.heldReplayRules().Fit(f.Plan.Case)
	if unfit != nil {
		return f, nil
	}
	outcome, err := s.runner.Run(ctx, p)
	return cmp.Or(outcome.Failure, f), err
}

func (s *search) heldReplayRules() *trial.Rules {
	return s.replayRulesFor(declaring(s.declared, *s.heldTo))
}

// rulesToReplay holds a known failure's case to the run's arithmetic, if it lies within that.
func (s *search) rulesToReplay(known result.Known) *trial.Rules {
	if s.heldTo != nil {
		held := s.heldReplayRules()
		if _, rounded, err := held.Fit(known.Case); err == nil && !rounded {
			return held
		}
	}
	return s.replayRules()
}
