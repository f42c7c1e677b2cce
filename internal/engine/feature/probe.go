package feature

import (
	"slices"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A Probe runs variations of a finding's smallest case, to learn what the bug needs.
type Probe struct {
	Plan    *trial.Plan
	Symptom result.Symptom
	// Earlier has the symptom, needs and error of each finding so far.
	Earlier []result.Known
	// Run returns the verdict on a plan, and Unexplained whether a failure is this bug and no earlier one.
	Run         func(*trial.Plan) trial.Outcome
	Unexplained func(*trial.Failure) bool
	// OutOfTime reports whether the time for probing is up.
	OutOfTime func() bool
	// Swept is the size of the bug, once a sweep has measured it.
	Swept float64
	// needs are those being narrowed. A case that loses one says nothing about another.
	needs []Need
}

// Fails reports whether p, which may be nil, shows the bug.
func (x *Probe) Fails(p *trial.Plan) bool {
	if p == nil {
		return false
	}
	f := x.Run(p).Failure
	return f != nil && x.Unexplained(f)
}

// Passes reports whether p, which may be nil, runs without showing the bug.
func (x *Probe) Passes(p *trial.Plan) bool { return p != nil && !x.Fails(p) }

// SoleCause returns the needs of a bug that a single feature explains, beside a call for gradients. Otherwise it returns nil.
func (x *Probe) SoleCause() []Need {
	if x.Plan.Case.Callers <= 1 && (x.Plan.Case.Head != "" || x.needsSpelling()) { // either outlasted shrinking, so no other feature is the whole cause
		return nil
	}
	var beside []Need
	if len(x.Plan.Case.Cotangents) > 0 {
		beside = []Need{gradient.anyValue()}
	}
	for _, f := range table {
		if f.soleCause != nil && (beside == nil || f.causesGradients && x.Symptom == result.WrongGradient) {
			if need, found := f.soleCause(x); found {
				return append([]Need{WithText(need)}, beside...)
			}
		}
	}
	return nil
}

func (x *Probe) needsSpelling() bool {
	plain := x.Plan.Case
	plain.Encoding = spec.Encoding{}
	return x.Plan.Case.Encoding != plain.Encoding && x.Passes(x.Plan.Edited(plain))
}

// Spurious reports whether the case passed without the need for another reason than its absence.
func (x *Probe) Spurious(need Need, without *trial.Plan) bool {
	if SpecificityOf(need) == Incidental && concludes(x.Plan) && !concludes(without) {
		return true
	}
	if x.Plan.Promised && !without.Promised && !Of(need).IsActivation { // the rewrite may only have put the case outside the promise
		c := x.Plan.Case
		if c.Property = ""; x.Passes(x.Plan.Edited(c)) {
			return true
		}
	}
	return Of(need).spurious != nil && Of(need).spurious(x, need, without)
}

// concludes reports whether the last call has an output that can be judged.
func concludes(p *trial.Plan) bool {
	last := p.Final()
	return slices.ContainsFunc(slices.Concat(last.Want...), func(want judge.Interval) bool { return last.Judge.Conclusive(want) })
}

// Narrowed limits each need to the values at which the bug shows, so that it does not absorb its neighbours.
func (x *Probe) Narrowed(needs []Need) (narrowed []Need) {
	numbersImplied := false
	x.needs = slices.Clone(needs)
	for _, need := range needs {
		if narrow, alone := Of(need).narrow, false; numbersImplied && Of(need).IsNumber {
			continue
		} else if narrow != nil && !x.OutOfTime() {
			need, alone = narrow(x, need)
			numbersImplied = numbersImplied || alone
		}
		narrowed = append(narrowed, WithText(need))
	}
	narrowed = slices.CompactFunc(narrowed, func(a, b Need) bool { return a.Feature == b.Feature })
	return x.withSmallSize(narrowed)
}
