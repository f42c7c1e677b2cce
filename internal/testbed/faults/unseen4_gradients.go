package faults

import (
	"math/bits"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/spec"
)

var unseen4Gradients = []entry{
	{"relu-mask-shift-wraps", blind, layers32, "gradient/layers",
		"Relu's mask is a word of bits, read with a shift of half that width, so the upper half gets the lower half's bits.",
		func(d *drawer) bug {
			half := pick(d, "bits", 8, 16, 32)
			ls := activating(relu, dense(1, half+1))
			ls[0].Weights[half][0] = -1
			return bug{half + 2, derived(once(ls)), inReverse(func(p *program, b *backward) {
				read := map[*unit]*unit{}
				for _, layer := range p.layers {
					for j := range layer {
						if j&half != 0 && layer[j].activation.Name == spec.ReLU {
							read[&layer[j]] = &layer[j-half]
						}
					}
				}
				b.slope = func(u *unit, _, slope float64) float64 {
					if other, ok := read[u]; ok {
						return where(other.sum > 0, 1, 0)
					}
					return slope
				}
			})}
		}},
	{"planner-overwrites-taped-sum", blind, graph64, "gradient/graph",
		"A hidden vertex with one reader is activated in place, even if its slope needs the sum that this overwrites.",
		func(*drawer) bug {
			needsSum := []string{spec.GELU, spec.SiLU, spec.Sin}
			return bug{3, derived(once(activating(spec.Named(spec.Sin), chain(2)))), inReverse(func(p *program, b *backward) {
				hidden, readers, inPlace := p.hidden(), p.fanOuts(), map[*unit]bool{}
				for v := range p.units {
					inPlace[&p.units[v]] = hidden[v] && readers[v] == 1 && slices.Contains(needsSum, p.units[v].activation.Name)
				}
				b.slope = func(u *unit, y, slope float64) float64 {
					if inPlace[u] {
						return slopeOf(u.activation, y)
					}
					return slope
				}
			})}
		}},
	{"checkpoint-before-activation", blind, layers32, "gradient/layers",
		"Every few layers a checkpoint keeps the sums, and the next layer's weight gradients take them for the values.",
		func(d *drawer) bug {
			period := d.size("period", 2, 32)
			ls := chain(period + 1)
			ls[period-1].Activation, ls[period-1].Weights[0][0] = relu, -1
			return bug{period + 2, derived(once(ls)), inReverse(func(p *program, b *backward) {
				b.begin = func([]float64) {
					for i := period; i < len(p.layers); i += period {
						for j, u := range p.layers[i-1] {
							p.operands(p.layers[i])[j] = u.sum
						}
					}
				}
			})}
		}},
	{"chunk-tree-assumes-power-of-two", blind, layers64, "gradient/batch",
		"Each chunk of rows has its own buffer for theta, and the tree that adds them up only reaches a power of two of them.",
		func(d *drawer) bug {
			chunk := pick(d, "chunk", 4, 8, 16, 32, 64, 128)
			return bug{2, derived(counting(chain(1), 2*chunk+1)), inReverse(func(_ *program, b *backward) {
				b.takesRow = func(row, rows int) bool {
					chunks := paddedTo(rows, chunk) / chunk
					return row/chunk < 1<<(bits.Len(uint(chunks))-1)
				}
			})}
		}},
	{"zero-value-taken-for-dead", blind, graph32, "gradient/graph",
		"The backward pass skips every vertex whose value is 0, as if it were a dead relu.",
		func(*drawer) bug {
			return bug{2, derived(at(neuron(identity, 1, -2), 2)), inReverse(func(_ *program, b *backward) {
				b.slope = func(_ *unit, y, slope float64) float64 { return where(y == 0, 0, slope) }
			})}
		}},
	{"repeated-row-reuses-gradient", blind, layers64, "gradient/batch",
		"A row that equals the one before it reuses that row's gradient, whatever its own cotangents.",
		func(*drawer) bug {
			witness := batch(chain(1), column(2, 2)...)
			witness.Cotangents = column(1, 3)
			return bug{2, witness, inReverse(func(_ *program, b *backward) {
				b.cotangents = func(x, given [][]float64) [][]float64 {
					used := slices.Clone(given)
					for i := 1; i < len(x); i++ {
						if slices.Equal(x[i], x[i-1]) {
							used[i] = used[i-1]
						}
					}
					return used
				}
			})}
		}},
	{"pending-readers-counter-wraps", blind, graph64, "gradient/fan-out",
		"A vertex is reversed when its narrow count of pending readers reaches 0, which with many readers is too early.",
		func(d *drawer) bug {
			limit := 1 << pick(d, "bits", 4, 6, 7, 8)
			return bug{limit + 3, derived(once(dense(1, 1, limit+1))), inReverse(func(p *program, b *backward) {
				readers, arrived := p.fanOuts(), make([]int, len(p.units))
				b.begin = func([]float64) { clear(arrived) }
				b.pass = func(v, i int, old, term float64) float64 {
					source := p.units[v].sources[i]
					arrived[source]++
					if awaited := (readers[source]-1)%limit + 1; arrived[source] > awaited && !p.units[source].input {
						return old
					}
					return old + term
				}
			})}
		}},
	{"transpose-misses-corner", blind, layers32, "gradient/layers",
		"The blocked transpose for the backward pass copies both ragged edges, but not the corner where they meet.",
		func(d *drawer) bug {
			tile := pick(d, "tile", 4, 8, 16, 32)
			return bug{2 * (tile + 1), derived(once(dense(tile+1, tile+1))), inReverse(func(p *program, b *backward) {
				ragged := make([]bool, len(p.inputs))
				for _, layer := range p.layers {
					for j := range layer {
						ragged = append(ragged, inRaggedTile(j, len(layer), tile))
					}
				}
				b.pass = func(v, i int, old, term float64) float64 {
					return old + where(ragged[v] && inRaggedTile(i, len(p.units[v].sources), tile), 0, term)
				}
			})}
		}},
	{"merged-adjoints-default-dtype", blind, graph64, "gradient/fan-out",
		"Where two adjoints meet, their sum goes to a new buffer of the default type, which is float32.",
		func(*drawer) bug {
			witness := derived(once(layer([]float64{0, 0}, []float64{0.1}, []float64{0.7})))
			return bug{3, witness, inReverse(func(_ *program, b *backward) {
				b.pass = func(_, _ int, old, term float64) float64 {
					return where(old == 0, term, spec.Float32.Round(old+term))
				}
			})}
		}},
	{"add-shares-one-adjoint", blind, graph32, "gradient/graph",
		"A plain addition hands one buffer to both its operands, so what is later added to either reaches the other too.",
		func(*drawer) bug {
			witness := derived(once(sketch("x1 x2 y1 y2", "x1>y1 x1>y2 x2>y2")))
			return bug{4, witness, inReverse(func(p *program, b *backward) {
				var adjoints []float64
				twins := map[int]int{}
				b.begin = func(fresh []float64) {
					adjoints = fresh
					clear(twins)
				}
				b.pass = func(v, i int, old, term float64) float64 {
					u := &p.units[v]
					adds := u.activation.Name == spec.Identity && slices.Equal(u.weights, []float64{1, 1})
					if twin, ok := twins[u.sources[i]]; ok {
						adjoints[twin] += term
					} else if adds && i == 1 && old == 0 && term != 0 && adjoints[u.sources[0]] == term {
						twins[u.sources[0]], twins[u.sources[1]] = u.sources[1], u.sources[0]
					}
					return old + term
				}
			})}
		}},
	{"elu-branch-by-value", blind, layers64, "gradient/activation/elu",
		"The slope of elu chooses its branch by the value's sign, which a negative alpha turns.",
		func(*drawer) bug {
			witness := derived(through(spec.Activation{Name: spec.ELU, Alpha: -0.5}, -1))
			return bug{2, witness, onSlope(spec.ELU, func(_ *unit, y, slope float64) float64 { return where(y > 0, 1, slope) })}
		}},
	{"gelu-backward-from-tanh-kernel", blind, layers32, "gradient/activation/gelu",
		"The forward pass has the exact gelu, and the backward pass its tanh approximation.",
		func(*drawer) bug {
			return bug{2, derived(through(spec.Named(spec.GELU), 2)), onSlope(spec.GELU, func(u *unit, _, _ float64) float64 {
				return slopeOf(spec.Named(spec.GELUTanh), u.sum)
			})}
		}},
	{"untouched-buffers-stay-stale", blind, graph32, "gradient/state",
		"A vertex's gradient buffer is cleared at its first write, so one that no delta reaches keeps the last call's.",
		func(*drawer) bug {
			return bug{2, derived(after(through(relu, -1), column(2))), inReverse(func(p *program, b *backward) {
				buffers := make([][]float64, len(p.units))
				b.after = func(units, _ [][]float64) {
					for v, gradients := range units {
						if slices.ContainsFunc(gradients, notZero) {
							buffers[v] = gradients
						} else {
							copy(gradients, buffers[v])
						}
					}
				}
			})}
		}},
}

func slopeOf(a spec.Activation, x float64) float64 {
	return activation.Named(a.Name).Slope(x, a.Apply(x), a.Alpha)
}
