package faults

import (
	"context"
	"fmt"
	"math/big"
	"regexp"
	"slices"

	"example.com/ffcheck/spec"
)

// unseen3Rewrites are bugs in the passes of a graph optimiser.
var unseen3Rewrites = []entry{
	{"fusion-ignores-other-readers", blind, graph32, "value/graph",
		"fuses a bare activation into the linear vertex before it, although others read that vertex", func(*drawer) bug {
			g := withVertex(sketch("x y1 y2", "x>y1 y1>y2"), "y2", relu, 0)
			return bug{3, at(g, -3), onUnits(func(p *program, _ int, u *unit) {
				if !u.passesOn() || u.bias != 0 {
					return
				}
				if s := u.sources[0]; p.units[s].activation.Name == spec.Identity {
					u.overwrites(p, s)
				}
			})}
		}},
	{"range-analysis-trusts-smooth-relu", blind, graph64, "value/graph",
		"removes a relu whose sum cannot be negative, and believes that of gelu and silu too", func(*drawer) bug {
			unsigned := []string{spec.ReLU, spec.Step, spec.Sigmoid, spec.Softplus, spec.Gaussian, spec.GELU, spec.SiLU}
			g := withVertex(withVertex(sketch("x h y", "x>h h>y"), "h", spec.Named(spec.SiLU), 0), "y", relu, 0)
			return bug{3, at(g, -1), onUnits(func(p *program, _ int, u *unit) {
				signed := func(s int) bool { return !slices.Contains(unsigned, p.units[s].activation.Name) }
				negative := func(w float64) bool { return w < 0 }
				if u.activation.Name == spec.ReLU && u.bias >= 0 &&
					!slices.ContainsFunc(u.weights, negative) && !slices.ContainsFunc(u.sources, signed) {
					u.alter(func(x, _ float64) float64 { return x })
				}
			})}
		}},
	{"residual-joins-after-activation", blind, graph32, "value/graph",
		"matches a residual block to a fused kernel that adds the shortcut after the activation", func(*drawer) bug {
			g := withVertex(sketch("x h y", "x>h h>y x>y"), "y", relu, 1)
			return bug{3, at(g, -3), onUnits(func(p *program, _ int, u *unit) {
				if len(u.sources) != 2 || u.activation.Name == spec.Identity {
					return
				}
				for i, s := range u.sources {
					if u.weights[i] == 1 && slices.Contains(p.units[u.sources[1-i]].sources, s) {
						u.weights[i] = 0
						u.alter(func(_, y float64) float64 { return y + p.values[s] })
					}
				}
			})}
		}},
	{"sums-over-reduced-dependencies", blind, graph64, "value/graph",
		"removes the dependencies that a longer path implies, from the list that the sums use too", func(*drawer) bug {
			return bug{3, once(sketch("x h y", "x>h h>y x>y")), onLoad(func(p *program) {
				ancestors := make([]big.Int, len(p.units))
				for v, u := range p.units {
					mine := &ancestors[v]
					for _, s := range u.sources {
						mine.Or(mine, &ancestors[s])
					}
					for i, s := range u.sources {
						if mine.Bit(s) == 1 {
							u.weights[i] = 0
						}
						mine.SetBit(mine, s, 1)
					}
				}
			})}
		}},
	{"sign-hoisted-through-sigmoid", blind, graph64, "value/graph",
		"pulls a sign that all weights share out of odd activations, and counts sigmoid among them", func(*drawer) bug {
			return bug{2, once(neuron(spec.Named(spec.Sigmoid), -1, 1)), onUnits(func(_ *program, _ int, u *unit) {
				if u.activation.Name == spec.Sigmoid && len(u.weights) > 0 && slices.Max(u.weights) < 0 {
					u.alter(func(x, _ float64) float64 { return -u.activation.Apply(-x) })
				}
			})}
		}},
	{"inlined-edge-replaces-parallel", blind, graph32, "value/graph",
		"bypasses a linear vertex with one edge in and one out, and overwrites an edge that already joins its ends", func(*drawer) bug {
			return bug{3, once(sketch("x h y", "x>h h>y x>y")), onLoad(func(p *program) {
				hidden, fanOuts := p.hidden(), p.fanOuts()
				for _, u := range p.units {
					for _, s := range u.sources {
						h := p.units[s]
						if !hidden[s] || fanOuts[s] != 1 || len(h.sources) != 1 || h.activation.Name != spec.Identity {
							continue
						}
						if i := slices.Index(u.sources, h.sources[0]); i >= 0 {
							u.weights[i] = 0
						}
					}
				}
			})}
		}},
	{"folder-forgets-alpha", blind, graph64, "value/graph",
		"folds constant vertices with a small interpreter of its own, which uses the default alpha", func(*drawer) bug {
			return bug{2, once(withVertex(sketch("x y", ""), "y", leaky(0.5), -1)), onLoad(func(p *program) {
				varies := make([]bool, len(p.units))
				for v, u := range p.units {
					varies[v] = u.input || slices.ContainsFunc(u.sources, func(s int) bool { return varies[s] })
					if !varies[v] && u.activation.HasAlpha() {
						p.units[v].activation = spec.Named(u.activation.Name)
					}
				}
			})}
		}},
	{"dead-code-cascade-takes-output", blind, graph32, "value/graph",
		"deletes dead vertices and then whatever loses its last reader, without asking whether that is an output", func(*drawer) bug {
			return bug{3, once(sketch("x y h", "x>y y>h")), onLoad(func(p *program) {
				hidden, before, readers := p.hidden(), p.fanOuts(), p.fanOuts()
				for v, u := range slices.Backward(p.units) {
					if u.input || readers[v] > 0 || !hidden[v] && before[v] == 0 {
						continue
					}
					p.units[v].skip()
					for _, s := range u.sources {
						readers[s]--
					}
				}
			})}
		}},
	{"split-sum-copies-activation", blind, graph32, "value/graph",
		"splits a vertex with too many operands into a chain of copies, each of which keeps the activation", func(d *drawer) bug {
			limit := pick(d, "operands", 8, 16, 30, 64, 127, 255)
			witness := once(activating(spec.Named(spec.Tanh), dense(limit+1, 1)))
			return bug{limit + 2, witness, onUnits(func(p *program, _ int, u *unit) {
				if len(u.weights) <= limit {
					return
				}
				u.alter(func(_, _ float64) float64 {
					value := u.bias
					for i := 0; i < len(u.weights); i += limit {
						value = u.activation.Apply(value + p.termsBetween(u, i, i+limit))
					}
					return value
				})
			})}
		}},
}

