package faults

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

const gradientKind = "gradient"

// gradientFaults have a right forward pass.
var gradientFaults = []entry{
	{"lost-fan-out", listed, graph64, "gradient/fan-out", "A vertex's adjoint is assigned by each reader, and not added to.", func(*drawer) bug {
		return bug{3, derived(once(sketch("x y1 y2", "x>y1 x>y2"))), inReverse(func(_ *program, b *backward) {
			b.pass = func(_, _ int, _, term float64) float64 { return term }
		})}
	}},
	{"read-output", listed, graph32, "gradient/fan-out", "An output's cotangent overwrites what its readers have added.", func(*drawer) bug {
		return bug{3, derived(once(sketch("x y1 y2", "x>y1 y1>y2"))), inReverse(func(_ *program, b *backward) {
			b.seed = func(cotangent, _ float64) float64 { return cotangent }
		})}
	}},
	{"long-skip-adjoint", listed, graph64, "gradient/large", "Adjoints are kept for a window of vertices, so a long edge passes none back.", func(d *drawer) bug {
		n := d.size("span", 4, 512)
		g := chain(n).Graph()
		g.Edges = append(g.Edges, spec.Edge{From: "x1", To: "y1", Weight: 1})
		return bug{n + 1, derived(once(g)), inReverse(func(p *program, b *backward) {
			b.pass = func(v, i int, old, term float64) float64 { return where(v-p.units[v].sources[i] >= n, old, old+term) }
		})}
	}},
	{"uncleared-gradients", listed, layers32, "gradient/state", "Gradients add up from call to call.", func(*drawer) bug {
		return bug{2, derived(after(once(dense(1, 1)), column(1))), inReverse(func(_ *program, b *backward) {
			var earlier [][]float64
			b.after = func(units, _ [][]float64) {
				for v := range earlier {
					for i, old := range earlier[v] {
						units[v][i] += old
					}
				}
				earlier = units
			}
		})}
	}},
	{"stale-activations", listed, mlp64, "gradient/state", "After a single row was evaluated, vjp trusts the values that it left.", func(*drawer) bug {
		return bug{2, derived(after(once(dense(1, 1)), column(1))), hooks{load: func(p *program) error {
			evaluated := false
			p.eval = p.eval.then(func(x, _ [][]float64) { evaluated = len(x) == 1 })
			p.backward.skipsForward = func() bool { return evaluated }
			return nil
		}}}
	}},
	{"vjp-trains", listed, layers64, "gradient/state", "vjp also takes a small step down the gradient.", func(*drawer) bug {
		return bug{2, derived(once(dense(1, 1))), inReverse(func(p *program, b *backward) {
			b.after = func(units, _ [][]float64) {
				for v, gradients := range units {
					p.units[v].bias -= 1e-6 * gradients[len(gradients)-1]
				}
			}
		})}
	}},
	{"mean-over-batch", listed, mlp32, "gradient/batch", "Gradients are averaged over the rows, and not summed.", func(*drawer) bug {
		return bug{2, derived(counting(dense(1, 1), 2)), inReverse(func(_ *program, b *backward) {
			b.after = func(units, inputs [][]float64) {
				for _, gradients := range units {
					for i := range gradients {
						gradients[i] /= float64(len(inputs))
					}
				}
			}
		})}
	}},
	{"batch-tail-gradient", listed, layers32, "gradient/batch", "Past a whole tile, the last row of one remainder adds nothing to theta.", func(d *drawer) bug {
		tile, residue := d.tile()
		return bug{2, derived(counting(dense(1, 1), tile+residue)), inReverse(func(_ *program, b *backward) {
			b.takesRow = func(row, rows int) bool { return rows < tile || rows%tile != residue || row < rows-1 }
		})}
	}},
	{"wide-adjoint", listed, layers32, "gradient/large", "The transposed product stops at some number of neurons.", func(d *drawer) bug {
		n := d.size("width", 8, maxWidth)
		return bug{n + 1, derived(once(dense(1, n))), inReverse(func(p *program, b *backward) {
			places := make([]int, len(p.inputs))
			for _, layer := range p.layers {
				places = append(places, edit.Span(1, len(layer))...)
			}
			b.pass = func(v, _ int, old, term float64) float64 { return where(places[v] >= n, old, old+term) }
		})}
	}},
	{"outer-product-tail", listed, mlp64, "gradient/large", "In a long row, the last weight gets no gradient for one remainder.", func(d *drawer) bug {
		tile, residue := d.tile()
		return bug{tile + residue + 1, derived(once(dense(tile+residue, 1))), inReverse(func(_ *program, b *backward) {
			b.after = func(units, _ [][]float64) {
				for _, gradients := range units {
					if n := len(gradients) - 1; n > tile && n%tile == residue {
						gradients[n-1] = 0
					}
				}
			}
		})}
	}},
	{"short-tape", listed, graph32, "gradient/large", "The tape forgets what lies more than some levels before the last.", func(d *drawer) bug {
		n := d.size("depth", 4, maxDepth/2)
		return bug{n + 1, derived(once(chain(n))), inReverse(func(p *program, b *backward) {
			levels := p.levels()
			deepest := slices.Max(levels)
			b.pass = func(v, _ int, old, term float64) float64 { return where(deepest-levels[v] >= n-1, old, old+term) }
		})}
	}},
	{"square-gradient", listed, layers64, "gradient/exact", "A square layer's gradient is transposed.", func(*drawer) bug {
		return bug{4, derived(at(dense(2, 2), 1, 2)), inReverse(func(p *program, b *backward) {
			b.after = func(units, _ [][]float64) {
				first := len(p.inputs)
				for _, layer := range p.layers {
					for i := 0; i < len(layer) && len(layer) == len(layer[0].sources); i++ {
						for k := range i {
							units[first+i][k], units[first+k][i] = units[first+k][i], units[first+i][k]
						}
					}
					first += len(layer)
				}
			}
		})}
	}},
	{"pruned-gradient", listed, graph64, "gradient/graph", "A weight of 0 is taken for no edge, and gets no gradient.", func(*drawer) bug {
		return bug{2, derived(once(neuron(identity, 0, 0))), inReverse(func(p *program, b *backward) {
			b.after = func(units, _ [][]float64) {
				for v, u := range p.units {
					for i, w := range u.weights {
						units[v][i] = where(w == 0, 0, units[v][i])
					}
				}
			}
		})}
	}},
	{"saved-in-single", listed, layers64, "gradient/layers", "Values are saved for the backward pass as float32.", func(*drawer) bug {
		return bug{2, derived(through(identity, 1+0x1p-30)), inReverse(func(_ *program, b *backward) { b.saved = single })}
	}},
	{"clipped-adjoint", listed, mlp32, "gradient/layers", "Gradient clipping is left on.", func(d *drawer) bug {
		most := pick(d, "clip", 5.0, 100, 1e4)
		return bug{2, derived(once(neuron(identity, 2*most, 0))), inReverse(func(_ *program, b *backward) {
			b.pass = func(_, _ int, old, term float64) float64 { return min(max(old+term, -most), most) }
		})}
	}},
	slopeFault("elu-flat-at-zero", graph32, spec.ELU, "elu is made of two relus, whose slopes are both 0 at 0.", 0, func(u *unit, _, slope float64) float64 {
		return where(u.sum == 0, 0, slope)
	}),
	slopeFault("elu-both-slopes", layers32, spec.ELU, "elu's slope masks e^x, which overflows.", 89, func(u *unit, _, slope float64) float64 {
		return slope + 0*single(math.Exp(u.sum))
	}),
	slopeFault("tanh-slope-of-value", layers64, spec.Tanh, "tanh's slope is taken at its value, and not at its sum.", 1, func(_ *unit, y, _ float64) float64 {
		return 1 - math.Tanh(y)*math.Tanh(y)
	}),
	slopeFault("gelu-slope-by-tanh", layers32, spec.GELU, "gelu's slope is that of its tanh formula.", 2, func(u *unit, _, _ float64) float64 {
		approximate := spec.Named(spec.GELUTanh)
		return (approximate.Apply(u.sum+1e-6) - approximate.Apply(u.sum-1e-6)) / 2e-6
	}),
	slopeFault("softplus-slope-cut", graph64, spec.Softplus, "softplus's slope is 1 past a threshold that suits float32.", 21, func(u *unit, _, slope float64) float64 {
		return where(u.sum > 20, 1, slope)
	}),
	{"leaky-slope-by-value", listed, layers32, "gradient/activation/leaky_relu", "leaky_relu's side is told from its value, which is wrong for a negative alpha.", func(*drawer) bug {
		return bug{2, derived(through(leaky(-1), -1)), onSlope(spec.LeakyReLU, func(u *unit, y, _ float64) float64 { return where(y > 0, 1, u.activation.Alpha) })}
	}},
}

// derived makes a case ask for gradients.
func derived(c spec.Case) spec.Case {
	c.Cotangents = [][]float64{{1}}
	return c
}

func inReverse(change func(*program, *backward)) hooks {
	return onLoad(func(p *program) { change(p, &p.backward) })
}

func onSlope(name string, replace func(u *unit, y, slope float64) float64) hooks {
	return inReverse(func(_ *program, b *backward) {
		b.slope = func(u *unit, y, slope float64) float64 {
			if u.activation.Name == name {
				return replace(u, y, slope)
			}
			return slope
		}
	})
}

// slopeFault is one that shows at the argument x.
func slopeFault(name string, s setup, activation, text string, x float64, replace func(u *unit, y, slope float64) float64) entry {
	return entry{name, listed, s, "gradient/activation/" + activation, text, func(*drawer) bug {
		return bug{2, derived(through(spec.Named(activation), x)), onSlope(activation, replace)}
	}}
}
