package spec

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// GraphFunc makes an evaluator of a function that computes one row of a graph's outputs.
// If info leaves them out, it takes the graph form, float64 and [ActivationNames].
// The function is not told of a head, so info must declare none.
func GraphFunc(info Info, eval func(g *Graph, x []float64) ([]float64, error)) Factory {
	return funcFactory(info, FormGraph, funcEvaluator[*Graph]{eval: eval})
}

// LayersFunc is like [GraphFunc], for layers. Set info.Forms to [FormMLP] to get only MLPs.
func LayersFunc(info Info, eval func(ls Layers, x []float64) ([]float64, error)) Factory {
	return funcFactory(info, FormLayers, funcEvaluator[Layers]{eval: eval})
}

// QuantizedFunc is like [GraphFunc], for quantised networks. If info leaves them out, it takes int8, and identity, relu and relu6.
func QuantizedFunc(info Info, eval func(q *Quantized, x []float64) ([]float64, error)) Factory {
	if info.Precision == "" {
		info.Precision = Int8
	}
	if info.Activations == nil {
		info.Activations = slices.Clone(quantizedActivations)
	}
	return funcFactory(info, FormQuantized, funcEvaluator[*Quantized]{eval: eval})
}

func funcFactory[N Network](info Info, form Form, f funcEvaluator[N]) Factory {
	if info.Forms == nil {
		info.Forms = []Form{form}
	}
	if info.Precision == "" {
		info.Precision = Float64
	}
	if info.Activations == nil {
		info.Activations = ActivationNames()
	}
	f.info = info
	return func(context.Context) (Evaluator, error) {
		if len(info.Gradients) > 0 && f.vjp == nil {
			return nil, errors.New("gradients are declared, but no function for them is given: use GradientFunc")
		}
		if len(info.Heads) > 0 {
			return nil, fmt.Errorf("a function cannot be told to apply the head %s: write an Evaluator, whose Load gets Model.Head", info.Heads[0])
		}
		for _, declared := range info.Forms {
			if declared != form && (declared != FormMLP || form != FormLayers) {
				return nil, fmt.Errorf("a function of the %s form cannot take the %s form", form, declared)
			}
		}
		return f, nil
	}
}

type funcEvaluator[N Network] struct {
	info    Info
	eval    func(N, []float64) ([]float64, error)
	vjp     func(N, []float64, []float64) ([]float64, []float64, error)
	network N
}

func (f funcEvaluator[N]) Info() Info { return f.info }

func (f funcEvaluator[N]) Load(_ context.Context, m Model) (Program, error) {
	if _, ok := m.Network.(N); !ok || isNil(m.Network) {
		return nil, fmt.Errorf("the model has no network of the type %T", f.network)
	}
	if m.Head != "" {
		return nil, fmt.Errorf("%w: a function cannot apply the head %s", errors.ErrUnsupported, m.Head)
	}
	f.network = m.Network.Clone().(N)
	return f, nil
}

func (f funcEvaluator[N]) Eval(_ context.Context, x, y [][]float64) error {
	for i, row := range x {
		outputs, err := f.eval(f.network, row)
		if err != nil {
			return err
		}
		if len(outputs) != len(y[i]) && f.network.Validate() == nil {
			return fmt.Errorf("%w: %d outputs, want %d", ErrMalformed, len(outputs), len(y[i]))
		}
		copy(y[i], outputs)
	}
	return nil
}

func (funcEvaluator[N]) Close() error { return nil }
