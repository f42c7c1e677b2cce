package faults

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

var unseen4Fixed = []entry{
	{"q15-magnitude-of-minus-one", blind, layersQ15, "value/layers",
		"The multiplier takes a sign and 15 bits of magnitude, which leaves nothing of an operand of -1.",
		func(*drawer) bug {
			return bug{2, at(neuron(identity, 0.5, 0), -1), onFactors(func(w, z float64) float64 {
				return where(w == -1 || z == -1, 0, w*z)
			})}
		}},
	{"q16-low-halves-signed", blind, graphQ16, "value/graph",
		"A product is built from 16-bit halves, and that of the two fractions is held in a signed word, which it can overflow.",
		func(*drawer) bug {
			return bug{2, at(neuron(identity, 0.75, 0), 0.75), onFactors(func(w, z float64) float64 {
				fractions := (w - math.Floor(w)) * (z - math.Floor(z))
				return w*z - where(fractions >= 0.5, 1, 0)
			})}
		}},
	{"q8-tanh-table-index-truncated", blind, layersQ8, "value/activation/tanh",
		"The table's index is found by division and the fraction by a mask, so a negative argument is read one segment too high.",
		func(d *drawer) bug {
			segment := 1 / float64(pick(d, "segments per unit", 4, 8, 16))
			return bug{2, through(spec.Named(spec.Tanh), -segment/2), onActivation(spec.Tanh, func(x, y float64) float64 {
				if x < 0 && math.Mod(x, segment) != 0 {
					return math.Tanh(x + segment)
				}
				return y
			})}
		}},
	{"q7-leftover-columns-interleaved", blind, layersQ7, "value/layers",
		"In each block of rows, the columns left over from groups of four are packed column by column, and read row by row.",
		func(d *drawer) bug {
			rows := pick(d, "rows", 2, 4, 8)
			weights := cloneRows(slices.Repeat([][]float64{{0, 0}}, rows))
			weights[0][1] = 0.5
			return bug{2 + rows, at(layer(make([]float64, rows), weights...), 0.5, 0.5), onLayers(func(_ *program, _, m int, layer []unit) {
				for ; len(layer) >= rows; layer = layer[rows:] {
					var packed []float64
					for i := m - m%4; i < m; i++ {
						for _, u := range layer[:rows] {
							packed = append(packed, u.weights[i])
						}
					}
					for _, u := range layer[:rows] {
						packed = packed[copy(u.weights[m-m%4:], packed):]
					}
				}
			})}
		}},
	{"q8-leak-as-shift", blind, layersQ8, "value/activation/leaky_relu",
		"The leak is a shift, by the power of two nearest to alpha.",
		func(*drawer) bug {
			return bug{2, through(leaky(0.375), -8), onAlpha(spec.LeakyReLU, func(alpha float64) float64 {
				return math.Copysign(math.Exp2(math.Round(math.Log2(math.Abs(alpha)))), alpha)
			})}
		}},
	{"q8-arena-split-by-first-layer", blind, layersQ8, "value/layers",
		"Layers write to the two parts of an arena in turn. It is split at the first layer's width, so a wider one overwrites its operands.",
		func(*drawer) bug {
			return bug{6, once(dense(1, 1, 1, 3)), onLayers(func(p *program, i, m int, layer []unit) {
				offset := func(i int) int { return i % 2 * len(p.layers[0]) }
				for j := 0; i > 0 && j < len(layer); j++ {
					if k := offset(i) + j - offset(i-1); 0 <= k && k < m {
						layer[j].alter(func(_, y float64) float64 {
							p.operands(layer)[k] = p.evaluator.precision.Round(y)
							return y
						})
					}
				}
			})}
		}},
	{"q12-guard-bit-misses-bias", blind, setup{spec.FormLayers, "q4.12"}, "value/layers",
		"Long sums are kept one bit lower, for headroom, but the bias that starts them is not shifted to match.",
		func(d *drawer) bug {
			least := d.size("length", 16, 512)
			zeros := make([]float64, least)
			return bug{least + 1, at(layer([]float64{1}, zeros), zeros...), onUnits(func(_ *program, _ int, u *unit) {
				if len(u.weights) >= least {
					u.bias *= 2
				}
			})}
		}},
}

// onFactors replaces the product of each weight w and value z.
func onFactors(multiply func(w, z float64) float64) hooks {
	return onUnits(func(p *program, _ int, u *unit) {
		u.add = func(i int, sum, _ float64) float64 { return sum + multiply(u.weights[i], p.values[u.sources[i]]) }
	})
}
