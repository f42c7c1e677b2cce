package faults

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

var unseen1States = []entry{
	{"incremental-deadband", blind, layers32, "state/repeat", "updates a single row incrementally, and ignores inputs that hardly moved", func(d *drawer) bug {
		epsilon := pick(d, "epsilon", 1e-3, 1e-4, 1e-5)
		witness := after(through(identity, 0x1p-17), column(0))
		return bug{2, witness, onCalls(func(p *program, next evalFunc) evalFunc {
			var held []float64
			return func(x, y [][]float64) error {
				if len(x) != 1 || p.misfits(x[0]) {
					return next(x, y)
				}
				row := slices.Clone(x[0])
				for k, old := range held {
					if math.Abs(row[k]-old) < epsilon {
						row[k] = old
					}
				}
				held = row
				return next([][]float64{row}, y)
			}
		})}
	}},
	{"padding-keeps-infinity", blind, layers32, "state/recover", "cancels a buffer's padding with weights of 0, though a wider layer left an infinity there", func(d *drawer) bug {
		lanes := pick(d, "lanes", 4, 8, 16)
		ls := dense(1, 1, 2)
		ls[1].Weights[1][0] = 0x1p100
		return bug{4, after(once(ls), column(0x1p100)), onLoad(func(p *program) {
			// Layers write to two buffers in turn. These say which of their places are not finite.
			size := slices.Max(p.network.(spec.Layers).Widths()) + lanes
			spoilt := [2][]bool{make([]bool, size), make([]bool, size)}
			for i, layer := range p.layers {
				m, in, out := len(layer[0].sources), spoilt[i%2], spoilt[1-i%2]
				padding := in[m : (m+lanes-1)/lanes*lanes]
				for j := range layer {
					layer[j].alter(func(_, y float64) float64 {
						if i == 0 && j == 0 {
							clear(in[:m]) // the row has been copied in
						}
						if slices.Contains(padding, true) {
							y = math.NaN()
						}
						out[j] = math.IsNaN(y) || math.IsInf(spec.Float32.Round(y), 0)
						return y
					})
				}
			}
		})}
	}},
	{"hot-tier-constants", blind, layers64, "state/repeat", "recompiles a hot network, and emits its weights as float32 constants", func(d *drawer) bug {
		hot := d.size("calls", 50, 2000)
		witness := after(once(neuron(identity, 0.1, 0)), slices.Repeat([][][]float64{column(2)}, hot)...)
		return bug{2, witness, onCalls(func(p *program, next evalFunc) evalFunc {
			calls := 0
			return func(x, y [][]float64) error {
				if calls++; calls == hot+1 {
					for _, u := range p.units {
						spec.Float32.RoundRows([][]float64{u.weights})
					}
				}
				return next(x, y)
			}
		})}
	}},
	{"handle-ring", blind, layers64, "state/interleave", "hands out handles round a ring, without asking whether one is still in use", func(d *drawer) bug {
		table, loads := make([]*program, pick(d, "handles", 32, 64, 128, 256)), 0
		steps := []spec.Call{{Inputs: column(2)}}
		for range table {
			steps = append(steps, spec.Call{Network: 1, Inputs: column(2), Close: true})
		}
		return bug{2, beside(once(chain(1)), steps, neuron(identity, 3, 0)), onCalls(func(p *program, _ evalFunc) evalFunc {
			slot := &table[loads%len(table)]
			*slot, loads = p, loads+1
			p.onClose = append(p.onClose, func() { *slot = nil })
			return func(x, y [][]float64) error {
				if *slot == nil {
					return errIndex
				}
				return (*slot).evalRows(x, y)
			}
		})}
	}},
	{"checked-on-reshape", blind, layers64, "reject/input", "checks the rows' lengths only when the batch size changes", func(*drawer) bug {
		return bug{2, after(at(chain(1), 2, 2), column(2)), onCalls(func(p *program, next evalFunc) evalFunc {
			planned := 0
			return func(x, y [][]float64) error {
				if len(x) == planned {
					fitted := make([][]float64, len(x))
					for i, row := range x {
						fitted[i] = make([]float64, len(p.inputs))
						copy(fitted[i], row)
					}
					x = fitted
				}
				return next.then(func(x, _ [][]float64) { planned = len(x) })(x, y)
			}
		})}
	}},
	{"regrown-bias-rows", blind, mlp64, "state/batch", "trims its copies of the output biases with the batch, and refills them only on reallocation", func(*drawer) bug {
		witness := after(counting(chain(1), 2), column(1, 2, 3), column(1))
		return bug{2, witness, onCalls(func(p *program, next evalFunc) evalFunc {
			capacity, filled := 0, 0
			return next.then(func(x, y [][]float64) {
				if len(x) > capacity {
					capacity, filled = len(x), len(x)
				}
				filled = min(filled, len(x))
				for _, row := range y[filled:] {
					for k := range min(len(row), len(p.outputs)) {
						row[k] -= p.units[p.outputs[k]].bias
					}
				}
			})
		})}
	}},
	{"interned-without-count", blind, mlp32, "state/interleave", "shares the weights of equal networks, and frees them when either closes", func(*drawer) bug {
		steps := []spec.Call{{Inputs: column(2)}, {Network: 1, Inputs: column(2), Close: true}}
		return bug{2, beside(once(chain(1)), steps, chain(1)), onLoad(func(p *program) {
			p.onClose = append(p.onClose, func() {
				for _, q := range p.evaluator.live {
					if p.sameShape(q) && slices.Equal(p.network.Theta(), q.network.Theta()) {
						for v := range q.units {
							q.units[v].keep(0)
						}
					}
				}
			})
		})}
	}},
	{"staged-rows-remain", blind, mlp32, "state/recover", "stages rows as it checks them, and leaves them queued when a later one is rejected", func(*drawer) bug {
		witness := after(at(chain(1), 5), [][]float64{{2}, {2, 2}})
		return bug{2, witness, onCalls(func(p *program, next evalFunc) evalFunc {
			var staged [][]float64
			return func(x, y [][]float64) error {
				if i := slices.IndexFunc(x, p.misfits); i >= 0 {
					staged = append(staged, cloneRows(x[:i])...)
					return next(x, y)
				}
				x, staged = slices.Concat(staged, x)[:len(x)], nil
				return next(x, y)
			}
		})}
	}},
}
