package faults

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

var unseen1Kernels = []entry{
	{"scale-through-rectifier", blind, layers64, "value/layers", "folds a diagonal layer into the rectifier before it, even where the scale is negative", func(*drawer) bug {
		ls := dense(1, 2, 2)
		ls[0].Activation, ls[1].Weights = relu, [][]float64{{1, 0}, {0, -1}}
		return bug{5, once(ls), onLayers(func(p *program, i, m int, layer []unit) {
			if i == 0 || m < 2 || m != len(layer) || !zeroWhere(layer, func(j, k int) bool { return j != k }) {
				return
			}
			for j, u := range layer {
				before := &p.layers[i-1][j]
				if a := before.activation; u.weights[j] < 0 && (a.Name == spec.ReLU || a.Name == spec.LeakyReLU) {
					// Only the sign changes the result.
					before.alter(func(x, _ float64) float64 { return -a.Apply(-x) })
				}
			}
		})}
	}},
	{"bias-in-every-panel", blind, layers32, "value/layers", "adds the bias once for each panel of inputs, in the kernel for batches", func(d *drawer) bug {
		panel, rows := pick(d, "panel", 128, 256, 384, 512), pick(d, "rows", 4, 8, 16, 32)
		ls := dense(panel+1, 1)
		ls[0].Biases[0] = 1024
		return bug{panel + 2, counting(ls, rows), onLayers(func(p *program, _, m int, layer []unit) {
			for j, u := range layer {
				layer[j].alter(func(x, y float64) float64 {
					if m <= panel || p.rows < rows {
						return y
					}
					return u.activation.Apply(x + float64((m-1)/panel)*u.bias)
				})
			}
		})}
	}},
	{"threaded-rows-remainder", blind, layers64, "value/layers", "shares rows evenly among threads in a large layer, and nobody takes the rest", func(d *drawer) bug {
		side, threads := pick(d, "side", 64, 128, 256), pick(d, "threads", 2, 4, 8)
		return bug{2 * side, counting(dense(side, side), threads+1), onLayers(func(p *program, _, m int, layer []unit) {
			if m*len(layer) < side*side {
				return
			}
			for j := range layer {
				layer[j].alter(func(_, y float64) float64 {
					if p.rows > threads && p.row >= p.rows/threads*threads {
						return 0
					}
					return y
				})
			}
		})}
	}},
	{"compressed-empty-row", blind, layers64, "value/layers", "compresses a sparse layer, and never visits a row that has no entries", func(d *drawer) bug {
		side, ratio := pick(d, "side", 8, 16, 32), pick(d, "one weight in", 4, 5, 10)
		return bug{2 * side, once(oneWeight(side, side, 0)), onLayers(func(_ *program, _, m int, layer []unit) {
			entries := 0
			for _, u := range layer {
				entries += entriesIn(u.weights)
			}
			if m*len(layer) < side*side || entries*ratio > m*len(layer) {
				return
			}
			for j, u := range layer {
				if entriesIn(u.weights) == 0 {
					layer[j].skip()
				}
			}
		})}
	}},
	{"two-of-four-lone-entry", blind, layers32, "value/layers", "packs 2:4 sparse layers, and fills a spare slot by repeating the group's one entry", func(d *drawer) bug {
		multiple := pick(d, "multiple", 4, 8, 16)
		return bug{multiple + 1, once(oneWeight(multiple, 1, 0)), onLayers(func(_ *program, _, m int, layer []unit) {
			if m%multiple != 0 {
				return
			}
			var lone [][]float64
			for _, u := range layer {
				for group := range slices.Chunk(u.weights, 4) {
					if n := entriesIn(group); n > 2 {
						return
					} else if n == 1 {
						lone = append(lone, group)
					}
				}
			}
			for _, group := range lone {
				for k := range group {
					group[k] *= 2
				}
			}
		})}
	}},
	{"nearly-triangular", blind, layers64, "value/layers", "starts its test for a lower triangular matrix one column late", func(d *drawer) bug {
		side := pick(d, "side", 4, 8)
		return bug{2 * side, once(oneWeight(side, side, 1)), onLayers(func(_ *program, _, m int, layer []unit) {
			if m >= side && m == len(layer) && zeroWhere(layer, func(j, k int) bool { return k > j+1 }) {
				for j := range layer {
					layer[j].keep(j + 1)
				}
			}
		})}
	}},
	{"tied-weights-tie-biases", blind, layers32, "value/layers", "packs equal matrices once, though the packed block holds the biases too", func(d *drawer) bug {
		side := pick(d, "side", 2, 4, 8)
		ls := dense(side, side, side)
		ls[1].Biases[0] = 2
		return bug{3 * side, once(ls), onLoad(func(p *program) {
			packed := map[string][]float64{}
			for i, l := range p.network.(spec.Layers) {
				if len(l.Weights)*len(l.Weights[0]) < side*side {
					continue
				}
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
	{"whole-weights-in-bytes", blind, layers32, "value/layers", "stores a layer of whole weights below 256 in signed bytes", func(*drawer) bug {
		return bug{2, once(neuron(identity, 200, 0)), onLayers(func(_ *program, _, _ int, layer []unit) {
			for _, u := range layer {
				if slices.ContainsFunc(u.weights, func(w float64) bool { return w != math.Trunc(w) || math.Abs(w) >= 256 }) {
					return
				}
			}
			for _, u := range layer {
				for k, w := range u.weights {
					u.weights[k] = float64(int8(int(w)))
				}
			}
		})}
	}},
	{"square-layer-in-place", blind, mlp64, "value/layers", "runs a square layer in place, which is safe only while it fits one tile of registers", func(d *drawer) bug {
		tile := pick(d, "tile", 8, 16, 32, 64)
		return bug{2*tile + 3, once(dense(1, tile+1, tile+1)), onLayers(func(_ *program, i, m int, layer []unit) {
			if i == 0 || m != len(layer) {
				return // the first layer reads the caller's rows
			}
			sources := layer[0].sources
			for stored := tile; stored < m; stored += tile {
				mixed := slices.Concat(edit.Span(sources[0]+m, stored), sources[stored:])
				for j := stored; j < min(stored+tile, m); j++ {
					layer[j].sources = mixed
				}
			}
		})}
	}},
	{"exponent-field-wraps", blind, mlp32, "value/layers", "builds 2^k from bits for gaussian, with no clamp below", func(*drawer) bug {
		return bug{3, at(oneHidden(spec.Gaussian, 1), 9), onActivation(spec.Gaussian, func(x, y float64) float64 {
			power := max(-x*x*math.Log2E, math.MinInt32)
			if k := math.Round(power); k < -127 {
				return math.Exp2(power-k) * float64(math.Float32frombits(uint32(int32(k)+127)<<23))
			}
			return y
		})}
	}},
	{"vector-tanh-saturates", blind, mlp32, "value/layers", "saturates tanh too early in whole vectors, though the scalar tail is exact", func(d *drawer) bug {
		lanes, edge := pick(d, "lanes", 4, 8, 16), pick(d, "edge", 4.0, 5.0)
		return bug{lanes + 2, at(oneHidden(spec.Tanh, lanes), edge-0.875), onLayers(func(_ *program, _, _ int, layer []unit) {
			if layer[0].activation.Name != spec.Tanh {
				return
			}
			for j := range len(layer) / lanes * lanes {
				layer[j].alter(func(x, y float64) float64 {
					if math.Abs(x) > edge {
						return math.Copysign(1, x)
					}
					return y
				})
			}
		})}
	}},
	{"sparse-row-positives", blind, mlp32, "value/layers", "gathers the entries of a mostly zero input row with x > 0, as it does after relu", func(d *drawer) bug {
		least, ratio := pick(d, "inputs", 16, 32, 64), pick(d, "one entry in", 4, 8)
		row := make([]float64, least)
		row[0] = -2
		return bug{least + 1, at(dense(least, 1), row...), onCalls(func(_ *program, next evalFunc) evalFunc {
			return func(x, y [][]float64) error {
				x = cloneRows(x)
				for _, row := range x {
					if len(row) >= least && entriesIn(row)*ratio <= len(row) {
						for k := range row {
							row[k] = max(row[k], 0)
						}
					}
				}
				return next(x, y)
			}
		})}
	}},
	{"tensors-sorted-as-text", blind, mlp64, "value/layers", "sorts layers by their numbers as text, so 10 comes before 2", func(*drawer) bug {
		ls := chain(11)
		ls[10].Weights[0][0] = 2
		return bug{12, once(ls), hooks{load: func(p *program) error {
			ls := p.network.(spec.Layers)
			order := edit.Span(0, len(ls))
			slices.SortFunc(order, func(a, b int) int { return strings.Compare(strconv.Itoa(a), strconv.Itoa(b)) })
			for i, layer := range p.layers {
				l := ls[order[i]]
				if len(l.Weights) != len(layer) || len(l.Weights[0]) != len(layer[0].sources) {
					return errIndex
				}
				for j := range layer {
					layer[j].weights, layer[j].bias = l.Weights[j], l.Biases[j]
				}
			}
			return nil
		}}}
	}},
	{"third-copy-lost", blind, mlp64, "value/layers", "merges a neuron into the last one equal to it, which may itself be gone", func(*drawer) bug {
		return bug{5, once(dense(1, 3, 1)), onLayers(func(p *program, i, _ int, layer []unit) {
			if i == len(p.layers)-1 {
				return
			}
			copies := map[string]int{}
			for j, u := range layer {
				key := fmt.Sprint(u.weights, u.bias)
				if copies[key]++; copies[key] > 2 {
					layer[j].skip()
				}
			}
		})}
	}},
	{"corner-tile-epilogue", blind, mlp32, "value/layers", "leaves the fused activation out of the tile that is partial both ways", func(d *drawer) bug {
		height, width := pick(d, "rows", 4, 6, 8), pick(d, "neurons", 8, 16, 32)
		witness := counting(oneHidden(spec.Sigmoid, width+1), height+1)
		return bug{width + 3, witness, onLayers(func(p *program, _, _ int, layer []unit) {
			// A product with no whole tile goes to a plain loop.
			for j := max(len(layer)/width, 1) * width; j < len(layer); j++ {
				layer[j].alter(func(x, y float64) float64 {
					if p.row >= max(p.rows/height, 1)*height {
						return x
					}
					return y
				})
			}
		})}
	}},
	{"no-bias-by-first-vector", blind, mlp64, "value/layers", "decides that a layer has no biases from the first vector of them", func(d *drawer) bug {
		lanes := pick(d, "lanes", 2, 4, 8)
		ls := dense(1, lanes+1)
		clear(ls[0].Biases[:lanes])
		return bug{lanes + 2, once(ls), onLayers(func(_ *program, _, _ int, layer []unit) {
			if !slices.ContainsFunc(layer[:min(lanes, len(layer))], func(u unit) bool { return u.bias != 0 }) {
				for j := range layer {
					layer[j].bias = 0
				}
			}
		})}
	}},
}

// oneHidden returns an MLP with one input, one output and one hidden layer.
func oneHidden(activation string, width int) spec.Layers {
	ls := dense(1, width, 1)
	ls[0].Activation = spec.Named(activation)
	return ls
}

// oneWeight returns n neurons on m inputs, whose weights are 0 but for the first neuron's on input k.
func oneWeight(m, n, k int) spec.Layers {
	ls := dense(m, n)
	for _, row := range ls[0].Weights {
		clear(row)
	}
	ls[0].Weights[0][k] = 1
	return ls
}

// entriesIn counts the numbers other than 0.
func entriesIn(xs []float64) (count int) {
	for _, x := range xs {
		if x != 0 {
			count++
		}
	}
	return count
}

// zeroWhere reports whether neuron j's weight on input k is 0 throughout a region.
func zeroWhere(layer []unit, region func(j, k int) bool) bool {
	for j, u := range layer {
		for k, w := range u.weights {
			if w != 0 && region(j, k) {
				return false
			}
		}
	}
	return true
}
