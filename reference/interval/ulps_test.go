package interval_test

import (
	"cmp"
	"math"
	"testing"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// A promise in ulps is only fair if the reference's own error, which grows in the tails, is allowed for.
func TestTheTrueValueKeepsAnyPromiseOfULPs(t *testing.T) {
	for _, of := range activation.All {
		// Farther out, the truth itself has too few digits of these.
		a, farthest := spec.Named(of.Name), cmp.Or(map[string]float64{spec.GELU: 8, spec.Mish: 100}[of.Name], 760)
		for size := 1e-3; size < farthest && !of.Exact(); size *= 1.02 {
			for _, x := range []float64{size, -size} {
				want, _ := bigActivation(a, bigOf(x)).Float64()
				if ulps := trial.AccuracyAt(a, x, arithmetic.Float64).ULPs(want); ulps > 0.5 || math.IsNaN(ulps) {
					t.Fatalf("%s(%v) = %v is %v ulps from %v", a.Name, x, want, ulps, a.Apply(x))
				}
			}
		}
	}
}
