package feature

import (
	"cmp"
	"fmt"
	"math"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var (
	large = magnitude("large-number", "a large number", isLarge, 1)
	tiny  = magnitude("tiny-number", "a tiny number", isTiny, -1)
	// A need for only the last bits of the digits is taken out by judging with fewer.
	digits = &Feature{
		name: "digits", text: "a number with many digits", weight: Distinctive, Topic: Numbers,
		test: anyNumber(edit.AnyRole, isLong), remove: onNumbers(edit.AnyRole, isLong, shorten), narrow: narrowDigits,
		words:   func(need Need) string { return fmt.Sprintf("more than about %v bits of precision", bitsOf(need)) },
		within:  judgedFinerThan,
		rejudge: func(p *trial.Plan, need Need) *trial.Plan { return p.WithBits(bitsOf(need)) },
		covers: func(s *Survey, known, own Need) bool {
			return s.Has(known) && (known.To == nil || bitsOf(own) >= bitsOf(known)-3)
		},
		merge: func(a, b Need) Need {
			if a.To == nil || b.To != nil && *b.To < *a.To {
				return b
			}
			return a
		},
		hint: func(info spec.Info, got float64, want judge.Interval) string {
			if arithmetic.Of(info.Precision).Bits <= arithmetic.Float32.Bits || !(math.Abs(got-want.Mid) < 1e-5*math.Abs(want.Mid)) {
				return ""
			}
			return "If the library computes in float32, declare that precision."
		},
	}
)

// magnitude is the feature of numbers far from 1: above it for the direction 1, and below for -1.
func magnitude(name, text string, test func(float64) bool, direction int) *Feature {
	covered := func(need Need) func(float64) bool {
		return func(x float64) bool { return test(x) && inRange(need, math.Abs(x)) }
	}
	f := valueOf(name, text, Distinctive, edit.AnyRole, test, moderate)
	f.words = func(need Need) string { return "a number whose size is roughly " + rangeText(need, 1) }
	f.within = func(s *Survey, need Need) bool { return anyNumber(edit.AnyRole, covered(need))(s) }
	f.remove = func(p *trial.Plan, need Need) spec.Case {
		return onNumbers(edit.AnyRole, covered(need), moderate)(p, need)
	}
	f.narrow = func(x *Probe, need Need) (Need, bool) { return x.narrowMagnitude(need, direction), false }
	f.covers = func(*Survey, Need, Need) bool { return true }
	f.apart = func(old, need Need) bool {
		const far = 1024
		return old.From != nil && need.From != nil && *need.From < *old.From/far || old.To != nil && need.To != nil && *need.To > *old.To*far
	}
	return f
}

// narrowMagnitude bisects for the power of two past which a number is too large, or too tiny.
func (x *Probe) narrowMagnitude(need Need, direction int) Need {
	// Exponents count away from 1 here. An exponent e bounds sizes by 2^e, or by 2^-e.
	exponent := func(x float64) int { return max(direction*math.Ilogb(x)+(direction+1)/2, 0) }
	passing, failing := (7-3*direction)/2, 0 // what isLarge and isTiny allow
	anyNumber(edit.AnyRole, func(x float64) bool {
		if x != 0 {
			failing = max(failing, exponent(x))
		}
		return false
	})(SurveyOf(x.Plan))
	for failing-passing > 1 && !x.Late() {
		middle := (passing + failing) / 2
		clamp := onNumbers(edit.AnyRole, func(x float64) bool { return x != 0 && exponent(x) > middle },
			func(x float64) float64 { return math.Ldexp(moderate(x), direction*middle-(direction+1)/2) })
		if x.Passes(x.Plan.Edited(clamp(x.Plan, need))) {
			passing = middle
		} else {
			failing = middle
		}
	}
	if end := new(math.Ldexp(1, direction*(passing-1))); direction > 0 { // other digits may fail a little sooner
		need.From = end
	} else {
		need.To = end
	}
	return need
}

func bitsOf(need Need) int { return max(int(*cmp.Or(need.To, new(0.0))), 1) }

func judgedFinerThan(s *Survey, need Need) bool {
	bits := s.plan.Rules.Standard.Bits
	return bits == 0 || bits > bitsOf(need)
}

// narrowDigits finds how many bits of the answer are right.
func narrowDigits(x *Probe, need Need) (Need, bool) {
	const fewest, margin = 6, 3
	for bits := x.Plan.Rules.Format().Bits - 1; x.Symptom == result.WrongValue && bits >= fewest && !x.Late(); bits-- {
		if p := x.Plan.WithBits(bits); p != nil && x.Run(p).Failure == nil {
			need.To = new(float64(max(bits-margin, fewest-1)))
			break
		}
	}
	return need, false
}
