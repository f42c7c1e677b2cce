package interval

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// A Requantization is what an evaluator of quantised networks is held to.
type Requantization struct {
	// Rounding is as in [spec.Info].
	Rounding string
	// InFloats is for an ONNX model, whose sums an engine may dequantise and add as float32s.
	InFloats bool
}

// A QuantizedJudge computes the acceptance intervals of one quantised network. An output's ends are integers.
// Each row must have the network's d integers.
type QuantizedJudge struct {
	network *spec.Quantized
	how     Requantization
	// vertices counts the inputs and the neurons.
	vertices    int
	least, most float64
}

// NewQuantized returns the judge of q, or the error from validating q. The judge shares q's memory.
func NewQuantized(q *spec.Quantized, how Requantization) (*QuantizedJudge, error) {
	if err := q.Validate(); err != nil {
		return nil, err
	} else if _, err := arithmetic.NewMachine(string(q.Type), "", how.Rounding); err != nil {
		return nil, err
	}
	j := &QuantizedJudge{network: q, how: how}
	j.least, j.most = arithmetic.Of(q.Type).Ends()
	for _, width := range q.Integers().Widths() {
		j.vertices += width
	}
	return j, nil
}

// Forward returns the interval of each output at x. If any neuron may overflow an int32, all are unbounded.
func (j *QuantizedJudge) Forward(x []float64) []Interval {
	values := make([]Interval, j.vertices)
	j.forward(x, nil, values)
	return slices.Clone(values[len(values)-len(j.network.Layers[len(j.network.Layers)-1].Biases):])
}

// Vertices returns the intervals at x of every vertex's integer sum and value, in the order of
// [spec.Quantized.Graph]. An input's sum is 0. From a layer that may overflow on, they are unbounded.
func (j *QuantizedJudge) Vertices(x []float64) (sums, values []Interval) {
	sums, values = make([]Interval, j.vertices), make([]Interval, j.vertices)
	j.forward(x, sums, values)
	return sums, values
}

// Exact reports whether x is a clear case: every correct evaluator gives every neuron the same value.
func (j *QuantizedJudge) Exact(x []float64) bool {
	_, values := j.Vertices(x)
	return !slices.ContainsFunc(values, func(v Interval) bool { return v.Radius != 0 })
}

// forward fills in values, and sums unless that is nil.
func (j *QuantizedJudge) forward(x []float64, sums, values []Interval) {
	for i, v := range x {
		values[i].Mid = v
	}
	inputs, first := values[:len(x)], len(x)
	for i := range j.network.Layers {
		l, in := &j.network.Layers[i], j.network.InputOf(i)
		lower, upper := j.clamps(l)
		for k := range l.Weights {
			sum, steps := j.neuron(l, k, in, inputs)
			if !steps.Bounded() {
				for v := first; v < len(values); v++ {
					if values[v] = unbounded; sums != nil {
						sums[v] = unbounded
					}
				}
				return
			}
			zero := float64(l.Output.ZeroPoint)
			least := min(max(steps.Mid-steps.Radius+zero, lower), upper.Mid-upper.Radius)
			most := min(max(steps.Mid+steps.Radius+zero, lower), upper.Mid+upper.Radius)
			if values[first+k] = between(least, most); sums != nil {
				sums[first+k] = sum
			}
		}
		inputs, first = values[first:first+len(l.Weights)], first+len(l.Weights)
	}
}

// neuron returns the k-th neuron's sum, and what that is rounded to, before the zero point and the clamps.
func (j *QuantizedJudge) neuron(l *spec.QuantizedLayer, k int, in spec.Quantization, inputs []Interval) (sum, steps Interval) {
	zero, size, weights := float64(in.ZeroPoint), math.Abs(l.Biases[k]), 0.0
	sum.Mid = l.Biases[k]
	for i, w := range l.Weights[k] { // halves of integers, so nothing rounds
		x, weight := inputs[i], math.Abs(w)
		sum.Mid += w * (x.Mid - zero)
		sum.Radius += weight * x.Radius
		size += weight * math.Abs(x.Mid-zero)
		weights += weight
	}
	size += sum.Radius
	scale, sumError := l.WeightScale(k), 0.0
	m := arithmetic.Multiplier(in.Scale, scale, l.Output.Scale)
	// A kernel may add the zero point's share apart from the inputs', and shifts a sum left for a multiplier above 1.
	if size+2*math.Abs(zero)*weights > math.MaxInt32 || sum.size()*m >= 1<<30 ||
		!moderate(float64(in.Scale), float64(scale), float64(l.Output.Scale)) || m < 0x1p-32 || m >= 1<<30 {
		return unbounded, unbounded
	}
	if j.how.InFloats {
		sumError = arithmetic.FloatSumError(len(inputs), sum.size(), size, in.Scale, scale)
	}
	least, most := arithmetic.Requantize(sum.Mid-sum.Radius, sumError, m, j.how.Rounding)
	if sum.Radius > 0 {
		_, most = arithmetic.Requantize(sum.Mid+sum.Radius, sumError, m, j.how.Rounding)
	}
	return sum, between(least, most)
}

// moderate reports whether no product or quotient of the scales, or of a sum and two of them, can leave float32's range.
func moderate(scales ...float64) bool {
	return slices.Min(scales) >= 0x1p-40 && slices.Max(scales) <= 0x1p40
}

// clamps returns the ends of a layer's values. The upper one is in doubt where relu6's lies at a tie, or need not round to the nearest.
func (j *QuantizedJudge) clamps(l *spec.QuantizedLayer) (lower float64, upper Interval) {
	a, scale, zero := activation.Named(l.Activation.Name), float64(l.Output.Scale), float64(l.Output.ZeroPoint)
	top := min(a.Most/scale, 1<<10)
	least, most := math.Ceil(top*(1-0x1p-21)-0.5), math.Floor(top*(1+0x1p-21)+0.5)
	if j.how.Rounding == arithmetic.Down || j.how.Rounding == arithmetic.TowardZero {
		least = math.Floor(top * (1 - 0x1p-21))
	}
	return max(j.least, zero+a.Least/scale), between(min(zero+least, j.most), min(zero+most, j.most))
}

func between(least, most float64) Interval { return Interval{(least+most)/2 + 0, (most - least) / 2} }