// unseen3Schedules are bugs in how a graph is stored, checked and scheduled.
var unseen3Schedules = []entry{
	{"edge-key-lacks-separator", blind, graph64, "value/graph",
		"keys weights by the digits of tail and head run together, so that 1,112 and 11,12 share one", func(*drawer) bug {
			g := numberedGraph(113, 1, "h11>h12 h12>y h1>y")
			g.Edges[0].Weight = 3
			return bug{113, once(g), onLoad(func(p *program) {
				key := func(tail, head int) string { return fmt.Sprintf("%d%d", tail, head) }
				weights := map[string]float64{}
				for v, u := range p.units {
					for i, s := range u.sources {
						weights[key(s, v)] = u.weights[i]
					}
				}
				for v, u := range p.units {
					for i, s := range u.sources {
						u.weights[i] = weights[key(s, v)]
					}
				}
			})}
		}},
	{"visited-set-is-one-word", blind, graph32, "value/graph",
		"marks the vertices that the outputs need in one machine word, where the shift wraps", func(d *drawer) bug {
			bits := pick(d, "bits", 32, 64)
			g := numberedGraph(bits+1, 0, "h0>y")
			return bug{bits + 1, once(g), onLoad(func(p *program) {
				marked, needed := make([]bool, bits), make([]bool, len(p.units))
				var visit func(v int)
				visit = func(v int) {
					if p.units[v].input || marked[v%bits] {
						return
					}
					marked[v%bits], needed[v] = true, true
					for _, s := range p.units[v].sources {
						visit(s)
					}
				}
				for _, v := range p.outputs {
					visit(v)
				}
				for v := range p.units {
					if !needed[v] {
						p.units[v].skip()
					}
				}
			})}
		}},
	{"wavefront-shares-alpha", blind, graph32, "value/graph",
		"runs the vertices of one level and one activation name as one vector operation, with the first one's alpha", func(*drawer) bug {
			g := withVertex(withVertex(sketch("x y1 y2", "x>y1 x>y2"), "y1", leaky(0.5), 0), "y2", leaky(0.25), 0)
			return bug{3, at(g, -2), onLoad(func(p *program) {
				type group struct {
					level int
					name  string
				}
				alphas := map[group]float64{}
				for v, level := range p.levels() {
					a := &p.units[v].activation
					if alpha, ok := alphas[group{level, a.Name}]; ok {
						a.Alpha = alpha
					}
					alphas[group{level, a.Name}] = a.Alpha
				}
			})}
		}},
	{"sanitised-names-collide", blind, graph32, "value/graph",
		"makes C identifiers by turning other characters into underscores, so that two names become one", func(*drawer) bug {
			g := sketch("x.1 x_1", "x.1>x_1")
			g.Inputs, g.Outputs = []string{"x.1"}, []string{"x_1"}
			illegal := regexp.MustCompile(`\W`)
			return bug{2, once(withVertex(g, "x_1", identity, 1)),
				loadFails(fmt.Errorf("%w: redefinition of a variable", spec.ErrFailed), func(p *program) bool {
					identifiers := map[string]bool{}
					for _, v := range p.network.Graph().Vertices {
						identifiers[illegal.ReplaceAllString(v.ID, "_")] = true
					}
					return len(identifiers) < len(p.units)
				})}
		}},
	{"last-use-is-last-listed", blind, graph64, "value/graph",
		"hands a value's slot to the head of its last listed edge, which need not be its last reader", func(*drawer) bug {
			return bug{3, once(sketch("x y1 y2", "x>y2 x>y1")), onLoad(func(p *program) {
				g := p.network.Graph()
				position, heirs := positions(g), map[int]int{}
				for _, e := range g.Edges {
					heirs[position[e.From]] = position[e.To]
				}
				for _, v := range p.outputs {
					delete(heirs, v)
				}
				for v, u := range p.units {
					if i := slices.IndexFunc(u.sources, func(s int) bool { return heirs[s] == v }); i >= 0 {
						p.units[v].overwrites(p, u.sources[i])
					}
				}
			})}
		}},
	{"reader-count-is-a-byte", blind, graph64, "value/graph",
		"counts a value's pending readers in a byte, and releases it when that reaches zero", func(*drawer) bug {
			return bug{258, once(dense(1, 257)), onLoad(func(p *program) {
				pending, released := p.fanOuts(), make([]bool, len(p.units))
				for _, u := range p.units {
					for i, s := range u.sources {
						if released[s] {
							u.weights[i] = 0
						}
						pending[s]--
						released[s] = released[s] || uint8(pending[s]) == 0
					}
				}
			})}
		}},
	{"cycle-check-reads-weight-matrix", blind, graph64, "reject/cycle",
		"looks for cycles in the matrix of weights, where an edge of weight 0 is no edge", func(*drawer) bug {
			g := sketch("x y", "x>y y>y")
			g.Edges[1].Weight = 0
			return bug{2, once(g), hooks{invalid: func(_ context.Context, n spec.Network, err *spec.InvalidError) error {
				if slices.ContainsFunc(err.Problems, func(p spec.Problem) bool { return p.Reason != spec.Cycle }) {
					return err
				}
				seen := n.Clone().Graph()
				seen.Edges = slices.DeleteFunc(seen.Edges, func(e spec.Edge) bool { return e.Weight == 0 })
				return seen.Validate()
			}}}
		}},
}

// withVertex gives a vertex of a witness an activation and a bias.
func withVertex(g *spec.Graph, id string, a spec.Activation, bias float64) *spec.Graph {
	g.Vertices[positions(g)[id]] = spec.Vertex{ID: id, Bias: bias, Activation: a}
	return g
}

// numberedGraph sketches that many vertices. The input x comes just after place first, the output y
// comes last, and any other vertex is named h and its place.
func numberedGraph(count, first int, edges string) *spec.Graph {
	vertices := ""
	for v := range count - 1 {
		if v == first+1 {
			vertices += "x "
		} else {
			vertices += fmt.Sprintf("h%d ", v)
		}
	}
	return sketch(vertices+"y", edges)
}

// overwrites makes u store its value in the slot of unit v as well as its own.
func (u *unit) overwrites(p *program, v int) {
	u.alter(func(_, y float64) float64 {
		p.values[v] = p.evaluator.precision.Round(y)
		return y
	})
}

// termsBetween sums u's terms from one index up to another, which may lie past the end.
func (p *program) termsBetween(u *unit, from, to int) (sum float64) {
	for i := from; i < min(to, len(u.weights)); i++ {
		sum += u.weights[i] * p.values[u.sources[i]]
	}
	return sum
}
