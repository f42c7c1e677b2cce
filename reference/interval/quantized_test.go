package interval_test

import (
	"testing"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func quantizedNeuron(activation string, sum float64, weightScale, scale float32) *spec.Quantized {
	return &spec.Quantized{Type: spec.Int8, Input: spec.Quantization{Scale: 1, ZeroPoint: -3}, Layers: []spec.QuantizedLayer{{
		Layer:        spec.Neuron{Weights: []float64{2}, Bias: sum - 6, Activation: spec.Named(activation)}.Layer(),
		WeightScales: []float32{weightScale}, Output: spec.Quantization{Scale: scale, ZeroPoint: 10},
	}}}
}

func TestTheIntegersThatAreAccepted(t *testing.T) {
	for name, c := range map[string]struct {
		*spec.Quantized
		rounding     string
		lower, upper float64
	}{
		"clear":               {quantizedNeuron(spec.Identity, 1000, 0x1p-6, 1), "", 26, 26},
		"a tie":               {quantizedNeuron(spec.Identity, -96, 0x1p-6, 1), "", 8, 9},
		"rounded twice":       {quantizedNeuron(spec.Identity, 95, 0x1p-6, 1), "", 11, 12},
		"further from a tie":  {quantizedNeuron(spec.Identity, 94, 0x1p-6, 1), "", 11, 11},
		"down":                {quantizedNeuron(spec.Identity, -70, 0x1p-6, 1), "down", 8, 8},
		"towards zero":        {quantizedNeuron(spec.Identity, -120, 0x1p-6, 1), "zero", 9, 9},
		"the type's end":      {quantizedNeuron(spec.Identity, -139, 1, 1), "", -128, -128},
		"relu":                {quantizedNeuron(spec.ReLU, -5, 1, 1), "", 10, 10},
		"relu6":               {quantizedNeuron(spec.ReLU6, 100, 1, 0.25), "", 34, 34},
		"relu6's end is tied": {quantizedNeuron(spec.ReLU6, 100, 1, 4), "", 11, 12},
	} {
		j, err := interval.NewQuantized(c.Quantized, interval.Requantization{Rounding: c.rounding})
		if err != nil {
			t.Fatal(err)
		}
		x := []float64{0}
		got := j.Forward(x)[0]
		if lower, upper := got.Ends(); lower != c.lower || upper != c.upper || j.Exact(x) != (lower == upper) {
			t.Errorf("%s: got %v to %v, want %v to %v", name, lower, upper, c.lower, c.upper)
		}
		if y, err := reference.Eval(c.Quantized, x); err != nil || c.rounding == "" && !got.Contains(y[0]) {
			t.Errorf("%s: the reference gives %v, %v", name, y, err)
		}
	}
}

func TestWhatMayOverflowAnInt32IsNotJudged(t *testing.T) {
	for _, q := range []*spec.Quantized{quantizedNeuron(spec.Identity, 1<<31, 0x1p-25, 1), quantizedNeuron(spec.Identity, 1<<28, 8, 1)} {
		if j, err := interval.NewQuantized(q, interval.Requantization{}); err != nil || j.Forward([]float64{0})[0].Bounded() {
			t.Errorf("%+v is judged: %v", q, err)
		}
	}
}

func TestSumsOfFloatsAreInDoubtUnlessTheirScalesArePowersOfTwo(t *testing.T) {
	const n = 256
	x, weights := make([]float64, n), make([]float64, n)
	for i := range x {
		x[i], weights[i] = 100, float64(127-i%2*254)
	}
	for scale, exact := range map[float32]bool{0.25: true, 0.3: false} {
		q := quantizedNeuron(spec.Identity, 6, scale, 1)
		q.Layers[0].Weights[0] = weights
		integers, _ := interval.NewQuantized(q, interval.Requantization{})
		floats, _ := interval.NewQuantized(q, interval.Requantization{InFloats: true})
		if !integers.Exact(x) || floats.Exact(x) != exact {
			t.Errorf("at %v: got %v and %v", scale, integers.Forward(x), floats.Forward(x))
		}
	}
}
