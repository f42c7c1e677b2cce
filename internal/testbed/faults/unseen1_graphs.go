package faults

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

var unseen1Graphs = []entry{
	{"subexpression-key", blind, graph64, "value/graph", "merges equal vertices by a key that leaves out one field", func(d *drawer) bug {
		g := sketch("x y1 y2", "x>y1 x>y2")
		g.Vertices[1].Activation, g.Vertices[2].Activation = leaky(0.5), leaky(0.5)
		forgotten := pick(d, "forgotten", "bias", "alpha")
		if forgotten == "bias" {
			g.Vertices[2].Bias = 2
		} else {
			g.Vertices[2].Activation.Alpha = 0.25
		}
		return bug{3, at(g, -4), onLoad(func(p *program) {
			firsts := map[string]int{}
			for v, u := range p.units {
				if len(u.sources) == 0 {
					continue
				}
				kept := u.bias
				if forgotten == "bias" {
					kept = u.activation.Alpha
				}
				key := fmt.Sprint(u.sources, u.weights, u.activation.Name, kept)
				if first, ok := firsts[key]; ok {
					p.units[v].alter(func(_, _ float64) float64 { return p.values[first] })
				} else {
					firsts[key] = v
				}
			}
		})}
	}},
	{"splice-overwrites-edge", blind, graph64, "value/graph", "splices out an identity vertex, and the new edge replaces one that was there", func(*drawer) bug {
		return bug{3, once(sketch("x h y", "x>h h>y x>y")), onLoad(func(p *program) {
			hidden, fanOuts := p.hidden(), p.fanOuts()
			for _, u := range p.units {
				for _, s := range u.sources {
					h := p.units[s]
					if !hidden[s] || h.activation.Name != spec.Identity || len(h.sources) != 1 || fanOuts[s] != 1 {
						continue
					}
					if i := slices.Index(u.sources, h.sources[0]); i >= 0 {
						u.weights[i] = 0
					}
				}
			}
		})}
	}},
	{"range-analysis-relu", blind, graph32, "value/graph", "drops a relu whose sum cannot be negative, and believes that of gelu and silu", func(*drawer) bug {
		g := sketch("x h y", "x>h h>y")
		g.Vertices[1].Activation, g.Vertices[2] = spec.Named(spec.GELU), spec.Vertex{ID: "y", Activation: relu}
		unsigned := []string{spec.ReLU, spec.Step, spec.Sigmoid, spec.Softplus, spec.Gaussian, spec.GELU, spec.SiLU}
		return bug{3, at(g, -2), onUnits(func(p *program, _ int, u *unit) {
			safe := u.activation.Name == spec.ReLU && u.bias >= 0
			for i, s := range u.sources {
				safe = safe && u.weights[i] >= 0 && slices.Contains(unsigned, p.units[s].activation.Name)
			}
			if safe {
				u.alter(func(x, _ float64) float64 { return x })
			}
		})}
	}},
	{"last-use-by-listing", blind, graph32, "value/graph", "runs a one-edge vertex in place if its edge is the tail's last in the list, not in the order", func(*drawer) bug {
		return bug{3, once(sketch("x h y", "x>y h>y x>h")), onLoad(func(p *program) {
			g := p.network.Graph()
			position, lastUse := positions(g), make([]int, len(p.units))
			for _, e := range g.Edges {
				lastUse[position[e.From]] = position[e.To]
			}
			for v, u := range p.units {
				for i, s := range u.sources {
					if last := lastUse[s]; last < v && len(p.units[last].sources) == 1 && !slices.Contains(p.outputs, s) {
						u.sources[i] = last
					}
				}
			}
		})}
	}},
	{"relative-source-wraps", blind, graph32, "value/graph", "packs an edge's tail as a distance back, in too few bits", func(d *drawer) bug {
		span := 1 << pick(d, "bits", 7, 8, 10)
		g := chain(span).Graph()
		g.Edges = append(g.Edges, spec.Edge{From: "x1", To: "y1", Weight: 1})
		return bug{span + 1, once(g), onUnits(func(_ *program, v int, u *unit) {
			for i, s := range u.sources {
				u.sources[i] = v - (v-s)%span
			}
		})}
	}},
	{"name-buffer", blind, graph64, "value/graph", "copies names into a fixed buffer, so long ones with one prefix collide", func(d *drawer) bug {
		length := pick(d, "buffer", 16, 32, 64) - 1
		x, y := strings.Repeat("n", length)+"1", strings.Repeat("n", length)+"2"
		g := sketch(x+" "+y, x+">"+y)
		g.Inputs, g.Outputs, g.Vertices[0] = []string{x}, []string{y}, spec.Vertex{ID: x}
		return bug{2, once(g), onLoad(func(p *program) {
			names, position := make([]string, len(p.units)), map[string]int{}
			for v, vertex := range p.network.Graph().Vertices {
				names[v] = vertex.ID[:min(len(vertex.ID), length)]
				position[names[v]] = v
			}
			for _, u := range p.units {
				for i, s := range u.sources {
					u.sources[i] = position[names[s]]
				}
			}
		})}
	}},
	{"joined-edge-key", blind, graph64, "value/graph", "keys weights by the two names joined with nothing between", func(*drawer) bug {
		g := sketch("12 1 21", "12>1 1>21")
		g.Inputs, g.Outputs, g.Vertices[0] = []string{"12"}, []string{"21"}, spec.Vertex{ID: "12"}
		g.Edges[1].Weight = 2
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
	{"folds-sums", blind, graph64, "value/graph", "folds constants from one another's sums, before their activations", func(*drawer) bug {
		g := sketch("x c y", "c>y")
		g.Vertices[1].Activation = spec.Named(spec.Sigmoid)
		return bug{3, once(g), onLoad(func(p *program) {
			constant := make([]bool, len(p.units))
			for v := range p.units {
				u := &p.units[v]
				constant[v] = !u.input && !slices.ContainsFunc(u.sources, func(s int) bool { return !constant[s] })
				if constant[v] {
					for i, s := range u.sources {
						u.bias += u.weights[i] * p.units[s].bias
					}
					u.keep(0)
				}
			}
		})}
	}},
	{"wavefront-remainder", blind, graph32, "value/graph", "shares a large level evenly among threads, and nobody takes the rest", func(d *drawer) bug {
		least, threads := d.size("vertices", 32, 1024), pick(d, "threads", 2, 4, 8)
		n := least
		if n%threads == 0 {
			n++
		}
		return bug{n + 1, once(dense(1, n)), onLoad(func(p *program) {
			members := make([][]int, len(p.units))
			for v, level := range p.levels() {
				members[level] = append(members[level], v)
			}
			for _, level := range members[1:] {
				if len(level) >= least {
					for _, v := range level[len(level)/threads*threads:] {
						p.units[v].skip()
					}
				}
			}
		})}
	}},
	{"spill-after-activation", blind, graph32, "value/graph", "holds a fixed number of edges in each row, and adds the spilt ones after the activation", func(d *drawer) bug {
		slots := pick(d, "slots", 8, 16, 32, 64)
		ls := dense(slots+1, 1)
		ls[0].Activation = spec.Named(spec.Tanh)
		return bug{slots + 2, once(ls), onUnits(func(p *program, _ int, u *unit) {
			if len(u.weights) <= slots || u.activation.Name == spec.Identity {
				return
			}
			spilt := unit{sources: u.sources[slots:], weights: u.weights[slots:], activation: identity}
			u.keep(slots)
			u.alter(func(_, y float64) float64 { return y + p.value(&spilt) })
		})}
	}},
	{"run-by-its-ends", blind, graph64, "value/graph", "reads sources as one run in memory if the first and last listed are the right distance apart", func(d *drawer) bug {
		least := pick(d, "edges", 4, 8)
		g, x := dense(least, 1).Graph(), ones(least)
		g.Edges[1], g.Edges[2] = g.Edges[2], g.Edges[1]
		g.Edges[1].Weight, x[1] = 3, 2
		return bug{least + 1, at(g, x...), onUnits(func(_ *program, _ int, u *unit) {
			if n := len(u.sources); n >= least && u.sources[n-1]-u.sources[0] == n-1 {
				u.sources = edit.Span(u.sources[0], n)
			}
		})}
	}},
	{"needed-by-mask", blind, graph64, "value/graph", "prunes by a one-word mask of the outputs that need each vertex", func(d *drawer) bug {
		bits := pick(d, "bits", 32, 64)
		g := dense(1, bits+1).Graph()
		g.Vertices = slices.Insert(g.Vertices, 1, spec.Vertex{ID: "h", Bias: 1, Activation: identity})
		g.Edges = append(g.Edges, spec.Edge{From: "h", To: g.Outputs[bits], Weight: 1})
		return bug{bits + 3, once(g), onLoad(func(p *program) {
			needed, hidden := make([]bool, len(p.units)), p.hidden()
			for _, v := range p.outputs[:min(bits, len(p.outputs))] {
				needed[v] = true
			}
			for v, u := range slices.Backward(p.units) {
				for _, s := range u.sources {
					needed[s] = needed[s] || needed[v]
				}
				if hidden[v] && !needed[v] {
					p.units[v].skip()
				}
			}
		})}
	}},
	{"add-kernel-signs", blind, graph32, "value/graph", "turns a sum whose weights all have magnitude 1 into plain additions", func(*drawer) bug {
		return bug{3, once(layer(ones(1), []float64{1, -1})), onUnits(func(_ *program, _ int, u *unit) {
			scales := func(w float64) bool { return math.Abs(w) != 1 }
			if len(u.weights) > 1 && !slices.ContainsFunc(u.weights, scales) {
				u.weights = ones(len(u.weights))
			}
		})}
	}},
	{"level-group-alpha", blind, graph32, "value/graph", "groups a level's vertices by activation name, and uses the first one's alpha", func(*drawer) bug {
		g := sketch("x y1 y2", "x>y1 x>y2")
		g.Vertices[1].Activation, g.Vertices[2].Activation = leaky(0.5), leaky(0.25)
		type group struct {
			level int
			name  string
		}
		return bug{3, at(g, -4), onLoad(func(p *program) {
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
	{"cycle-of-disabled-edge", blind, graph64, "reject/cycle", "drops edges of weight 0 before it looks for cycles", func(*drawer) bug {
		g := sketch("x y", "x>y y>y")
		g.Edges[1].Weight = 0
		return bug{2, once(g), unchecked(spec.Cycle, nil, func(n spec.Network) bool {
			g := n.Clone().Graph()
			g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool { return e.Weight == 0 })
			invalid, ok := errors.AsType[*spec.InvalidError](g.Validate())
			return !ok || !invalid.Has(spec.Cycle)
		})}
	}},
	{"cycle-verdict-cached", blind, graph32, "reject/cycle", "skips the search for cycles if the last network had the same names and as many edges", func(*drawer) bug {
		last := &spec.Graph{}
		h := unchecked(spec.Cycle, nil, func(n spec.Network) bool {
			sameName := func(a, b spec.Vertex) bool { return a.ID == b.ID }
			return len(n.Graph().Edges) == len(last.Edges) && slices.EqualFunc(n.Graph().Vertices, last.Vertices, sameName)
		})
		h.load = onLoad(func(p *program) { last = p.network.Graph() }).load
		steps := []spec.Call{{Network: 1, Inputs: column(2)}}
		return bug{2, beside(once(sketch("x y", "y>y")), steps, sketch("x y", "x>y")), h}
	}},
}
