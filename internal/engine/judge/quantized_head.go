package judge

import (
	"math"

	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// QuantizedHead returns the intervals of a head that is applied, in float32, to what integer logits stand for.
func QuantizedHead(head spec.Head, z spec.Quantization, logits []Interval) []Interval {
	if !logits[0].Bounded() {
		return logits
	}
	reals := make([]Interval, len(logits))
	for i, v := range logits {
		mid, radius := z.Reals([]float64{v.Mid})[0], v.Radius*float64(z.Scale)
		reals[i] = Interval{Mid: mid, Radius: radius + 0x1p-23*(math.Abs(mid)+radius)} // dequantising rounds
	}
	anyNetwork := spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}
	j, _ := interval.New(anyNetwork, interval.Arithmetic{Precision: spec.Float32}) // it is valid
	return j.Head(head, reals)
}
