package faults

import (
	"math"

	"example.com/ffcheck/spec"
)

var (
	narrowFloats            = []spec.Precision{spec.Float16, spec.BFloat16, spec.TF32}
	layersHalf, graphHalf   = setup{spec.FormLayers, spec.Float16}, setup{spec.FormGraph, spec.Float16}
	layersBrain, graphBrain = setup{spec.FormLayers, spec.BFloat16}, setup{spec.FormGraph, spec.BFloat16}
	layersTF32              = setup{spec.FormLayers, spec.TF32}
	layersQ15, layersQ7     = setup{spec.FormLayers, "q1.15"}, setup{spec.FormLayers, "q1.7"}
	layersQ8, graphQ16      = setup{spec.FormLayers, "q8.8"}, setup{spec.FormGraph, "q16.16"}
)

// narrowFaults are in float16, bfloat16 and tf32.
var narrowFaults = []entry{
	{"half-dropped-term", listed, layersHalf, "value/large", "Terms past a fan-in are lost, in float16 sums.", droppedTerm(1, true)},
	{"brain-dropped-term", listed, graphBrain, "value/large", "Terms past a fan-in are lost, in bfloat16 sums.", droppedTerm(1, true)},
	{"half-tail", listed, layersHalf, "value/large", "A long dot product's last term is lost for one remainder.", lostTail(1, false)},
	{"brain-tail", listed, layersBrain, "value/large", "A long dot product's last term is lost for one remainder, in bfloat16 sums.", lostTail(1, true)},
	{"half-accumulator", listed, layersHalf, "value/large", "From some fan-in on, the accumulator is a float16.", narrowPartials(11, true)},
	{"brain-accumulator", listed, graphBrain, "value/large", "From some fan-in on, the accumulator is a bfloat16.", narrowPartials(8, true)},
	{"half-partial-sums", listed, layersHalf, "value/large", "A long sum is split, and its first part is stored as a float16.", narrowPartials(11, false)},
	{"tf32-partial-sums", listed, layersTF32, "value/large", "A long sum is split, and its first part is read back as an operand.", narrowPartials(11, false)},
	{"half-products", listed, graphHalf, "value/exact", "Products are rounded to float16 before they are added.", func(*drawer) bug {
		return bug{3, at(layer([]float64{0}, []float64{3, -3}), 1025, 1024), onSums(func(_ *unit, _ int, sum, product float64) float64 {
			return sum + spec.Float16.Round(product)
		})}
	}},
	{"brain-truncates", listed, layersBrain, "value/layers", "A float32 becomes a bfloat16 by dropping its low half.", func(*drawer) bug {
		return bug{2, at(neuron(identity, 5, 0), 103), onSums(func(u *unit, i int, sum, product float64) float64 {
			return where(i == len(u.weights)-1, float64(math.Float32frombits(math.Float32bits(float32(sum+product))&^0xffff)), sum+product)
		})}
	}},
	{"half-softplus", listed, layersHalf, "value/activation/softplus", "softplus is log(1 + e^x) in float16, which overflows at 11.09.", func(*drawer) bug {
		return bug{2, through(spec.Named(spec.Softplus), 12), onActivation(spec.Softplus, func(x, _ float64) float64 {
			return math.Log1p(spec.Float16.Round(math.Exp(x)))
		})}
	}},
	{"tf32-as-half", listed, layersTF32, "value/layers", "Weights pass through a float16, which has the bits but not the range.", func(*drawer) bug {
		return bug{2, at(neuron(identity, 0x1p-30, 0), 1), onWeights(spec.Float16.Round)}
	}},
	{"half-weights-as-brain", listed, layersHalf, "value/layers", "Weights pass through a bfloat16.", func(*drawer) bug {
		return bug{2, at(neuron(identity, 257, 0), 1), onWeights(spec.BFloat16.Round)}
	}},
}

