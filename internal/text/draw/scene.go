package draw

import (
	"fmt"
	"slices"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/spec"
)

// How much of a network is drawn vertex by vertex.
const (
	maxRows   = 8
	maxPerRow = 6
)

// A scene is what will be drawn: rows of boxes from the inputs down, and arrows between them.
type scene struct {
	rows   [][]*box
	arrows []*arrow
	// boxOf maps each vertex to its box, which it may share with others that were left out.
	boxOf []*box
}

// A box shows one vertex, or stands for many. One with no lines is a lane that long arrows pass through.
type box struct {
	lines      []string
	class      string
	vertex     int // -1 unless it shows one
	row        int
	x, y, w, h float64 // of its centre, and its size
}

// An arrow stands for all the edges from one box to another.
type arrow struct {
	from, to *box
	edges    int
	weight   float64 // of the first
	wrong    bool    // it is on a cycle, or its gradient is wrong
	hops     []*hop
}

func (a *arrow) elided() bool { return a.from.vertex < 0 || a.to.vertex < 0 }

func (a *arrow) label() string {
	if a.edges > 1 {
		return describe.Count(a.edges, "edge")
	}
	return short(a.weight)
}

// newScene leaves out the middle of a deep or wide graph, but not the vertex at focus.
func newScene(g *graph, focus int) *scene {
	level := g.levels()
	members := make([][]int, slices.Max(append(level, 0))+1)
	for v := range g.ids {
		members[level[v]] = append(members[level[v]], v)
	}
	members = slices.DeleteFunc(members, func(vertices []int) bool { return len(vertices) == 0 })
	notable := g.notable(focus)
	kept := func(i int) bool {
		return len(members) <= maxRows || i < 3 || i >= len(members)-3 || slices.Contains(members[i], focus)
	}
	s := &scene{boxOf: make([]*box, len(g.ids))}
	for i, end := 0, 0; i < len(members); i = end {
		for end = i + 1; !kept(i) && !kept(end); end++ {
		}
		s.rows = append(s.rows, nil)
		if end == i+1 {
			s.addLevel(g, members[i], focus, notable)
		} else {
			s.addGap(slices.Concat(members[i:end]...), fmt.Sprint("in ", describe.Count(end-i, "level")))
		}
	}
	s.addArrows(g)
	return s
}

// notable marks the vertices that best explain a failure: those that are invalid, or that reach focus by weights other than 0.
func (g *graph) notable(focus int) map[int]bool {
	notable := map[int]bool{}
	for _, p := range g.problems {
		for _, id := range p.Vertices {
			if v, ok := g.position[id]; ok {
				notable[v] = true
			}
		}
	}
	sources := map[int][]int{}
	for _, e := range g.Edges {
		if focus >= 0 && e.Weight != 0 {
			sources[g.position[e.To]] = append(sources[g.position[e.To]], g.position[e.From])
		}
	}
	for queue := []int{focus}; len(queue) > 0; queue = queue[1:] {
		notable[queue[0]] = true
		queue = append(queue, sources[queue[0]]...)
		delete(sources, queue[0])
	}
	return notable
}

// addLevel shows a wide level by its ends, the ends of its notable vertices, and one box for the rest.
func (s *scene) addLevel(g *graph, vertices []int, focus int, notable map[int]bool) {
	shown := vertices
	if len(vertices) > maxPerRow {
		shown = []int{focus, vertices[0], vertices[len(vertices)-1]}
		if best := slices.DeleteFunc(slices.Clone(vertices), func(v int) bool { return !notable[v] }); len(best) > 0 {
			shown = append(shown, best[0], best[len(best)-1])
		}
	}
	rest := slices.DeleteFunc(slices.Clone(vertices), func(v int) bool { return slices.Contains(shown, v) })
	for _, v := range vertices {
		if slices.Contains(shown, v) {
			s.add(&box{lines: g.describe(v, short), class: g.class(v), vertex: v}, v)
		} else if v == rest[len(rest)-1] {
			s.addGap(rest)
		}
	}
}

func (g *graph) class(v int) string {
	switch id := g.ids[v]; {
	case g.unknown(v):
		return "gap wrong"
	case g.inputs[id] != nil:
		return "input"
	case g.outputs[id] != nil:
		return "output"
	}
	return "inner"
}

func (s *scene) addGap(vertices []int, more ...string) {
	s.add(&box{lines: append([]string{describe.Integer(len(vertices)) + " more"}, more...), class: "gap", vertex: -1}, vertices...)
}

func (s *scene) add(b *box, vertices ...int) {
	b.row = len(s.rows) - 1
	s.rows[b.row] = append(s.rows[b.row], b)
	for _, v := range vertices {
		s.boxOf[v] = b
	}
}

func (s *scene) addArrows(g *graph) {
	onCycle := map[[2]string]bool{}
	for _, p := range g.problems {
		for i := 1; p.Reason == spec.Cycle && i < len(p.Vertices); i++ {
			onCycle[[2]string{p.Vertices[i-1], p.Vertices[i]}] = true
		}
	}
	between := map[[2]*box]*arrow{}
	for _, e := range g.Edges {
		from, to := s.boxOf[g.position[e.From]], s.boxOf[g.position[e.To]]
		if from == to && from.vertex < 0 {
			continue
		}
		a := between[[2]*box{from, to}]
		if a == nil {
			a = &arrow{from: from, to: to, weight: e.Weight}
			between[[2]*box{from, to}], s.arrows = a, append(s.arrows, a)
		}
		a.edges++
		a.wrong = a.wrong || onCycle[[2]string{e.From, e.To}]
	}
}
