package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func isLarge(x float64) bool    { return math.Abs(x) > 5 }
func isTiny(x float64) bool     { return x != 0 && math.Abs(x) < 1.0/32 }
func isLong(x float64) bool     { return math.Float64bits(x)<<(12+6) != 0 } // more than 7 significant bits
func isZero(x float64) bool     { return x == 0 }
func isOne(x float64) bool      { return x == 1 }
func isNegative(x float64) bool { return x < 0 }
func isAny(float64) bool        { return true }

func zero(float64) float64     { return 0 }
func one(float64) float64      { return 1 }
func negate(x float64) float64 { return -x }

// moderate keeps a number's sign and digits.
func moderate(x float64) float64 {
	fraction, _ := math.Frexp(x)
	return 2 * fraction
}

func moderateSizes(test func(float64) bool) func(*trial.Plan, result.Need) spec.Case {
	return func(p *trial.Plan, need result.Need) spec.Case {
		return onNumbers(edit.AnyRole, func(x float64) bool { return test(x) && Within(need, math.Abs(x)) }, moderate)(p, need)
	}
}

// Extremes returns the sizes of a plan's smallest number that is not 0, and of its largest.
func Extremes(p *trial.Plan) (smallest, largest float64) {
	smallest = math.Inf(1)
	visit := func(x *float64) {
		if size := math.Abs(*x); size > 0 {
			smallest, largest = min(smallest, size), max(largest, size)
		}
	}
	for _, n := range p.Networks {
		(&edit.Net{Network: n.Network}).Numbers(edit.Weight|edit.Bias, visit)
	}
	for _, call := range p.Calls {
		(&edit.Net{Rows: call.Inputs}).Numbers(edit.Input, visit)
	}
	return smallest, largest
}

// Clamped returns p's case with each number that is not 0 scaled by a power of two, if need be, to a size near lo to hi.
func Clamped(p *trial.Plan, lo, hi float64) spec.Case {
	return onNumbers(edit.AnyRole, func(x float64) bool { return x != 0 && (math.Abs(x) < lo || math.Abs(x) > hi) }, func(x float64) float64 {
		if math.Abs(x) < lo {
			return moderate(x) * lo
		}
		return moderate(x) * hi / 2
	})(p, result.Need{})
}

func shorten(x float64) float64 {
	return math.Float64frombits(math.Float64bits(x) &^ (1<<(52-3) - 1))
}

func onNumbers(roles edit.Role, test func(float64) bool, to func(float64) float64) func(*trial.Plan, result.Need) spec.Case {
	return func(p *trial.Plan, _ result.Need) spec.Case {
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

func distinctWeights(p *trial.Plan, _ result.Need) spec.Case {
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

func distinctRows(p *trial.Plan, _ result.Need) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		for i, row := range n.Rows {
			if i > 0 && len(row) > 0 && slices.Equal(row, n.Rows[i-1]) {
				row[0] = another(row[0])
			}
		}
	})
}
