package faults

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// unseen3MLPs are bugs in converting an MLP, and in the runtime that serves it.
var unseen3MLPs = []entry{
	{"yaml-float-needs-a-point", blind, mlp64, "value/layers",
		"passes parameters through YAML 1.1, which reads a number such as 1e-05 as a string", func(*drawer) bug {
			pointless := func(w float64) bool {
				size := math.Abs(w)
				return w != 0 && (size < 1e-4 || size >= 1e16) && !strings.Contains(strconv.FormatFloat(w, 'e', -1, 64), ".")
			}
			return bug{2, once(neuron(identity, 1e-5, 1)),
				loadFails(fmt.Errorf("%w: cannot multiply a string", spec.ErrFailed), func(p *program) bool {
					return slices.ContainsFunc(p.network.Theta(), pointless)
				})}
		}},
	{"checkpoint-keys-sorted-as-text", blind, mlp32, "value/layers",
		"takes the layers' parameters in the order of their keys, in which 10 comes before 2", func(*drawer) bug {
			ls := chain(11)
			ls[10].Weights[0][0] = 2
			return bug{12, once(ls), hooks{load: func(p *program) error {
				keys, stored := edit.Span(0, len(p.layers)), p.network.(spec.Layers)
				slices.SortFunc(keys, func(a, b int) int { return cmp.Compare(strconv.Itoa(a), strconv.Itoa(b)) })
				for i, layer := range p.layers {
					l := stored[keys[i]]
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
	{"pruner-takes-inputs-as-unsigned", blind, mlp32, "value/layers",
		"prunes a relu with no positive parameter as dead, even in the first layer, whose operands may be negative", func(*drawer) bug {
			return bug{3, at(neuron(relu, -1, 0), -2), onLayers(func(_ *program, i, _ int, layer []unit) {
				for j, u := range layer {
					if i == 0 && u.activation.Name == spec.ReLU && max(u.bias, slices.Max(u.weights)) <= 0 {
						layer[j].skip()
					}
				}
			})}
		}},
	{"equalisation-crosses-elu", blind, mlp32, "value/layers",
		"rescales a neuron whose weights in and out differ greatly in range, which relu allows but elu does not", func(d *drawer) bug {
			ratio := pick(d, "ratio", 10.0, 16, 64, 100)
			ls := activating(spec.Named(spec.ELU), chain(2))
			ls[0].Weights[0][0] = 256
			return bug{3, at(ls, -1.0/128), onLayers(func(p *program, i, _ int, layer []unit) {
				if i+1 == len(p.layers) || layer[0].activation.Name != spec.ELU {
					return
				}
				for j, u := range layer {
					in, out := max(slices.Max(u.weights), -slices.Min(u.weights)), 0.0
					for _, reader := range p.layers[i+1] {
						out = max(out, math.Abs(reader.weights[j]))
					}
					if min(in, out) > 0 && max(in, out) >= ratio*min(in, out) {
						scale := math.Sqrt(in / out)
						layer[j].alter(func(x, _ float64) float64 { return scale * u.activation.Apply(x/scale) })
					}
				}
			})}
		}},
	{"incremental-sums-keep-rounding", blind, mlp32, "state/batch",
		"updates the first layer's sums when few inputs differ from the last row's, so that large values leave their error behind", func(*drawer) bug {
			return bug{5, batch(dense(4, 1), []float64{0x1p40, 1, 1, 1}, ones(4)), onLoad(updateIncrementally)}
		}},
	{"evicted-plan-stays-indexed", blind, mlp64, "state/repeat",
		"keeps a ring of plans by batch size, and leaves an evicted size in the index, pointing at its successor", func(d *drawer) bug {
			slots := pick(d, "plans", 4, 8, 10, 16)
			witness := counting(chain(1), slots+1)
			witness = after(witness, witness.Inputs)
			for rows := range slots {
				witness = after(witness, witness.Inputs[:rows+1])
			}
			return bug{2, witness, onCalls(func(_ *program, next evalFunc) evalFunc {
				index, plans := map[int]int{}, make([]int, slots)
				return next.then(func(x, y [][]float64) {
					slot, ok := index[len(x)]
					if !ok {
						slot = len(index) % slots
						index[len(x)], plans[slot] = slot, len(x)
					}
					blankFrom(y, plans[slot])
				})
			})}
		}},
	{"hot-tier-drops-alpha", blind, mlp64, "state/repeat",
		"compiles a network once it has been called often, and the compiled code uses the default alpha", func(d *drawer) bug {
			hot := pick(d, "calls", 2, 10, 20, 100, 1000)
			witness := after(through(leaky(0.5), -2), slices.Repeat([][][]float64{column(-2)}, hot)...)
			return bug{3, witness, onCalls(func(p *program, next evalFunc) evalFunc {
				calls := 0
				return next.then(func(_, _ [][]float64) {
					if calls++; calls != hot {
						return
					}
					for v, u := range p.units {
						if u.activation.HasAlpha() {
							p.units[v].activation = spec.Named(u.activation.Name)
						}
					}
				})
			})}
		}},
	{"handle-is-table-size", blind, mlp64, "state/interleave",
		"numbers a new network by the size of the table, which after a close may be the number of one still open", func(*drawer) bug {
			steps := []spec.Call{
				{Network: 1, Inputs: column(2)}, {Inputs: column(2)},
				{Network: 1, Inputs: column(2), Close: true}, {Network: 2, Inputs: column(2)},
			}
			table := map[int]*program{}
			witness := beside(once(chain(1)), steps, neuron(identity, 2, 0), neuron(identity, 3, 0))
			return bug{2, witness, onLoad(func(p *program) {
				handle := len(table)
				table[handle] = p
				p.onClose = append(p.onClose, func() { delete(table, handle) })
				own := p.eval
				p.eval = func(x, y [][]float64) error {
					switch q := table[handle]; q {
					case p:
						return own(x, y)
					case nil:
						return errIndex
					default:
						return q.evalRows(x, y)
					}
				}
			})}
		}},
	{"workspace-moves-under-others", blind, mlp32, "state/interleave",
		"reallocates the shared workspace for a wider network, while those already loaded point into the old one", func(d *drawer) bug {
			size := pick(d, "workspace", 32, 64, 256, 1024)
			steps := []spec.Call{{Inputs: column(2)}, {Network: 1, Inputs: column(2)}}
			witness := beside(once(chain(1)), steps, dense(1, size+1))
			return bug{size + 2, witness, onCalls(func(p *program, next evalFunc) evalFunc {
				for size < slices.Max(p.network.(spec.Layers).Widths()) {
					size *= 2
				}
				atLoad := size
				return func(x, y [][]float64) error {
					if size != atLoad {
						return errSegfault
					}
					return next(x, y)
				}
			})}
		}},
	{"rejected-batch-stays-staged", blind, mlp64, "state/recover",
		"checks rows as it appends them to a staging buffer, and on rejecting one leaves those before it for the next call", func(*drawer) bug {
			witness := after(once(chain(1)), [][]float64{{5}, {5, 5}})
			return bug{2, witness, onCalls(func(p *program, next evalFunc) evalFunc {
				var staged [][]float64
				return func(x, y [][]float64) error {
					if i := slices.IndexFunc(x, p.misfits); i >= 0 {
						staged = append(staged, cloneRows(x[:i])...)
						return next(x, y)
					}
					x, staged = append(staged, x...)[:len(x)], nil
					return next(x, y)
				}
			})}
		}},
}

// updateIncrementally makes the first layer adjust its last sums when at most a quarter of the inputs
// have changed, as the accumulator of a chess engine does.
func updateIncrementally(p *program) {
	first, round := p.layers[0], p.evaluator.precision.Round
	var previous, current []float64
	var changed []int
	first[0].alter(func(_, y float64) float64 { // once for each row, before any sum is adjusted
		previous, current, changed = current, slices.Clone(p.operands(first)), changed[:0]
		for k := range previous {
			if previous[k] != current[k] {
				changed = append(changed, k)
			}
		}
		return y
	})
	for j := range first {
		u, sum := &first[j], 0.0
		u.alter(func(x, y float64) float64 {
			if previous == nil || 4*len(changed) > len(current) {
				sum = x
				return y
			}
			for _, k := range changed {
				sum = round(sum + u.weights[k]*round(current[k]-previous[k]))
			}
			return u.activation.Apply(sum)
		})
	}
}
