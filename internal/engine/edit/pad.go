package edit

import (
	"slices"

	"example.com/ffcheck/spec"
)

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
