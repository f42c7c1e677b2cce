package feature

import (
	"iter"

	"example.com/ffcheck/internal/engine/trial"
)

// Trades yields cases that lack the need, and are larger in another direction. If one fails, the need was
// only how the smallest case came by something else: a count of weights needs no particular width.
func (x *Probe) Trades(need Need) iter.Seq[*trial.Plan] {
	f := Of(need)
	var lacked []Need
	grow := func(n int) int { return 2 * n }
	switch {
	case f.shaped:
		lacked, grow = []Need{need}, func(n int) int { return n + 64 } // which keeps the usual remainders
	case f.size != nil && !f.IsInvalid && SpecificityOf(need) == Distinctive && *need.From > 3:
		lacked = []Need{need, atLeast(f.name, int(*need.From)-1)} // an odd size and an even one
	}
	return func(yield func(*trial.Plan) bool) {
		if lacked == nil {
			return
		}
		survey := SurveyOf(x.Plan)
		for _, other := range table {
			if other == f || other.size == nil || !other.size.grows || other.IsInvalid || other.size.largest(survey) == 0 || x.OutOfTime() {
				continue
			}
			grown := x.Plan.Edited(other.size.resize(x.Plan, grow))
			for _, lack := range lacked {
				p := grown
				if p != nil && SurveyOf(p).Has(lack) {
					p = Remove(p, lack)
				}
				if p != nil && !yield(p) {
					return
				}
			}
		}
	}
}

// Remainder returns what is left of a need that was traded away: the remainders at which the bug shows, if only some do.
func (x *Probe) Remainder(need Need) (Need, bool) {
	if z := Of(need).size; z == nil || !z.grows {
		return need, false
	}
	need = x.narrowSize(need)
	need.From = new(1.0)
	return WithText(need), need.Modulus > 0
}
