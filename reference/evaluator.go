package reference

import (
	"context"
	"errors"

	"example.com/ffcheck/spec"
)

// Eval returns the outputs of n at x, by [Graph], [Layers] or [Quantized].
func Eval(n spec.Network, x []float64) ([]float64, error) {
	switch n := n.(type) {
	case spec.Layers:
		return Layers(n, x)
	case *spec.Quantized:
		return Quantized(n, x)
	}
	g, _ := n.(*spec.Graph) // nil is invalid
	return Graph(g, x)
}

// Open is the [spec.Factory] of the reference.
func Open(context.Context) (spec.Evaluator, error) { return evaluator{}, nil }

// OpenQuantized returns the factory of the reference for quantised networks of a type, which is [spec.Int8] or [spec.Uint8].
func OpenQuantized(p spec.Precision) spec.Factory {
	return func(context.Context) (spec.Evaluator, error) { return evaluator{p}, nil }
}

type evaluator struct{ quantized spec.Precision }

func (e evaluator) Info() spec.Info {
	if e.quantized != "" {
		return spec.Info{
			Name:        "reference:" + string(e.quantized),
			Forms:       []spec.Form{spec.FormQuantized},
			Precision:   e.quantized,
			Activations: []string{spec.Identity, spec.ReLU, spec.ReLU6},
			PerChannel:  true,
			Threads:     1,
			Concurrent:  true,
		}
	}
	return spec.Info{
		Name:        "reference",
		Forms:       []spec.Form{spec.FormGraph, spec.FormLayers},
		Precision:   spec.Float64,
		Activations: spec.AllActivationNames(),
		Heads:       []spec.Head{spec.Softmax, spec.LogSoftmax},
		Threads:     1,
		Concurrent:  true,
	}
}

func (evaluator) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	if m.Network == nil || m.Network == (*spec.Graph)(nil) || m.Network == (*spec.Quantized)(nil) {
		return nil, errors.New("there is no network")
	}
	return program{m.Network.Clone(), m.Head}, nil
}

type program struct {
	network spec.Network
	head    spec.Head
}

func (p program) Eval(_ context.Context, x, y [][]float64) error {
	for i, row := range x {
		outputs, err := Eval(p.network, row)
		if err != nil {
			return err
		}
		copy(y[i], Head(p.head, outputs))
	}
	return nil
}

func (program) Close() error { return nil }
