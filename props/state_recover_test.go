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

// padding is two buffers that take turns, and are never cleared.
type padding [2][]float64

// store returns 0 times what lies between a wide layer's end and that of its last tile.
func (p *padding) store(layer int, values []float64) (extra float64) {
	const tile, wide = 8, 32
	buffer := &p[layer%2]
	*buffer = append(*buffer, make([]float64, max(len(values)+tile-len(*buffer), 0))...)
	copy(*buffer, values)
	for k := len(values); k%tile != 0 && len(values) >= wide; k++ {
		extra += 0 * (*buffer)[k]
	}
	return extra
}

var rectified = spec.Info{Activations: []string{spec.Identity, spec.ReLU}}

func TestAnOverflowIsLeftPastTheEndOfAWideLayer(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		var buffers padding
		return spec.LayersFunc(rectified, func(ls spec.Layers, x []float64) (_ []float64, err error) {
			for i := 0; i < len(ls) && err == nil; i++ {
				if x, err = reference.Layers(ls[i:i+1], x); err == nil {
					x[0] += buffers.store(i, x)
				}
			}
			return x, err
		})(ctx)
	}
	if !finds(t, props.Config{Run: []string{"state/recover"}, Jobs: 1}, open) {
		t.Error("not found")
	}
}

func TestACotangentOverflowsBeforeAPlainCall(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		spoilt := map[*float64]bool{}
		return spec.GradientFunc(rectified, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
			theta, inputs, err := referenceGradient(ls, x, cotangent)
			if network := &ls[0].Biases[0]; err == nil && spoilt[network] {
				inputs[0] = math.NaN()
			} else {
				spoilt[network] = slices.ContainsFunc(inputs, func(g float64) bool { return math.IsInf(g, 0) })
			}
			return theta, inputs, err
		})(ctx)
	}
	if !finds(t, props.Config{Run: []string{"gradient/state"}, Jobs: 1}, open) {
		t.Error("not found")
	}
}
