package props_test

import (
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

// Small numbers can add up past a clamp in many ways, and all are one bug.
func TestSaturationIsOneFinding(t *testing.T) {
	info := spec.Info{Name: "clamped", Precision: spec.Float64, Activations: []string{spec.Identity, spec.ReLU}}
	open := spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		for _, l := range ls {
			y := make([]float64, len(l.Biases))
			for i, sum := range l.Biases {
				for j, w := range l.Weights[i] {
					sum += w * x[j]
				}
				if y[i] = min(max(sum, -150), 150); l.Activation.Name == spec.ReLU {
					y[i] = max(y[i], 0)
				}
			}
			x = y
		}
		return x, nil
	})
	f := only(t, check(t, props.Config{Cases: 40, Run: []string{"value/exact", "value/layers", "order"}}, open))
	if len(f.Needs) != 1 || f.Needs[0].Feature != "large-sum" || f.Needs[0].From == nil || f.Needs[0].To == nil {
		t.Fatalf("got the needs %v, want a large sum, with its range", f.Needs)
	}
	if above, below := *f.Needs[0].From, *f.Needs[0].To; above < 100 || above > 150 || below != -above {
		t.Errorf("got %q, want a little short of 150 on both sides", f.Needs[0].Text)
	}
}
