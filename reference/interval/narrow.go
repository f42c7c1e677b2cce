package interval

import (
	"math"

	"example.com/ffcheck/internal/arithmetic"
)

// An accumulator is the format of a narrow float's products and partial sums.
type accumulator struct {
	format
	// wider says that a sum is rounded again when it is stored.
	wider bool
}

func newAccumulator(m arithmetic.Machine, stored format, bits int) accumulator {
	if m.Accumulator == m.Format || bits > 0 {
		stored.roundoff *= doubleRounding
		return accumulator{stored, false}
	}
	// Tensor cores truncate each addend, and each block's sum.
	return accumulator{newFormat(m.Accumulator, arithmetic.TowardZero, m.Accumulator.Bits-1), true}
}

// narrowSum completes a sum of so many terms, whose sizes add up to absolute. Its radius so far is what it inherits.
// Exact says that the accumulator does not round, and lost is the error of any other cause.
func (j *Judge) narrowSum(bias float64, sum Interval, terms int, absolute, lost float64, exact bool) (_ Interval, rounding float64) {
	a, n := &j.accumulator, float64(terms)
	if !exact {
		absolute += sum.Radius
		// Unlike gamma, this has no pole where a long sum has lost all its digits.
		growth, partial := math.Expm1(n*math.Log1p(a.roundoff+ownRoundoff)), (absolute+sum.size())/2
		rounding = (growth*partial + (1+growth)*((a.roundoff+ownRoundoff)*absolute+2*n*a.tiny) + lost) * inflate
		if !(partial+rounding < 4*a.big) {
			return unbounded, math.Inf(1)
		}
	}
	if sum.Radius += rounding; !a.wider {
		return sum, rounding
	}
	if bias != 0 { // the products' sum may be stored before the bias is added
		before, bound := j.store(Interval{sum.Mid - bias, sum.Radius})
		if sum.Radius = before.Radius; before.Radius > 0 {
			adding := a.roundoff * sum.size()
			sum.Radius, rounding = sum.Radius+adding, rounding+bound+adding
		}
	}
	sum, bound := j.store(sum)
	return sum, rounding + bound
}

// store widens v by rounding its ends outwards, which holds every rounding of what lies between. It also bounds one such rounding.
func (f *format) store(v Interval) (_ Interval, rounding float64) {
	if !(v.size() < f.big) {
		return unbounded, math.Inf(1)
	}
	ulp := func(x float64) float64 { return math.Ldexp(1, max(math.Ilogb(x), f.minExp)+1-f.bits) }
	above := func(x float64) float64 {
		switch step := ulp(x); {
		case x < 0 && f.subnormal(x):
			return 0
		case f.directed:
			return math.Ceil(x/step) * step
		default:
			return max(x, math.Floor(x/step+0.5)*step)
		}
	}
	lower, upper := v.Ends()
	if rounding = ulp(v.size()); !f.directed {
		rounding /= 2
	}
	if math.Abs(v.Mid)-v.Radius < f.tiny {
		rounding += f.tiny
	}
	return Interval{v.Mid, max(above(upper)-v.Mid, above(-lower)+v.Mid) * inflate}, rounding
}
