package faults

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// unseen3Layers are bugs in dense kernels, and in the choice among them.
var unseen3Layers = []entry{
	{"gemm-adds-bias-per-panel", blind, layers32, "value/layers",
		"adds the bias with every panel of inputs, in the matrix kernel that a single row does not use", func(d *drawer) bug {
			panel := pick(d, "panel", 128, 256, 384, 512, 1024)
			return bug{panel + 2, counting(dense(panel+1, 1), 2), onUnits(func(p *program, _ int, u *unit) {
				if extra := (len(u.weights) - 1) / panel; extra > 0 {
					u.alter(func(x, y float64) float64 {
						if p.rows == 1 {
							return y
						}
						return u.activation.Apply(x + float64(extra)*u.bias)
					})
				}
			})}
		}},
	{"sparse-kernel-skips-empty-row", blind, layers64, "value/layers",
		"stores a large and mostly zero matrix as a list of entries, and never visits a neuron that has none", func(d *drawer) bug {
			side, percent := pick(d, "side", 8, 16, 32), pick(d, "percent", 10, 20, 30)
			ls := dense(side, side)
			for _, row := range ls[0].Weights[1:] {
				clear(row)
			}
			clear(ls[0].Weights[0][1:])
			return bug{2 * side, once(ls), onLayers(func(_ *program, _, m int, layer []unit) {
				entries := 0
				for _, u := range layer {
					entries += entriesOf(u.weights)
				}
				if cells := m * len(layer); cells < side*side || 100*entries > percent*cells {
					return
				}
				for j := range layer {
					if entriesOf(layer[j].weights) == 0 {
						layer[j].skip()
					}
				}
			})}
		}},
	{"tied-layers-share-packed-bias", blind, layers32, "value/layers",
		"shares one packed buffer among layers with equal weights, though the biases are packed into it too", func(*drawer) bug {
			ls := chain(2)
			ls[1].Biases[0] = 3
			sameRow := func(a, b unit) bool { return slices.Equal(a.weights, b.weights) }
			return bug{3, once(ls), onLayers(func(p *program, i, _ int, layer []unit) {
				k := slices.IndexFunc(p.layers[:i], func(earlier []unit) bool { return slices.EqualFunc(earlier, layer, sameRow) })
				if k < 0 {
					return
				}
				for j := range layer {
					layer[j].bias = p.layers[k][j].bias
				}
			})}
		}},
	{"two-of-four-checked-per-row", blind, layers32, "value/layers",
		"picks the 2:4 sparse kernel when half of each row is zero, and keeps two weights of each four", func(*drawer) bug {
			witness := once(layer(ones(1), []float64{1, 1, 1, 0, 0, 0, 0, 0}))
			return bug{9, witness, onLayers(func(_ *program, _, m int, layer []unit) {
				if m%4 != 0 || slices.ContainsFunc(layer, func(u unit) bool { return 2*entriesOf(u.weights) > m }) {
					return
				}
				for _, u := range layer {
					for group := range slices.Chunk(u.weights, 4) {
						for k := 3; entriesOf(group) > 2; k-- {
							group[k] = 0
						}
					}
				}
			})}
		}},
	{"lossless-int8-admits-128", blind, layers32, "value/layers",
		"stores whole weights as int8 when no magnitude is above 128, so that 128 wraps", func(*drawer) bug {
			unfit := func(w float64) bool { return w != math.Trunc(w) || math.Abs(w) > 128 }
			return bug{2, once(neuron(identity, 128, 1)), onLayers(func(_ *program, _, _ int, layer []unit) {
				if slices.ContainsFunc(layer, func(u unit) bool { return slices.ContainsFunc(u.weights, unfit) }) {
					return
				}
				for _, u := range layer {
					for k, w := range u.weights {
						u.weights[k] = float64(int8(int(w)))
					}
				}
			})}
		}},
	{"exp-shift-has-no-floor", blind, layers32, "value/layers",
		"builds gaussian's power of two by shifting into the exponent field, with no clamp from below", func(*drawer) bug {
			return bug{2, through(spec.Named(spec.Gaussian), 10), onActivation(spec.Gaussian, func(x, y float64) float64 {
				t := -x * x * math.Log2E
				n := math.Round(t)
				if n >= -127 {
					return y
				}
				field := int32(math.Mod(n+127, 512)) // the shift drops all but nine bits
				return math.Exp2(t-n) * float64(math.Float32frombits(uint32(field)<<23))
			})}
		}},
	{"tanh-shortcut-from-float32", blind, layers64, "value/layers",
		"returns x for tanh near zero, below a threshold that suits float32", func(d *drawer) bug {
			tiny := pick(d, "threshold", 0x1p-12, 4e-4, 0x1p-11)
			return bug{2, through(spec.Named(spec.Tanh), 0.99*tiny), onActivation(spec.Tanh, func(x, y float64) float64 {
				if math.Abs(x) < tiny {
					return x
				}
				return y
			})}
		}},
	{"elu-early-out-tests-half", blind, layers32, "value/layers",
		"skips elu's exponential for a vector that is all positive, but tests only the lower half of the lanes", func(d *drawer) bug {
			lanes := pick(d, "lanes", 8, 16)
			ls := activating(spec.Named(spec.ELU), dense(1, lanes))
			ls[0].Biases[lanes-1] = -5
			return bug{lanes + 1, once(ls), onLayers(func(_ *program, _, _ int, layer []unit) {
				if layer[0].activation.Name != spec.ELU {
					return
				}
				positive := false // of the lanes tested so far in this vector
				for j := range len(layer) / lanes * lanes {
					lane := j % lanes
					layer[j].alter(func(x, y float64) float64 {
						if lane < lanes/2 {
							positive = x > 0 && (lane == 0 || positive)
						}
						if positive {
							return x
						}
						return y
					})
				}
			})}
		}},
	{"threads-leave-last-neurons", blind, layers64, "value/layers",
		"divides a wide layer among threads when the batch is large, and rounds each share down", func(d *drawer) bug {
			threads, width, rows := pick(d, "threads", 2, 4, 8), pick(d, "width", 32, 64, 128, 256), pick(d, "rows", 8, 16, 32, 64)
			return bug{width + 2, counting(dense(1, width+1), rows), onLayers(func(p *program, _, _ int, layer []unit) {
				if len(layer) < width {
					return
				}
				for j := len(layer) / threads * threads; j < len(layer); j++ {
					layer[j].alter(func(_, y float64) float64 {
						if p.rows >= rows {
							return 0
						}
						return y
					})
				}
			})}
		}},
	{"scratch-sized-by-fan-in", blind, layers64, "value/layers",
		"sizes the two scratch buffers by the largest fan-in, which forgets the width of the last layer", func(d *drawer) bug {
			least := pick(d, "least buffer", 16, 64, 256, 512)
			return bug{least + 3, once(dense(1, 1, least+1)), onCalls(func(p *program, next evalFunc) evalFunc {
				size := least
				for _, layer := range p.layers {
					size = max(size, len(layer[0].sources))
				}
				if len(p.layers) == 1 || len(p.outputs) <= size { // one layer needs no scratch
					return next
				}
				return func(_, _ [][]float64) error { return errSegfault }
			})}
		}},
	{"second-merge-reads-old-bias", blind, layers64, "value/layers",
		"multiplies a linear layer into the next, and on doing so twice running uses the bias from before the first merge", func(*drawer) bug {
			return bug{4, once(chain(3)), onLayers(func(p *program, i, _ int, layer []unit) {
				linear := func(k int) bool { return p.layers[k][0].activation.Name == spec.Identity }
				if i+2 < len(p.layers) && linear(i) && linear(i+1) {
					for j := range layer {
						layer[j].bias = 0
					}
				}
			})}
		}},
	{"zero-block-tested-by-sum", blind, layers32, "value/layers",
		"skips a block of operands whose sum is zero, which means all zeros only after a relu", func(d *drawer) bug {
			block := pick(d, "block", 4, 8)
			ls, x := dense(block, 1), make([]float64, block)
			ls[0].Weights[0][0], x[0], x[1] = 3, 1, -1
			return bug{block + 1, at(ls, x...), onUnits(func(p *program, _ int, u *unit) {
				u.alter(func(_, y float64) float64 {
					sum, skipped := u.bias, false
					for i := 0; i < len(u.weights); i += block {
						operands := p.values[u.sources[i]:][:min(block, len(u.weights)-i)]
						if len(operands) == block && cancelsOut(operands) {
							skipped = true
						} else {
							sum += p.termsBetween(u, i, i+block)
						}
					}
					if skipped {
						return u.activation.Apply(sum)
					}
					return y
				})
			})}
		}},
	{"bias-broadcast-guesses-axis", blind, layers64, "value/layers",
		"broadcasts the biases along the first axis that has their length, which may be the batch", func(*drawer) bug {
			ls := dense(1, 2)
			ls[0].Biases[1] = 3
			return bug{3, counting(ls, 2), onLayers(func(p *program, _, m int, layer []unit) {
				for j := range layer {
					u := &layer[j]
					u.alter(func(_, y float64) float64 {
						if p.rows != len(layer) || layer[p.row].bias == u.bias {
							return y
						}
						return u.activation.Apply(layer[p.row].bias + p.termsBetween(u, 0, m))
					})
				}
			})}
		}},
	{"shape-checked-only-on-resize", blind, layers64, "reject/input",
		"checks the rows' length only when the batch size changes and the buffers are bound again", func(*drawer) bug {
			return bug{2, after(at(chain(1), 2, 3), column(2)), onCalls(func(p *program, next evalFunc) evalFunc {
				bound := 0
				return func(x, y [][]float64) error {
					if len(x) == bound {
						x = slices.Clone(x)
						for i, row := range x {
							x[i] = make([]float64, len(p.inputs))
							copy(x[i], row)
						}
					}
					err := next(x, y)
					if err == nil {
						bound = len(x)
					}
					return err
				}
			})}
		}},
}

// entriesOf counts the weights that are not zero.
func entriesOf(weights []float64) (count int) {
	for _, w := range weights {
		if w != 0 {
			count++
		}
	}
	return count
}

// cancelsOut reports whether xs sum to zero without all being zero.
func cancelsOut(xs []float64) bool {
	sum := 0.0
	for _, x := range xs {
		sum += x
	}
	return sum == 0 && slices.ContainsFunc(xs, notZero)
}
