package faults

import (
	"slices"

	"example.com/ffcheck/spec"
)

// sizeFaults are tile tails and size thresholds.
var sizeFaults = []entry{
	{"fan-in-limit", listed, graph64, "value/large", "A vertex's sources go into an array of fixed length; the rest are dropped.", func(d *drawer) bug {
		n := d.size("fan-in", 9, maxWidth)
		return bug{n + 1, once(dense(n, 1)), onUnits(func(_ *program, _ int, u *unit) { u.keep(n - 1) })}
	}},
	{"fan-out-limit", listed, graph32, "value/large", "Values are pushed along a list of consumers of fixed length.", func(d *drawer) bug {
		n := d.size("fan-out", 9, maxWidth)
		return bug{n + 1, once(dense(1, n)), onLoad(func(p *program) {
			consumers := make([]int, len(p.units))
			for _, u := range p.units {
				for i := range u.weights {
					if consumers[u.sources[i]]++; consumers[u.sources[i]] >= n {
						u.weights[i] = 0
					}
				}
			}
		})}
	}},
	{"width-limit", listed, layers64, "value/large", "Neurons past the end of a fixed buffer are never computed.", func(d *drawer) bug {
		n := d.size("width", 9, maxWidth)
		return bug{n + 1, once(dense(1, n)), onLayers(func(_ *program, _, _ int, layer []unit) {
			for i := n - 1; i < len(layer); i++ {
				layer[i].skip()
			}
		})}
	}},
	{"fan-in-tail", listed, layers32, "value/large", "One case of the switch over a dot product's remainder misses its last term.", func(d *drawer) bug {
		tile, residue := d.tile()
		return bug{tile + residue + 1, once(dense(tile+residue, 1)), onUnits(func(_ *program, _ int, u *unit) {
			if m := len(u.weights); m > tile && m%tile == residue {
				u.keep(m - 1)
			}
		})}
	}},
	{"width-tail", listed, layers64, "value/large", "One of the kernels for a layer's last neurons misses a bias.", func(d *drawer) bug {
		tile, residue := d.tile()
		return bug{1 + tile + residue, once(dense(1, tile+residue)), onLayers(func(_ *program, _, _ int, layer []unit) {
			if n := len(layer); n > tile && n%tile == residue {
				layer[n-1].bias = 0
			}
		})}
	}},
	{"narrow-layer", listed, mlp32, "value/layers", "The scalar path for layers under four wide forgets the biases.", func(*drawer) bug {
		return bug{2, once(dense(1, 1)), onLayers(func(_ *program, _, _ int, layer []unit) {
			if len(layer) < 4 {
				dropBiases(layer)
			}
		})}
	}},
	{"wide-unaligned", listed, mlp32, "value/large", "The kernel for long rows takes four terms at a time, and has no tail.", func(d *drawer) bug {
		from := d.size("fan-in", 16, maxWidth-1)
		least := from
		if least%4 == 0 {
			least++
		}
		return bug{least + 1, once(dense(least, 1)), onUnits(func(_ *program, _ int, u *unit) {
			if m := len(u.weights); m >= from {
				u.keep(m - m%4)
			}
		})}
	}},
	{"batch-tail", listed, layers32, "value/large", "One of the kernels for a batch's last rows stores a row too few.", func(d *drawer) bug {
		tile, residue := d.tile()
		return bug{2, counting(dense(1, 1), tile+residue), afterCalls(func(_, y [][]float64) {
			if rows := len(y); rows > tile && rows%tile == residue {
				clear(y[rows-1])
			}
		})}
	}},
	{"batch-limit", listed, graph64, "value/large", "A long batch is cut into chunks, and each reads the first chunk's inputs.", func(d *drawer) bug {
		n := d.size("batch", 5, maxBatch)
		return bug{2, counting(dense(1, 1), n), afterCalls(func(_, y [][]float64) {
			for i := n - 1; i < len(y); i++ {
				copy(y[i], y[i%(n-1)])
			}
		})}
	}},
	{"bias-per-block", blind, layers32, "value/large", "A long dot product is summed in blocks, and each block starts from the bias.", func(d *drawer) bug {
		block := pick(d, "block", 32, 48, 64, 128, 192, 256, 384, 512, 1024, 2048)
		return bug{block + 2, once(dense(block+1, 1)), onUnits(func(_ *program, _ int, u *unit) {
			u.bias *= float64((len(u.weights) + block - 1) / block)
		})}
	}},
	{"whole-blocks", blind, mlp64, "value/large", "The last block's length is taken as n % block, which is 0 when it is full.", func(d *drawer) bug {
		block := pick(d, "block", 16, 24, 32, 64, 96, 128, 256, 512, 1024, 4096)
		return bug{block + 1, once(dense(block, 1)), onUnits(func(_ *program, _ int, u *unit) {
			if m := len(u.weights); m >= block && m%block == 0 {
				u.keep(m - block)
			}
		})}
	}},
	{"corner-tile", blind, layers32, "value/large", "Rows and columns each have a tail kernel, but nothing computes where the tails meet.", func(d *drawer) bug {
		rows, columns := pick(d, "rows", 2, 4, 6, 8), pick(d, "columns", 4, 8, 16)
		return bug{columns + 2, counting(dense(1, columns+1), rows+1), onLayers(func(p *program, _, _ int, layer []unit) {
			for i := len(layer) / columns * columns; i >= columns && i < len(layer); i++ {
				layer[i].alter(func(_, y float64) float64 {
					if p.rows > rows && p.row >= p.rows/rows*rows {
						return 0
					}
					return y
				})
			}
		})}
	}},
	{"vertex-capacity", blind, graph32, "value/large", "The schedule has room for a fixed number of vertices.", func(d *drawer) bug {
		n := d.size("vertices", 16, maxWidth)
		return bug{n, once(dense(n-1, 1)), onUnits(func(_ *program, v int, u *unit) {
			if v >= n-1 {
				u.skip()
			}
		})}
	}},
	{"thread-split", blind, layers64, "value/large", "A layer with many weights gives n/2 neurons to each of two threads, and loses an odd one.", func(d *drawer) bug {
		weights := d.size("weights", 64, maxWidth)
		m, n := weights, 3
		for odd := 3; odd <= weights; odd += 2 {
			if fanIn := (weights + odd - 1) / odd; fanIn+odd < m+n {
				m, n = fanIn, odd
			}
		}
		return bug{m + n, once(dense(m, n)), onLayers(func(_ *program, _, m int, layer []unit) {
			if n := len(layer); n > 1 && n%2 == 1 && m*n >= weights {
				layer[n-1].skip()
			}
		})}
	}},
	{"tail-slope", blind, layers32, "value/layers", "The scalar tail after the vector loop calls leaky_relu without its slope.", func(d *drawer) bug {
		lanes := pick(d, "lanes", 4, 8, 16)
		ls := dense(1, lanes+1)
		ls[0].Activation = leaky(0.5)
		return bug{lanes + 2, at(ls, -3), onLayers(func(_ *program, _, _ int, layer []unit) {
			for i := len(layer) / lanes * lanes; i >= lanes && i < len(layer); i++ {
				if layer[i].activation.Name == spec.LeakyReLU {
					layer[i].activation.Alpha = 0.01
				}
			}
		})}
	}},
	{"input-mask", blind, graph64, "value/large", "If a row has zeros, its other inputs are found by a bit mask, which is one word long.", func(d *drawer) bug {
		bits := pick(d, "bits", 16, 32, 64)
		row := append([]float64{0}, ones(bits)...)
		return bug{bits + 2, at(dense(bits+1, 1), row...), onCalls(func(_ *program, next evalFunc) evalFunc {
			return func(x, y [][]float64) error {
				x = cloneRows(x)
				for _, row := range x {
					if len(row) > bits && slices.Contains(row, 0) {
						clear(row[bits:])
					}
				}
				return next(x, y)
			}
		})}
	}},
	{"hidden-stride", blind, mlp32, "value/large", "Hidden rows lie a fixed stride apart, so in a batch a wider layer runs into the next row.", func(d *drawer) bug {
		stride := d.size("stride", 16, maxWidth/2)
		return bug{stride + 3, counting(dense(1, stride+1, 1), 2), onLayers(func(p *program, i, _ int, layer []unit) {
			for k := stride; k < len(layer) && i < len(p.layers)-1; k++ {
				layer[k].alter(func(_, y float64) float64 {
					if p.row < p.rows-1 {
						return 0
					}
					return y
				})
			}
		})}
	}},
}
