package correct

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// applyHead replaces each row by its head, with every step rounded to F. The style's order chooses among the usual methods.
func applyHead[F float](head spec.Head, s style, rows [][]float64) {
	if head == "" {
		return
	}
	a := newArithmetic[F](s)
	exp := func(x F) F { return a.flushed(results, F(math.Exp(float64(x)))) }
	if s.formulas == algebraic { // as on a GPU
		exp = func(x F) F { return a.flushed(results, F(math.Exp2(float64(a.multiply(x, math.Log2E))))) }
	}
	for _, row := range rows {
		largest, sum := F(slices.Max(row)), F(0)
		if s.order == lanes || s.order == backward { // in one pass, which rescales the sum at each new maximum
			largest = F(row[0])
			for _, x := range row {
				next := max(largest, F(x))
				largest, sum = next, a.add(a.multiply(sum, exp(largest-next)), exp(F(x)-next))
			}
		} else {
			for _, x := range row {
				sum = a.add(sum, exp(F(x)-largest))
			}
		}
		log := F(math.Log(float64(sum)))
		for i, x := range row {
			y := a.add(F(x)-largest, -log)
			if s.order%2 == 1 {
				y = F(x) - a.add(largest, log)
			}
			switch {
			case head == spec.LogSoftmax:
			case s.order%3 == 0:
				y = exp(F(x)-largest) / sum
			case s.order%3 == 1:
				y = exp(y)
			default:
				y = a.multiply(exp(F(x)-largest), 1/sum)
			}
			row[i] = float64(y)
		}
	}
}
