package gonum

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/ffcheck/spec"
)

// applyHead replaces each row by its head, rounded to T.
func applyHead[T float](head spec.Head, rows [][]float64) {
	if head == "" {
		return
	}
	for _, row := range rows {
		floats.AddConst(-floats.Max(row), row) // or large logits would round the logarithm away
		total := floats.LogSumExp(row)
		for i, s := range row {
			if s -= total; head == spec.Softmax {
				s = math.Exp(s)
			}
			row[i] = float64(T(s))
		}
	}
}
