package props_test

import (
	"context"
	"math"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

func TestAKnownRegionOfAnActivationHidesNoOtherInALargeLayer(t *testing.T) {
	t.Parallel()
	// Each has a sigmoid that is NaN far out. One also turns it round in the kernel for large layers.
	open := func(turnsRound bool) spec.Factory {
		info := spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity, spec.Sigmoid}, Limits: spec.Limits{Depth: 1}}
		return hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
			l := m.Network.(spec.Layers)[0]
			for i := 0; i < len(x) && l.Activation.Name == spec.Sigmoid; i++ {
				for j, sum := range l.Biases {
					for k, w := range l.Weights[j] {
						sum += w * x[i][k]
					}
					if sum > 709 {
						y[i][j] = math.NaN()
					} else if turnsRound && len(x) > 64 && len(x[i]) > 128 {
						y[i][j] = 1 - y[i][j]
					}
				}
			}
			return nil
		}}.open
	}
	config := props.Config{Run: []string{"value/activation/sigmoid"}}
	config.Known, config.Seed, config.FailFast = check(t, config, open(false)).Updated(nil), 1, true
	if r := check(t, config, open(false)); len(config.Known) != 1 || r.ExitStatus() != 0 {
		t.Errorf("the same bug: %v", r.Findings)
	}
	if check(t, config, open(true)).ExitStatus() != 1 {
		t.Error("the second bug is excused")
	}
}
