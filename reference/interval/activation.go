package interval

import (
	"math"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/spec"
)

// The allowances for a curved activation, in roundoffs of its scale. A narrow float's is mostly computed in a wider type.
const wideAllowance, narrowAllowance = 16, 4

// A function is an activation, built in or custom, looked up once for all the vertices that have it.
type function struct {
	*activation.Activation
	custom               *spec.Custom
	alpha, declaredError float64
}

func (a Arithmetic) function(of spec.Activation) *function {
	f := &function{custom: of.Custom, declaredError: a.ActivationError[of.Name]}
	if of.Custom == nil {
		f.Activation, f.alpha = activation.Named(of.Name), of.Alpha
	}
	return f
}

// activate returns the interval of f's value over sum, and whether the vertex passes the exactness test.
func (j *Judge) activate(f *function, sum Interval) (value Interval, exact bool) {
	switch {
	case !sum.Bounded():
		return unbounded, false
	case f.custom != nil:
		value = j.custom(f.custom, sum)
	case f.Exact():
		exact = sum.Radius == 0 && (!f.HasAlpha || j.exactProduct(f.alpha, sum.Mid))
		value = j.piecewise(f, sum, exact)
	default:
		value = j.curved(f, sum)
	}
	if f.declaredError > 0 {
		value.Radius, exact = value.Radius+f.declaredError, false
	}
	// This covers the rounding in the radius, and a value that may be flushed to zero.
	if value.Radius *= inflate; value.Radius > 0 && math.Abs(value.Mid)-value.Radius < j.tiny {
		value.Radius += j.tiny
	}
	return value, exact
}

// piecewise returns the image of sum under straight pieces, whose extremes lie at an end or a kink.
func (j *Judge) piecewise(f *function, sum Interval, exact bool) Interval {
	s, p := sum.Mid, sum.Radius
	if f.HasAlpha && !(math.Abs(f.alpha)*sum.size() < j.big) { // an evaluator may compute both branches
		return unbounded
	}
	value := Interval{Mid: f.Value(s, f.alpha)}
	if p > 0 && f.KinksWithin(s, p) > 0 {
		lower, upper := value.Mid, value.Mid
		f.eachCorner(sum, func(_, y float64) { lower, upper = min(lower, y), max(upper, y) })
		value = Interval{(lower + upper) / 2, (upper-lower)/2 + 4*ownRoundoff*max(-lower, upper)}
	} else if p > 0 {
		value.Radius = math.Abs(f.Slope(s, value.Mid, f.alpha)) * p
	}
	if !exact {
		value.Radius += j.alphaRounding(f, sum)
	}
	return value
}

// eachCorner visits the ends of sum and the kinks within it, with their values.
func (f *function) eachCorner(sum Interval, visit func(x, y float64)) {
	lower, upper := sum.Mid-sum.Radius, sum.Mid+sum.Radius
	visit(lower, f.Value(lower, f.alpha))
	visit(upper, f.Value(upper, f.alpha))
	for _, kink := range f.Kinks {
		if lower < kink && kink < upper {
			visit(kink, f.Value(kink, f.alpha))
		}
	}
}

// alphaRounding bounds the error in the product of alpha and a negative sum.
func (j *Judge) alphaRounding(f *function, sum Interval) float64 {
	if !f.HasAlpha || f.alpha == 0 || sum.Mid >= sum.Radius {
		return 0
	}
	product := math.Abs(f.alpha) * (sum.Radius - sum.Mid)
	if j.subnormal(f.alpha) {
		return 2*product + j.tiny
	}
	// A library whose alpha is 0.01 is sent the nearest number of its precision, but may multiply by a more precise one.
	roundings := 2.0
	if j.roundoff == ownRoundoff {
		roundings = 1
	}
	return max((roundings*j.roundoff+ownRoundoff)*product, j.tiny) + j.grain
}

func (j *Judge) curved(f *function, sum Interval) Interval {
	s, p, c := sum.Mid, sum.Radius, f.Curve(f.alpha)
	m, spread := f.Value(s, f.alpha), c.Slope*p
	if p > 0 && (c.Jump == 0 || f.KinksWithin(s, p) == 0) {
		spread = min(spread, (math.Abs(f.Slope(s, m, f.alpha))+0x1p-40)*p+c.Curvature*p*p/2)
	}
	spread = min(spread, max(m-f.Least, f.Most-m)) // however wide the sum, the value stays in the activation's range
	return Interval{m, spread + j.curveRounding(c, sum, math.Abs(m)+spread)}
}

// curveRounding returns the allowance for computing a curve over sum, where its value is at most size.
func (j *Judge) curveRounding(c activation.Curve, sum Interval, size float64) float64 {
	if c.ByArgument {
		size = sum.size()
	}
	return j.allowance*(j.roundoff+ownRoundoff)*max(1, size, c.LeastScale) + 2*j.grain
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
		spread = min(spread, chord+c.Curvature*p*p/8+3*wideAllowance*ownRoundoff*scale)
	}
	return Interval{m, spread + j.allowance*(j.roundoff+ownRoundoff)*scale + 2*j.grain}
}
