package correct

import (
	"errors"
	"fmt"
	"math"

	"example.com/ffcheck/spec"
)

// A scaling is the scales of a neuron's inputs, weights and output, and the output's zero point.
type scaling struct{ x, w, y, zero float32 }

func (s scaling) exact() float64 { return float64(s.x) * float64(s.w) / float64(s.y) }

// A requantizer turns a neuron's sum into steps of its output.
type requantizer func(sum int32, s scaling) float64

func inFloat32(round func(float64) float64) requantizer {
	return func(sum int32, s scaling) float64 { return round(float64(float32(sum) * (s.x * s.w / s.y))) }
}

// zeroPointFirst adds the zero point as a float32, which loses the last digits of a small value, and only then rounds.
func zeroPointFirst(sum int32, s scaling) float64 {
	return math.RoundToEven(float64(float32(float32(sum)*(s.x*s.w/s.y))+s.zero)) - float64(s.zero)
}

func inFloat64(round func(float64) float64) requantizer {
	return func(sum int32, s scaling) float64 { return round(float64(sum) * s.exact()) }
}

// fixedPoint returns the multiplier as m 2^(exponent-31), with 31 bits in m.
func (s scaling) fixedPoint() (m int64, exponent int) {
	fraction, exponent := math.Frexp(s.exact())
	if m = int64(math.Round(fraction * (1 << 31))); m == 1<<31 {
		return m / 2, exponent + 1
	}
	return m, exponent
}

// shifted rounds a 64-bit product once: it adds what offset returns, given half a step, and shifts right.
func shifted(offset func(product, half int64) int64) requantizer {
	return func(sum int32, s scaling) float64 {
		m, exponent := s.fixedPoint()
		product, shift := int64(sum)*m, min(max(31-exponent, 1), 62)
		return float64((product + offset(product, 1<<(shift-1))) >> shift)
	}
}

func negative(x int64) int64 { return x >> 63 & 1 }

// twiceRounded is a rounding doubling high multiply, and then a rounding shift whose ties go away from 0, or else up.
func twiceRounded(away bool) requantizer {
	return func(sum int32, s scaling) float64 {
		m, exponent := s.fixedPoint()
		high := (int64(sum<<max(exponent, 0))*m + 1<<30) >> 31
		if exponent >= 0 {
			return float64(high)
		} else if away {
			high -= negative(high)
		}
		return float64((high + 1<<(-exponent-1)) >> -exponent)
	}
}

// dequantized computes as the float operators between ONNX's DequantizeLinear and QuantizeLinear do, in so many lanes.
func dequantized(q *spec.Quantized, layer, neuron int, x []int32, lanes int) float64 {
	l, in := q.Layers[layer], q.InputOf(layer)
	sums, scale := make([]float32, lanes), l.WeightScale(neuron)
	for k, w := range l.Weights[neuron] {
		sums[k%lanes] += float32(float32(float32(x[k])*in.Scale) * float32(float32(w)*scale))
	}
	sum := float32(l.Biases[neuron]) * (in.Scale * scale)
	for _, lane := range sums {
		sum = float32(sum) + lane
	}
	return math.RoundToEven(float64(float32(l.Activation.Apply(float64(sum))) / l.Output.Scale))
}

