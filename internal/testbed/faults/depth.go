package faults

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// depthFaults depend on depth, on the span of an edge, or on the number of paths.
var depthFaults = []entry{
	{"recursion-limit", listed, graph64, "value/large", "A recursive walk overflows the stack on a long path.", func(d *drawer) bug {
		n := d.size("depth", 50, maxDepth)
		return bug{n + 1, once(chain(n)), loadFails(errStack, func(p *program) bool { return slices.Max(p.levels()) >= n })}
	}},
	{"sweep-limit", listed, graph32, "value/large", "Values spread one level a sweep, for a fixed number of sweeps.", func(d *drawer) bug {
		n := d.size("depth", 8, maxDepth)
		return bug{n + 1, once(chain(n)), onLoad(func(p *program) {
			for v, level := range p.levels() {
				if level >= n {
					p.units[v].skip()
				}
			}
		})}
	}},
	{"layer-table", listed, layers32, "value/large", "The table of biases has room for a fixed number of layers.", func(d *drawer) bug {
		n := d.size("depth", 6, maxDepth)
		return bug{n + 1, once(chain(n)), onLayers(func(_ *program, i, _ int, layer []unit) {
			if i >= n-1 {
				dropBiases(layer)
			}
		})}
	}},
	{"ring-buffer", listed, graph64, "value/large", "Values live in a ring, so a long edge reads a later vertex's.", func(d *drawer) bug {
		slots := d.size("slots", 8, maxDepth-1)
		return bug{slots + 2, once(chainWithSkip(slots + 1)), onUnits(func(_ *program, v int, u *unit) {
			for i, source := range u.sources {
				u.sources[i] += max(v-1-source, 0) / slots * slots
			}
		})}
	}},
	{"level-window", blind, graph32, "value/large", "Only the last few levels' buffers are kept, so an edge that skips more reads zeros.", func(d *drawer) bug {
		n := d.size("levels", 3, maxDepth)
		return bug{n + 1, once(chainWithSkip(n)), onLoad(func(p *program) {
			levels := p.levels()
			for v, u := range p.units {
				for i := range u.weights {
					if levels[v]-levels[u.sources[i]] >= n {
						u.weights[i] = 0
					}
				}
			}
		})}
	}},
	{"path-count", listed, graph64, "value/large", "Each output is expanded into a tree, with one leaf for every path.", func(d *drawer) bug {
		k := d.between("log2 paths", 16, 32)
		g := chain(k + 1).Graph() // with every edge, n vertices have 2^(n-2) paths from end to end
		for v, head := range g.Vertices {
			for _, tail := range g.Vertices[:max(v-1, 0)] {
				g.Edges = append(g.Edges, spec.Edge{From: tail.ID, To: head.ID, Weight: 1})
			}
		}
		return bug{k + 2, once(g), loadFails(errMemory, func(p *program) bool {
			paths := make([]float64, len(p.units))
			for v, u := range p.units {
				for _, source := range u.sources {
					paths[v] += paths[source]
				}
				paths[v] = max(paths[v], 1)
			}
			return slices.ContainsFunc(p.outputs, func(v int) bool { return paths[v] >= math.Ldexp(1, k) })
		})}
	}},
	{"unrolled-layers", blind, mlp64, "value/large", "The loop over layers is unrolled, and one remainder skips the last hidden activation.", func(d *drawer) bug {
		unroll := pick(d, "unroll", 2, 4, 8)
		residue := d.between("residue", 1, unroll-1)
		ls := chain(unroll + residue)
		for i := range len(ls) - 1 {
			ls[i].Activation, ls[i].Biases[0] = relu, -1
		}
		return bug{len(ls) + 1, at(ls, 0), onLayers(func(p *program, i, _ int, layer []unit) {
			if depth := len(p.layers); depth > unroll && depth%unroll == residue && i == depth-2 {
				setActivation(layer, identity)
			}
		})}
	}},
}

// chainWithSkip returns a chain, with one more edge from its input to its output.
func chainWithSkip(depth int) *spec.Graph {
	g := chain(depth).Graph()
	g.Edges = append(g.Edges, spec.Edge{From: g.Inputs[0], To: g.Outputs[0], Weight: 1})
	return g
}
