package faults

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

var unseen4Narrow = []entry{
	{"half-rounding-carry-masked", blind, layersHalf, "value/layers",
		"The conversion to float16 masks the rounded mantissa, so a sum that rounds up to a power of two is halved.",
		func(*drawer) bug {
			return bug{2, at(neuron(identity, 1, 0x3p-12), 2-0x1p-10), onSums(func(u *unit, i int, sum, product float64) float64 {
				sum += product
				rounded := spec.Float16.Round(sum)
				normal := math.Abs(sum) >= 0x1p-14 && !math.IsInf(rounded, 0)
				if i == len(u.weights)-1 && normal && math.Ilogb(rounded) > math.Ilogb(sum) {
					return rounded / 2
				}
				return sum
			})}
		}},
	{"half-softplus-float32-cutoff", blind, layersHalf, "value/activation/softplus",
		"Softplus keeps the cutoff that suited float32, and below it e^x overflows a float16.",
		func(d *drawer) bug {
			cutoff := pick(d, "cutoff", 15.0, 20, 30)
			return bug{2, through(spec.Named(spec.Softplus), 13), onActivation(spec.Softplus, func(x, y float64) float64 {
				if e := spec.Float16.Round(math.Exp(x)); x <= cutoff && math.IsInf(e, 1) {
					return e
				}
				return y
			})}
		}},
	{"half2-relu-one-sign", blind, layersHalf, "value/layers",
		"Relu tests the sign of a word that packs two neurons, so the upper one decides for both.",
		func(*drawer) bug {
			witness := once(activating(relu, layer([]float64{0, 0}, []float64{1}, []float64{-1})))
			return bug{3, witness, onLayers(func(p *program, _, m int, layer []unit) {
				first := layer[0].sources[m-1] + 1
				for j := 1; j < len(layer) && layer[j].activation.Name == spec.ReLU; j += 2 {
					layer[j].alter(func(x, y float64) float64 {
						p.values[first+j-1] = where(x < 0, 0, layer[j-1].sum)
						return y
					})
				}
			})}
		}},
	{"half-single-vector-step-assigns", blind, layersHalf, "value/layers",
		"After a loop over two vectors at a time, the step for one more vector assigns to the first accumulator in place of adding.",
		func(d *drawer) bug {
			lanes := pick(d, "lanes", 4, 8, 16)
			h := onUnits(func(_ *program, _ int, u *unit) {
				rest := len(u.weights) % (2 * lanes)
				for i := 0; rest >= lanes && i < len(u.weights)-rest; i += 2 * lanes {
					clear(u.weights[i : i+lanes])
				}
			})
			h.narrowSums = true
			row := unitVector(3*lanes, 0)
			return bug{3*lanes + 1, at(layer([]float64{0}, row), row...), h}
		}},
	{"bfloat16-odd-pair-broadcast", blind, layersBrain, "value/layers",
		"The kernel for long rows multiplies pairs, and fills the pair of an odd last term with a copy of it.",
		func(d *drawer) bug {
			least := d.size("length", 8, 256) | 1
			return bug{least + 1, lastOnly(least, 1), onUnits(func(_ *program, _ int, u *unit) {
				if m := len(u.weights); m >= least && m%2 == 1 {
					u.weights[m-1] *= 2
				}
			})}
		}},
	{"bfloat16-residual-after-activation", blind, graphBrain, "value/graph",
		"A last edge of weight 1 is fused into the epilogue as a residual, which is added after the activation.",
		func(*drawer) bug {
			return bug{3, at(activating(relu, layer([]float64{0}, []float64{2, 1})), -2, 1), onUnits(func(p *program, _ int, u *unit) {
				if last := len(u.weights) - 1; last > 0 && u.weights[last] == 1 && u.activation.Name != spec.Identity {
					u.keep(last)
					u.alter(func(_, y float64) float64 { return y + p.values[u.sources[last]] })
				}
			})}
		}},
	{"bfloat16-staged-in-half", blind, layersBrain, "value/layers",
		"Hidden values pass through a float16 buffer, which has bits to spare but not the range.",
		func(*drawer) bug {
			const largest = 65504
			return bug{3, at(chain(2), 0x1p20), onLayers(func(p *program, i, _ int, layer []unit) {
				for j := 0; i < len(p.layers)-1 && j < len(layer); j++ {
					layer[j].alter(func(_, y float64) float64 { return spec.Float16.Round(min(max(y, -largest), largest)) })
				}
			})}
		}},
	{"tf32-two-of-four-by-density", blind, layersTF32, "value/layers",
		"A layer that is half zeros goes to the 2:4 sparse kernel, which keeps only two weights in each group of four.",
		func(*drawer) bug {
			witness := once(layer([]float64{0, 0}, []float64{1, 1, 1, 0}, []float64{0, 0, 0, 1}))
			return bug{6, witness, onLayers(func(_ *program, _, m int, layer []unit) {
				if m%4 != 0 || !halfZeros(layer) {
					return
				}
				for _, u := range layer {
					for group := range slices.Chunk(u.weights, 4) {
						keepTwoNonZeros(group)
					}
				}
			})}
		}},
	{"tf32-ragged-row-tile-uncleared", blind, layersTF32, "state/batch",
		"The last, partial tile of rows adds to the accumulators that the tile before it left.",
		func(d *drawer) bug {
			tile := pick(d, "tile", 8, 16, 32, 64, 128)
			return bug{2, counting(chain(1), tile+1), onUnits(func(p *program, _ int, u *unit) {
				left := make([]float64, tile)
				u.alter(func(x, y float64) float64 {
					if inRaggedTile(p.row, p.rows, tile) {
						return u.activation.Apply(x + left[p.row%tile])
					}
					left[p.row%tile] = x
					return y
				})
			})}
		}},
}

// unitVector returns n numbers, of which number i is 1 and the others 0.
func unitVector(n, i int) []float64 {
	v := make([]float64, n)
	v[i] = 1
	return v
}

// inRaggedTile reports whether item i of n lies in a partial tile that follows a full one.
func inRaggedTile(i, n, tile int) bool { return n > tile && i >= n-n%tile }

// halfZeros reports whether at least half of a layer's weights are 0.
func halfZeros(layer []unit) bool {
	surplus := 0.0
	for _, u := range layer {
		for _, w := range u.weights {
			surplus += where(w == 0, 1, -1)
		}
	}
	return surplus >= 0
}

func keepTwoNonZeros(weights []float64) {
	kept := 0
	for i, w := range weights {
		if kept == 2 {
			weights[i] = 0
		} else if w != 0 {
			kept++
		}
	}
}
