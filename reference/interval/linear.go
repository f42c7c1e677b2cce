package interval

import (
	"math"

	"example.com/ffcheck/spec"
)

// A line stands in for an activation over an interval of sums. If an evaluator's sum is off
// its midpoint by x, its value is off the value's midpoint by slope x, give or take the two errors.
type line struct {
	slope     float64
	remainder float64 // from the activation's bend, and so less over a narrower sum
	rounding  float64
}

// linearise returns the line of a over sum, where a's interval is value.
func (j *Judge) linearise(a *spec.Activation, sum, value Interval) line {
	flat := line{remainder: value.Radius} // always true
	if sum.Radius == 0 || value.Radius == 0 || a.Custom != nil {
		return flat
	}
	var l line
	switch a.Name {
	case spec.Step:
		return flat
	case spec.Identity:
		l.slope = 1
	case spec.ReLU:
		l = j.hingeLine(0, sum, value.Mid)
	case spec.LeakyReLU:
		l = j.hingeLine(a.Alpha, sum, value.Mid)
	default:
		l = j.smoothLine(a, sum, value)
	}
	l.rounding += j.declaredError[a.Name] + j.tiny
	if !(l.remainder+l.rounding < value.Radius) {
		return flat
	}
	return l
}

// hingeLine follows the side of a leaky_relu that the sum's midpoint is on. The value's midpoint is m.
func (j *Judge) hingeLine(alpha float64, sum Interval, m float64) line {
	s, p := sum.Mid, sum.Radius
	if s >= p {
		return line{slope: 1}
	}
	l := line{slope: alpha, rounding: j.leakyRounding(alpha, sum)}
	if s <= -p {
		return l
	}
	if s > 0 {
		l.slope = 1
	}
	// Between straight pieces, the gap is greatest at an end or at the kink.
	l.remainder = max(math.Abs(alpha*(s-p)-m+l.slope*p), math.Abs(l.slope*s-m), math.Abs(s+p-m-l.slope*p))
	l.rounding += 16 * ownRoundoff * max(1, math.Abs(alpha)) * sum.size()
	return l
}

func (j *Judge) smoothLine(a *spec.Activation, sum, value Interval) line {
	s, p := sum.Mid, sum.Radius
	slope, curvature := limits(a)
	if a.Name == spec.ELU && s > p {
		curvature = 0
	}
	l := line{
		slope:     derivative(a, s, value.Mid),
		remainder: 0x1p-40*slope*p + curvature*p*p/2,
		rounding:  j.smoothRounding(a, sum, value.size()),
	}
	if kinked(a, sum) {
		l.remainder += math.Abs(1-a.Alpha) * p
	}
	return l
}
