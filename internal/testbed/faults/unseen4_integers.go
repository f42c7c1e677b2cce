package faults

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

var unseen4Integers = []entry{
	{"int8-lanes-widened-late", blind, signed8, "value/layers",
		"Each lane adds four products in an int16 before it is widened, though only two are sure to fit.",
		func(d *drawer) bug {
			lanes := pick(d, "lanes", 4, 8, 16)
			row := slices.Repeat([]float64{127}, 2*lanes+1)
			witness := whole{Layers: layer([]float64{0}, row), scales: []float32{0x1p-12}, x: row}
			return bug{len(row) + 1, witness.witness(spec.Int8), hooks{kernel: func(k *kernel) {
				k.dot = func(w, x []float64) (sum float64) {
					for start := 0; start < len(w); start += 4 * lanes {
						for lane := range lanes {
							partial := 0.0
							for i := start + lane; i < min(start+4*lanes, len(w)); i += lanes {
								partial += w[i] * x[i]
							}
							sum += asInt16(partial)
						}
					}
					return sum
				}
			}}}
		}},
	{"uint8-row-sums-in-int16", blind, unsigned8, "value/large",
		"The sums of each row's weights, which the zero point multiplies, are stored as int16s.",
		func(*drawer) bug {
			const m = math.MaxInt16/127 + 1
			witness := whole{Layers: layer([]float64{0}, slices.Repeat([]float64{127}, m)), zx: 1, x: ones(m)}
			return bug{m + 1, witness.witness(spec.Uint8), onRowSums(func(w []float64) float64 { return asInt16(rowSum(w)) })}
		}},
	{"int8-row-sums-skip-tail", blind, signed8, "value/layers",
		"The packer sums each row's weights, for the zero point's share, only over the full tiles.",
		func(d *drawer) bug {
			tile := pick(d, "tile", 4, 8, 16, 32, 64)
			witness := whole{Layers: dense(tile+1, 1), zx: 9, x: slices.Repeat([]float64{9}, tile+1)}
			return bug{tile + 2, witness.witness(spec.Int8), onRowSums(func(w []float64) float64 {
				if len(w) > tile {
					w = w[:len(w)-len(w)%tile]
				}
				return rowSum(w)
			})}
		}},
	{"int8-one-shift-per-vector", blind, signed8, "value/layers",
		"Each channel has its own mantissa, but a vector of channels is shifted by the count of its first.",
		func(d *drawer) bug {
			lanes := pick(d, "lanes", 2, 4, 8)
			witness := whole{Layers: dense(1, 2), scales: []float32{0.5, 0.125}, x: []float64{63}}
			return bug{3, witness.witness(spec.Int8), hooks{kernel: func(k *kernel) {
				for j, multiplier := range k.multipliers {
					mantissa, _ := math.Frexp(multiplier)
					_, exponent := math.Frexp(k.multipliers[j-j%lanes])
					k.multipliers[j] = math.Ldexp(mantissa, exponent)
				}
			}}}
		}},
	{"int8-left-shift-after-multiply", blind, signed8, "value/layers",
		"For a multiplier of 1 or more, the left shift follows the rounding multiplication, so the low bits are lost.",
		func(*drawer) bug {
			return bug{2, summing(identity, 1, 5).witness(spec.Int8), hooks{kernel: func(k *kernel) {
				k.scale = func(j int, sum float64) float64 {
					if mantissa, exponent := math.Frexp(k.multipliers[j]); exponent > 0 {
						return math.Ldexp(math.Round(sum*mantissa), exponent)
					}
					return sum * k.multipliers[j]
				}
			}}}
		}},
	{"uint8-packed-unsigned-twice", blind, unsigned8, "value/layers",
		"Results are saturated to a uint16, which the next packing reads as signed, so the largest come out lowest.",
		func(*drawer) bug {
			return bug{2, summing(identity, 80000, 0.5).witness(spec.Uint8), hooks{kernel: func(k *kernel) {
				store := k.store
				k.store = func(y float64) float64 { return store(asInt16(min(max(y, 0), math.MaxUint16))) }
			}}}
		}},
	{"int8-relu6-limit-cast", blind, signed8, "value/activation/relu6",
		"The upper clamp of relu6 is cast to an int8 without being clamped to the type itself.",
		func(*drawer) bug {
			witness := summing(spec.Named(spec.ReLU6), 20, 0x1p-6)
			witness.sy = 0x1p-5
			return bug{2, witness.witness(spec.Int8), hooks{kernel: func(k *kernel) {
				if k.Activation.Name == spec.ReLU6 {
					limit := min(k.lower+math.Round(6/float64(k.Output.Scale)), math.MaxInt32)
					k.upper = float64(int8(int32(limit)))
				}
			}}}
		}},
	{"int8-zero-run-wraps", blind, signed8, "value/layers",
		"Weights are stored with the length of the run of zeros before them, and a run too long for its field wraps.",
		func(d *drawer) bug {
			longest := 1 << d.between("bits", 3, 6)
			row := unitVector(longest+1, longest)
			witness := whole{Layers: layer([]float64{0}, row), scales: []float32{50}, x: row}
			return bug{longest + 2, witness.witness(spec.Int8), hooks{kernel: func(k *kernel) {
				k.dot = func(w, x []float64) (sum float64) {
					next, run := 0, 0
					for _, weight := range w {
						if weight == 0 {
							run++
							continue
						}
						next += run % longest
						sum += weight * x[next]
						next, run = next+1, 0
					}
					return sum
				}
			}}}
		}},
	{"uint8-zero-words-skipped", blind, unsigned8, "value/layers",
		"A word of inputs whose bytes are all 0 is skipped as adding nothing, whatever the zero point.",
		func(d *drawer) bug {
			word := pick(d, "bytes", 2, 4, 8)
			witness := whole{Layers: dense(word, 1), zx: 5, zy: 128, x: make([]float64, word)}
			return bug{word + 1, witness.witness(spec.Uint8), hooks{kernel: func(k *kernel) {
				k.dot = func(w, x []float64) float64 {
					sum := plainDot(w, x)
					for i := 0; i+word <= len(x); i += word {
						if !slices.ContainsFunc(x[i:i+word], notZero) {
							sum += float64(k.in.ZeroPoint) * rowSum(w[i:i+word])
						}
					}
					return sum
				}
			}}}
		}},
	{"int8-packing-cache-keeps-multipliers", blind, signed8, "state/interleave",
		"Packed layers are cached by their weights and biases alone, though the multipliers are packed with them.",
		func(d *drawer) bug {
			entries := pick(d, "entries", 4, 8, 16)
			var cache []*kernel
			earlier := summing(identity, 80, 0.25).witness(spec.Int8)
			witness := beside(summing(identity, 80, 0.5).witness(spec.Int8), []spec.Call{{Network: 1, Inputs: earlier.Inputs}}, earlier.Network)
			return bug{2, witness, hooks{kernel: func(k *kernel) {
				for _, packed := range cache {
					if slices.Equal(packed.Biases, k.Biases) && slices.EqualFunc(packed.Weights, k.Weights, slices.Equal) {
						k.multipliers = packed.multipliers
						return
					}
				}
				cache = append(cache[max(len(cache)+1-entries, 0):], k)
			}}}
		}},
	{"uint8-leftover-rows-unclamped", blind, unsigned8, "state/batch",
		"The kernel for the rows left over from full tiles clamps to the type, and forgets the fused activation.",
		func(d *drawer) bug {
			tile := pick(d, "tile", 2, 4, 6, 8, 16)
			witness := summing(relu, -40, 0.5).withZeroPoints(0, 100).witness(spec.Uint8)
			witness.Inputs = column(make([]float64, tile+1)...)
			return bug{2, witness, hooks{kernel: func(k *kernel) {
				store := k.store
				k.store = func(y float64) float64 {
					if inRaggedTile(k.row, k.rows, tile) {
						return min(max(y, k.least), k.most)
					}
					return store(y)
				}
			}}}
		}},
}

// asInt16 wraps a whole number.
func asInt16(x float64) float64 { return float64(int16(int64(x))) }

func rowSum(weights []float64) (sum float64) {
	for _, w := range weights {
		sum += w
	}
	return sum
}

// onRowSums replaces the sum of each neuron's weights, in the zero point's share.
func onRowSums(replace func(weights []float64) float64) hooks {
	return hooks{kernel: func(k *kernel) {
		for j, w := range k.Weights {
			k.Biases[j] += float64(k.in.ZeroPoint) * (rowSum(w) - replace(w))
		}
	}}
}
