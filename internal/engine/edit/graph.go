package edit

import (
	"maps"
	"slices"

	"example.com/ffcheck/spec"
)

// A Set holds vertices by name.
type Set map[string]bool

// Select returns the vertices of g at the positions that pass the test.
func Select(g *spec.Graph, test func(v int) bool) Set {
	set := Set{}
	for v, vertex := range g.Vertices {
		if test(v) {
			set[vertex.ID] = true
		}
	}
	return set
}

// Has reports whether id is in the set.
func (s Set) Has(id string) bool { return s[id] }

// Drop removes vertices, with their edges and labels.
func (n *Net) Drop(gone Set) {
	g := n.Graph()
	n.dropColumns(len(g.Inputs), func(i int) bool { return gone[g.Inputs[i]] })
	g.Inputs, g.Outputs = slices.DeleteFunc(g.Inputs, gone.Has), slices.DeleteFunc(g.Outputs, gone.Has)
	g.Vertices = slices.DeleteFunc(g.Vertices, func(v spec.Vertex) bool { return gone[v.ID] })
	g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool { return gone[e.From] || gone[e.To] })
}

// Prune drops the vertices that reach no output, but keeps one input.
func (n *Net) Prune() {
	g := n.Graph()
	live := NewIndex(g).Live()
	gone := Select(g, func(v int) bool { return !live[v] })
	if len(g.Inputs) > 0 && !slices.ContainsFunc(g.Inputs, func(id string) bool { return !gone[id] }) {
		delete(gone, g.Inputs[0])
	}
	n.Drop(gone)
}

// Bypass drops vertices, and has each one's latest source, or else its earliest, stand in for it.
func (n *Net) Bypass(gone Set, latest bool) {
	g := n.Graph()
	x, standIns := NewIndex(g), map[string]string{}
	for v, vertex := range g.Vertices {
		sources := slices.DeleteFunc(x.Sources[v], func(u int) bool { return u == v })
		switch {
		case !gone[vertex.ID] || len(sources) == 0:
		case latest:
			standIns[vertex.ID] = g.Vertices[slices.Max(sources)].ID
		default:
			standIns[vertex.ID] = g.Vertices[slices.Min(sources)].ID
		}
	}
	for _, vertex := range g.Vertices { // in order, so that a chain collapses in one pass
		if further, ok := standIns[standIns[vertex.ID]]; ok && gone[vertex.ID] {
			standIns[vertex.ID] = further
		}
	}
	for i, e := range g.Edges {
		if standIn, ok := standIns[e.From]; ok {
			g.Edges[i].From = standIn
		}
	}
	for i, id := range g.Outputs {
		if standIn, ok := standIns[id]; ok && !x.IsInput[x.Position[standIn]] && !slices.Contains(g.Outputs, standIn) {
			g.Outputs[i] = standIn
		}
	}
	n.Drop(gone)
	dropRepeatedEdges(g)
}

// Merge drops a vertex, and gives its edges and its place among the outputs to another.
func (n *Net) Merge(gone, kept string) {
	g := n.Graph()
	keptIsInput := slices.Contains(g.Inputs, kept)
	for i, e := range g.Edges {
		if e.From == gone && e.To != kept {
			g.Edges[i].From = kept
		}
		if e.To == gone && e.From != kept && !keptIsInput {
			g.Edges[i].To = kept
		}
	}
	if i := slices.Index(g.Outputs, gone); i >= 0 && !keptIsInput && !slices.Contains(g.Outputs, kept) {
		g.Outputs[i] = kept
	}
	n.Drop(Set{gone: true})
	dropRepeatedEdges(g)
}

func dropRepeatedEdges(g *spec.Graph) {
	seen := make(map[[2]string]bool, len(g.Edges))
	g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool {
		repeated := seen[[2]string{e.From, e.To}]
		seen[[2]string{e.From, e.To}] = true
		return repeated
	})
}

// Promote turns vertices into inputs that have the values they had, and drops those that then feed nothing.
func (n *Net) Promote(chosen Set) {
	g, traces := n.Graph(), n.traces(n.Rows)
	x := NewIndex(g)
	g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool { return chosen[e.To] })
	g.Outputs = slices.DeleteFunc(g.Outputs, chosen.Has)
	idle := Select(g, func(v int) bool {
		feedsKept := func(head int) bool { return !chosen[g.Vertices[head].ID] }
		return (chosen[g.Vertices[v].ID] || x.IsInput[v] && len(x.Heads[v]) > 0) && !slices.ContainsFunc(x.Heads[v], feedsKept)
	})
	for v, vertex := range g.Vertices {
		if !chosen[vertex.ID] || x.IsInput[v] || idle[vertex.ID] {
			continue
		}
		g.Vertices[v], g.Inputs = spec.Vertex{ID: vertex.ID}, append(g.Inputs, vertex.ID)
		for i := range n.Rows {
			value := 1.0
			if traces != nil {
				value = traces[i].values[v].Mid
			}
			n.Rows[i] = append(n.Rows[i], value)
		}
	}
	n.Drop(idle)
}

