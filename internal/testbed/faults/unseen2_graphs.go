package faults

import (
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/spec"
)

// Bugs of graph optimisers, memory planners and NEAT libraries.
var unseen2Graphs = []entry{
	{"merge-blind-to-alpha", blind, graph64, "value/graph",
		"Equal vertices are merged by a key that has the activation's name but not its alpha.",
		func(*drawer) bug {
			g := sketch("x y1 y2", "x>y1 x>y2")
			g.Vertices[1].Activation, g.Vertices[2].Activation = leaky(0.5), leaky(0.25)
			return bug{3, at(g, -3), mergeTwins(func(u *unit) string {
				return fmt.Sprint(u.sources, u.weights, u.bias, u.activation.Name)
			})}
		}},
	{"merge-sorts-apart", blind, graph32, "value/graph",
		"The key that merges equal vertices sorts sources and weights separately, so a-b is taken for b-a.",
		func(*drawer) bug {
			g := sketch("x1 x2 y1 y2", "x1>y1 x2>y1 x1>y2 x2>y2")
			g.Edges[1].Weight, g.Edges[2].Weight = -1, -1
			return bug{4, at(g, 2, 5), mergeTwins(func(u *unit) string {
				return fmt.Sprint(ascending(u.sources), ascending(u.weights), u.bias, u.activation)
			})}
		}},
	{"bypass-replaces-edge", blind, graph64, "value/graph",
		"Bypassing a linear vertex with one source overwrites an edge that was already there, instead of adding to it.",
		func(*drawer) bug {
			return bug{3, once(sketch("x h y", "x>h h>y x>y")), onLoad(func(p *program) {
				hidden := p.hidden()
				for _, u := range p.units {
					for _, h := range u.sources {
						via := p.units[h]
						if !hidden[h] || via.activation != identity || len(via.sources) != 1 {
							continue
						}
						if i := slices.Index(u.sources, via.sources[0]); i >= 0 {
							u.weights[i] = 0
						}
					}
				}
			})}
		}},
	{"range-analysis-dip", blind, graph32, "value/graph",
		"Range analysis drops a relu whose sum cannot be negative, and believes that gelu and silu never are.",
		func(*drawer) bug {
			g := sketch("x h y", "x>h h>y")
			g.Vertices[1].Activation = spec.Named(spec.SiLU)
			g.Vertices[2].Activation, g.Vertices[2].Bias = relu, 0
			unsigned := []string{spec.ReLU, spec.Step, spec.Sigmoid, spec.Softplus, spec.Gaussian, spec.GELU, spec.SiLU}
			return bug{3, at(g, -2), onLoad(func(p *program) {
				signed := func(v int) bool { return !slices.Contains(unsigned, p.units[v].activation.Name) }
				for v, u := range p.units {
					if u.activation != relu || len(u.weights) == 0 {
						continue
					}
					if u.bias >= 0 && slices.Min(u.weights) >= 0 && !slices.ContainsFunc(u.sources, signed) {
						p.units[v].alter(func(x, _ float64) float64 { return x })
					}
				}
			})}
		}},
	{"folding-forgets-results", blind, graph64, "value/graph",
		"Constant folding looks operands up among the original constants, so one that was itself folded reads as 0.",
		func(*drawer) bug {
			return bug{4, once(sketch("x a b y", "a>b b>y")), onLoad(func(p *program) {
				varies := make([]bool, len(p.units))
				for v, u := range p.units {
					varies[v] = u.input || slices.ContainsFunc(u.sources, func(s int) bool { return varies[s] })
					for i, s := range u.sources {
						if !varies[v] && len(p.units[s].sources) > 0 {
							u.weights[i] = 0
						}
					}
				}
			})}
		}},
	{"in-place-over-output", blind, graph32, "value/graph",
		"A vertex that is the only reader of its only source runs in place, even if that source is an output.",
		func(*drawer) bug {
			return bug{3, once(sketch("x y1 y2", "x>y1 y1>y2")), onLoad(func(p *program) {
				readers := p.fanOuts()
				for v, u := range p.units {
					if len(u.sources) != 1 || readers[u.sources[0]] != 1 {
						continue
					}
					if k := slices.Index(p.outputs, u.sources[0]); k >= 0 {
						p.outputs[k] = v
					}
				}
			})}
		}},
	{"last-use-as-listed", blind, graph64, "value/graph",
		"A hidden value is released after the reader on its last listed edge, which need not be the last to run.",
		func(*drawer) bug {
			return bug{4, once(sketch("x h y1 y2", "x>h h>y2 h>y1")), onLoad(func(p *program) {
				g, hidden := p.network.Graph(), p.hidden()
				position, lastUse := positions(g), make([]int, len(p.units))
				for _, e := range g.Edges {
					lastUse[position[e.From]] = position[e.To]
				}
				for v, u := range p.units {
					for i, s := range u.sources {
						if hidden[s] && v > lastUse[s] {
							u.weights[i] = 0
						}
					}
				}
			})}
		}},
	{"relative-operand-wraps", blind, graph32, "value/graph",
		"The bytecode names a source by its distance back, in a field too narrow for a long skip.",
		func(d *drawer) bug {
			span := 1 << pick(d, "bits", 7, 8, 10)
			var between strings.Builder
			for i := range span - 1 {
				fmt.Fprintf(&between, "h%d ", i)
			}
			return bug{span + 1, once(sketch("x "+between.String()+"y", "x>y")), onUnits(func(_ *program, v int, u *unit) {
				for i, s := range u.sources {
					u.sources[i] = v - (v-s)%span
				}
			})}
		}},
	{"edge-key-unseparated", blind, graph64, "value/graph",
		"Weights are kept under the two names joined with no separator, so 1 -> 12 and 11 -> 2 share one.",
		func(*drawer) bug {
			g := &spec.Graph{
				Inputs: []string{"12"}, Outputs: []string{"21"},
				Vertices: []spec.Vertex{{ID: "12"}, {ID: "1", Activation: identity}, {ID: "21", Activation: identity}},
				Edges:    []spec.Edge{{From: "12", To: "1", Weight: 2}, {From: "1", To: "21", Weight: 3}},
			}
			return bug{3, once(g), onLoad(func(p *program) {
				g, weights := p.network.Graph(), map[string]float64{}
				for _, e := range g.Edges {
					weights[e.From+e.To] = e.Weight
				}
				for v, u := range p.units {
					for i, s := range u.sources {
						u.weights[i] = weights[g.Vertices[s].ID+g.Vertices[v].ID]
					}
				}
			})}
		}},
	{"name-buffer-cuts", blind, graph32, "value/graph",
		"Names are copied into a fixed buffer, so an edge reads the last vertex whose name begins the same way.",
		func(d *drawer) bug {
			kept := pick(d, "buffer", 16, 32, 64) - 1
			cut := func(id string) string { return id[:min(len(id), kept)] }
			x, y := strings.Repeat("n", kept)+"x", strings.Repeat("n", kept)+"y"
			g := &spec.Graph{
				Inputs: []string{x}, Outputs: []string{y},
				Vertices: []spec.Vertex{{ID: x}, {ID: y, Activation: identity}},
				Edges:    []spec.Edge{{From: x, To: y, Weight: 1}},
			}
			return bug{2, once(g), onLoad(func(p *program) {
				vertices, position := p.network.Graph().Vertices, map[string]int{}
				for v, vertex := range vertices {
					position[cut(vertex.ID)] = v
				}
				for _, u := range p.units {
					for i, s := range u.sources {
						u.sources[i] = position[cut(vertices[s].ID)]
					}
				}
			})}
		}},
	{"siblings-share-gather", blind, graph64, "value/graph",
		"Neighbours with the same set of sources become one matrix, but each row stays in the order of its own edges.",
		func(*drawer) bug {
			g := sketch("x1 x2 y1 y2", "x1>y1 x2>y1 x2>y2 x1>y2")
			g.Edges[2].Weight = 3
			return bug{4, at(g, 2, 5), onUnits(func(p *program, v int, u *unit) {
				if v > 0 && slices.Equal(ascending(u.sources), ascending(p.units[v-1].sources)) {
					u.sources = slices.Clone(p.units[v-1].sources)
				}
			})}
		}},
	{"residual-add-unbiased", blind, graph32, "value/graph",
		"A vertex with two edges of weight 1 is lowered to a plain addition, which has no bias.",
		func(*drawer) bug {
			return bug{3, once(sketch("x1 x2 y", "x1>y x2>y")), onUnits(func(_ *program, _ int, u *unit) {
				if slices.Equal(u.weights, ones(2)) {
					u.bias = 0
				}
			})}
		}},
	{"pruning-orphans-vertex", blind, graph64, "value/graph",
		"A vertex that loses its last edge when zero weights are pruned is removed, though it has a bias.",
		func(*drawer) bug {
			return bug{2, once(neuron(identity, 0, 1)), onUnits(func(_ *program, _ int, u *unit) {
				if len(u.weights) > 0 && !slices.ContainsFunc(u.weights, notZero) {
					u.skip()
				}
			})}
		}},
	{"level-split-leaves-rest", blind, graph32, "value/graph",
		"A large level is shared out among threads by integer division, and nobody takes the remainder.",
		func(d *drawer) bug {
			least, threads := d.size("level", 16, 512), pick(d, "threads", 2, 4, 8)
			n := least
			if n%threads == 0 {
				n++
			}
			return bug{1 + n, once(dense(1, n)), onLoad(func(p *program) {
				members := map[int][]int{}
				for v, level := range p.levels() {
					if !p.units[v].input {
						members[level] = append(members[level], v)
					}
				}
				for _, level := range members {
					if len(level) >= least {
						for _, v := range level[len(level)/threads*threads:] {
							p.units[v].skip()
						}
					}
				}
			})}
		}},
	{"cycle-in-weight-matrix", blind, graph64, "reject/cycle",
		"Cycles are looked for in the matrix of weights, where an edge of weight 0 is no edge.",
		func(*drawer) bug {
			g := sketch("x y", "x>y y>y")
			g.Edges[1].Weight = 0
			return bug{2, once(g), unchecked(spec.Cycle, nil, func(n spec.Network) bool {
				g := n.Clone().Graph()
				g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool { return e.Weight == 0 })
				return g.Validate() == nil
			})}
		}},
}
