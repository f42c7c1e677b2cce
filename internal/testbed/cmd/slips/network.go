package main

import (
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A network computes in float64, and rounds each sum and value. A graph's layers are its levels.
type network struct {
	format          *arithmetic.Format
	layers          []layer
	inputs, outputs []int
	// values and adjoints have a place for each vertex.
	values, adjoints []float64
	parameters       int
	head             spec.Head
	// quantized is set for a network of integers, whose layers are those of Integers.
	quantized *spec.Quantized
	// damaged and operands are scratch space.
	damaged, operands []float64
}

type layer struct {
	neurons []neuron
	position
	fanIn int
	sums  []float64
}

type neuron struct {
	vertex     int
	sources    []int
	weights    []float64
	bias       float64
	activation spec.Activation
	// places are those in theta of the weights, and then of the bias.
	places []int
}

func newNetwork(m spec.Model, precision spec.Precision) *network {
	c := &network{format: arithmetic.Of(precision), head: m.Head}
	switch n := m.Network.Clone().(type) {
	case spec.Layers:
		c.addLayers(n)
	case *spec.Quantized:
		c.quantized = n
		c.addLayers(n.Integers())
	case *spec.Graph:
		c.addGraph(n)
	}
	for i := range c.layers {
		l := &c.layers[i]
		l.position, l.sums = positionOf(i, len(c.layers)), make([]float64, len(l.neurons))
		for _, u := range l.neurons {
			l.fanIn = max(l.fanIn, len(u.sources))
		}
	}
	c.adjoints = make([]float64, len(c.values))
	return c
}

func (c *network) addLayers(ls spec.Layers) {
	vertices, _ := ls.Dims()
	c.inputs, c.outputs = edit.Span(0, vertices), edit.Span(0, vertices)
	for _, l := range ls {
		d, r := len(c.outputs), len(l.Biases)
		neurons := make([]neuron, r)
		for j := range neurons {
			neurons[j] = neuron{vertices + j, c.outputs, l.Weights[j], l.Biases[j], l.Activation, edit.Span(c.parameters+j*d, d+1)}
			neurons[j].places[d] = c.parameters + r*d + j
		}
		c.layers, c.outputs = append(c.layers, layer{neurons: neurons}), edit.Span(vertices, r)
		vertices, c.parameters = vertices+r, c.parameters+r*(d+1)
	}
	c.values = make([]float64, vertices)
}

func (c *network) addGraph(g *spec.Graph) {
	index := edit.NewIndex(g)
	neurons, levels := make([]neuron, len(g.Vertices)), make([]int, len(g.Vertices))
	for k, e := range g.Edges {
		u := &neurons[index.Position[e.To]]
		u.sources, u.weights, u.places = append(u.sources, index.Position[e.From]), append(u.weights, e.Weight), append(u.places, k)
	}
	c.inputs, c.outputs, c.values, c.parameters = index.Inputs, index.Outputs, make([]float64, len(neurons)), len(g.Edges)
	for v, u := range neurons {
		if index.IsInput[v] {
			continue
		}
		u.vertex, u.bias, u.activation, u.places = v, g.Vertices[v].Bias, g.Vertices[v].Activation, append(u.places, c.parameters)
		c.parameters, levels[v] = c.parameters+1, 1
		for _, source := range u.sources {
			levels[v] = max(levels[v], levels[source]+1)
		}
		if levels[v] > len(c.layers) {
			c.layers = append(c.layers, layer{})
		}
		c.layers[levels[v]-1].neurons = append(c.layers[levels[v]-1].neurons, u)
	}
}
