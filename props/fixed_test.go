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

func TestFixedPointIsTriedAtTheEndsOfItsRange(t *testing.T) {
	const end = 1 << 15
	info := spec.Info{Name: "fixed", Forms: []spec.Form{spec.FormLayers}, Precision: "q16.16", Activations: []string{spec.Identity, spec.Softsign}, Heads: []spec.Head{spec.Softmax}}
	for property, spoil := range map[string]func(m spec.Model, x, y []float64){
		"value/head/softmax": func(m spec.Model, x, y []float64) {
			if logits, _ := reference.Eval(m.Network, x); m.Head != "" && slices.Max(logits)-slices.Min(logits) > end {
				slices.Reverse(y)
			}
		},
		"value/activation/softsign": func(_ spec.Model, x, y []float64) {
			if 1+math.Abs(x[0]) > end {
				y[0] = -y[0]
			}
		},
		"value/activation/identity": func(_ spec.Model, _, y []float64) { y[0] = max(y[0], -end+0x1p-16) },
		"value/large": func(m spec.Model, x, y []float64) {
			single := m.Network.Clone().(spec.Layers)
			spec.Float32.RoundRows(single[0].Weights)
			wrong, _ := reference.Layers(single, x)
			copy(y, wrong)
		},
	} {
		open := hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
			for i := range x {
				spoil(m, x[i], y[i])
			}
			info.Precision.RoundRows(y)
			return nil
		}}.open
		if !finds(t, props.Config{Run: []string{property}, Cases: 150}, open) {
			t.Errorf("%s: not found", property)
		}
	}
}

func TestAWideLayerMultipliesTheLeastWeightByANegativeInput(t *testing.T) {
	info := layersOnly
	info.Precision = "q8.8"
	open := inLargeProducts(info, 1, 16, 16, func(_ spec.Model, l spec.Layer, x, y []float64) {
		for k, w := range l.Weights[0] {
			if w == -128 && x[k] < 0 {
				y[0] -= 2 * w * x[k]
			}
		}
	})
	if !finds(t, props.Config{Run: []string{"value/large"}, Cases: 40}, open) {
		t.Error("not found")
	}
}

func TestAWideHiddenLayerMustRound(t *testing.T) {
	t.Parallel()
	info := spec.Info{Name: "fixed", Forms: []spec.Form{spec.FormMLP}, Precision: "q8.8", Activations: []string{spec.ReLU}}
	for half, wrong := range map[float64]bool{0: true, 0.5: false} {
		open := hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
			for i, row := range x {
				for depth, l := range m.Network.(spec.Layers) {
					added := 0.5
					if depth+1 < len(m.Network.(spec.Layers)) && len(l.Biases) >= 32 {
						added = half
					}
					row, _ = reference.Layers(spec.Layers{l}, row)
					for k := range row {
						row[k] = math.Floor(row[k]*256+added) / 256
					}
				}
				copy(y[i], row)
			}
			return nil
		}}.open
		if finds(t, props.Config{Run: []string{"value/large"}, Cases: 150}, open) != wrong {
			t.Errorf("adding %v before the shift: want a finding %v", half, wrong)
		}
	}
}
