package faults

import (
	"cmp"
	"slices"

	"example.com/ffcheck/spec"
)

// matrixFaults are in the layout of matrices, in biases, and in optimisations of layers.
var matrixFaults = []entry{
	{"square-transposed", listed, layers32, "value/layers", "The layout of W is guessed from its shape, wrongly when it is square.", func(*drawer) bug {
		return bug{4, at(layer(ones(2), []float64{1, 2}, []float64{3, 4}), 1, 0), onLayers(func(_ *program, _, m int, layer []unit) {
			for i := 0; i < m && m == len(layer); i++ {
				for k := range i {
					layer[i].weights[k], layer[k].weights[i] = layer[k].weights[i], layer[i].weights[k]
				}
			}
		})}
	}},
	{"bias-axis", listed, layers64, "state/batch", "Biases are broadcast along the first axis that fits: the batch, if it equals the width.", func(*drawer) bug {
		return bug{3, counting(layer([]float64{1, 2}, ones(1), ones(1)), 2), onLayers(func(p *program, _, _ int, layer []unit) {
			for i := range layer {
				layer[i].alter(func(x, y float64) float64 {
					if p.rows != len(layer) || layer[p.row].bias == layer[i].bias {
						return y
					}
					return layer[i].activation.Apply(x - layer[i].bias + layer[p.row].bias)
				})
			}
		})}
	}},
	{"last-activation", listed, layers32, "value/layers", "The last layer's activation is never applied.", func(*drawer) bug {
		return bug{2, through(relu, -1), onLoad(func(p *program) { setActivation(p.layers[len(p.layers)-1], identity) })}
	}},
	{"fused-bias", listed, layers64, "compose/layers", "An identity layer is multiplied into the next, and its biases are lost.", func(*drawer) bug {
		return bug{3, once(dense(1, 1, 1)), onLayers(func(p *program, i, _ int, layer []unit) {
			if i < len(p.layers)-1 && layer[0].activation == identity {
				dropBiases(layer)
			}
		})}
	}},
	{"sorted-neurons", listed, mlp64, "order/neurons", "Hidden neurons are sorted by bias, but the next layer's columns stay where they were.", func(*drawer) bug {
		ls := dense(1, 2, 1)
		ls[0].Biases[0], ls[1].Weights[0][0] = 2, 2
		return bug{4, once(ls), onLayers(func(p *program, i, _ int, layer []unit) {
			if i < len(p.layers)-1 {
				slices.SortStableFunc(layer, func(a, b unit) int { return cmp.Compare(a.bias, b.bias) })
			}
		})}
	}},
	{"no-hidden-layer", listed, mlp32, "value/layers", "The hidden activation is read from the last layer but one, which may not exist.", func(*drawer) bug {
		return bug{2, once(dense(1, 1)), loadFails(errIndex, func(p *program) bool { return len(p.layers) == 1 })}
	}},
	{"scalar-bias", blind, layers32, "value/layers", "Biases that are all equal are stored as one number, which only the first neuron gets.", func(*drawer) bug {
		return bug{3, once(dense(1, 2)), onLayers(func(_ *program, _, _ int, layer []unit) {
			if !slices.ContainsFunc(layer, func(u unit) bool { return u.bias != layer[0].bias }) {
				dropBiases(layer[1:])
			}
		})}
	}},
	{"first-bias-zero", blind, mlp64, "value/layers", "Whether a layer has biases is decided from the first alone.", func(*drawer) bug {
		return bug{3, once(layer([]float64{0, 1}, ones(1), ones(1))), onLayers(func(_ *program, _, _ int, layer []unit) {
			if layer[0].bias == 0 {
				dropBiases(layer)
			}
		})}
	}},
	{"triangular", blind, layers64, "value/layers", "The test for a diagonal matrix looks only above the diagonal.", func(*drawer) bug {
		return bug{4, once(layer(ones(2), []float64{1, 0}, ones(2))), onLayers(func(_ *program, _, m int, layer []unit) {
			diagonal := m == len(layer)
			for i := 0; i < m && diagonal; i++ {
				diagonal = nonzeros(layer[i].weights[i+1:]) == 0
			}
			for i := 0; i < m && diagonal; i++ {
				clear(layer[i].weights[:i])
			}
		})}
	}},
	{"empty-sparse-row", blind, mlp32, "value/layers", "A layer that is three quarters zeros is stored by rows, and an empty row gets the next one's entries.", func(*drawer) bug {
		return bug{4, once(layer(ones(2), []float64{0, 0}, []float64{1, 0})), onLayers(func(_ *program, _, m int, layer []unit) {
			stored := 0
			for _, u := range layer {
				stored += nonzeros(u.weights)
			}
			for i := 0; i < len(layer)-1 && 4*stored <= m*len(layer); i++ {
				if nonzeros(layer[i].weights) == 0 {
					layer[i].weights = layer[i+1].weights
				}
			}
		})}
	}},
	{"squeezed-bottleneck", blind, mlp64, "state/batch", "A hidden layer of one neuron is squeezed to a scalar, so every row gets the first row's value.", func(*drawer) bug {
		return bug{3, counting(dense(1, 1, 1), 2), onLayers(func(p *program, i, _ int, layer []unit) {
			if len(layer) > 1 || i == len(p.layers)-1 {
				return
			}
			var first float64
			layer[0].alter(func(_, y float64) float64 {
				if p.row == 0 {
					first = y
				}
				return first
			})
		})}
	}},
	{"scratch-by-ends", blind, mlp32, "value/layers", "Scratch space is a multiple of the wider of the input and the output.", func(d *drawer) bug {
		factor := pick(d, "factor", 1, 2, 4, 8)
		return bug{factor + 3, once(dense(1, factor+1, 1)), onLayers(func(p *program, _, _ int, layer []unit) {
			for i := factor * max(len(p.inputs), len(p.outputs)); i < len(layer); i++ {
				layer[i].skip()
			}
		})}
	}},
	{"packed-once", blind, layers32, "value/layers", "Weights are packed again only when the shape differs from the layer before.", func(d *drawer) bug {
		n := d.between("width", 2, 8)
		ls := dense(n, n, n)
		ls[1].Weights[0][0] = 2
		return bug{3 * n, once(ls), onLayers(func(p *program, i, m int, layer []unit) {
			if i > 0 && m >= n && len(layer) == m && len(p.layers[i-1][0].sources) == m {
				for k := range layer {
					layer[k].weights = p.layers[i-1][k].weights
				}
			}
		})}
	}},
	{"repeated-activation", blind, layers64, "compose/layers", "relu after relu is dropped as redundant, though an affine map lies between them.", func(*drawer) bug {
		return bug{3, once(slices.Concat(neuron(relu, 1, 0), neuron(relu, -1, 0))), onLoad(func(p *program) {
			for i := len(p.layers) - 1; i > 0; i-- {
				if p.layers[i][0].activation == relu && p.layers[i-1][0].activation == relu {
					setActivation(p.layers[i], identity)
				}
			}
		})}
	}},
	{"equal-rows", blind, layers32, "value/layers", "A neuron with the same weights as the one before copies its value, whatever its bias.", func(*drawer) bug {
		return bug{4, once(layer([]float64{1, 2}, ones(2), ones(2))), onLayers(func(_ *program, _, m int, layer []unit) {
			for i := 1; i < len(layer) && m > 1; i++ {
				if slices.Equal(layer[i].weights, layer[i-1].weights) {
					layer[i].bias = layer[i-1].bias
				}
			}
		})}
	}},
	{"cancelling-row", blind, mlp64, "value/exact", "A neuron whose weights add up to zero is pruned as if they were all zero.", func(*drawer) bug {
		return bug{3, at(layer(ones(1), []float64{1, -1}), 1, 2), onUnits(func(_ *program, _ int, u *unit) {
			total := 0.0
			for _, w := range u.weights {
				total += w
			}
			if total == 0 {
				u.keep(0)
			}
		})}
	}},
}

func setActivation(layer []unit, a spec.Activation) {
	for i := range layer {
		layer[i].activation = a
	}
}

func dropBiases(layer []unit) {
	for i := range layer {
		layer[i].bias = 0
	}
}

func nonzeros(xs []float64) (count int) {
	for _, x := range xs {
		if x != 0 {
			count++
		}
	}
	return count
}
