package faults

import (
	"slices"
	"strings"

	"example.com/ffcheck/spec"
)

var identity, relu = spec.Named(spec.Identity), spec.Named(spec.ReLU)

func leaky(alpha float64) spec.Activation { return spec.Activation{Name: spec.LeakyReLU, Alpha: alpha} }

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// dense returns identity layers of those widths, inputs first, with every weight and bias 1.
func dense(widths ...int) spec.Layers {
	ls := make(spec.Layers, len(widths)-1)
	for i := range ls {
		ls[i] = spec.Layer{Biases: ones(widths[i+1]), Activation: identity}
		for range widths[i+1] {
			ls[i].Weights = append(ls[i].Weights, ones(widths[i]))
		}
	}
	return ls
}

// chain returns that many layers of one neuron each.
func chain(depth int) spec.Layers { return dense(slices.Repeat([]int{1}, depth+1)...) }

// layer returns one identity layer.
func layer(biases []float64, weights ...[]float64) spec.Layers {
	return spec.Layers{{Weights: weights, Biases: biases, Activation: identity}}
}

// neuron returns a(w x + b).
func neuron(a spec.Activation, w, b float64) spec.Layers {
	return spec.Layers{{Weights: [][]float64{{w}}, Biases: []float64{b}, Activation: a}}
}

// sketch reads a graph such as ("x h y", "x>h h>y"). Names that start with x are the inputs and those
// with y the outputs, labelled in alphabetical order. Weights and biases are 1, and activations the identity.
func sketch(vertices, edges string) *spec.Graph {
	g := &spec.Graph{}
	for _, id := range strings.Fields(vertices) {
		v := spec.Vertex{ID: id, Bias: 1, Activation: identity}
		switch id[0] {
		case 'x':
			g.Inputs, v = append(g.Inputs, id), spec.Vertex{ID: id}
		case 'y':
			g.Outputs = append(g.Outputs, id)
		}
		g.Vertices = append(g.Vertices, v)
	}
	slices.Sort(g.Inputs)
	slices.Sort(g.Outputs)
	for _, edge := range strings.Fields(edges) {
		from, to, _ := strings.Cut(edge, ">")
		g.Edges = append(g.Edges, spec.Edge{From: from, To: to, Weight: 1})
	}
	return g
}

// at returns the case of one row.
func at(n spec.Network, x ...float64) spec.Case { return batch(n, x) }

func batch(n spec.Network, rows ...[]float64) spec.Case { return spec.Case{Network: n, Inputs: rows} }

// counting returns the case of that many rows, in which row i is all i+2.
func counting(n spec.Network, rows int) spec.Case {
	d, _ := n.Dims()
	c := spec.Case{Network: n}
	for i := range rows {
		c.Inputs = append(c.Inputs, slices.Repeat([]float64{float64(i + 2)}, d))
	}
	return c
}

// once returns the case of one row of twos.
func once(n spec.Network) spec.Case { return counting(n, 1) }

// through returns the case of one activation at x.
func through(a spec.Activation, x float64) spec.Case { return at(neuron(a, 1, 0), x) }

// column returns rows of one number each.
func column(xs ...float64) [][]float64 { return slices.Collect(slices.Chunk(xs, 1)) }

// after puts calls to the case's own network before it.
func after(c spec.Case, batches ...[][]float64) spec.Case {
	for _, rows := range batches {
		c.Steps = append(c.Steps, spec.Call{Inputs: rows})
	}
	return c
}

// beside gives a case other networks, and the steps that use them.
func beside(c spec.Case, steps []spec.Call, others ...spec.Network) spec.Case {
	c.Steps = steps
	for _, n := range others {
		c.Others = append(c.Others, spec.OtherNetwork{Network: n})
	}
	return c
}
