package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A recipe makes a network: layers of some widths, an evolved graph of some edges, or a user's own.
//
// Stored baselines depend on every number made here. So this file uses its own random numbers,
// and only operations that IEEE 754 fixes, with conversions that keep Go from fusing them.
type recipe struct {
	name           string
	widths         []int
	edges          int
	hidden, output spec.Activation
	// step, if set, makes the layers an exact twin, whose values are its multiples.
	step float64

	own   spec.Network
	file  func(spec.Info) (*spec.ONNXFile, error)
	folds bool
}

func layered(name, activation string, widths ...int) *recipe {
	return &recipe{name: name, widths: widths, hidden: spec.Named(activation), output: spec.Named(spec.Identity)}
}

func evolved(name string, edges int) *recipe {
	return &recipe{name: name, edges: edges, hidden: spec.Named(spec.Tanh), output: spec.Named(spec.Tanh)}
}

func (r *recipe) build() spec.Network {
	switch {
	case r.own != nil:
		return r.own.Clone()
	case r.edges > 0:
		return r.evolve()
	case r.step > 0:
		return r.exactLayers()
	}
	return r.layers()
}

// shape describes the network in a few words.
func (r *recipe) shape() string {
	switch n := r.own.(type) {
	case spec.Layers:
		return spellWidths(n.Widths())
	case *spec.Quantized:
		return spellWidths(n.Integers().Widths()) + ", " + string(n.Type)
	}
	switch {
	case r.own != nil:
		return fmt.Sprintf("graph of %d edges", countEdges(r.own))
	case r.edges > 0:
		return fmt.Sprintf("graph of %d edges, %s", r.edges, r.hidden.Name)
	case r.output.Name != spec.Identity:
		return fmt.Sprintf("%s, %s throughout", spellWidths(r.widths), r.hidden.Name)
	}
	return spellWidths(r.widths) + ", " + r.hidden.Name
}

// spellWidths writes four or more equal widths in a row as one: 5-50x6-5.
func spellWidths(widths []int) string {
	var parts []string
	for len(widths) > 0 {
		part, run := strconv.Itoa(widths[0]), 1
		for run < len(widths) && widths[run] == widths[0] {
			run++
		}
		if run > 3 {
			part += "x" + strconv.Itoa(run)
		} else {
			run = 1
		}
		parts, widths = append(parts, part), widths[run:]
	}
	return strings.Join(parts, "-")
}

func countEdges(n spec.Network) int {
	_, edges := edit.Size(n)
	return edges
}

// drawWeight returns the weight of one of fanIn edges from a source with that activation, and what it adds to the bias.
func drawWeight(random *splitMix, source spec.Activation, fanIn int) (weight, bias float64) {
	s := activation.Named(cmp.Or(source.Name, spec.Identity)) // an input has none
	weight = spec.Float32.Round(random.signed() * float64(s.Gain*math.Sqrt(3/float64(fanIn))))
	return weight, float64(-weight * s.Centre)
}

func (r *recipe) layers() spec.Layers {
	random, source := seeded(r.widths...), spec.Activation{}
	ls := make(spec.Layers, len(r.widths)-1)
	for i := range ls {
		ls[i].Activation = r.hidden
		for range r.widths[i+1] {
			row, bias := make([]float64, r.widths[i]), float64(random.signed()/4)
			for k := range row {
				weight, shift := drawWeight(random, source, len(row))
				row[k], bias = weight, bias+shift
			}
			ls[i].Weights, ls[i].Biases = append(ls[i].Weights, row), append(ls[i].Biases, spec.Float32.Round(bias))
		}
		source = r.hidden
	}
	ls[len(ls)-1].Activation = r.output
	return ls
}

// evolve grows a graph as NEAT does: each mutation splits an edge with a new vertex, or joins two vertices.
func (r *recipe) evolve() *spec.Graph {
	const inputs, outputs = 8, 4
	random := seeded(r.edges)
	// Edges lead from a lower rank to a higher.
	ranks := append(make([]float64, inputs), slices.Repeat([]float64{1}, outputs)...)
	var edges [][2]int
	joined := map[[2]int]bool{}
	join := func(from, to int) {
		if e := [2]int{from, to}; ranks[from] < ranks[to] && !joined[e] {
			edges, joined[e] = append(edges, e), true
		}
	}
	for i := range inputs {
		join(i, inputs+i%outputs)
	}
	for len(edges) < r.edges {
		if random.below(7) > 0 {
			join(random.below(len(ranks)), random.below(len(ranks)))
			continue
		}
		e, v := &edges[random.below(len(edges))], len(ranks)
		from, to := e[0], e[1]
		ranks = append(ranks, (ranks[from]+ranks[to])/2)
		delete(joined, *e)
		e[1], joined[[2]int{from, v}] = v, true
		join(v, to)
	}

	g, fanIn, order := &spec.Graph{}, make([]int, len(ranks)), make([]int, len(ranks))
	vertices := make([]spec.Vertex, len(ranks))
	for v := range vertices {
		order[v], vertices[v].ID = v, "v"+strconv.Itoa(v)
		if v < inputs {
			g.Inputs = append(g.Inputs, vertices[v].ID)
			continue
		}
		if v < inputs+outputs {
			g.Outputs = append(g.Outputs, vertices[v].ID)
		}
		vertices[v].Bias, vertices[v].Activation = float64(random.signed()/4), r.hidden
	}
	for _, e := range edges {
		fanIn[e[1]]++
	}
	for _, e := range edges {
		from, to := vertices[e[0]], &vertices[e[1]]
		weight, shift := drawWeight(random, from.Activation, fanIn[e[1]])
		to.Bias += shift
		g.Edges = append(g.Edges, spec.Edge{From: from.ID, To: to.ID, Weight: weight})
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	for _, v := range order {
		vertices[v].Bias = spec.Float32.Round(vertices[v].Bias)
		g.Vertices = append(g.Vertices, vertices[v])
	}
	return g
}
