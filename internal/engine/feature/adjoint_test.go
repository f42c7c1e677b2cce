package feature

import (
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/testbed/cases"
	"example.com/ffcheck/spec"
)

func TestALargeGradientIsSeenWhereASaturatedLayerStopsIt(t *testing.T) {
	for _, width := range []int{1, 64} {
		network := spec.Layers{
			{Weights: edit.NewRows(width, width, 1), Biases: edit.NewRows(1, width, -30)[0], Activation: spec.Named(spec.Sigmoid)},
			{Weights: edit.NewRows(1, width, 100), Biases: []float64{0}, Activation: spec.Named(spec.Identity)},
		}
		p, _, err := cases.Rules(cases.Unlimited).Fit(spec.Case{Network: network, Inputs: edit.NewRows(4, width, 0), Cotangents: [][]float64{{1}}})
		if err != nil {
			t.Fatal(err)
		}
		if got := largestGradient(p); got != 100 {
			t.Errorf("at a width of %d, the largest gradient is %v", width, got)
		}
	}
}
