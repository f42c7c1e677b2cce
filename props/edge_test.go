package props_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// lastValues changes each output of a network of one layer, given its sum.
func lastValues(precision spec.Precision, name string, change func(sum, y float64) float64) spec.Factory {
	info := spec.Info{Precision: precision, Activations: []string{name}, Limits: spec.Limits{Depth: 1}}
	return spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		y, err := reference.Layers(ls, x)
		sums, _ := reference.Layers(spec.Layers{{Weights: ls[0].Weights, Biases: ls[0].Biases, Activation: spec.Named(spec.Identity)}}, x)
		for i := range y {
			y[i] = change(sums[i], precision.Round(y[i]))
		}
		return y, err
	})
}

func TestTheSweepReachesTheEndOfATableOrAFormula(t *testing.T) {
	justBelow := func(end float32) [2]float64 { return [2]float64{float64(math.Nextafter32(end, 0)), float64(end)} }
	for _, gap := range [][2]float64{justBelow(8), justBelow(5), justBelow(2.5), {88.7229, 88.73}, {44.3615, 44.4}, {354.8914, 355}, {-87.7, -87.68}} {
		open := lastValues(spec.Float32, spec.Tanh, func(sum, y float64) float64 {
			if gap[0] <= sum && sum < gap[1] {
				return 0
			}
			return y
		})
		if !finds(t, props.Config{Run: []string{"value/activation/tanh"}}, open) {
			t.Errorf("from %v to %v: not found", gap[0], gap[1])
		}
	}
}

func TestANarrowResultUnderflowsByEveryPowerOfTwo(t *testing.T) {
	t.Parallel()
	missing := map[int]bool{}
	for power := -47; power < -14; power++ {
		missing[power], missing[-power] = true, true
	}
	open := lastValues(spec.Float16, spec.Identity, func(sum, y float64) float64 {
		if power := math.Ilogb(sum); power < 0 && sum != 0 {
			delete(missing, int(math.Copysign(float64(power), sum)))
		}
		return y
	})
	if check(t, props.Config{Run: []string{"value/large"}, Jobs: 1}, open); len(missing) > 0 {
		t.Errorf("no result has these signs and powers: %v", missing)
	}
}

func TestAReluIsNotDeadBehindACurveThatDipsBelowZero(t *testing.T) {
	t.Parallel()
	for _, dipping := range []string{spec.GELU, spec.SiLU} {
		open := spec.LayersFunc(spec.Info{}, func(ls spec.Layers, x []float64) ([]float64, error) {
			y, err := reference.Layers(ls, x)
			if err == nil && len(ls) == 2 && ls[0].Activation.Name == dipping && ls[1].Activation.Name == spec.ReLU && slices.Max(ls[1:].Theta()) <= 0 {
				clear(y)
			}
			return y, err
		})
		if !finds(t, props.Config{Run: []string{"value/layers"}}, open) {
			t.Errorf("%s: not found", dipping)
		}
	}
}

func TestEachActivationMeetsAModelsThinLayers(t *testing.T) {
	for name, wrong := range map[string]func(ls spec.Layers, rows int) bool{
		"one output": func(ls spec.Layers, rows int) bool {
			return rows >= 32 && len(ls[0].Biases) == 1 && len(ls[0].Weights[0]) >= 64
		},
		"two inputs": func(ls spec.Layers, rows int) bool {
			return rows >= 32 && len(ls[0].Biases) > 128 && len(ls[0].Weights[0]) == 2
		},
		"other alpha": func(ls spec.Layers, _ int) bool {
			return len(ls) > 2 && len(ls[1].Biases) == 64 && ls[1].Activation != ls[0].Activation && ls[1].Activation.HasAlpha()
		},
	} {
		open := hooked{eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
			if ls, ok := m.Network.(spec.Layers); ok && wrong(ls, len(x)) {
				ls = ls.Clone().(spec.Layers)
				ls[min(1, len(ls)-1)].Activation.Alpha += 0.5
				for i := range x {
					row, _ := reference.Layers(ls, x[i])
					copy(y[i], row)
				}
			}
			return nil
		}, info: &spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: spec.ActivationNames()}}.open
		if !finds(t, props.Config{Run: []string{"value/activation/elu"}}, open) {
			t.Errorf("%s: not found", name)
		}
	}
}