// KeepingSums makes a change to a graph, and then moves the biases so that
// each vertex has the sum that it had at the last row. That keeps a fault in sight.
func (n *Net) KeepingSums(change func()) {
	g := n.Graph()
	before, ok := n.lastTrace()
	position := NewIndex(g).Position
	change()
	if !ok {
		return
	}
	incoming := map[string]float64{}
	for _, e := range g.Edges {
		incoming[e.To] += e.Weight * before.values[position[e.From]].Mid
	}
	for v, vertex := range g.Vertices {
		if vertex.Activation != (spec.Activation{}) {
			g.Vertices[v].Bias = before.sums[position[vertex.ID]].Mid - incoming[vertex.ID]
		}
	}
}

// AddInputs adds inputs that are 1 in every row, first in the order but last by label.
func (n *Net) AddInputs(count int) (ids []string) {
	g := n.Graph()
	ids = FreshNames(g, count)
	var added []spec.Vertex
	for _, id := range slices.Backward(ids) {
		added = append(added, spec.Vertex{ID: id})
	}
	g.Inputs, g.Vertices = append(g.Inputs, ids...), append(added, g.Vertices...)
	for i := range n.Rows {
		n.Rows[i] = append(n.Rows[i], slices.Repeat([]float64{1}, count)...)
	}
	return ids
}

// DropExposing drops vertices, and makes outputs of those that fed only them.
func (n *Net) DropExposing(gone Set) {
	g := n.Graph()
	x, last := NewIndex(g), ""
	for v, vertex := range g.Vertices {
		if gone[vertex.ID] || x.IsInput[v] {
			continue
		}
		kept := func(head int) bool { return !gone[g.Vertices[head].ID] }
		if last = vertex.ID; !x.IsOutput[v] && len(x.Heads[v]) > 0 && !slices.ContainsFunc(x.Heads[v], kept) {
			g.Outputs = append(g.Outputs, vertex.ID)
		}
	}
	if n.Drop(gone); len(g.Outputs) == 0 && last != "" {
		g.Outputs = []string{last}
	}
}

// Feed gives each of the vertices an edge from the first input, which moves to the front of the order.
func Feed(g *spec.Graph, fed Set) {
	if len(fed) == 0 || len(g.Inputs) == 0 {
		return
	}
	moveBack(g, func(v int) bool { return g.Vertices[v].ID != g.Inputs[0] })
	for _, v := range g.Vertices {
		if fed[v.ID] {
			g.Edges = append(g.Edges, spec.Edge{From: g.Inputs[0], To: v.ID, Weight: 1})
		}
	}
}

// Sourceless returns the vertices that are not inputs, and have no incoming edge.
func Sourceless(g *spec.Graph) Set {
	x := NewIndex(g)
	return Select(g, func(v int) bool { return !x.IsInput[v] && len(x.Sources[v]) == 0 })
}

// KeepingFed makes a change to a graph, and then feeds the vertices that it left sourceless.
func KeepingFed(g *spec.Graph, change func()) {
	before := Sourceless(g)
	change()
	after := Sourceless(g)
	maps.DeleteFunc(after, func(id string, _ bool) bool { return before[id] })
	Feed(g, after)
}

// PadFanIns adds edges until every fan-in is a multiple. They come from the earliest vertices, so that g
// stays as shallow as it was, and from new sourceless ones where too few come before.
func PadFanIns(g *spec.Graph, multiple int, a spec.Activation) {
	if multiple <= 1 {
		return
	}
	x, fanIn := NewIndex(g), map[string]int{}
	for _, e := range g.Edges {
		fanIn[e.To]++
	}
	spare, used := FreshNames(g, multiple-1), 0
	for v, head := range g.Vertices {
		feed := func(tail string) {
			g.Edges = append(g.Edges, spec.Edge{From: tail, To: head.ID, Weight: 1})
			fanIn[head.ID]++
		}
		for u := 0; u < v && fanIn[head.ID]%multiple != 0; u++ {
			if !slices.Contains(x.Sources[v], u) {
				feed(g.Vertices[u].ID)
			}
		}
		for i := 0; fanIn[head.ID]%multiple != 0; i++ {
			feed(spare[i])
			used = max(used, i+1)
		}
	}
	for _, id := range spare[:used] {
		g.Vertices = slices.Insert(g.Vertices, 0, spec.Vertex{ID: id, Activation: a})
	}
}
