package faults

import (
	"errors"
	"slices"

	"example.com/ffcheck/spec"
)

// shapeFaults are in graphs of an unusual shape, and in optimisations of graphs.
var shapeFaults = []entry{
	{"sourceless", listed, graph64, "value/graph", "A vertex without incoming edges is never scheduled.", func(*drawer) bug {
		return bug{2, once(sketch("x y", "")), onUnits(func(_ *program, _ int, u *unit) {
			if len(u.sources) == 0 {
				u.skip()
			}
		})}
	}},
	{"output-feeds", listed, graph64, "value/graph", "An output's buffer is freed once its consumers have run.", func(*drawer) bug {
		return bug{3, once(sketch("x y1 y2", "x>y1 y1>y2")), onCalls(func(p *program, next evalFunc) evalFunc {
			fanOuts := p.fanOuts()
			return next.then(func(_, y [][]float64) {
				for _, row := range y {
					for k := range row {
						if fanOuts[p.outputs[k]] > 0 {
							row[k] = 0
						}
					}
				}
			})
		})}
	}},
	{"in-place-activation", listed, graph32, "value/graph", "A vertex that only applies an activation works in place, though its source has other readers.", func(*drawer) bug {
		g := sketch("x h y", "x>h x>y")
		g.Vertices[1] = spec.Vertex{ID: "h", Activation: relu}
		return bug{3, at(g, -4), onUnits(func(p *program, _ int, u *unit) {
			if u.passesOn() && u.bias == 0 {
				u.alter(func(_, y float64) float64 {
					p.values[u.sources[0]] = y
					return y
				})
			}
		})}
	}},
	{"unused-input", listed, graph32, "value/graph", "Inputs that feed nothing are pruned, and the later ones move up.", func(*drawer) bug {
		return bug{3, at(sketch("x1 x2 y", "x2>y"), 1, 2), onLoad(func(p *program) {
			fanOuts := p.fanOuts()
			slices.SortStableFunc(p.inputs, func(a, b int) int { return min(fanOuts[b], 1) - min(fanOuts[a], 1) })
		})}
	}},
	{"dead-end", listed, graph64, "value/graph", "Every hidden vertex is assumed to have a consumer.", func(*drawer) bug {
		return bug{3, once(sketch("x h y", "x>h x>y")), loadFails(errIndex, func(p *program) bool {
			hidden := p.hidden()
			for v, count := range p.fanOuts() {
				if count == 0 && hidden[v] {
					return true
				}
			}
			return false
		})}
	}},
	{"no-edges", listed, graph32, "value/graph", "A graph without edges is refused.", func(*drawer) bug {
		return bug{2, once(sketch("x y", "")), loadFails(errors.New("the graph is empty"), func(p *program) bool {
			return len(p.network.Graph().Edges) == 0
		})}
	}},
	{"zero-weight", listed, graph64, "compose/graph", "A weight of 0 is taken for a missing field, and gets the default of 1.", func(*drawer) bug {
		return bug{2, once(neuron(identity, 0, 0)), onWeights(func(w float64) float64 { return orDefault(w, 1) })}
	}},
	{"folded-constant", blind, graph32, "value/graph", "A hidden sourceless vertex is folded into its consumers as its bias, without its activation.", func(*drawer) bug {
		g := sketch("x h y", "h>y")
		g.Vertices[1] = spec.Vertex{ID: "h", Bias: -1, Activation: relu}
		return bug{3, once(g), onHidden(func(u *unit) {
			if len(u.sources) == 0 {
				u.activation = identity
			}
		})}
	}},
	{"elided-identity", blind, graph64, "value/graph", "A hidden identity vertex with one edge of weight 1 is bypassed, and its bias with it.", func(*drawer) bug {
		return bug{3, once(chain(2)), onHidden(func(u *unit) {
			if u.passesOn() && u.activation == identity {
				u.bias = 0
			}
		})}
	}},
	{"common-subexpression", blind, graph64, "value/graph", "Vertices with the same sources, weights and bias are merged, whatever their activations.", func(*drawer) bug {
		g := sketch("x y1 y2", "x>y1 x>y2")
		g.Vertices[2].Activation = relu
		return bug{3, at(g, -2), onLoad(func(p *program) {
			type key struct {
				source       int
				weight, bias float64
			}
			seen := map[key]*unit{}
			for v := range p.units {
				if u := &p.units[v]; len(u.weights) > 0 {
					k := key{u.sources[0], u.weights[0], u.bias}
					if twin := seen[k]; twin != nil && slices.Equal(twin.sources, u.sources) && slices.Equal(twin.weights, u.weights) {
						u.activation = twin.activation
					}
					seen[k] = u
				}
			}
		})}
	}},
	{"grouped-alpha", blind, graph32, "value/graph", "A level's vertices are grouped by the activation's name, and share the first one's alpha.", func(d *drawer) bug {
		name := pick(d, "activation", spec.LeakyReLU, spec.ELU)
		g := sketch("x y1 y2", "x>y1 x>y2")
		g.Vertices[1].Activation, g.Vertices[2].Activation = spec.Activation{Name: name, Alpha: 0.5}, spec.Activation{Name: name, Alpha: 2}
		return bug{3, at(g, -2), onLoad(func(p *program) {
			first := map[int]spec.Activation{}
			for v, level := range p.levels() {
				if u := &p.units[v]; u.activation.Name == name {
					if _, ok := first[level]; !ok {
						first[level] = u.activation
					}
					u.activation = first[level]
				}
			}
		})}
	}},
	{"output-as-leaf", blind, graph32, "value/graph", "Outputs are activated last, so a hidden vertex that reads one gets its sum.", func(*drawer) bug {
		g := sketch("x y1 h y2", "x>y1 y1>h h>y2")
		g.Vertices[1].Activation = relu
		return bug{4, at(g, -2), onLoad(func(p *program) {
			hidden, gaps := p.hidden(), make([]float64, len(p.units))
			for _, v := range p.outputs {
				p.units[v].alter(func(x, y float64) float64 {
					gaps[v] = x - y
					return y
				})
			}
			for v := range p.units {
				if u := &p.units[v]; hidden[v] {
					u.alter(func(x, _ float64) float64 {
						for i, w := range u.weights {
							x += w * gaps[u.sources[i]]
						}
						return u.activation.Apply(x)
					})
				}
			}
		})}
	}},
	{"residual-add", blind, graph32, "value/graph", "A vertex with two sources, one of which feeds the other, is taken for a residual sum: the skip's weight is 1.", func(*drawer) bug {
		g := sketch("x h y", "x>h h>y x>y")
		g.Edges[2].Weight = 2
		return bug{3, once(g), onUnits(func(p *program, _ int, u *unit) {
			for i := 0; i < 2 && len(u.weights) == 2; i++ {
				if slices.Contains(p.units[u.sources[1-i]].sources, u.sources[i]) {
					u.weights[i] = 1
				}
			}
		})}
	}},
}

func onHidden(change func(u *unit)) hooks {
	return onLoad(func(p *program) {
		for v, hidden := range p.hidden() {
			if hidden {
				change(&p.units[v])
			}
		}
	})
}

func orDefault(x, fallback float64) float64 {
	if x == 0 {
		return fallback
	}
	return x
}
