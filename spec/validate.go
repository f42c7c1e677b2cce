package spec

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Validate returns nil, or an [*InvalidError] with every reason that applies.
// No order suits a cycle, so a graph that has one is not also reported for its order.
func (g *Graph) Validate() error {
	var e InvalidError
	if g == nil {
		return errNoNetwork
	}
	l := g.link()
	isInput := g.validateLabels(l, &e)
	g.validateVertices(l, isInput, &e)
	g.validateEdges(l, isInput, &e)
	g.validateOrder(l, &e)
	return e.orNil()
}

func (g *Graph) validateLabels(l *links, e *InvalidError) (isInput []bool) {
	mark := func(ids []string, role string, none Reason) []bool {
		if len(ids) == 0 {
			e.add(none, "the graph has no "+role)
		}
		marked := make([]bool, l.size())
		for _, id := range ids {
			switch v := l.find(id); {
			case v < 0:
				e.add(UnknownVertex, "the "+role+" %q is not a vertex", id)
			case marked[v]:
				e.add(DuplicateLabel, "%q is listed as an "+role+" twice", id)
			default:
				marked[v] = true
			}
		}
		return marked
	}
	isInput = mark(g.Inputs, "input", NoInputs)
	for v, isOutput := range mark(g.Outputs, "output", NoOutputs) {
		if isOutput && isInput[v] {
			e.add(InputIsOutput, "%q is both an input and an output", g.Vertices[v].ID)
		}
	}
	return isInput
}

func (g *Graph) validateVertices(l *links, isInput []bool, e *InvalidError) {
	for i, v := range g.Vertices {
		first := i
		if len(l.position) < len(g.Vertices) {
			first = l.position[v.ID]
		}
		if first != i {
			e.add(DuplicateVertex, "%q is listed twice", v.ID)
		}
		switch {
		case isInput[first] && !v.bare():
			e.add(InputHasParameters, "the input %q has a bias or an activation", v.ID)
		case !isInput[first] && !v.Activation.known():
			e.add(UnknownActivation, "%q has the activation "+strings.ReplaceAll(strconv.Quote(v.Activation.Name), "%", "%%"), v.ID)
		}
		if !finite(v.Bias) || !v.Activation.finite() {
			e.add(NonFinite, "the bias or alpha of %q is not a real number", v.ID)
		}
	}
}

func (g *Graph) validateEdges(l *links, isInput []bool, e *InvalidError) {
	for i, edge := range g.Edges {
		if l.tails[i] < 0 {
			e.add(UnknownVertex, "%q is not a vertex, but has an edge to %q", edge.From, edge.To)
		}
		if l.heads[i] < 0 {
			e.add(UnknownVertex, "%q is not a vertex, but has an edge from %q", edge.To, edge.From)
		} else if isInput[l.heads[i]] {
			e.add(EdgeIntoInput, "the edge %q -> %q ends at an input", edge.From, edge.To)
		}
		if !finite(edge.Weight) {
			e.add(NonFinite, "the weight of %q -> %q is not a real number", edge.From, edge.To)
		}
	}
	lastTail := make([]int32, l.size())
	for tail := range int32(l.size()) {
		for _, head := range l.headsOf(tail) {
			if lastTail[head] == tail+1 {
				e.add(DuplicateEdge, "the edge %q -> %q is listed twice", g.Vertices[tail].ID, g.Vertices[head].ID)
			}
			lastTail[head] = tail + 1
		}
	}
}

func (g *Graph) validateOrder(l *links, e *InvalidError) {
	var backward []int
	for i := range g.Edges {
		if l.joined(i) && l.tails[i] >= l.heads[i] {
			backward = append(backward, i)
		}
	}
	if len(backward) == 0 {
		return
	}
	cycles := l.cycles()
	for _, cycle := range cycles {
		if !e.admit(Cycle) {
			continue
		}
		var path []string
		for _, v := range append(cycle, cycle[0]) {
			path = append(path, g.Vertices[v].ID)
		}
		e.Problems = append(e.Problems, Problem{Cycle, path, describePath(path)})
	}
	if len(cycles) == 0 {
		for _, i := range backward {
			e.add(Order, "%q feeds %q, but comes after it", g.Edges[i].From, g.Edges[i].To)
		}
	}
}

func describePath(path []string) string {
	const longest = 100
	var names []string
	for _, id := range path[:min(len(path)-1, longest)] {
		names = append(names, strconv.Quote(id))
	}
	if rest := len(path) - 1 - longest; rest > 0 {
		names = append(names, fmt.Sprintf("(%d more)", rest))
	}
	return strings.Join(append(names, names[0]), " -> ")
}

// Validate returns nil, or an [*InvalidError] with every reason that applies.
func (ls Layers) Validate() error {
	var e InvalidError
	ls.validate(&e)
	return e.orNil()
}

func (ls Layers) validate(e *InvalidError) {
	if len(ls) == 0 {
		e.add(Shape, "there are no layers")
	}
	for i, l := range ls {
		report := func(r Reason, format string, args ...any) {
			e.add(r, fmt.Sprintf("layer %d ", i+1)+fmt.Sprintf(format, args...))
		}
		switch {
		case len(l.Weights) == 0:
			report(Shape, "has no neurons")
		case l.fanIn() == 0:
			report(Shape, "has no inputs")
		case i > 0 && l.fanIn() != len(ls[i-1].Weights):
			report(Shape, "takes %d inputs, but the layer before it gives %d", l.fanIn(), len(ls[i-1].Weights))
		}
		if len(l.Biases) != len(l.Weights) {
			report(Shape, "has %d rows of weights and %d biases", len(l.Weights), len(l.Biases))
		}
		for j, row := range l.Weights {
			if len(row) != l.fanIn() {
				report(Shape, "has %d weights in row %d, but %d in row 1", len(row), j+1, l.fanIn())
			}
			if !allFinite(row) {
				report(NonFinite, "has a weight in row %d that is not a real number", j+1)
			}
		}
		if !allFinite(l.Biases) || !l.Activation.finite() {
			report(NonFinite, "has a bias or alpha that is not a real number")
		}
		if !l.Activation.known() {
			report(UnknownActivation, "has the activation %q", l.Activation.Name)
		}
	}
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func allFinite(xs []float64) bool {
	return !slices.ContainsFunc(xs, func(x float64) bool { return !finite(x) })
}
