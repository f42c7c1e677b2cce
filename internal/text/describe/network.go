package describe

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/spec"
)

// Size says what kind of network n is, and how large.
func Size(n spec.Network) string {
	switch n := n.(type) {
	case *spec.Graph:
		return fmt.Sprintf("a graph of %s and %s", Count(len(n.Vertices), "vertex"), Count(len(n.Edges), "edge"))
	case spec.Layers:
		widths := n.Widths()
		return fmt.Sprintf("%s, of widths %s", Count(len(n), "layer"), List(len(widths), 4, func(i int) string { return strconv.Itoa(widths[i]) }))
	case *spec.Quantized:
		return Size(n.Integers()) + ", in " + Name(string(n.Type))
	}
	return "no network"
}

// Problems returns the ways in which n is invalid.
func Problems(n spec.Network) []spec.Problem {
	if invalid, ok := errors.AsType[*spec.InvalidError](n.Validate()); ok {
		return invalid.Problems
	}
	return nil
}

// WellShaped reports whether n can be turned into a graph, valid or not.
func WellShaped(n spec.Network) bool {
	_, graph := n.(*spec.Graph)
	return graph || !slices.ContainsFunc(Problems(n), func(p spec.Problem) bool { return p.Reason == spec.Shape })
}

// Network spells n as equations, followed by what makes it invalid. A large one keeps only its ends and the output at focus.
func Network(n spec.Network, focus int) []string {
	if n == nil {
		return nil
	}
	var lines []string
	ls, layered := n.(spec.Layers)
	switch q, quantized := n.(*spec.Quantized); {
	case quantized:
		lines = quantizedLayers(q, focus)
	case !layered:
		lines = append(equations(n.Graph(), focus), edgeOrder(n.Graph())...)
	case WellShaped(ls) && len(ls.Theta()) <= 16:
		lines = equations(ls.Graph(), focus)
	default:
		lines = matrices(ls, focus)
	}
	problems := Problems(n)
	return append(lines, Elide(len(problems), 2, func(i int) string { return "invalid: " + Clip(problems[i].String(), 240) }, more)...)
}

// Activation spells a's name, and its alpha if it has one.
func Activation(a spec.Activation) string {
	if a.HasAlpha() {
		return fmt.Sprintf("%s[alpha %s]", a.Name, Number(a.Alpha))
	}
	if a.Custom != nil {
		return Name(cmp.Or(a.Name, "custom"))
	}
	return Name(a.Name)
}

// Labels maps each of ids to its positions, counting from 1. Only an invalid network has more than one.
func Labels(ids []string) map[string][]int {
	labels := make(map[string][]int, len(ids))
	for i, id := range ids {
		labels[id] = append(labels[id], i+1)
	}
	return labels
}

// Role returns "input 2", or "output 1, 3" for a vertex that is labelled twice.
func Role(kind string, labels []int) string {
	return kind + " " + List(len(labels), 2, func(i int) string { return strconv.Itoa(labels[i]) })
}

// equations has a line for each vertex, in order. A stretch of inputs shares one.
func equations(g *spec.Graph, focus int) []string {
	inputs, outputs, incoming := Labels(g.Inputs), Labels(g.Outputs), map[string][]spec.Edge{}
	for _, e := range g.Edges {
		incoming[e.To] = append(incoming[e.To], e)
	}
	computes := func(v spec.Vertex) bool {
		return inputs[v.ID] == nil || incoming[v.ID] != nil || v != spec.Vertex{ID: v.ID}
	}
	label := func(i int) int { // of an input that is nothing else
		if v := g.Vertices[i]; !computes(v) && len(inputs[v.ID]) == 1 && outputs[v.ID] == nil {
			return inputs[v.ID][0]
		}
		return -1
	}
	starts := runs(len(g.Vertices), func(i int) bool { return label(i) == label(i-1)+1 })
	vertex := slices.IndexFunc(g.Vertices, func(v spec.Vertex) bool { return slices.Contains(outputs[v.ID], focus+1) })
	return elideRuns(starts, 6, vertex, func(from, to int) string {
		v := g.Vertices[from]
		if to-from > 1 {
			return fmt.Sprintf("%s ... %s = inputs %d to %d", Name(v.ID), Name(g.Vertices[to-1].ID), label(from), label(to-1))
		}
		sides := []string{Name(v.ID)}
		if inputs[v.ID] != nil {
			sides = append(sides, Role("input", inputs[v.ID]))
		}
		if computes(v) {
			sides = append(sides, fmt.Sprintf("%s(%s)", Activation(v.Activation), sum(incoming[v.ID], v.Bias)))
		}
		if outputs[v.ID] != nil {
			sides = append(sides, Role("output", outputs[v.ID]))
		}
		return strings.Join(sides, " = ")
	}, func(from, to int) string { return fmt.Sprintf("... %s more vertices ...", Integer(to-from)) })
}

// sum spells the terms in edge order, and then the bias. A long sum keeps its ends and some terms that are not 0.
func sum(edges []spec.Edge, bias float64) string {
	var wanted []int
	for i, e := range edges {
		if e.Weight != 0 && len(wanted) < 3 {
			wanted = append(wanted, i)
		}
	}
	terms := Elide(len(edges), 3,
		func(i int) string { return signed(edges[i].Weight) + "*" + Name(edges[i].From) },
		func(from, to int) string { return "+ " + more(from, to) }, wanted...)
	if len(terms) == 0 || !same(bias, 0) {
		terms = append(terms, signed(bias))
	}
	text := strings.Join(terms, " ")
	return strings.TrimPrefix(text[:1], "+") + text[2:]
}

func signed(x float64) string {
	digits := strings.TrimPrefix(Number(math.Abs(x)), "+")
	if math.Signbit(x) && !math.IsNaN(x) {
		return "- " + digits
	}
	return "+ " + digits
}

// edgeOrder lists the edges if the equations do not imply them all, in their order.
func edgeOrder(g *spec.Graph) []string {
	position := make(map[string]int, len(g.Vertices))
	for i, v := range g.Vertices {
		position[v.ID] = i + 1
	}
	last := 1
	for _, e := range g.Edges {
		if position[e.To] < last {
			return []string{"edges as listed: " + List(len(g.Edges), 4, func(i int) string {
				return Name(g.Edges[i].From) + "->" + Name(g.Edges[i].To)
			})}
		}
		last = position[e.To]
	}
	return nil
}

func matrices(ls spec.Layers, focus int) []string {
	return layerBlocks(len(ls), focus, func(i int, from, to string, row int) string {
		return fmt.Sprintf("%s = %s(W %s + b)\n  W: %s\n  b: %s", to, Activation(ls[i].Activation), from,
			strings.Join(Rows(ls[i].Weights, row), "\n     "), Row(ls[i].Biases, row))
	})
}

// layerBlocks spells the first and last layers. Each gets the names of its inputs and outputs, and the row to keep.
func layerBlocks(depth, focus int, block func(i int, from, to string, row int) string) []string {
	blocks := Elide(depth, 2, func(i int) string {
		from, to, row := fmt.Sprint("h", i), fmt.Sprint("h", i+1), -1
		if i == 0 {
			from = "x"
		}
		if i == depth-1 {
			to, row = "y", focus
		}
		return block(i, from, to, row)
	}, func(from, to int) string { return fmt.Sprintf("... %s more layers ...", Integer(to-from)) })
	var lines []string
	for _, block := range blocks {
		lines = append(lines, strings.Split(block, "\n")...)
	}
	return lines
}
