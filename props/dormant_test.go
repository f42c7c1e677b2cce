package props_test

import (
	"slices"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// sparseKernels are wrong about the few sources of a wide layer that differ from zero. Each reports whether it took the layer.
var sparseKernels = map[string]func(sources []float64, live []int, zero float64) bool{
	"one source is taken for 1": func(sources []float64, live []int, zero float64) bool {
		if len(sources) < 1024 || len(live) != 1 {
			return false
		}
		sources[live[0]] = zero + 1
		return true
	},
	"a place is kept in a byte": func(sources []float64, live []int, zero float64) bool {
		if len(live) < 2 || 16*len(live) > len(sources) || slices.Max(live) < 256 {
			return false
		}
		sources[slices.Max(live)] = zero
		return true
	},
}

func liveOf(sources []float64, zero float64) (live []int) {
	for k, x := range sources {
		if x != zero {
			live = append(live, k)
		}
	}
	return live
}

func TestAKernelForMostlyDeadRelusIsChecked(t *testing.T) {
	limits := spec.Limits{Width: 1100, Depth: 2, Batch: 4}
	for name, kernel := range sparseKernels {
		// afterRelu returns the sources of the second of two layers, as the kernel takes them.
		afterRelu := func(ls spec.Layers, x []float64) ([]float64, bool) {
			if len(ls) != 2 || ls[0].Activation.Name != spec.ReLU || slices.Contains(x, 0) {
				return nil, false
			}
			hidden, err := reference.Layers(ls[:1], x)
			return hidden, err == nil && kernel(hidden, liveOf(hidden, 0), 0)
		}
		values := func(ls spec.Layers, x []float64) ([]float64, error) {
			if hidden, taken := afterRelu(ls, x); taken {
				return reference.Layers(ls[1:], hidden)
			}
			return reference.Layers(ls, x)
		}
		gradients := func(ls spec.Layers, x, cotangent []float64) (theta, inputs []float64, err error) {
			theta, inputs, err = reference.Gradient(ls, x, cotangent)
			if hidden, taken := afterRelu(ls, x); taken && err == nil {
				var last []float64
				last, _, err = reference.Gradient(ls[1:], hidden, cotangent)
				copy(theta[len(theta)-len(last):], last)
			}
			return theta, inputs, err
		}
		quantized := hiddenChanged(func(hidden []float64, zero float64) { kernel(hidden, liveOf(hidden, zero), zero) })
		for kind, c := range map[string]struct {
			property string
			open     spec.Factory
		}{
			"values":    {"value/large", spec.LayersFunc(spec.Info{Limits: limits}, values)},
			"gradients": {"gradient/large", spec.GradientFunc(spec.Info{Limits: limits}, reference.Layers, gradients)},
			"uint8":     {"value/large", spec.QuantizedFunc(spec.Info{Precision: spec.Uint8, Limits: limits}, quantized)},
		} {
			t.Run(name+" in "+kind, func(t *testing.T) {
				t.Parallel()
				if !finds(t, props.Config{Run: []string{c.property}}, c.open) {
					t.Error("not found")
				}
			})
		}
	}
}

// hiddenChanged evaluates a quantised network, and lets change at the values between two layers.
func hiddenChanged(change func(hidden []float64, zeroPoint float64)) func(*spec.Quantized, []float64) ([]float64, error) {
	return func(q *spec.Quantized, x []float64) ([]float64, error) {
		if len(q.Layers) != 2 {
			return reference.Quantized(q, x)
		}
		hidden, err := reference.Quantized(&spec.Quantized{Type: q.Type, Input: q.Input, Layers: q.Layers[:1]}, x)
		if err != nil {
			return nil, err
		}
		change(hidden, float64(q.InputOf(1).ZeroPoint))
		return reference.Quantized(&spec.Quantized{Type: q.Type, Input: q.InputOf(1), Layers: q.Layers[1:]}, hidden)
	}
}

func TestAKernelMustSkipOnlyHiddenValuesAtTheirZeroPoint(t *testing.T) {
	for precision, levels := range map[spec.Precision][]float64{spec.Int8: {-128, 0, 127}, spec.Uint8: {0, 128, 255}} {
		for _, level := range levels {
			info := spec.Info{Precision: precision, Limits: spec.Limits{Width: 300, Depth: 2, Batch: 4}}
			open := spec.QuantizedFunc(info, hiddenChanged(func(hidden []float64, zeroPoint float64) {
				if len(hidden) >= 64 && allAt(level, hidden) {
					copy(hidden, slices.Repeat([]float64{zeroPoint}, len(hidden)))
				}
			}))
			if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
				t.Errorf("%s at %v: not found", precision, level)
			}
		}
	}
}
