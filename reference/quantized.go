package reference

import (
	"fmt"
	"math"

	"example.com/ffcheck/spec"
)

// Quantized returns the outputs of q at x, by clause 9. It rounds ties to even.
func Quantized(q *spec.Quantized, x []float64) ([]float64, error) {
	if err := check(q, x); err != nil {
		return nil, err
	}
	saturate := q.Type.Round
	for i, v := range x {
		if saturate(v) != v {
			return nil, fmt.Errorf("input %d is %v, which %s cannot hold", i+1, v, q.Type)
		}
	}
	in := q.Input
	for _, l := range q.Layers {
		sy, zy := float64(l.Output.Scale), float64(l.Output.ZeroPoint)
		y := make([]float64, len(l.Weights))
		for i, row := range l.Weights {
			a := l.Biases[i] // float64 holds these integers exactly
			for k, w := range row {
				a += w * (x[k] - float64(in.ZeroPoint))
			}
			value := l.Activation.Apply(a * float64(in.Scale) * float64(l.WeightScale(i)))
			y[i] = saturate(math.RoundToEven(value/sy) + zy)
		}
		x, in = y, l.Output
	}
	return x, nil
}
