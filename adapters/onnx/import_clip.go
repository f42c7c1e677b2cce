package onnx

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// clipped returns the result of v if that is a Clip, Min or Max of one variable between constants, and otherwise nil.
func (im *importer) clipped(v *value) *value {
	x, least, most := v.operands[0], constant(v.dataType, nil, math.Inf(-1)), constant(v.dataType, nil, math.Inf(1))
	switch n := len(v.operands); {
	case v.operator == "Clip" && n == 1:
		return x
	case v.operator == "Clip" && n == 3:
		least, most = v.operands[1], v.operands[2]
	case n != 2:
		return nil
	case v.operator == "Clip", v.operator == "Max" && x.variable:
		least = v.operands[1]
	case v.operator == "Max":
		least, x = x, v.operands[1]
	case x.variable:
		most = v.operands[1]
	default:
		most, x = x, v.operands[1]
	}
	if !x.variable || least.variable || most.variable {
		return nil
	}
	return im.clip(im.broadcast(x, v.shape), im.broadcast(least, v.shape).numbers, im.broadcast(most, v.shape).numbers)
}

// clip builds its result from relus, so that each bound stays the number that it is. With c the result at 0, that is
//
//	c + relu(x - c) - relu(x - most) - relu(c - x) + relu(least - x)
//
// in which nothing large cancels between the bounds. The engine's exact answer is among those that the intervals hold.
func (im *importer) clip(x *value, least, most []float64) *value {
	if slices.ContainsFunc(least, math.IsNaN) || slices.ContainsFunc(most, math.IsNaN) {
		im.refuse("a bound is NaN")
	}
	lower := func(i int) float64 { return min(least[i], most[i]) } // bounds that cross give the upper
	upper := func(i int) float64 { return most[i] }
	centre := func(i int) float64 { return min(max(0, least[i]), most[i]) }
	beyond := func(sign float64, kink func(int) float64) []int32 {
		return im.newVariable(x.dataType, x.shape, 1, func(i int) draft {
			return draft{role: roleProduct, terms: []term{{x.vertices[i], sign}}, bias: 0 - sign*kink(i), hasBias: true, activation: spec.Named(spec.ReLU)}
		}).vertices
	}
	above, aboveUpper, below, belowLower := beyond(1, centre), beyond(1, upper), beyond(-1, centre), beyond(-1, lower)
	largest := arithmetic.Of(precisionOf(x.dataType)).Largest() // which stands for no bound
	return im.newVariable(x.dataType, x.shape, 4, func(i int) draft {
		d := draft{role: roleProduct, bias: centre(i), hasBias: centre(i) != 0}
		side := func(sign, bound float64, start, stop int32) {
			if bound == d.bias {
				return
			}
			if d.terms = append(d.terms, term{start, sign}); sign*bound < largest {
				d.terms = append(d.terms, term{stop, -sign})
			}
		}
		side(1, upper(i), above[i], aboveUpper[i])
		side(-1, lower(i), below[i], belowLower[i])
		return d
	})
}
