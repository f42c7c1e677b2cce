package faults

import (
	"context"
	"fmt"
	"math"

	"example.com/ffcheck/spec"
)

// A kernel is one layer of a quantised network, as the evaluator of such networks runs it. A fault changes its fields.
type kernel struct {
	spec.QuantizedLayer
	in spec.Quantization
	// least and most are the ends of the type, and lower and upper the clamps.
	least, most, lower, upper float64
	multipliers               []float64
	// dot returns the sum of w x, from which the zero point's share is then taken.
	dot        func(w, x []float64) float64
	accumulate func(sum float64) float64
	// scale turns the sum of neuron j into steps of its output.
	scale func(j int, sum float64) float64
	round func(steps float64) float64
	// store turns a rounded value, with its zero point, into an output.
	store func(y float64) float64

	// The call in progress: the batch's size, and the row's index.
	rows, row int
}

func newKernel(q *spec.Quantized, i int) *kernel {
	k := &kernel{QuantizedLayer: q.Layers[i], in: q.InputOf(i), least: -128, most: 127, dot: plainDot, round: math.Round}
	if q.Type == spec.Uint8 {
		k.least, k.most = 0, 255
	}
	if k.lower, k.upper = k.least, k.most; k.Activation.Name != spec.Identity {
		k.lower = float64(k.Output.ZeroPoint)
	}
	if k.Activation.Name == spec.ReLU6 {
		k.upper = min(k.most, k.lower+math.Round(6/float64(k.Output.Scale)))
	}
	for j := range k.Weights {
		k.multipliers = append(k.multipliers, float64(k.in.Scale)*float64(k.WeightScale(j))/float64(k.Output.Scale))
	}
	k.accumulate = func(sum float64) float64 { return sum }
	k.scale = func(j int, sum float64) float64 { return sum * k.multipliers[j] }
	k.store = func(y float64) float64 { return min(max(y, k.lower), k.upper) }
	return k
}

func plainDot(w, x []float64) (sum float64) {
	for i := range w {
		sum += w[i] * x[i]
	}
	return sum
}

func (k *kernel) run(x []float64) []float64 {
	y := make([]float64, len(k.Weights))
	for j, w := range k.Weights {
		sum := k.Biases[j] + k.dot(w, x)
		for _, weight := range w {
			sum -= weight * float64(k.in.ZeroPoint)
		}
		y[j] = k.store(k.round(k.scale(j, k.accumulate(sum)))+float64(k.Output.ZeroPoint)) + 0
	}
	return y
}

// An integerEvaluator takes the place of an evaluator whose precision is int8 or uint8.
type integerEvaluator struct{ *evaluator }

func (e *evaluator) forPrecision() spec.Evaluator {
	if e.precision == spec.Int8 || e.precision == spec.Uint8 {
		return integerEvaluator{e}
	}
	return e
}

func (e integerEvaluator) Info() spec.Info {
	return spec.Info{Name: e.name, Forms: e.forms, Precision: e.precision, Activations: []string{spec.Identity, spec.ReLU, spec.ReLU6}, PerChannel: true}
}

func (e integerEvaluator) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	q := m.Network.Clone().(*spec.Quantized)
	if err := q.Validate(); err != nil {
		return nil, err
	}
	p := make(kernels, len(q.Layers))
	for i := range p {
		p[i] = newKernel(q, i)
		for _, f := range e.faults {
			if f.hooks.kernel != nil {
				f.hooks.kernel(p[i])
			}
		}
	}
	return p, nil
}

type kernels []*kernel

func (p kernels) Eval(_ context.Context, x, y [][]float64) error {
	for i, row := range x {
		if d := len(p[0].Weights[0]); len(row) != d {
			return fmt.Errorf("row %d has length %d, want %d", i+1, len(row), d)
		}
		for _, k := range p {
			k.rows, k.row = len(x), i
			row = k.run(row)
		}
		copy(y[i], row)
	}
	return nil
}

func (kernels) Close() error { return nil }
