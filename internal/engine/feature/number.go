package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

var numberValues = []*Feature{
	valueOf("zero-weight", "a weight of 0", Distinctive, edit.Weight, isZero, one),
	valueOf("unit-weight", "a weight of 1", Incidental, edit.Weight, isOne, another),
	valueOf("zero-input", "an input of 0", Incidental, edit.Input, isZero, one),
	valueOf("zero-bias", "a bias of 0", Incidental, edit.Bias, isZero, one),
	valueOf("negative-weight", "a negative weight", Incidental, edit.Weight, isNegative, negate),
	valueOf("negative-input", "a negative input", Incidental, edit.Input, isNegative, negate),
	valueOf("negative-bias", "a negative bias", Incidental, edit.Bias, isNegative, negate),
	{name: "repeated-weight", text: "two equal weights side by side", specificity: Incidental, IsNumber: true, test: hasRepeatedWeight, remove: distinctWeights},
	{name: "repeated-row", text: "two equal rows one after the other", specificity: Incidental, IsNumber: true, test: anyCall(hasRepeatedRow), remove: distinctRows},
	valueOf("bias", "a bias other than 0", Incidental, edit.Bias, func(x float64) bool { return x != 0 }, zero),
	valueOf("weight", "a weight other than 1", Incidental, edit.Weight, func(x float64) bool { return x != 1 }, one),
}

// valueOf is the feature of a number that passes the test, and that to replaces.
func valueOf(name, text string, specificity Specificity, roles edit.Role, test func(float64) bool, to func(float64) float64) *Feature {
	return &Feature{name: name, text: text, specificity: specificity, IsNumber: true, test: anyNumber(roles, test), remove: onNumbers(roles, test, to)}
}

func anyNumber(roles edit.Role, test func(float64) bool) func(*Survey) bool {
	inRow := func(row []float64) bool { return slices.ContainsFunc(row, test) }
	return func(s *Survey) bool {
		return roles&edit.Input != 0 && slices.ContainsFunc(s.inputs, inRow) ||
			roles&edit.Bias != 0 && slices.ContainsFunc(s.biases, inRow) || roles&edit.Weight != 0 && slices.ContainsFunc(s.weights, inRow)
	}
}

func isLarge(x float64) bool    { return math.Abs(x) > 5 }
func isTiny(x float64) bool     { return x != 0 && math.Abs(x) < 1.0/32 }
func isLong(x float64) bool     { return math.Float64bits(x)<<(12+6) != 0 } // more than 7 significant bits
func isZero(x float64) bool     { return x == 0 }
func isOne(x float64) bool      { return x == 1 }
func isNegative(x float64) bool { return x < 0 }

func zero(float64) float64     { return 0 }
func one(float64) float64      { return 1 }
func negate(x float64) float64 { return -x }

// moderate scales a number by a power of two, to a size from 1 up to 2.
func moderate(x float64) float64 {
	fraction, _ := math.Frexp(x)
	return 2 * fraction
}

func shorten(x float64) float64 {
	return math.Float64frombits(math.Float64bits(x) &^ (1<<(52-3) - 1))
}

func onNumbers(roles edit.Role, test func(float64) bool, to func(float64) float64) func(*trial.Plan, Need) spec.Case {
	return func(p *trial.Plan, _ Need) spec.Case {
		return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
			n.Numbers(roles, func(x *float64) {
				if test(*x) {
					*x = to(*x)
				}
			})
		})
	}
}

// another returns a number near x, but not x or 0.
func another(x float64) float64 {
	if x == 0 {
		return 1
	}
	return 2 * x
}

func distinctWeights(p *trial.Plan, _ Need) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		before := math.NaN()
		n.Numbers(edit.Weight, func(w *float64) {
			if *w == before {
				*w = another(*w)
			}
			before = *w
		})
	})
}

func distinctRows(p *trial.Plan, _ Need) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		for i, row := range n.Rows {
			if i > 0 && len(row) > 0 && slices.Equal(row, n.Rows[i-1]) {
				row[0] = another(row[0])
			}
		}
	})
}

func hasRepeatedWeight(s *Survey) bool {
	return slices.ContainsFunc(s.weights, func(row []float64) bool {
		for i := 1; i < len(row); i++ {
			if row[i] == row[i-1] {
				return true
			}
		}
		return false
	})
}

func hasRepeatedRow(c *callFacts) bool {
	var previous []float64
	if len(c.earlier) > 0 {
		previous = c.earlier[len(c.earlier)-1]
	}
	return slices.ContainsFunc(c.Inputs, func(row []float64) (repeats bool) {
		repeats, previous = len(row) > 0 && slices.Equal(row, previous), row
		return repeats
	})
}
