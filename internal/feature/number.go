package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/edit"
	"example.com/ffcheck/internal/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func isLarge(x float64) bool    { return math.Abs(x) > 5 }
func isTiny(x float64) bool     { return x != 0 && math.Abs(x) < 1.0/32 }
func isLong(x float64) bool     { return math.Float64bits(x)<<(12+6) != 0 } // more than 7 significant bits
func isZero(x float64) bool     { return x == 0 }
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
