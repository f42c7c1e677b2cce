package main

import (
	"context"
	"math"
	"math/rand/v2"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// handCases is the length of the hand-written test.
const handCases = 2000

// handWritten is the test of ../speed/differential.py: random dense networks, and the usual tolerance.
// It returns the number of the first case that shows the fault, or 0. A false alarm shows nothing.
func handWritten(ctx context.Context, i faults.Instance) (int, error) {
	faulty, err := i.Open(ctx)
	if err != nil {
		return 0, err
	}
	correct, err := faults.Correct(i.Precision, i.Form)(ctx)
	if err != nil {
		return 0, err
	}
	random := rand.New(rand.NewPCG(i.Seed, 0))
	for n := 1; n <= handCases; n++ {
		m, x := randomCase(random, i.Form, i.Precision)
		if !agrees(ctx, faulty, m, x) && agrees(ctx, correct, m, x) {
			return n, nil
		}
	}
	return 0, nil
}

func randomCase(random *rand.Rand, form spec.Form, precision spec.Precision) (spec.Model, [][]float64) {
	if form == spec.FormQuantized {
		return randomQuantized(random, precision)
	}
	scale := min(4, arithmetic.Of(precision).Largest()/2)
	matrix := func(rows, columns int) [][]float64 {
		m := make([][]float64, rows)
		for i := range m {
			for range columns {
				m[i] = append(m[i], precision.Round(scale*(2*random.Float64()-1)))
			}
		}
		return m
	}
	names := []string{spec.Identity, spec.ReLU, spec.Tanh, spec.Sigmoid}
	width := 1 + random.IntN(8)
	x, ls := matrix(1+random.IntN(4), width), make(spec.Layers, 1+random.IntN(4))
	for i := range ls {
		n := 1 + random.IntN(8)
		ls[i] = spec.Layer{Weights: matrix(n, width), Biases: matrix(1, n)[0], Activation: spec.Named(names[random.IntN(len(names))])}
		if width = n; form == spec.FormMLP {
			ls[i].Activation = ls[0].Activation
		}
	}
	switch form {
	case spec.FormMLP:
		ls[len(ls)-1].Activation = spec.Named(spec.Identity)
	case spec.FormGraph:
		return spec.Model{Form: form, Network: ls.Graph()}, x
	}
	return spec.Model{Form: form, Network: ls}, x
}

// randomQuantized has the same sizes, with numbers from the whole type, and scales that keep most values within it.
func randomQuantized(random *rand.Rand, precision spec.Precision) (spec.Model, [][]float64) {
	least := int(precision.Round(-128))
	matrix := func(rows, columns, least, most int) [][]float64 {
		m := make([][]float64, rows)
		for i := range m {
			for range columns {
				m[i] = append(m[i], float64(least+random.IntN(most-least+1)))
			}
		}
		return m
	}
	quantization := func() spec.Quantization {
		return spec.Quantization{Scale: 0.02 + 0.04*random.Float32(), ZeroPoint: least + random.IntN(256)}
	}
	names := []string{spec.Identity, spec.ReLU, spec.ReLU6}
	width := 1 + random.IntN(8)
	x, q := matrix(1+random.IntN(4), width, least, least+255), &spec.Quantized{Type: precision, Input: quantization()}
	for range 1 + random.IntN(4) {
		n := 1 + random.IntN(8)
		l := spec.QuantizedLayer{Output: quantization()}
		l.Layer = spec.Layer{Weights: matrix(n, width, -127, 127), Biases: matrix(1, n, -4096, 4096)[0], Activation: spec.Named(names[random.IntN(len(names))])}
		for range n {
			l.WeightScales = append(l.WeightScales, 0.001+0.004*random.Float32())
		}
		q.Layers, width = append(q.Layers, l), n
	}
	return spec.Model{Form: spec.FormQuantized, Network: q}, x
}

func agrees(ctx context.Context, e spec.Evaluator, m spec.Model, x [][]float64) bool {
	var want, got [][]float64
	for _, row := range x {
		y, _ := reference.Eval(m.Network, row) // the network is valid
		want, got = append(want, y), append(got, make([]float64, len(y)))
	}
	p, err := e.Load(ctx, m)
	if err != nil {
		return false
	}
	defer p.Close()
	if p.Eval(ctx, x, got) != nil {
		return false
	}
	for i, row := range want {
		for k, y := range row {
			if !(math.Abs(got[i][k]-y) <= tolerance(e.Info().Precision, y)) {
				return false
			}
		}
	}
	return true
}

// tolerance is ONNX's, or for a short format what people use in its place: 1e-2, or one step.
func tolerance(p spec.Precision, y float64) float64 {
	switch format := arithmetic.Of(p); format.Kind {
	case arithmetic.Wide:
		return 1e-7 + 1e-3*math.Abs(y)
	case arithmetic.Narrow:
		return 1e-2 + 1e-2*math.Abs(y)
	default:
		return format.ULP(y)
	}
}
