// Package interval judges an answer with no tolerance to tune.
//
// For each output it gives an interval that holds the result of every correct evaluator at a
// precision: any order or tree of summation, with or without FMA, in a wider type, with
// subnormals flushed or not. Where no such evaluator can round, the interval is a point.
package interval

import "math"

// An Interval holds the numbers within Radius of Mid. An infinite Radius means that the computation may overflow.
type Interval struct {
	Mid, Radius float64
}

var unbounded = Interval{0, math.Inf(1)}

// Bounded reports whether an answer can be judged at all.
func (v Interval) Bounded() bool { return v.Radius <= math.MaxFloat64 }

// Conclusive reports whether v is narrow enough for an answer inside it to count as right.
func (v Interval) Conclusive() bool { return v.Radius <= 0.01*max(1, math.Abs(v.Mid)) }

// Contains reports whether x is acceptable. An unbounded interval contains even NaN.
func (v Interval) Contains(x float64) bool { return math.Abs(x-v.Mid) <= v.Radius || !v.Bounded() }

// Ends returns the lower and upper end, rounded outwards.
func (v Interval) Ends() (lower, upper float64) {
	if v.Radius == 0 {
		return v.Mid, v.Mid
	}
	if lower, upper = v.Mid-v.Radius, v.Mid+v.Radius; inHalves(v.Mid) && inHalves(v.Radius) {
		return lower, upper // nothing was rounded
	}
	return math.Nextafter(v.Mid-v.Radius, math.Inf(-1)), math.Nextafter(v.Mid+v.Radius, math.Inf(1))
}

func inHalves(x float64) bool { return 2*x == math.Trunc(2*x) && math.Abs(x) < 1<<32 }

// size bounds the absolute value of the numbers in v.
func (v Interval) size() float64 { return math.Abs(v.Mid) + v.Radius }
