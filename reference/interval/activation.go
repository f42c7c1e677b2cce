package interval

import (
	"math"

	"example.com/ffcheck/spec"
)

// allowance is a smooth activation's error, in roundoffs of its scale.
const allowance = 16

// activate returns the interval of a's value over sum, and whether the vertex passes the exactness test.
func (j *Judge) activate(a *spec.Activation, sum Interval) (value Interval, exact bool) {
	if !sum.Bounded() {
		return unbounded, false
	}
	s, p := sum.Mid, sum.Radius
	exact = p == 0
	switch {
	case a.Custom != nil:
		value, exact = j.custom(a.Custom, sum), false
	case a.Name == spec.Identity:
		value = sum
	case a.Name == spec.ReLU && s >= p:
		value = sum
	case a.Name == spec.ReLU && s > -p:
		value = Interval{(s + p) / 2, (s + p) / 2}
	case a.Name == spec.ReLU:
		value = Interval{}
	case a.Name == spec.Step && p > 0 && math.Abs(s) <= p:
		value = Interval{0.5, 0.5}
	case a.Name == spec.Step:
		value = Interval{a.Apply(s), 0}
	case a.Name == spec.LeakyReLU:
		exact = exact && j.exactProduct(a.Alpha, s)
		value = j.leaky(a.Alpha, sum, exact)
	default:
		value, exact = j.smooth(a, sum), false
	}
	if declared := j.declaredError[a.Name]; declared > 0 {
		value.Radius, exact = value.Radius+declared, false
	}
	return j.settle(value), exact
}

// settle covers the rounding in a radius, and a value that may be flushed to zero.
func (j *Judge) settle(v Interval) Interval {
	if v.Radius *= inflate; v.Radius > 0 && math.Abs(v.Mid)-v.Radius < j.tiny {
		v.Radius += j.tiny
	}
	return v
}

func (j *Judge) leaky(alpha float64, sum Interval, exact bool) Interval {
	s, p, slope := sum.Mid, sum.Radius, math.Abs(alpha)
	switch {
	case !(slope*sum.size() < j.big): // an evaluator may compute both branches
		return unbounded
	case s >= p:
		return sum
	case exact:
		return Interval{alpha * s, 0}
	}
	value := Interval{alpha * s, slope * p}
	if s > -p {
		lower, upper := min(alpha*(s-p), 0), max(alpha*(s-p), s+p)
		value = Interval{(lower + upper) / 2, (upper - lower) / 2}
	}
	value.Radius += j.leakyRounding(alpha, sum)
	return value
}

// leakyRounding bounds the error in the product of alpha and a negative sum.
func (j *Judge) leakyRounding(alpha float64, sum Interval) float64 {
	if alpha == 0 {
		return 0
	}
	product := math.Abs(alpha) * (sum.Radius - sum.Mid)
	if j.subnormal(alpha) {
		return 2*product + j.tiny
	}
	return max((j.roundoff+ownRoundoff)*product, j.tiny)
}

func (j *Judge) smooth(a *spec.Activation, sum Interval) Interval {
	s, p := sum.Mid, sum.Radius
	m, spread := a.Apply(s), 0.0
	if p > 0 {
		slope, curvature := limits(a)
		if spread = slope * p; !kinked(a, sum) {
			spread = min(spread, (math.Abs(derivative(a, s, m))+0x1p-40)*p+curvature*p*p/2)
		}
	}
	return Interval{m, spread + j.smoothRounding(a, sum, math.Abs(m)+spread)}
}

// smoothRounding returns the allowance for computing a over sum, where its value is at most size.
func (j *Judge) smoothRounding(a *spec.Activation, sum Interval, size float64) float64 {
	switch a.Name {
	case spec.GELU, spec.SiLU, spec.Sin:
		size = sum.size()
	case spec.ELU:
		size = max(size, math.Abs(a.Alpha))
	}
	return allowance * (j.roundoff + ownRoundoff) * max(1, size)
}

// kinked reports whether a smooth activation's slope jumps within sum.
func kinked(a *spec.Activation, sum Interval) bool {
	return a.Name == spec.ELU && a.Alpha != 1 && math.Abs(sum.Mid) <= sum.Radius
}

// limits bounds the slope and curvature of a smooth activation.
func limits(a *spec.Activation) (slope, curvature float64) {
	switch a.Name {
	case spec.Sigmoid:
		return 0.25, 0.1
	case spec.Tanh:
		return 1, 0.77
	case spec.Softplus:
		return 1, 0.25
	case spec.ELU:
		return max(1, math.Abs(a.Alpha)), math.Abs(a.Alpha)
	case spec.GELU:
		return 1.13, 0.8
	case spec.SiLU:
		return 1.1, 0.5
	case spec.Gaussian:
		return 0.86, 2
	}
	return 1, 1 // sin
}

// derivative returns the slope of a smooth activation at s, where its value is m.
func derivative(a *spec.Activation, s, m float64) float64 {
	switch a.Name {
	case spec.Sigmoid:
		return m * (1 - m)
	case spec.Tanh:
		return 1 - m*m
	case spec.Softplus:
		return 1 / (1 + math.Exp(-s))
	case spec.ELU:
		if s > 0 {
			return 1
		}
		return a.Alpha * math.Exp(s)
	case spec.GELU:
		return math.Erfc(-s/math.Sqrt2)/2 + s*math.Exp(-s*s/2)/(math.Sqrt2*math.SqrtPi)
	case spec.SiLU:
		gate := 1 / (1 + math.Exp(-s))
		return gate + m*(1-gate)
	case spec.Gaussian:
		return -2 * (s * m)
	}
	return math.Cos(s)
}

// custom has no derivative to use, but between two points a curve strays from its chord by at most curvature p^2 / 8.
func (j *Judge) custom(c *spec.Custom, sum Interval) Interval {
	if !(c.Slope > 0) {
		return unbounded
	}
	s, p := sum.Mid, sum.Radius
	m, spread := c.Func(s), c.Slope*p
	scale := max(1, math.Abs(m)+spread, c.Slope*sum.size())
	if c.Curvature > 0 {
		chord := max(math.Abs(c.Func(s-p)-m), math.Abs(c.Func(s+p)-m))
		spread = min(spread, chord+c.Curvature*p*p/8+3*allowance*ownRoundoff*scale)
	}
	return Interval{m, spread + allowance*(j.roundoff+ownRoundoff)*scale}
}
