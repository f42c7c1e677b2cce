package faults

import (
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// Bugs of matrix kernels, and of the passes that choose among them.
var unseen2Layers = []entry{
	{"relu-after-each-panel", blind, layers32, "value/layers",
		"A long sum is accumulated in panels, and the fused relu runs after each panel instead of the last.",
		func(d *drawer) bug {
			panel := pick(d, "panel", 128, 256, 384, 512, 1024)
			x := append(slices.Repeat([]float64{-1}, panel), 1)
			return bug{panel + 2, at(activating(relu, dense(panel+1, 1)), x...), onUnits(func(p *program, _ int, u *unit) {
				if u.activation != relu || len(u.weights) <= panel {
					return
				}
				u.alter(func(_, _ float64) float64 {
					sum := u.bias
					for i, w := range u.weights {
						if i > 0 && i%panel == 0 {
							sum = max(sum, 0)
						}
						sum += w * p.values[u.sources[i]]
					}
					return max(sum, 0)
				})
			})}
		}},
	{"corner-tile-unbiased", blind, layers32, "value/layers",
		"The kernel for the corner, where the leftover rows meet the leftover neurons, leaves out the bias.",
		func(d *drawer) bug {
			rows, lanes := pick(d, "rows", 4, 6, 8, 14), pick(d, "lanes", 8, 16, 32)
			return bug{lanes + 2, counting(dense(1, lanes+1), rows+1), onLayers(func(p *program, _, _ int, layer []unit) {
				for j := max(len(layer)/lanes, 1) * lanes; j < len(layer); j++ {
					u := &layer[j]
					u.alter(func(x, y float64) float64 {
						if p.rows > rows && p.row >= p.rows/rows*rows {
							return u.activation.Apply(x - u.bias)
						}
						return y
					})
				}
			})}
		}},
	{"triangle-taken-for-diagonal", blind, layers64, "value/layers",
		"The test that turns a diagonal matrix into a scaling looks only above the diagonal.",
		func(*drawer) bug {
			return bug{4, once(layer(ones(2), []float64{1, 0}, ones(2))), onLayers(func(_ *program, _, m int, layer []unit) {
				if m != len(layer) {
					return
				}
				for j, u := range layer {
					if slices.ContainsFunc(u.weights[j+1:], notZero) {
						return
					}
				}
				for j, u := range layer {
					clear(u.weights[:j])
				}
			})}
		}},
	{"empty-segment-borrows", blind, layers64, "value/layers",
		"The sparse kernel's segmented sum gives an empty row the first product of the next row, as reduceat does.",
		func(d *drawer) bug {
			ratio := pick(d, "one weight in", 2, 4, 5, 10)
			// The squarest matrix that is sparse enough with one weight has the fewest vertices.
			m, n := 1, 2
			for m*n < ratio {
				m, n = n, m+1
			}
			ls := dense(m, n)
			for _, row := range ls[0].Weights {
				clear(row)
			}
			ls[0].Weights[n-1][0] = 1
			return bug{m + n, once(ls), onLayers(func(_ *program, _, m int, layer []unit) {
				stored := 0
				for _, u := range layer {
					stored += nonZeros(u.weights)
				}
				if stored*ratio > m*len(layer) {
					return
				}
				column, weight := 0, 0.0
				for _, u := range slices.Backward(layer) {
					if i := slices.IndexFunc(u.weights, notZero); i >= 0 {
						column, weight = i, u.weights[i]
					} else {
						u.weights[column] = weight
					}
				}
			})}
		}},
	{"packed-weights-carry-bias", blind, layers32, "value/layers",
		"Layers with equal matrices share one packed copy, but the biases are packed into it too.",
		func(*drawer) bug {
			ls := chain(2)
			ls[1].Biases[0] = 3
			return bug{3, once(ls), onLoad(func(p *program) {
				packed := map[string][]float64{}
				for i, l := range p.network.(spec.Layers) {
					key := fmt.Sprint(l.Weights)
					if packed[key] == nil {
						packed[key] = l.Biases
					}
					for j, b := range packed[key] {
						p.layers[i][j].bias = b
					}
				}
			})}
		}},
	{"batched-beta-keeps-nan", blind, layers64, "state/recover",
		"The kernel for larger batches multiplies its old results by a beta of 0, which does not clear an overflow.",
		func(d *drawer) bug {
			least := pick(d, "rows", 2, 4, 8, 16)
			huge := column(slices.Repeat([]float64{0x1p600}, least)...)
			return bug{2, after(counting(neuron(identity, 0x1p600, 0), least), huge), onCalls(func(_ *program, next evalFunc) evalFunc {
				var old []float64
				return next.then(func(_, y [][]float64) {
					if len(y) < least {
						return
					}
					i := 0
					for _, row := range y {
						for k := range row {
							if i == len(old) {
								old = append(old, 0)
							}
							row[k] += 0 * old[i]
							old[i] = row[k]
							i++
						}
					}
				})
			})}
		}},
	{"arena-omits-last-layer", blind, layers64, "value/layers",
		"The two buffers that layers alternate between are sized by every layer's inputs, so wider outputs do not fit.",
		func(d *drawer) bug {
			alignment := pick(d, "alignment", 8, 16, 64)
			return bug{alignment + 3, once(dense(1, 1, alignment+1)), onLoad(func(p *program) {
				depth := len(p.layers)
				if depth == 1 {
					return // one layer writes straight to the caller
				}
				room := paddedTo(slices.Max(p.network.(spec.Layers).Widths()[:depth]), alignment)
				for _, v := range p.outputs[min(room, len(p.outputs)):] {
					p.units[v].skip()
				}
			})}
		}},
	{"branchless-elu-lanes", blind, layers32, "value/layers",
		"The vector elu is max(x, 0) + min(alpha (e^x - 1), 0), which is wrong for a negative alpha. The scalar tail is right.",
		func(d *drawer) bug {
			lanes := pick(d, "lanes", 4, 8, 16)
			ls := activating(spec.Activation{Name: spec.ELU, Alpha: -1}, dense(1, lanes))
			return bug{lanes + 1, once(ls), onLayers(func(_ *program, _, _ int, layer []unit) {
				for j := range len(layer) / lanes * lanes {
					if a := layer[j].activation; a.Name == spec.ELU && a.Alpha < 0 {
						layer[j].alter(func(x, _ float64) float64 { return max(x, 0) + min(a.Alpha*math.Expm1(x), 0) })
					}
				}
			})}
		}},
	{"tensor-cores-when-aligned", blind, layers32, "value/layers",
		"Aligned layers go to a matrix unit when the batch is large enough, and it keeps only 11 bits of each weight.",
		func(d *drawer) bug {
			tile := pick(d, "tile", 8, 16)
			ls := dense(tile, tile)
			ls[0].Weights[0] = slices.Repeat([]float64{1 + 0x1p-12}, tile)
			return bug{2 * tile, counting(ls, tile), onLayers(func(p *program, _, m int, layer []unit) {
				if m%tile != 0 || len(layer)%tile != 0 {
					return
				}
				for j, u := range layer {
					u.weights = slices.Clone(u.weights)
					for i, w := range u.weights {
						fraction, exponent := math.Frexp(w)
						u.weights[i] = math.Ldexp(math.Round(fraction*0x1p11), exponent-11)
					}
					layer[j].alter(func(_, y float64) float64 {
						if p.rows >= tile {
							return p.value(&u)
						}
						return y
					})
				}
			})}
		}},
	{"refusion-stale-bias", blind, layers64, "value/layers",
		"A linear layer is folded into the next. Folding the result again starts from the bias that it had before.",
		func(*drawer) bug {
			return bug{4, once(chain(3)), onLayers(func(p *program, i, _ int, layer []unit) {
				if i+2 < len(p.layers) && layer[0].activation == identity && p.layers[i+1][0].activation == identity {
					for j := range layer {
						layer[j].bias = 0
					}
				}
			})}
		}},
	{"accumulator-updated-in-place", blind, layers32, "state/batch",
		"When one input differs from the row before, the first sums are updated by the difference, and keep its rounding.",
		func(*drawer) bug {
			return bug{3, batch(dense(2, 1), []float64{0x1p40, 1}, ones(2)), onLoad(func(p *program) {
				if len(p.inputs) > 1 {
					accumulateDifferences(p, p.layers[0])
				}
			})}
		}},
	{"bias-along-the-batch", blind, layers64, "state/batch",
		"The bias is broadcast along the first axis that has its length, which is the batch if the two are equal.",
		func(*drawer) bug {
			return bug{3, counting(layer([]float64{1, 5}, ones(1), ones(1)), 2), onLayers(func(p *program, _, _ int, layer []unit) {
				for j, u := range layer {
					layer[j].alter(func(x, y float64) float64 {
						if p.rows == len(layer) && layer[p.row].bias != u.bias {
							return u.activation.Apply(x - u.bias + layer[p.row].bias)
						}
						return y
					})
				}
			})}
		}},
	{"sparse-gather-positive-only", blind, layers32, "value/layers",
		"The kernel for mostly zero values was written for relu, and gathers only the positive ones.",
		func(d *drawer) bug {
			ratio := pick(d, "one value in", 4, 8, 10)
			x := append(make([]float64, ratio-1), -2)
			return bug{ratio + 1, at(dense(ratio, 1), x...), onLayers(func(p *program, _, m int, layer []unit) {
				values, affected := p.operands(layer), false
				for j, u := range layer {
					layer[j].alter(func(_, y float64) float64 {
						if j == 0 {
							affected = nonZeros(values)*ratio <= m && slices.Min(values) < 0
						}
						if !affected {
							return y
						}
						sum := u.bias
						for i, w := range u.weights {
							sum += w * max(values[i], 0)
						}
						return u.activation.Apply(sum)
					})
				}
			})}
		}},
}

func nonZeros(xs []float64) (count int) {
	for _, x := range xs {
		if x != 0 {
			count++
		}
	}
	return count
}

// accumulateDifferences makes a layer reuse its last sums when just one of its inputs has changed.
func accumulateDifferences(p *program, layer []unit) {
	var (
		previous []float64
		changed  []int
		step     float64
	)
	round, values, sums := p.evaluator.precision.Round, p.operands(layer), make([]float64, len(layer))
	compare := func() {
		changed = changed[:0]
		for i, old := range previous {
			if values[i] != old {
				changed, step = append(changed, i), round(values[i]-old)
			}
		}
		previous = append(previous[:0], values...)
	}
	for j, u := range layer {
		layer[j].alter(func(x, _ float64) float64 {
			if j == 0 {
				compare()
			}
			if len(changed) == 1 {
				x = round(sums[j] + u.weights[changed[0]]*step)
			}
			sums[j] = x
			return u.activation.Apply(x)
		})
	}
}
