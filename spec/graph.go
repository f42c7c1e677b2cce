package spec

import "slices"

// A Graph is a feedforward graph (clause 1).
type Graph struct {
	// Inputs and Outputs label vertices by their coordinates. Other vertices are hidden.
	Inputs, Outputs []string
	// Vertices are in the graph's order: each edge's tail comes before its head.
	Vertices []Vertex
	Edges    []Edge
}

// A Vertex of a graph. An input has only an ID.
type Vertex struct {
	ID         string
	Bias       float64
	Activation Activation
}

// bare reports whether v has only an ID, as an input should.
func (v Vertex) bare() bool { return v == Vertex{ID: v.ID} }

// An Edge carries the value of From, times Weight, into the sum of To.
type Edge struct {
	From, To string
	Weight   float64
}

// Dims returns the number of inputs and outputs.
func (g *Graph) Dims() (d, r int) { return len(g.Inputs), len(g.Outputs) }

// Graph returns g.
func (g *Graph) Graph() *Graph { return g }

// Clone returns a deep copy, which is a *Graph.
func (g *Graph) Clone() Network {
	return &Graph{slices.Clone(g.Inputs), slices.Clone(g.Outputs), slices.Clone(g.Vertices), slices.Clone(g.Edges)}
}

// Theta returns the weights in edge order, then the biases in vertex order.
func (g *Graph) Theta() []float64 { return theta(g) }

// SetTheta replaces the weights and biases, laid out as by Theta.
func (g *Graph) SetTheta(theta []float64) error { return setTheta(g, theta) }

// Depth returns the number of edges on the longest path. Cycles, and what follows them, do not count.
func (g *Graph) Depth() int {
	levels, _ := g.link().levels()
	return slices.Max(append(levels, 0))
}

func (g *Graph) parameters(visit func(*float64)) {
	for i := range g.Edges {
		visit(&g.Edges[i].Weight)
	}
	isInput := setOf(g.Inputs)
	for i, v := range g.Vertices {
		if !isInput[v.ID] {
			visit(&g.Vertices[i].Bias)
		}
	}
}

func (g *Graph) activations(visit func(*Activation)) {
	for i, v := range g.Vertices {
		if v.Activation != (Activation{}) {
			visit(&g.Vertices[i].Activation)
		}
	}
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
