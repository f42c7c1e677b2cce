package edit

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/ffcheck/spec"
)

// plainNames visits each vertex with the name that it has in a tidy graph: x1 and y1 by label, h1 by order.
func (x *Index) plainNames(visit func(v int, name []byte)) {
	name := make([]byte, 0, 16)
	number := func(v int, letter byte, n, of int) {
		name = append(name[:0], letter)
		for power := 10; power <= of; power *= 10 { // zeros make them sort as they count
			if n < power {
				name = append(name, '0')
			}
		}
		visit(v, strconv.AppendInt(name, int64(n), 10))
	}
	for i, v := range x.Inputs {
		number(v, 'x', i+1, len(x.Inputs))
	}
	for i, v := range x.Outputs {
		number(v, 'y', i+1, len(x.Outputs))
	}
	hidden := 0
	for v := range x.Sources {
		if !x.IsInput[v] && !x.IsOutput[v] {
			hidden++
			number(v, 'h', hidden, len(x.Sources)-len(x.Inputs)-len(x.Outputs))
		}
	}
}

// OddNames counts the vertices of g, whose index this is, that [TidyNames] would rename.
func (x *Index) OddNames(g *spec.Graph) (count int) {
	x.plainNames(func(v int, name []byte) {
		if g.Vertices[v].ID != string(name) {
			count++
		}
	})
	return count
}

// Rename gives new names to the vertices that have one in the map.
func Rename(g *spec.Graph, names map[string]string) {
	rename := func(id *string) { *id = cmp.Or(names[*id], *id) }
	for i := range g.Inputs {
		rename(&g.Inputs[i])
	}
	for i := range g.Outputs {
		rename(&g.Outputs[i])
	}
	for i := range g.Vertices {
		rename(&g.Vertices[i].ID)
	}
	for i := range g.Edges {
		rename(&g.Edges[i].From)
		rename(&g.Edges[i].To)
	}
}

// FreshNames returns that many names that no vertex of g has.
func FreshNames(g *spec.Graph, count int) (ids []string) {
	taken := Select(g, func(int) bool { return true })
	for i := len(g.Vertices); len(ids) < count; i++ {
		if id := "v" + strconv.Itoa(i); !taken[id] {
			ids = append(ids, id)
		}
	}
	return ids
}

// compareEdges orders edges by their heads' positions, and then by their tails'.
func (x *Index) compareEdges(a, b spec.Edge) int {
	if a.To != b.To {
		return x.Position[a.To] - x.Position[b.To]
	}
	return x.Position[a.From] - x.Position[b.From]
}

// CompareVertices orders names by their positions.
func (x *Index) CompareVertices(a, b string) int { return x.Position[a] - x.Position[b] }

// TidyNames names the inputs x1 and on, the outputs y1 and on, and the others h1 and on.
func TidyNames(_ *Net, g *spec.Graph) {
	names := make(map[string]string, len(g.Vertices))
	NewIndex(g).plainNames(func(v int, name []byte) { names[g.Vertices[v].ID] = string(name) })
	Rename(g, names)
}

// TidyEdges sorts the edges by their heads, and then their tails.
func TidyEdges(_ *Net, g *spec.Graph) { slices.SortStableFunc(g.Edges, NewIndex(g).compareEdges) }

// TidyOutputLabels labels the outputs in their order.
func TidyOutputLabels(_ *Net, g *spec.Graph) {
	slices.SortStableFunc(g.Outputs, NewIndex(g).CompareVertices)
}

// TidyInputLabels labels the inputs in their order.
func TidyInputLabels(n *Net, g *spec.Graph) {
	x, places := NewIndex(g), make([]int, len(g.Inputs))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return x.CompareVertices(g.Inputs[a], g.Inputs[b]) })
	g.Inputs = Permuted(g.Inputs, places)
	for i, row := range n.Rows {
		if len(row) == len(places) {
			n.Rows[i] = Permuted(row, places)
		}
	}
}

// InputsFirst moves the inputs to the front of the order.
func InputsFirst(_ *Net, g *spec.Graph) {
	x := NewIndex(g)
	moveBack(g, func(v int) bool { return !x.IsInput[v] })
}

// OutputsLast moves the outputs that feed nothing to the back of the order.
func OutputsLast(_ *Net, g *spec.Graph) { moveBack(g, NewIndex(g).IsSink) }

func moveBack(g *spec.Graph, moved func(v int) bool) {
	var front, back []spec.Vertex
	for v, vertex := range g.Vertices {
		if moved(v) {
			back = append(back, vertex)
		} else {
			front = append(front, vertex)
		}
	}
	g.Vertices = append(front, back...)
}