// Quantized returns evaluators of quantised networks: each legitimate requantisation in both types, and then some that declare little.
func Quantized() (all []*Evaluator) {
	add := func(name string, s style, info spec.Info) {
		if info.Forms == nil {
			info.Forms = []spec.Form{spec.FormQuantized}
		}
		if info.Activations == nil {
			info.Activations = []string{spec.Identity, spec.ReLU, spec.ReLU6}
		}
		e := newEvaluator(name+"-"+string(info.Precision), s, info)
		e.Info.Heads, all = nil, append(all, e)
	}
	onnx := []spec.Form{spec.FormONNX}
	for _, v := range []struct {
		name string
		style
		spec.Info
	}{
		{"float32-even", style{requantize: inFloat32(math.RoundToEven)}, spec.Info{}},
		{"zero-point-first", style{requantize: zeroPointFirst}, spec.Info{}},
		{"float64-away", style{requantize: inFloat64(math.Round), lazy: true}, spec.Info{}},
		{"shift-up", style{requantize: shifted(func(_, half int64) int64 { return half })}, spec.Info{}},
		{"shift-down", style{requantize: shifted(func(_, half int64) int64 { return half - 1 })}, spec.Info{}},
		{"shift-away", style{requantize: shifted(func(p, half int64) int64 { return half - negative(p) })}, spec.Info{}},
		{"shift-inward", style{requantize: shifted(func(p, half int64) int64 { return half - 1 + negative(p) })}, spec.Info{}},
		{"twice-away", style{requantize: twiceRounded(true)}, spec.Info{}},
		{"twice-up", style{requantize: twiceRounded(false)}, spec.Info{}},
		{"qdq", style{floatLanes: 1}, spec.Info{Forms: onnx}},
		{"qdq-lanes", style{floatLanes: 8}, spec.Info{Forms: onnx}},
		{"floor-shift", style{requantize: shifted(func(_, _ int64) int64 { return 0 })}, spec.Info{Rounding: "down"}},
		{"floor-float32", style{requantize: inFloat32(math.Floor)}, spec.Info{Rounding: "down"}},
		{"cast", style{requantize: inFloat32(math.Trunc)}, spec.Info{Rounding: "zero"}},
	} {
		for _, v.Precision = range []spec.Precision{spec.Int8, spec.Uint8} {
			v.PerChannel = true
			add(v.name, v.style, v.Info)
		}
	}
	for _, info := range []spec.Info{
		{Name: "per-tensor", Precision: spec.Uint8, Forms: []spec.Form{spec.FormQuantized, spec.FormONNX}},
		{Name: "only-relu", Precision: spec.Int8, Activations: []string{spec.ReLU}, Limits: spec.Limits{Width: 64, Depth: 4, MinDepth: 2, WidthMultiple: 4, Batch: 2}},
		{Name: "small-sums", Precision: spec.Int8, PerChannel: true, Limits: spec.Limits{Sum: math.MaxInt16}},
	} {
		add(info.Name, style{requantize: twiceRounded(true)}, info)
	}
	return all
}

// An integerNetwork is a valid quantised network, ready to run.
type integerNetwork struct {
	*spec.Quantized
	style
}

func (n integerNetwork) run(x, y [][]float64) (largestSum float64) {
	least, most := -128.0, 127.0
	if n.Type == spec.Uint8 {
		least, most = 0, 255
	}
	for r, row := range x {
		centred := make([]int32, len(row))
		for k, v := range row {
			centred[k] = int32(v) - int32(n.Input.ZeroPoint)
		}
		for i, l := range n.Layers {
			lower, upper := least-float64(l.Output.ZeroPoint), most-float64(l.Output.ZeroPoint)
			if l.Activation.Name != spec.Identity {
				lower = 0
			}
			if l.Activation.Name == spec.ReLU6 {
				upper = min(upper, math.Round(float64(6/l.Output.Scale)))
			}
			next := make([]int32, len(l.Weights))
			for j, weights := range l.Weights {
				sum := int32(l.Biases[j])
				for k, w := range weights {
					sum += int32(w) * centred[k]
				}
				var steps float64
				if largestSum = max(largestSum, math.Abs(float64(sum))); n.floatLanes > 0 {
					steps = dequantized(n.Quantized, i, j, centred, n.floatLanes)
				} else {
					steps = n.requantize(sum, scaling{n.InputOf(i).Scale, l.WeightScale(j), l.Output.Scale, float32(l.Output.ZeroPoint)})
				}
				next[j] = int32(min(max(steps, lower), upper))
			}
			centred = next
		}
		for j, v := range centred {
			y[r][j] = float64(int(v) + n.InputOf(len(n.Layers)).ZeroPoint)
		}
	}
	return largestSum
}

// checkQuantized is the part of a declaration that only a quantised network can break.
func checkQuantized(info spec.Info, q *spec.Quantized) error {
	if invalid, ok := errors.AsType[*spec.InvalidError](q.Validate()); ok && invalid.Has(spec.BadQuantization) {
		return invalid
	} else if q.Type != info.Precision {
		return fmt.Errorf("the type %q", q.Type)
	}
	for _, l := range q.Layers {
		if len(l.WeightScales) > 1 && !info.PerChannel {
			return errors.New("a scale for each neuron")
		}
	}
	return nil
}
