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
	// Inputs and Outputs are by label.
	Inputs, Outputs []int
	// EdgesSorted says that the edges are listed as [TidyEdges] leaves them.
	EdgesSorted bool
}

// NewIndex returns the index of g, which may be invalid.
func NewIndex(g *spec.Graph) *Index {
	n := len(g.Vertices)
	x := &Index{Position: make(map[string]int, n), Sources: make([][]int, n), Heads: make([][]int, n)}
	for v, vertex := range g.Vertices {
		x.Position[vertex.ID] = v
	}
	ends, degrees := make([][2]int, 0, len(g.Edges)), make([][2]int, n)
	head, knownHead := 0, false
	for i, e := range g.Edges {
		if i == 0 || e.To != g.Edges[i-1].To {
			head, knownHead = x.Position[e.To]
		}
		if tail, knownTail := x.Position[e.From]; knownTail && knownHead {
			x.EdgesSorted = (len(ends) == 0 || x.EdgesSorted && slices.Compare(ends[len(ends)-1][:], []int{head, tail}) <= 0)
			ends = append(ends, [2]int{head, tail})
			degrees[head][0]++
			degrees[tail][1]++
		}
	}
	x.EdgesSorted = x.EdgesSorted || len(ends) == 0
	block := make([]int, 2*len(ends))
	for v, degree := range degrees {
		in, out := degree[0], degree[1]
		x.Sources[v], x.Heads[v], block = block[:0:in], block[in:in:in+out], block[in+out:]
	}
	for _, e := range ends {
		x.Sources[e[0]], x.Heads[e[1]] = append(x.Sources[e[0]], e[1]), append(x.Heads[e[1]], e[0])
	}
	x.Inputs, x.IsInput = x.find(g.Inputs)
	x.Outputs, x.IsOutput = x.find(g.Outputs)
	return x
}

func (x *Index) find(ids []string) (positions []int, marks []bool) {
	positions, marks = make([]int, 0, len(ids)), make([]bool, len(x.Sources))
	for _, id := range ids {
		if v, known := x.Position[id]; known {
			positions, marks[v] = append(positions, v), true
		}
	}
	return positions, marks
}

// IsSink reports whether v is an output that feeds nothing.
func (x *Index) IsSink(v int) bool { return x.IsOutput[v] && len(x.Heads[v]) == 0 }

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
	queue := make([]int, 0, len(starts))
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
