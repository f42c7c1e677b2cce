package props

import (
	"context"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// An evaluator that is less precise than it declares fails nearly everywhere, in ways that look like many bugs.
// So the run finds the declaration that fits, and holds the remaining cases to that.

// plainCases is how many cases a declaration is tried on. A tenth must fail at the declared one, and at most a twentieth at one that fits.
const plainCases = 80

// A fit is a coarser arithmetic, and a failure at the declared one.
type fit struct {
	arithmetic.Machine
	shown *trial.Failure
}

// holdToCoarser is the tracker's Coarser. It has an answer at most once.
func (s *search) holdToCoarser(ctx context.Context) (*trial.Failure, result.Need, *trial.Rules) {
	if !s.sought {
		s.sought, s.fit = true, s.seekFit(ctx)
	}
	if s.fit == nil || s.heldTo != nil {
		return nil, result.Need{}, nil
	}
	s.holdToFit()
	s.markStaleInFit(ctx, func(result.Known) bool { return true })
	return s.fit.shown, feature.Coarser(s.declared.Precision, s.fit.Machine), s.rules
}

func (s *search) holdToFit() {
	s.heldTo, s.rules = &s.fit.Machine, s.rulesFor(declaring(s.rules.Info, s.fit.Machine))
	for _, r := range s.runs {
		rules := *s.rules
		r.rules, rules.KeepAnswers = &rules, r.rules.KeepAnswers
	}
}

// isOutdated reports whether p was planned before the run was held to a coarser arithmetic.
func (s *search) isOutdated(p *trial.Plan) bool {
	return s.heldTo != nil && machineOf(p.Rules.Info) != *s.heldTo
}

// isOnlyRounding reports whether a failure counts under the finding that names the coarser arithmetic.
func (s *search) isOnlyRounding(f *trial.Failure) bool {
	return f.Symptom == result.WrongValue && s.isOutdated(f.Plan)
}

func machineOf(info spec.Info) arithmetic.Machine {
	m, _ := arithmetic.NewMachine(string(info.Precision), info.Accumulator, info.Rounding) // the declaration is valid
	return m
}

func declaring(info spec.Info, m arithmetic.Machine) spec.Info {
	info.Precision, info.Accumulator, info.Rounding, info.ActivationULPs = spec.Precision(m.Name), m.AccumulatorName(), m.Rounding, nil
	return info
}

func (s *search) seekFit(ctx context.Context) *fit {
	if best := s.bestFit(ctx); best != nil && s.roundsTo(ctx, best.Machine) {
		return best
	}
	return nil
}

// roundsTo reports whether the evaluator's own conversion to a narrower format is about right. Cases that are made for m never need it.
func (s *search) roundsTo(ctx context.Context, m arithmetic.Machine) bool {
	declared := machineOf(s.rules.Info)
	if m.ULP(1) <= declared.ULP(1) || !m.Holds(4) {
		return true
	}
	failures, _ := s.plainFailures(ctx, roundingCase, declared, 0, plainCases)
	return s.curedBy(ctx, m, slices.DeleteFunc(failures, func(f *trial.Failure) bool {
		gross := max(1.0/16, 8*m.ULP(1)) // far past a few roundings
		for _, a := range (&edit.Net{Network: f.Plan.Case.Network}).AppendActivations(nil) {
			gross = max(gross, 8*s.rules.Info.ActivationError[a.Name])
		}
		return f.Size() < gross
	})) == nil
}

func (s *search) bestFit(ctx context.Context) *fit {
	declared := machineOf(s.rules.Info)
	if len(declared.Coarser()) == 0 {
		return nil
	}
	shown, _ := s.plainFailures(ctx, plainCase, declared, 0, plainCases/10)
	if len(shown) < plainCases/10 {
		return nil
	}
	candidates := append(s.measureFixed(ctx, declared), declared.Coarser()...)
	var best *fit
	most := plainCases / 20
	for _, m := range candidates {
		if most < 0 {
			break
		} else if failures, ok := s.plainFailures(ctx, plainCase, m, 0, most+1); !ok {
			return nil
		} else if len(failures) <= most {
			best, most = &fit{Machine: m}, len(failures)-1
		}
	}
	if best != nil {
		if best.shown = s.curedBy(ctx, best.Machine, shown); best.shown != nil && (best.Bits >= declared.Bits || s.errsAsMuchAs(ctx, best.Machine) != nil) {
			return best
		}
	}
	return s.fitBesideOtherBugs(ctx, declared, candidates)
}

// fitBesideOtherBugs goes by the smallest cases, since another bug may fail many plain ones, or spare those of a format that is far too narrow.
// Of the narrower formats that fit those, it takes the first, unless a later one passes plainly more.
func (s *search) fitBesideOtherBugs(ctx context.Context, declared arithmetic.Machine, candidates []arithmetic.Machine) (best *fit) {
	most := plainCases / 2
	for _, m := range candidates {
		if m.Bits >= declared.Bits || m.Largest() > declared.Largest() || most < 0 {
			continue
		} else if failures, ok := s.plainFailures(ctx, tinyCase, m, 0, 1); !ok {
			return nil
		} else if len(failures) > 0 {
			continue
		}
		if shown := s.curedBy(ctx, m, s.errsAsMuchAs(ctx, m)); shown != nil {
			if failures, ok := s.plainFailures(ctx, plainCase, m, 0, most+1); ok && len(failures) <= most {
				best, most = &fit{m, shown}, len(failures)-plainCases/20-1
			}
		}
	}
	return best
}

// errsAsMuchAs returns failures of the smallest networks whose errors are near those of a narrower format, or nil if there are few.
// An evaluator that loses only some bits is not that coarse, and would have other bugs hidden.
func (s *search) errsAsMuchAs(ctx context.Context, narrower arithmetic.Machine) []*trial.Failure {
	const spareBits = 6
	declared, bits := machineOf(s.rules.Info), narrower.Bits+spareBits
	if bits >= declared.Bits {
		bits = 0
	}
	if failures, _ := s.plainFailures(ctx, tinyCase, declared, bits, plainCases/4); len(failures) == plainCases/4 {
		return failures
	}
	return nil
}

// curedBy returns the first failure that passes once it is rounded to m, and held to it, if most do. Cases that are made for m may just miss a bug.
func (s *search) curedBy(ctx context.Context, m arithmetic.Machine, failures []*trial.Failure) *trial.Failure {
	var cured []*trial.Failure
	left := 0
	for _, f := range failures {
		if p, _, err := s.rulesFor(declaring(s.rules.Info, m)).Fit(f.Plan.Case); err == nil {
			if outcome, err := s.tracker.Run(ctx, s.runner, p); err != nil || outcome.Failure != nil {
				left++
			} else if outcome.Outputs.Judged > 0 && outcome.Outputs.Unjudged == 0 {
				cured = append(cured, f)
			}
		}
	}
	if len(cured) <= 3*left {
		return nil
	}
	return cured[0]
}