// fixedFaults are in qM.N.
var fixedFaults = []entry{
	{"q15-dropped-term", listed, layersQ15, "value/large", "Terms past a fan-in are lost.", droppedTerm(0x1p-13, false)},
	{"q7-tail", listed, layersQ7, "value/large", "A long dot product's last term is lost for one remainder.", lostTail(0x1p-7, false)},
	{"floored-products", listed, layersQ8, "value/layers", "Products are shifted right without rounding, though the nearest is declared.", func(*drawer) bug {
		return bug{2, at(neuron(identity, 0.75, 0), 0x1p-8), onSums(func(_ *unit, _ int, sum, product float64) float64 {
			return sum + math.Floor(product*256)/256
		})}
	}},
	{"short-product", listed, graphQ16, "value/graph", "A product wraps in 32 bits, after a part of its shift.", func(d *drawer) bug {
		period := math.Ldexp(1, d.between("whole bits", 4, 12))
		return bug{2, at(neuron(identity, 1, 0), period), onSums(func(_ *unit, _ int, sum, product float64) float64 {
			return sum + math.Remainder(product, period)
		})}
	}},
	{"shifted-first", listed, graphQ16, "value/graph", "Weights are shifted before they are multiplied, to save a wide product.", func(d *drawer) bug {
		step := math.Ldexp(1, -d.between("fraction bits", 8, 14))
		return bug{2, at(neuron(identity, step/2, 0), 8), onWeights(func(w float64) float64 { return math.Floor(w/step) * step })}
	}},
	{"coarse-bias", listed, layersQ15, "value/exact", "A bias loses its lowest bit.", func(*drawer) bug {
		return bug{2, at(neuron(identity, 0.5, 0x1p-15), 0), onUnits(func(_ *program, _ int, u *unit) { u.bias = math.Floor(u.bias*0x1p14) / 0x1p14 })}
	}},
	{"table-wraps", listed, layersQ8, "value/activation/tanh", "The index into tanh's table is masked, and not clamped.", func(d *drawer) bug {
		span := math.Ldexp(1, d.between("bits", 3, 6))
		return bug{2, through(spec.Named(spec.Tanh), span), onActivation(spec.Tanh, func(x, _ float64) float64 { return math.Tanh(math.Remainder(x, span)) })}
	}},
}

// onSums replaces the adding of each term.
func onSums(add func(u *unit, i int, sum, product float64) float64) hooks {
	return onUnits(func(_ *program, _ int, u *unit) {
		u.add = func(i int, sum, product float64) float64 { return add(u, i, sum, product) }
	})
}

// lastOnly is a neuron of n inputs, of which only the last is not 0. Every format has the weight -1.
func lastOnly(n int, x float64) spec.Case {
	weights, row := make([]float64, n), make([]float64, n)
	weights[n-1], row[n-1] = -1, x
	return at(layer([]float64{0}, weights), row...)
}

func droppedTerm(x float64, narrowSums bool) func(*drawer) bug {
	return func(d *drawer) bug {
		n := d.size("fan-in", 8, maxWidth)
		h := onUnits(func(_ *program, _ int, u *unit) { u.keep(n - 1) })
		h.narrowSums = narrowSums
		return bug{n + 1, lastOnly(n, x), h}
	}
}

func lostTail(x float64, narrowSums bool) func(*drawer) bug {
	return func(d *drawer) bug {
		tile := pick(d, "tile", 4, 8, 16, 32)
		residue := d.between("residue", 1, tile-1)
		n := d.size("fan-in", 32, maxWidth-32)/tile*tile + residue
		h := onUnits(func(_ *program, _ int, u *unit) {
			if m := len(u.weights); m >= n && m%tile == residue {
				u.keep(m - 1)
			}
		})
		h.narrowSums = narrowSums
		return bug{n + 1, lastOnly(n, x), h}
	}
}

// narrowPartials rounds a long sum to so many bits: everywhere, or else once, halfway.
func narrowPartials(bits int, everywhere bool) func(*drawer) bug {
	return func(d *drawer) bug {
		n := d.size("fan-in", 16, maxWidth)
		c, large := lastOnly(n, math.Ldexp(1, bits)), math.Ldexp(1, bits)
		weights, row := c.Network.(spec.Layers)[0].Weights[0], c.Inputs[0]
		weights[0], row[0], weights[1], row[1] = 1, large, 1, 1
		return bug{n + 1, c, onSums(func(u *unit, i int, sum, product float64) float64 {
			return where(len(u.weights) >= n && (everywhere || i == len(u.weights)/2), toBits(sum+product, bits), sum+product)
		})}
	}
}
