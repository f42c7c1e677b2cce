package faults

import (
	"errors"
	"slices"

	"example.com/ffcheck/spec"
)

var errCycle = errors.New("the graph has a cycle")

// cycleFaults miss a cycle, or see one that is not there.
var cycleFaults = []entry{
	{"self-loop", listed, graph64, "reject/cycle", "The search for cycles looks for components of two or more vertices.", func(*drawer) bug {
		return bug{2, once(sketch("x y", "y>y")), missesCycles(func(_ *spec.Graph, e spec.Edge) bool { return e.From != e.To })}
	}},
	{"cycle-overflows", listed, graph32, "reject/cycle", "There is no check, and a recursive walk follows a cycle until the stack is full.", func(*drawer) bug {
		return bug{2, once(sketch("x y", "y>y")), unchecked(spec.Cycle, errStack, always)}
	}},
	{"cycle-hangs", listed, graph64, "reject/cycle", "Only self-loops are checked, and the scheduler waits for ever for any other cycle.", func(*drawer) bug {
		return bug{3, once(sketch("x h y", "h>y y>h")), hanging(missesCycles(func(_ *spec.Graph, e spec.Edge) bool { return e.From == e.To }))}
	}},
	{"cycle-off-outputs", listed, graph32, "reject/cycle", "The search starts from the outputs, and misses a cycle that feeds none.", func(*drawer) bug {
		return bug{3, once(sketch("x h y", "h>h")), unchecked(spec.Cycle, nil, func(n spec.Network) bool {
			g := n.Graph()
			seen := distances(neighbours(g, true), g.Outputs, len(g.Vertices))
			return acyclic(g, func(e spec.Edge) bool { return seen[e.To] > 0 })
		})}
	}},
	{"cycle-off-inputs", listed, graph64, "reject/cycle", "The search starts from the inputs, and misses a longer cycle that none feeds.", func(*drawer) bug {
		return bug{3, once(sketch("x h y", "h>y y>h")), unchecked(spec.Cycle, nil, func(n spec.Network) bool {
			g := n.Graph()
			seen := distances(neighbours(g, false), g.Inputs, len(g.Vertices))
			return acyclic(g, func(e spec.Edge) bool { return seen[e.From] > 0 || e.From == e.To })
		})}
	}},
	{"cycle-through-output", listed, graph32, "reject/cycle", "The search stops at an output.", func(*drawer) bug {
		return bug{2, once(sketch("x y", "y>y")), missesCycles(func(g *spec.Graph, e spec.Edge) bool { return !slices.Contains(g.Outputs, e.From) })}
	}},
	{"false-cycle", listed, graph64, "value/graph", "A vertex that the search from the first input reaches twice is called a cycle.", func(*drawer) bug {
		return bug{3, once(sketch("x h y", "x>h h>y x>y")), loadFails(errCycle, func(p *program) bool {
			reached := make([]bool, len(p.units))
			reached[p.inputs[0]] = true
			for v, u := range p.units {
				for _, source := range u.sources {
					if reached[source] && reached[v] {
						return true
					}
					reached[v] = reached[v] || reached[source]
				}
			}
			return false
		})}
	}},
	{"long-cycle", blind, graph64, "reject/cycle", "The search for a way back gives up after a fixed number of steps.", func(d *drawer) bug {
		length := d.size("length", 3, 512)
		g := chain(length).Graph()
		g.Edges = append(g.Edges, spec.Edge{From: g.Outputs[0], To: g.Vertices[1].ID, Weight: 1})
		return bug{length + 1, once(g), unchecked(spec.Cycle, nil, func(n spec.Network) bool {
			g := n.Graph()
			position, heads := positions(g), neighbours(g, false)
			return !slices.ContainsFunc(g.Edges, func(e spec.Edge) bool { // every cycle has an edge against the order
				return position[e.From] >= position[e.To] && distances(heads, []string{e.To}, length-1)[e.From] > 0
			})
		})}
	}},
	{"weightless-cycle", blind, graph32, "reject/cycle", "Edges of weight 0 are pruned before the search for cycles.", func(*drawer) bug {
		g := sketch("x y", "y>y")
		g.Edges[0].Weight = 0
		return bug{2, once(g), missesCycles(func(_ *spec.Graph, e spec.Edge) bool { return e.Weight != 0 })}
	}},
}

// missesCycles accepts a graph unless the edges that the search follows form a cycle.
func missesCycles(follows func(g *spec.Graph, e spec.Edge) bool) hooks {
	return unchecked(spec.Cycle, nil, func(n spec.Network) bool {
		g := n.Graph()
		return acyclic(g, func(e spec.Edge) bool { return follows(g, e) })
	})
}

func acyclic(g *spec.Graph, follows func(spec.Edge) bool) bool {
	part := *g
	part.Edges = slices.DeleteFunc(slices.Clone(g.Edges), func(e spec.Edge) bool { return !follows(e) })
	invalid, ok := errors.AsType[*spec.InvalidError](part.Validate())
	return !ok || !invalid.Has(spec.Cycle)
}

func neighbours(g *spec.Graph, backwards bool) map[string][]string {
	next := map[string][]string{}
	for _, e := range g.Edges {
		if backwards {
			e.From, e.To = e.To, e.From
		}
		next[e.From] = append(next[e.From], e.To)
	}
	return next
}

// distances returns the number of vertices on the shortest path from a start to each vertex, up to most.
func distances(next map[string][]string, starts []string, most int) map[string]int {
	distance, queue := map[string]int{}, slices.Clone(starts)
	for _, id := range starts {
		distance[id] = 1
	}
	for ; len(queue) > 0 && distance[queue[0]] < most; queue = queue[1:] {
		for _, id := range next[queue[0]] {
			if distance[id] == 0 {
				distance[id], queue = distance[queue[0]]+1, append(queue, id)
			}
		}
	}
	return distance
}
