package main

import (
	"context"
	"math"
	"slices"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// agreesWithDifferences is the usual check of a gradient: one vjp, against central differences in float64 with PyTorch's gradcheck tolerances.
func agreesWithDifferences(ctx context.Context, e spec.Evaluator, m spec.Model, x [][]float64) bool {
	const step, absolute, relative = 1e-6, 1e-5, 1e-3
	p, err := e.Load(ctx, m)
	if err != nil {
		return false
	}
	defer p.Close()
	d, r := m.Network.Dims()
	moved, numbers := m.Network.Clone(), slices.Concat(m.Network.Theta(), slices.Concat(x...))
	got, parameters := make([]float64, len(numbers)), len(numbers)-d*len(x)
	ones := slices.Repeat([][]float64{slices.Repeat([]float64{1}, r)}, len(x))
	if p.(spec.Differentiator).VJP(ctx, x, ones, got[:parameters], slices.Collect(slices.Chunk(got[parameters:], d))) != nil {
		return false
	}
	total := func(k int, by float64) (sum float64) {
		numbers := slices.Clone(numbers)
		numbers[k] += by
		_ = moved.SetTheta(numbers[:parameters]) // the length is its own
		for row := range slices.Chunk(numbers[parameters:], d) {
			y, _ := reference.Eval(moved, row)
			for _, output := range y {
				sum += output
			}
		}
		return sum
	}
	for k := range numbers {
		if want := (total(k, step) - total(k, -step)) / (2 * step); !(math.Abs(got[k]-want) <= absolute+relative*math.Abs(want)) {
			return false
		}
	}
	return true
}
