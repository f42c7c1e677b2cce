package edit

import (
	"slices"

	"example.com/ffcheck/spec"
)

// An Index is a graph's structure by position in the order. It leaves out whatever names no vertex.
type Index struct {
	Position          map[string]int
	Sources, Heads    [][]int
	IsInput, IsOutput []bool
}

// NewIndex returns the index of g, which may be invalid.
func NewIndex(g *spec.Graph) *Index {
	n := len(g.Vertices)
	x := &Index{make(map[string]int, n), make([][]int, n), make([][]int, n), make([]bool, n), make([]bool, n)}
	for v, vertex := range g.Vertices {
		x.Position[vertex.ID] = v
	}
	for _, e := range g.Edges {
		tail, knownTail := x.Position[e.From]
		if head, knownHead := x.Position[e.To]; knownTail && knownHead {
			x.Sources[head], x.Heads[tail] = append(x.Sources[head], tail), append(x.Heads[tail], head)
		}
	}
	mark := func(marks []bool, ids []string) {
		for _, id := range ids {
			if v, known := x.Position[id]; known {
				marks[v] = true
			}
		}
	}
	mark(x.IsInput, g.Inputs)
	mark(x.IsOutput, g.Outputs)
	return x
}

// Levels returns the longest path into each vertex, along edges that follow the order.
func (x *Index) Levels() []int {
	levels := make([]int, len(x.Sources))
	for v, sources := range x.Sources {
		for _, u := range sources {
			if u < v {
				levels[v] = max(levels[v], levels[u]+1)
			}
		}
	}
	return levels
}

// Live marks the vertices that reach an output.
func (x *Index) Live() []bool { return reach(x.IsOutput, x.Sources) }

// Fed marks the vertices that an input reaches.
func (x *Index) Fed() []bool { return reach(x.IsInput, x.Heads) }

func reach(starts []bool, neighbours [][]int) []bool {
	reached := slices.Clone(starts)
	var queue []int
	for v, start := range starts {
		if start {
			queue = append(queue, v)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, v := range neighbours[queue[i]] {
			if !reached[v] {
				reached[v], queue = true, append(queue, v)
			}
		}
	}
	return reached
}

// Sorted returns an allowed order, in which pick chooses among the vertices that are ready.
// Cycles, and what follows them, are left out.
func (x *Index) Sorted(pick func(ready []int) int) []int {
	waiting := make([]int, len(x.Sources))
	var order, ready []int
	for v, sources := range x.Sources {
		if waiting[v] = len(sources); waiting[v] == 0 {
			ready = append(ready, v)
		}
	}
	for len(ready) > 0 {
		i, last := pick(ready), len(ready)-1
		v := ready[i]
		ready[i] = ready[last]
		order, ready = append(order, v), ready[:last]
		for _, head := range x.Heads[v] {
			if waiting[head]--; waiting[head] == 0 {
				ready = append(ready, head)
			}
		}
	}
	return order
}

// Reordered returns g with its vertices in that order. It shares the rest of g.
func Reordered(g *spec.Graph, order []int) *spec.Graph {
	reordered := *g
	reordered.Vertices = Permuted(g.Vertices, order)
	return &reordered
}

// InOrder returns an acyclic graph with its vertices in an allowed order.
func InOrder(g *spec.Graph) *spec.Graph {
	return Reordered(g, NewIndex(g).Sorted(func([]int) int { return 0 }))
}

// Permuted returns the items at those places.
func Permuted[T any](items []T, places []int) []T {
	permuted := make([]T, len(places))
	for i, place := range places {
		permuted[i] = items[place]
	}
	return permuted
}
