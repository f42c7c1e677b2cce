package faults

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

var signed8, unsigned8 = setup{spec.FormQuantized, spec.Int8}, setup{spec.FormQuantized, spec.Uint8}

// whole is a witness that is easier to write: one quantised layer at one row. The scales that it leaves out are 1.
type whole struct {
	spec.Layers
	scales []float32
	zx, zy int
	sy     float32
	x      []float64
}

func (w whole) witness(p spec.Precision) spec.Case {
	l := spec.QuantizedLayer{Layer: w.Layers[0], WeightScales: w.scales, Output: spec.Quantization{Scale: cmp.Or(w.sy, 1), ZeroPoint: w.zy}}
	if l.WeightScales == nil {
		l.WeightScales = []float32{1}
	}
	return at(&spec.Quantized{Type: p, Input: spec.Quantization{Scale: 1, ZeroPoint: w.zx}, Layers: []spec.QuantizedLayer{l}}, w.x...)
}

// summing is the witness of one neuron with that sum and multiplier.
func summing(a spec.Activation, sum float64, multiplier float32) whole {
	return whole{Layers: neuron(a, 1, sum), scales: []float32{multiplier}, x: []float64{0}}
}

func (w whole) withZeroPoints(zx, zy int) whole {
	w.zx, w.zy = zx, zy
	return w
}

func inKernel(name string, s setup, property, text string, minimum int, w whole, change func(*kernel)) entry {
	return entry{name, listed, s, property, text, func(*drawer) bug { return bug{minimum, w.witness(s.precision), hooks{kernel: change}} }}
}

var int8Faults = []entry{
	inKernel("int8-floor", signed8, "value/exact", "the product is shifted right without rounding", 2,
		summing(identity, 7, 0.125), func(k *kernel) { k.round = math.Floor }),
	inKernel("int8-half-and-cast", signed8, "value/exact", "a half is added before a cast, which is wrong below 0", 2,
		summing(identity, -1, 1), func(k *kernel) { k.round = func(t float64) float64 { return math.Trunc(t + 0.5) } }),
	inKernel("int8-short-multiplier", signed8, "value/exact", "the multiplier is kept in 8 bits", 2,
		summing(identity, 1919, 0x1.01fp-4), func(k *kernel) {
			for j, m := range k.multipliers {
				fraction, exponent := math.Frexp(m)
				k.multipliers[j] = math.Ldexp(math.Floor(fraction*256), exponent-8)
			}
		}),
	inKernel("int8-clamp-127", signed8, "value/exact", "values are clamped at -127, as weights are", 2,
		summing(identity, -128, 1), func(k *kernel) { k.lower = max(k.lower, -127) }),
	inKernel("uint8-wraps", unsigned8, "value/exact", "a value above 255 is cast, and not clamped", 2,
		summing(identity, 256, 1), func(k *kernel) {
			if k.upper == k.most {
				k.store = func(y float64) float64 { return math.Mod(max(y, k.lower), 256) }
			}
		}),
	inKernel("int8-no-input-zero", signed8, "value/exact", "the inputs' zero point is ignored", 2,
		summing(identity, 0, 1).withZeroPoints(1, 0), func(k *kernel) { k.in.ZeroPoint = 0 }),
	inKernel("uint8-input-zero-added", unsigned8, "value/exact", "the inputs' zero point is added, where an offset was expected", 2,
		summing(identity, 0, 1).withZeroPoints(1, 0), func(k *kernel) { k.in.ZeroPoint *= -1 }),
	inKernel("int8-output-zero-late", signed8, "value/exact", "the outputs' zero point is added after the clamp to the type", 2,
		summing(identity, 200, 1).withZeroPoints(0, -100), func(k *kernel) {
			clamp, zero := k.store, float64(k.Output.ZeroPoint)
			k.store = func(y float64) float64 { return clamp(min(max(y-zero, k.least), k.most) + zero) }
		}),
	inKernel("uint8-no-output-zero", unsigned8, "value/exact", "the outputs' zero point is not added", 2,
		summing(identity, 0, 1).withZeroPoints(0, 1), func(k *kernel) { k.Output.ZeroPoint = 0 }),
	inKernel("uint8-saturating-pairs", unsigned8, "value/layers", "pairs of products are added in 16 bits with saturation, as by pmaddubsw", 3,
		whole{Layers: layer([]float64{-64700}, []float64{127, 127}), x: []float64{255, 255}}, func(k *kernel) {
			k.dot = func(w, x []float64) (sum float64) {
				for i := 0; i < len(w); i += 2 {
					sum += min(max(plainDot(w[i:min(i+2, len(w))], x[i:]), math.MinInt16), math.MaxInt16)
				}
				return sum
			}
		}),
	inKernel("int8-relu-at-0", signed8, "value/activation/relu", "relu clamps at the integer 0, and not at the zero point", 2,
		summing(relu, 0, 1).withZeroPoints(0, -1), func(k *kernel) {
			if k.Activation.Name == spec.ReLU {
				k.lower = 0
			}
		}),
	inKernel("int8-relu6-unscaled", signed8, "value/activation/relu6", "relu6 clamps 6 steps above the zero point, whatever the scale", 2,
		whole{Layers: neuron(spec.Named(spec.ReLU6), 1, 0), sy: 0.5, x: []float64{4}}, func(k *kernel) {
			if k.Activation.Name == spec.ReLU6 {
				k.upper = min(k.most, k.lower+6)
			}
		}),
	inKernel("int8-first-scale", signed8, "value/exact", "every neuron gets the first one's weight scale", 3,
		whole{Layers: dense(1, 2), scales: []float32{1, 2}, x: []float64{1}}, func(k *kernel) {
			k.multipliers = slices.Repeat(k.multipliers[:1], len(k.multipliers))
		}),
	inKernel("int8-short-accumulator", signed8, "value/exact", "the sum wraps at 16 bits", 2,
		summing(identity, 1<<15, 1), func(k *kernel) { k.accumulate = func(sum float64) float64 { return float64(int16(int64(sum))) } }),
	inKernel("int8-no-left-shift", signed8, "value/exact", "a multiplier above 1 saturates, since only right shifts are done", 2,
		summing(identity, 1, 2), func(k *kernel) {
			for j, m := range k.multipliers {
				k.multipliers[j] = min(m, 1)
			}
		}),
	{"int8-tail-bias", listed, signed8, "value/large", "the neurons after the last whole tile get no bias", func(d *drawer) bug {
		tile := pick(d, "tile", 4, 8, 16)
		return bug{tile + 2, whole{Layers: dense(1, tile+1), x: ones(1)}.witness(spec.Int8), hooks{kernel: func(k *kernel) {
			if n := len(k.Biases); n > tile {
				clear(k.Biases[n/tile*tile:])
			}
		}}}
	}},
	{"int8-tail-products", listed, signed8, "value/large", "the products after the last whole tile are left out of a long sum", func(d *drawer) bug {
		tile := pick(d, "tile", 16, 32, 64)
		return bug{tile + 2, whole{Layers: dense(tile+1, 1), x: ones(tile + 1)}.witness(spec.Int8), hooks{kernel: func(k *kernel) {
			for _, row := range k.Weights {
				if n := len(row); n > tile {
					clear(row[n/tile*tile:])
				}
			}
		}}}
	}},
}
