package spec

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A Gradient is one of those of clause 10.
type Gradient string

// The gradients.
const (
	ByTheta  Gradient = "theta"
	ByInputs Gradient = "inputs"
)

var gradients = []Gradient{ByTheta, ByInputs}

// A Differentiator is a Program that also computes gradients, as it must if [Info.Gradients] is set.
// If [Info.Timing] is set too, its gradients are only timed if it has VJPTime() (time.Duration, bool), for the last call.
type Differentiator interface {
	// VJP computes the gradient of the sum, over rows and outputs, of cotangent times output. It writes that by the weights
	// and biases into theta, laid out as by [Network.Theta], and that by each row of x into that row of inputs.
	// Both arrive full of NaN, or nil if they are not declared.
	VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error
}

// GradientFunc is like [GraphFunc] or [LayersFunc], as N is *Graph or Layers, with a function that computes one row's gradients.
// If info declares none, it takes both. The function may return nil for one that is not declared.
func GradientFunc[N Network](info Info, eval func(n N, x []float64) ([]float64, error), vjp func(n N, x, cotangent []float64) (theta, inputs []float64, err error)) Factory {
	if info.Gradients == nil {
		info.Gradients = slices.Clone(gradients)
	}
	form := FormGraph
	if _, layered := any(*new(N)).(Layers); layered {
		form = FormLayers
	}
	return funcFactory(info, form, funcEvaluator[N]{eval: eval, vjp: vjp})
}

func (f funcEvaluator[N]) VJP(_ context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	clear(theta)
	for i, row := range x {
		byTheta, byInputs, err := f.vjp(f.network, row, cotangents[i])
		switch {
		case err != nil:
			return err
		case theta != nil && len(byTheta) != len(theta):
			return fmt.Errorf("%w: the gradient by theta has the length %d, want %d", ErrMalformed, len(byTheta), len(theta))
		case inputs != nil && len(byInputs) != len(row):
			return fmt.Errorf("%w: the gradient by the inputs has the length %d, want %d", ErrMalformed, len(byInputs), len(row))
		case inputs != nil:
			copy(inputs[i], byInputs)
		}
		for k := range theta {
			theta[k] += byTheta[k]
		}
	}
	return nil
}

func (info Info) validateGradients() error {
	for _, g := range info.Gradients {
		switch {
		case !slices.Contains(gradients, g):
			return fmt.Errorf("gradients: %q is not one of %v", g, gradients)
		case info.Precision != Float64 && info.Precision != Float32:
			return fmt.Errorf("gradients: they are only judged in %s and %s", Float64, Float32)
		case !slices.ContainsFunc(info.Forms, func(f Form) bool { return f != FormONNX }):
			return errors.New("gradients: an ONNX model has no theta, so they need another form")
		}
	}
	return nil
}
