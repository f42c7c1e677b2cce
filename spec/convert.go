package spec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Graph returns the same network as a graph, with an edge for every weight, zeros included.
// Inputs are named x1, x2, ..., outputs y1, y2, ..., and neuron j of hidden layer i is hi_j.
// The layers must have a valid shape.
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
			g.Vertices = append(g.Vertices, Vertex{ids[j], l.Biases[j], l.Activation})
			for k, w := range row {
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
func (g *Graph) Layers() (Layers, error) {
	if err := g.Validate(); err != nil {
		return nil, err
	}
	l := g.link()
	members, err := g.layering(l)
	if err != nil {
		return nil, err
	}
	layerOf, place := make([]int, l.size()), make([]int, l.size())
	ls := make(Layers, len(members)-1)
	for i, layer := range members {
		for j, v := range layer {
			layerOf[v], place[v] = i, j
			if i == 0 {
				continue
			}
			vertex, first := g.Vertices[v], g.Vertices[layer[0]]
			if vertex.Activation != first.Activation {
				return nil, fmt.Errorf("not layers: %q and %q share a layer but not an activation", first.ID, vertex.ID)
			}
			ls[i-1].Weights = append(ls[i-1].Weights, make([]float64, len(members[i-1])))
			ls[i-1].Biases = append(ls[i-1].Biases, vertex.Bias)
			ls[i-1].Activation = vertex.Activation
		}
	}
	for i, e := range g.Edges {
		ls[layerOf[l.heads[i]]-1].Weights[place[l.heads[i]]][place[l.tails[i]]] = e.Weight
	}
	return ls, nil
}

// IsMLP reports whether g is a layered MLP (clause 2.1), and whether it is fully connected (clause 2.2).
func (g *Graph) IsMLP() (layered, full bool) {
	ls, err := g.Layers()
	if err != nil || !ls.IsMLP() {
		return false, false
	}
	weights := 0
	for _, l := range ls {
		weights += len(l.Weights) * l.fanIn()
	}
	return true, weights == len(g.Edges)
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
