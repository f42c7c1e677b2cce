package spec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/ffcheck/internal/files/limit"
)

// Graph returns the same network as a graph, with an edge for every weight, zeros included.
// Inputs are named x1, x2, ..., outputs y1, y2, ..., and neuron j of hidden layer i is hi_j.
// If the shape is invalid, the graph is only a sketch: a missing bias is NaN, and a surplus weight is left out.
func (ls Layers) Graph() *Graph {
	d, _ := ls.Dims()
	g := &Graph{Inputs: numbered("x", d), Edges: make([]Edge, 0, countParameters(ls))}
	for _, id := range g.Inputs {
		g.Vertices = append(g.Vertices, Vertex{ID: id})
	}
	sources := g.Inputs
	for i, l := range ls {
		prefix := fmt.Sprintf("h%d_", i+1)
		if i == len(ls)-1 {
			prefix = "y"
		}
		ids := numbered(prefix, len(l.Weights))
		for j, row := range l.Weights {
			v := Vertex{ids[j], math.NaN(), l.Activation}
			if j < len(l.Biases) {
				v.Bias = l.Biases[j]
			}
			g.Vertices = append(g.Vertices, v)
			for k, w := range row[:min(len(row), len(sources))] {
				g.Edges = append(g.Edges, Edge{sources[k], ids[j], w})
			}
		}
		sources, g.Outputs = ids, ids
	}
	return g
}

func numbered(prefix string, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = prefix + strconv.Itoa(i+1)
	}
	return ids
}

// Layers returns the same network as layers, with zeros for missing edges.
// It fails unless g is valid, every edge can join one layer to the next, and each layer has one activation.
// It also fails if the zeros would make more weights than a file may hold.
func (g *Graph) Layers() (Layers, error) {
	l, members, err := g.layered()
	if err != nil {
		return nil, err
	}
	if weights := denseWeights(members); weights > int64(max(limit.Edges, len(g.Edges))) {
		return nil, fmt.Errorf("as layers the graph would have %d weights, above the limit of %d", weights, limit.Edges)
	}
	rowOf, place := make([][]float64, l.size()), make([]int, l.size())
	ls := make(Layers, len(members)-1)
	for i, layer := range members {
		for j, v := range layer {
			place[v] = j
			if i == 0 {
				continue
			}
			rowOf[v] = make([]float64, len(members[i-1]))
			ls[i-1].Weights = append(ls[i-1].Weights, rowOf[v])
			ls[i-1].Biases = append(ls[i-1].Biases, g.Vertices[v].Bias)
			ls[i-1].Activation = g.Vertices[v].Activation
		}
	}
	for i, e := range g.Edges {
		rowOf[l.heads[i]][place[l.tails[i]]] = e.Weight
	}
	return ls, nil
}

// IsMLP reports whether g is a layered MLP (clause 2.1), and whether it is fully connected (clause 2.2).
func (g *Graph) IsMLP() (layered, full bool) {
	_, members, err := g.layered()
	if err != nil {
		return false, false
	}
	var outline Layers
	for _, layer := range members[1:] {
		outline = append(outline, Layer{Activation: g.Vertices[layer[0]].Activation})
	}
	layered = outline.IsMLP()
	return layered, layered && denseWeights(members) == int64(len(g.Edges))
}

func denseWeights(members [][]int32) (weights int64) {
	for i, layer := range members[1:] {
		weights += int64(len(members[i])) * int64(len(layer))
	}
	return weights
}

// layered returns the vertices of each layer, if g is valid and falls into layers that have one activation each.
func (g *Graph) layered() (l *links, members [][]int32, err error) {
	if err := g.Validate(); err != nil {
		return nil, nil, err
	}
	l = g.link()
	if members, err = g.layering(l); err != nil {
		return nil, nil, err
	}
	for _, layer := range members {
		for _, v := range layer {
			if vertex, first := g.Vertices[v], g.Vertices[layer[0]]; !vertex.Activation.same(first.Activation) {
				return nil, nil, fmt.Errorf("not layers: %q and %q share a layer but not an activation", first.ID, vertex.ID)
			}
		}
	}
	return l, members, nil
}

// layering returns the vertices of each layer of a valid graph: inputs and outputs by label, others in order.
func (g *Graph) layering(l *links) ([][]int32, error) {
	parts, height, err := g.heights(l)
	if err != nil {
		return nil, err
	}
	// Edges fix the heights within a part. A part that has inputs or outputs is pinned by them.
	// Any other may slide, so the network is as deep as the tallest needs, unless one part pins both ends.
	depth, inputs, outputs := 1, setOf(g.Inputs), setOf(g.Outputs)
	tops, hasInput, hasOutput := make([]int, len(parts)), make([]bool, len(parts)), make([]bool, len(parts))
	for i, part := range parts {
		for _, v := range part {
			tops[i] = max(tops[i], height[v])
			hasInput[i] = hasInput[i] || inputs[g.Vertices[v].ID]
			hasOutput[i] = hasOutput[i] || outputs[g.Vertices[v].ID]
		}
		depth = max(depth, tops[i]+unless(hasInput[i])+unless(hasOutput[i]))
	}
	members := make([][]int32, depth+1)
	for i, part := range parts {
		bottom := unless(hasInput[i])
		if hasOutput[i] {
			bottom = depth - tops[i]
		}
		for _, v := range part {
			id, layer := g.Vertices[v].ID, bottom+height[v]
			if inputs[id] != (layer == 0) || outputs[id] != (layer == depth) {
				return nil, fmt.Errorf("not layers: the edges put %q in layer %d of %d", id, layer, depth)
			}
			members[layer] = append(members[layer], v)
		}
	}
	for _, layer := range members {
		if len(layer) == 0 {
			return nil, errors.New("not layers: a layer would be empty")
		}
		slices.Sort(layer)
	}
	for i, id := range g.Inputs {
		members[0][i] = l.find(id)
	}
	for i, id := range g.Outputs {
		members[depth][i] = l.find(id)
	}
	return members, nil
}

func unless(b bool) int {
	if b {
		return 0
	}
	return 1
}

// heights splits g into connected parts, and gives each vertex a height above
// the bottom of its part such that every edge climbs by one.
func (g *Graph) heights(l *links) (parts [][]int32, height []int, err error) {
	sources := make([][]int32, l.size())
	for i, head := range l.heads {
		sources[head] = append(sources[head], l.tails[i])
	}
	height, seen := make([]int, l.size()), make([]bool, l.size())
	for first := range int32(l.size()) {
		if seen[first] {
			continue
		}
		seen[first] = true
		part, bottom := []int32{first}, 0
		reach := func(neighbours []int32, h int) {
			for _, v := range neighbours {
				if !seen[v] {
					seen[v], height[v], part, bottom = true, h, append(part, v), min(bottom, h)
				}
			}
		}
		for i := 0; i < len(part); i++ {
			reach(l.headsOf(part[i]), height[part[i]]+1)
			reach(sources[part[i]], height[part[i]]-1)
		}
		for _, v := range part {
			height[v] -= bottom
		}
		parts = append(parts, part)
	}
	for i, e := range g.Edges {
		if height[l.heads[i]] != height[l.tails[i]]+1 {
			return nil, nil, fmt.Errorf("not layers: the edge %q -> %q cannot join one layer to the next", e.From, e.To)
		}
	}
	return parts, height, nil
}
