package faults

import (
	"math"
	"strconv"
)

// digitFaults lose precision or range.
var digitFaults = []entry{
	{"short-weights", listed, layers32, "value/exact", "Weights are stored in a narrower type.", func(d *drawer) bug {
		bits := d.between("bits", 8, 21)
		return bug{2, at(neuron(identity, 1+0x1p-23, 0), 1), onWeights(func(w float64) float64 { return toBits(w, bits) })}
	}},
	{"single-sums", listed, graph64, "value/graph", "Sums pass through a float32.", func(*drawer) bug {
		return bug{2, through(identity, 1+0x1p-30), onUnits(func(_ *program, _ int, u *unit) {
			u.alter(func(x, _ float64) float64 { return u.activation.Apply(single(x)) })
		})}
	}},
	{"printed-weights", listed, mlp64, "value/layers", "Weights are printed into source code with too few digits.", func(d *drawer) bug {
		digits := d.between("digits", 6, 15)
		return bug{2, at(neuron(identity, 1+0x1p-52, 0), 1), onWeights(func(w float64) float64 { return printed(w, 'g', digits) })}
	}},
	{"fixed-point-biases", blind, graph32, "value/graph", "Biases are printed with a fixed number of decimals, which loses small ones.", func(d *drawer) bug {
		decimals := d.between("decimals", 8, 20)
		return bug{2, at(neuron(identity, 1, 0x1p-80), 0), onUnits(func(_ *program, _ int, u *unit) {
			u.bias = single(printed(u.bias, 'f', decimals))
		})}
	}},
	{"pruned-weights", blind, graph64, "value/graph", "Weights below an epsilon are pruned, however large their inputs.", func(d *drawer) bug {
		epsilon := math.Pow10(-d.between("digits", 5, 30))
		return bug{2, at(neuron(identity, epsilon/2, 0), 1), onWeights(func(w float64) float64 { return where(math.Abs(w) < epsilon, 0, w) })}
	}},
	{"integer-weights", blind, layers64, "value/exact", "Weights that are whole numbers are stored as integers, which wrap.", func(d *drawer) bug {
		modulus := math.Ldexp(1, pick(d, "bits", 8, 16, 32))
		return bug{2, once(neuron(identity, modulus, 0)), onWeights(func(w float64) float64 {
			return where(w == math.Trunc(w), math.Remainder(w, modulus), w)
		})}
	}},
	{"shared-exponent", blind, mlp32, "value/layers", "A row's weights share one exponent, so a small one beside a large one is lost.", func(d *drawer) bug {
		bits := d.between("bits", 24, 40)
		return bug{3, at(layer([]float64{0}, []float64{1, 0x1p-50}), 0, 1), onUnits(func(_ *program, _ int, u *unit) {
			largest := largestOf(u.weights)
			for i, w := range u.weights {
				u.weights[i] = onGrid(w, largest, bits)
			}
		})}
	}},
	{"batch-scale", blind, layers32, "state/batch", "Inputs are scaled by the largest in the batch, so a small row beside a large one loses digits.", func(d *drawer) bug {
		bits := d.between("bits", 24, 40)
		return bug{2, batch(neuron(identity, 1, 0), column(0x1p50, 1)...), onCalls(func(_ *program, next evalFunc) evalFunc {
			return func(x, y [][]float64) error {
				largest := largestOf(x...)
				x = cloneRows(x)
				for i := 0; i < len(x) && len(x) > 1; i++ {
					for k, value := range x[i] {
						x[i][k] = onGrid(value, largest, bits)
					}
				}
				return next(x, y)
			}
		})}
	}},
	{"half-hidden", blind, mlp32, "value/exact", "Wide hidden layers keep their values in half precision.", func(d *drawer) bug {
		n := d.size("width", 8, 512)
		ls := dense(1, n, 1)
		clear(ls[1].Weights[0][1:])
		return bug{n + 2, at(ls, 4096), onLayers(func(p *program, i, _ int, layer []unit) {
			for k := 0; k < len(layer) && len(layer) >= n && i < len(p.layers)-1; k++ {
				layer[k].alter(func(_, y float64) float64 { return toBits(y, 11) })
			}
		})}
	}},
}

func toBits(x float64, bits int) float64 { return onGrid(x, x, bits) }

// onGrid rounds x to the spacing that scale has in a type of that many bits.
func onGrid(x, scale float64, bits int) float64 {
	_, exponent := math.Frexp(scale)
	return math.Ldexp(math.RoundToEven(math.Ldexp(x, bits-exponent)), exponent-bits)
}

func largestOf(rows ...[]float64) (largest float64) {
	for _, row := range rows {
		for _, x := range row {
			largest = max(largest, math.Abs(x))
		}
	}
	return largest
}

func printed(x float64, format byte, digits int) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, format, digits, 64), 64) // out of range is infinite
	return x
}
