package shrink

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A class lists the vertices that a move may take.
type class func(g *spec.Graph) []string

func inputs(g *spec.Graph) []string  { return g.Inputs }
func outputs(g *spec.Graph) []string { return g.Outputs }

func neurons(g *spec.Graph) (ids []string) {
	for _, v := range g.Vertices {
		if v.Activation != (spec.Activation{}) {
			ids = append(ids, v.ID)
		}
	}
	return ids
}

func (s *shrinker) graphEdit(change func(*edit.Net, *spec.Graph)) bool {
	return s.reshape(edit.OnGraph(change))
}

func (s *shrinker) graphSize(size func(*spec.Graph) int) func() int {
	return func() int {
		if g, ok := s.network().(*spec.Graph); ok {
			return size(g)
		}
		return 0
	}
}

func (s *shrinker) graph() {
	failing := s.best.Output
	s.graphEdit(func(n *edit.Net, g *spec.Graph) {
		if failing < len(g.Outputs) {
			g.Outputs = g.Outputs[failing : failing+1]
		}
		n.Prune()
	})
	s.graphEdit(func(n *edit.Net, _ *spec.Graph) { n.Prune() })
	s.graphEdit(func(n *edit.Net, g *spec.Graph) { n.KeepingSums(func() { n.DropExposing(offLongestPath(g)) }) })
	drop := (*edit.Net).Drop
	keepingSums := func(move func(*edit.Net, edit.Set)) func(*edit.Net, edit.Set) {
		return func(n *edit.Net, gone edit.Set) { n.KeepingSums(func() { move(n, gone) }) }
	}
	bypass := func(latest bool) func(*edit.Net, edit.Set) {
		return func(n *edit.Net, gone edit.Set) { n.Bypass(gone, latest) }
	}
	s.vertices(neurons, (*edit.Net).DropExposing)
	s.vertices(neurons, (*edit.Net).Promote)
	s.vertices(inputs, keepingSums(drop))
	s.vertices(neurons, keepingSums(bypass(true)))
	s.vertices(outputs, func(n *edit.Net, gone edit.Set) {
		g := n.Graph()
		g.Outputs = slices.DeleteFunc(g.Outputs, gone.Has)
		n.Prune()
	})
	s.edges(func(n *edit.Net, change func()) { n.KeepingSums(change); n.Prune() })
	s.vertices(neurons, drop)
	s.vertices(inputs, drop)
	s.vertices(neurons, bypass(true))
	s.edges(func(_ *edit.Net, change func()) { change() })
	if vertices, _ := edit.Size(s.network()); s.thorough && vertices <= 64 {
		s.vertices(neurons, keepingSums(drop))
		s.vertices(neurons, bypass(false))
		s.vertices(outputs, func(n *edit.Net, gone edit.Set) { n.Graph().Outputs = slices.DeleteFunc(n.Graph().Outputs, gone.Has) })
		s.edges(func(n *edit.Net, change func()) { n.KeepingSums(change) })
		s.graphEdit(func(_ *edit.Net, g *spec.Graph) { edit.Feed(g, edit.Sourceless(g)) })
		s.pairs()
	}
}

// offLongestPath returns the neurons that are not on one longest path, for a fault of depth. They lie too scattered for reduce.
func offLongestPath(g *spec.Graph) edit.Set {
	x := edit.NewIndex(g)
	levels, off := x.Levels(), edit.Select(g, func(v int) bool { return !x.IsInput[v] })
	for v := slices.Index(levels, slices.Max(append(levels, 0))); v >= 0; {
		delete(off, g.Vertices[v].ID)
		i := slices.IndexFunc(x.Sources[v], func(u int) bool { return u < v && levels[u] == levels[v]-1 })
		if i < 0 {
			break
		}
		v = x.Sources[v][i]
	}
	return off
}

func (s *shrinker) vertices(members class, move func(*edit.Net, edit.Set)) {
	count := s.graphSize(func(g *spec.Graph) int { return len(members(g)) })
	remove := func(lo, hi int) bool {
		return s.graphEdit(func(n *edit.Net, g *spec.Graph) {
			gone := edit.Set{}
			for _, id := range window(members(g), lo, hi) {
				gone[id] = true
			}
			move(n, gone)
		})
	}
	s.reduce(count, 1, remove)
	s.truncate(count, remove)
}

func (s *shrinker) edges(around func(n *edit.Net, change func())) {
	s.reduce(s.graphSize(func(g *spec.Graph) int { return len(g.Edges) }), 1, func(lo, hi int) bool {
		return s.graphEdit(func(n *edit.Net, g *spec.Graph) {
			around(n, func() { g.Edges = edit.Cut(g.Edges, lo, hi) })
		})
	})
}

// pairs merges vertices, so that one plays two parts. In a larger graph, it only tries neighbours in the order and the ends.
func (s *shrinker) pairs() {
	size := s.graphSize(func(g *spec.Graph) int { return len(g.Vertices) })
	for gone := 0; gone < size(); gone++ {
		for kept := 0; kept < size(); kept++ {
			atEnd := func(v int) bool { return v < 2 || v >= size()-2 }
			if kept == gone || size() > 10 && !(atEnd(kept) && (atEnd(gone) || size() <= 24)) {
				continue
			}
			s.graphEdit(func(n *edit.Net, g *spec.Graph) {
				if max(gone, kept) >= len(g.Vertices) {
					return
				}
				wasValid := g.Validate() == nil
				n.Merge(g.Vertices[gone].ID, g.Vertices[kept].ID)
				if sorted := edit.InOrder(g); wasValid && g.Validate() != nil && len(sorted.Vertices) == len(g.Vertices) {
					*g = *sorted
				}
			})
		}
	}
}
