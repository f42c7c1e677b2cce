package faults

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ffcheck/spec"
)

// orderFaults depend on the order of vertices or edges, on labels, or on names.
var orderFaults = []entry{
	{"outputs-last", listed, graph64, "order/vertices", "Evaluation ends with the output that has the last label.", func(*drawer) bug {
		return bug{3, once(sketch("x y2 y1", "")), onUnits(func(p *program, v int, u *unit) {
			if v > p.outputs[len(p.outputs)-1] {
				u.skip()
			}
		})}
	}},
	{"inputs-first", listed, graph32, "order/vertices", "Evaluation starts at position d, as if the inputs came first.", func(*drawer) bug {
		return bug{2, once(sketch("y x", "")), onUnits(func(p *program, v int, u *unit) {
			if v < len(p.inputs) {
				u.skip()
			}
		})}
	}},
	{"input-labels", listed, graph64, "order/labels", "Inputs are filled in the order of the vertices, not of their labels.", func(*drawer) bug {
		return bug{3, at(sketch("x2 x1 y", "x1>y"), 1, 2), onLoad(func(p *program) { slices.Sort(p.inputs) })}
	}},
	{"outputs-by-name", listed, graph32, "order/labels", "Outputs pass through a sorted map, so y10 comes before y2.", func(*drawer) bug {
		g := sketch("x y2 y10", "x>y2")
		slices.Reverse(g.Outputs)
		return bug{3, once(g), onLoad(func(p *program) {
			vertices := p.network.Graph().Vertices
			slices.SortFunc(p.outputs, func(a, b int) int { return cmp.Compare(vertices[a].ID, vertices[b].ID) })
		})}
	}},
	{"grouped-edges", listed, graph64, "order/edges", "Edges are assumed to be grouped by head: a second run of them replaces the first.", func(*drawer) bug {
		return bug{3, once(sketch("x h y", "x>y x>h h>y")), onLoad(func(p *program) {
			g := p.network.Graph()
			position, seen := positions(g), make([]int, len(p.units))
			for i, e := range g.Edges {
				v := position[e.To]
				if i > 0 && g.Edges[i-1].To != e.To {
					clear(p.units[v].weights[:min(seen[v], len(p.units[v].weights))])
				}
				seen[v]++
			}
		})}
	}},
	{"sorted-sources", listed, graph32, "order/edges", "A vertex's sources are sorted for locality, but not its weights.", func(*drawer) bug {
		g := sketch("x1 x2 y", "x2>y x1>y")
		g.Edges[0].Weight = 2
		return bug{3, at(g, 1, 2), onUnits(func(_ *program, _ int, u *unit) { slices.Sort(u.sources) })}
	}},
	{"order-trusted", listed, graph64, "reject/order", "The order is not checked, so a vertex may read one that is yet to be computed.", func(*drawer) bug {
		return bug{3, once(sketch("x y h", "h>y")), unchecked(spec.Order, nil, always)}
	}},
	{"short-names", blind, graph64, "order/labels", "Names are looked up in a table that keeps only their first bytes.", func(d *drawer) bug {
		n := pick(d, "bytes", 7, 8, 15, 16, 31, 32, 63)
		prefix := strings.Repeat("n", n)
		return bug{2, once(pair(prefix+"1", prefix+"2")), confusesNames(func(id string) string { return id[:min(n, len(id))] })}
	}},
	{"name-case", blind, graph32, "order/labels", "Names are looked up without regard to case.", func(*drawer) bug {
		return bug{2, once(pair("a", "A")), confusesNames(strings.ToLower)}
	}},
}

// pair returns an input and an output with those names, joined by an edge.
func pair(input, output string) *spec.Graph {
	return &spec.Graph{
		Inputs: []string{input}, Outputs: []string{output},
		Vertices: []spec.Vertex{{ID: input}, {ID: output, Activation: identity}},
		Edges:    []spec.Edge{{From: input, To: output, Weight: 1}},
	}
}

// confusesNames makes an edge read the last vertex whose name has the same key as its tail's.
func confusesNames(key func(id string) string) hooks {
	return onLoad(func(p *program) {
		vertices, last := p.network.Graph().Vertices, map[string]int{}
		keys := make([]string, len(vertices))
		for v, vertex := range vertices {
			keys[v] = key(vertex.ID)
			last[keys[v]] = v
		}
		for _, u := range p.units {
			for i, source := range u.sources {
				u.sources[i] = last[keys[source]]
			}
		}
	})
}
