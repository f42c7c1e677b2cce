package interval

import (
	"math"
)

// A line stands in for an activation over an interval of sums. If an evaluator's sum is off
// its midpoint by x, its value is off the value's midpoint by slope x, give or take the two errors.
type line struct {
	slope     float64
	remainder float64 // from the activation's bend, and so less over a narrower sum
	rounding  float64
}

// linearise returns the line of f over sum, where f's interval is value.
func (j *Judge) linearise(f *function, sum, value Interval) line {
	flat := line{remainder: value.Radius} // always true
	if sum.Radius == 0 || value.Radius == 0 || f.custom != nil {
		return flat
	}
	lineOf := j.curveLine
	if f.Exact() {
		lineOf = j.pieceLine
	}
	l := lineOf(f, sum, value)
	if l.rounding += f.declaredError + j.tiny; !(l.remainder+l.rounding < value.Radius) {
		return flat
	}
	return l
}

// pieceLine follows the straight piece that the sum's midpoint is on. Its gap from the others is greatest at an end or a kink.
func (j *Judge) pieceLine(f *function, sum, value Interval) line {
	s := sum.Mid
	l := line{slope: f.Slope(s, f.Value(s, f.alpha), f.alpha), rounding: j.alphaRounding(f, sum)}
	if f.KinksWithin(s, sum.Radius) > 0 {
		f.eachCorner(sum, func(x, y float64) { l.remainder = max(l.remainder, math.Abs(y-value.Mid-l.slope*(x-s))) })
		l.rounding += 16 * ownRoundoff * max(sum.size(), value.size(), math.Abs(l.slope)*sum.size())
	}
	return l
}

func (j *Judge) curveLine(f *function, sum, value Interval) line {
	s, p, c := sum.Mid, sum.Radius, f.Curve(f.alpha)
	if c.EndsStraight && s-p > f.Kinks[len(f.Kinks)-1] {
		c.Curvature = 0
	}
	return line{
		slope:     f.Slope(s, value.Mid, f.alpha),
		remainder: 0x1p-40*c.Slope*p + c.Curvature*p*p/2 + float64(f.KinksWithin(s, p))*c.Jump*p,
		rounding:  j.curveRounding(c, sum, value.size()),
	}
}
