// Package draw pictures a network, valid or not.
package draw

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// A graph is a network with what both formats need to know of it.
type graph struct {
	*spec.Graph
	inputs, outputs map[string][]int
	// ids are the vertices in order, followed by the names that only edges and labels use.
	ids []string
	// position is that of each name's first vertex.
	position map[string]int
	problems []spec.Problem
	// quantized is set for such a network, whose integers the graph has.
	quantized *spec.Quantized
}

func newGraph(n spec.Network) *graph {
	g := &graph{problems: describe.Problems(n), position: map[string]int{}}
	if q, ok := n.(*spec.Quantized); ok {
		n, g.quantized = q.Integers(), q
	}
	if describe.WellShaped(n) {
		g.Graph = n.Graph()
	} else {
		g.Graph = misshapen(n.(spec.Layers))
	}
	g.inputs, g.outputs = describe.Labels(g.Inputs), describe.Labels(g.Outputs)
	for i, v := range g.Vertices {
		if _, seen := g.position[v.ID]; !seen {
			g.position[v.ID] = i
		}
		g.ids = append(g.ids, v.ID)
	}
	mention := func(id string) {
		if _, seen := g.position[id]; !seen {
			g.position[id], g.ids = len(g.ids), append(g.ids, id)
		}
	}
	for _, e := range g.Edges {
		mention(e.From)
		mention(e.To)
	}
	for _, id := range slices.Concat(g.Inputs, g.Outputs) {
		mention(id)
	}
	return g
}

// misshapen turns layers that do not meet into a graph. A surplus weight comes from an unknown vertex, and a missing bias is NaN.
func misshapen(ls spec.Layers) *spec.Graph {
	name := func(layer, i int) string {
		switch layer {
		case 0:
			return fmt.Sprint("x", i+1)
		case len(ls):
			return fmt.Sprint("y", i+1)
		}
		return fmt.Sprintf("h%d_%d", layer, i+1)
	}
	g := new(spec.Graph)
	d, r := ls.Dims()
	for i := range d {
		g.Inputs, g.Vertices = append(g.Inputs, name(0, i)), append(g.Vertices, spec.Vertex{ID: name(0, i)})
	}
	for i := range r {
		g.Outputs = append(g.Outputs, name(len(ls), i))
	}
	for i, l := range ls {
		for j, row := range l.Weights {
			v := spec.Vertex{ID: name(i+1, j), Bias: math.NaN(), Activation: l.Activation}
			if j < len(l.Biases) {
				v.Bias = l.Biases[j]
			}
			g.Vertices = append(g.Vertices, v)
			for k, w := range row {
				g.Edges = append(g.Edges, spec.Edge{From: name(i, k), To: v.ID, Weight: w})
			}
		}
	}
	return g
}

func (g *graph) unknown(v int) bool { return v >= len(g.Vertices) }

// describe returns the lines in a vertex's box.
func (g *graph) describe(v int, number func(float64) string) []string {
	id := g.ids[v]
	lines := []string{describe.Name(id)}
	if labels := g.inputs[id]; labels != nil {
		lines = append(lines, describe.Role("input", labels))
	}
	if labels := g.outputs[id]; labels != nil {
		lines = append(lines, describe.Role("output", labels))
	}
	if g.unknown(v) {
		return append(lines, "no such vertex")
	}
	if vertex := g.Vertices[v]; g.inputs[id] == nil || vertex != (spec.Vertex{ID: id}) {
		if a := vertex.Activation; a.HasAlpha() {
			lines = append(lines, a.Name, "alpha "+number(a.Alpha))
		} else {
			lines = append(lines, describe.Activation(a))
		}
		lines = append(lines, "bias "+number(vertex.Bias))
	}
	if g.quantized != nil {
		lines = append(lines, g.scaleLines(v, number)...)
	}
	return lines
}

// verdicts returns the first few ways in which the network is invalid.
func (g *graph) verdicts() []string {
	var lines []string
	for _, p := range g.problems[:min(len(g.problems), 3)] {
		lines = append(lines, "invalid: "+describe.Clip(p.String(), 160))
	}
	return lines
}

// values returns the reference's value of every vertex at x, or nil if there are none.
func (g *graph) values(x []float64) []float64 {
	if len(g.problems) > 0 {
		return nil
	} else if g.quantized != nil {
		return quantizedValues(g.quantized, x)
	}
	all := *g.Graph
	all.Outputs = slices.DeleteFunc(slices.Clone(g.ids), func(id string) bool { return g.inputs[id] != nil })
	y, err := reference.Graph(&all, x)
	if err != nil {
		return nil
	}
	values := make([]float64, len(g.ids))
	for i, id := range g.Inputs {
		values[g.position[id]] = x[i]
	}
	for i, id := range all.Outputs {
		values[g.position[id]] = y[i]
	}
	return values
}

// levels puts each vertex below its sources, and below the inputs. A cycle is cut at its first vertex.
func (g *graph) levels() []int {
	level, waiting, heads := make([]int, len(g.ids)), make([]int, len(g.ids)), make([][]int32, len(g.ids))
	for _, e := range g.Edges {
		if tail, head := g.position[e.From], g.position[e.To]; tail != head {
			heads[tail] = append(heads[tail], int32(head))
			waiting[head]++
		}
	}
	var ready []int32
	for v, id := range g.ids {
		if g.inputs[id] == nil {
			level[v] = 1
		}
		if waiting[v] == 0 {
			ready = append(ready, int32(v))
		}
	}
	for done, cut := 0, 0; done < len(g.ids); done++ {
		if done == len(ready) {
			for waiting[cut] == 0 {
				cut++
			}
			waiting[cut], ready = 0, append(ready, int32(cut))
		}
		v := ready[done]
		for _, head := range heads[v] {
			if waiting[head] == 0 { // an edge back to a cut must not run along a row
				level[v] = max(level[v], level[head]+1)
			}
		}
		for _, head := range heads[v] {
			if waiting[head] > 0 {
				level[head] = max(level[head], level[v]+1)
				if waiting[head]--; waiting[head] == 0 {
					ready = append(ready, head)
				}
			}
		}
	}
	return level
}

// short spells a number for a small space, and says so if it lost digits.
func short(x float64) string {
	if s := describe.Number(x); len(s) <= 8 {
		return s
	}
	s := strconv.FormatFloat(x, 'g', 4, 64)
	if back, _ := strconv.ParseFloat(s, 64); back != x {
		return "≈" + s
	}
	return s
}
