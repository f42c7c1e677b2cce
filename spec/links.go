package spec

import "slices"

// links is a graph's structure by position in the order. The graph may be invalid.
type links struct {
	position     map[string]int // of each name's first vertex
	tails, heads []int32        // per edge; -1 for an unknown vertex
	start, out   []int32        // out[start[v]:start[v+1]] are the heads of v's edges
}

func (g *Graph) link() *links {
	l := &links{
		position: make(map[string]int, len(g.Vertices)),
		tails:    make([]int32, len(g.Edges)),
		heads:    make([]int32, len(g.Edges)),
		start:    make([]int32, len(g.Vertices)+1),
	}
	for i, v := range slices.Backward(g.Vertices) {
		l.position[v.ID] = i
	}
	for i, e := range g.Edges {
		if l.tails[i] = l.find(e.From); i > 0 && e.To == g.Edges[i-1].To { // edges are mostly listed head by head
			l.heads[i] = l.heads[i-1]
		} else {
			l.heads[i] = l.find(e.To)
		}
		if l.joined(i) {
			l.start[l.tails[i]+1]++
		}
	}
	for v := range g.Vertices {
		l.start[v+1] += l.start[v]
	}
	l.out = make([]int32, l.start[len(g.Vertices)])
	next := slices.Clone(l.start)
	for i, tail := range l.tails {
		if l.joined(i) {
			l.out[next[tail]] = l.heads[i]
			next[tail]++
		}
	}
	return l
}

func (l *links) find(id string) int32 {
	if i, ok := l.position[id]; ok {
		return int32(i)
	}
	return -1
}

func (l *links) joined(edge int) bool { return l.tails[edge] >= 0 && l.heads[edge] >= 0 }

func (l *links) size() int { return len(l.start) - 1 }

func (l *links) headsOf(v int32) []int32 { return l.out[l.start[v]:l.start[v+1]] }

// levels returns the longest path into each vertex, and for each the number of
// incoming edges that are on or after a cycle.
func (l *links) levels() (levels []int, blocked []int32) {
	levels, blocked = make([]int, l.size()), make([]int32, l.size())
	for _, head := range l.out {
		blocked[head]++
	}
	var ready []int32
	for v, count := range blocked {
		if count == 0 {
			ready = append(ready, int32(v))
		}
	}
	for i := 0; i < len(ready); i++ {
		for _, head := range l.headsOf(ready[i]) {
			levels[head] = max(levels[head], levels[ready[i]]+1)
			if blocked[head]--; blocked[head] == 0 {
				ready = append(ready, head)
			}
		}
	}
	return levels, blocked
}

// cycles returns disjoint cycles, at least one if there is any. Each lists its vertices in edge direction.
func (l *links) cycles() [][]int32 {
	_, blocked := l.levels()
	// Every blocked vertex has a blocked source, so walking back from one must come round.
	source := make([]int32, l.size())
	for i, tail := range l.tails {
		if l.joined(i) && blocked[tail] > 0 {
			source[l.heads[i]] = tail
		}
	}
	var found [][]int32
	walk := make([]int32, l.size())
	for first := range int32(l.size()) {
		v := first
		for blocked[v] > 0 && walk[v] == 0 {
			walk[v], v = first+1, source[v]
		}
		if walk[v] != first+1 {
			continue
		}
		cycle := []int32{v}
		for u := source[v]; u != v; u = source[u] {
			cycle = append(cycle, u)
		}
		slices.Reverse(cycle[1:])
		found = append(found, cycle)
	}
	return found
}
