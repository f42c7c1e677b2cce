// Package reference is the definition written down as code, to be checked by eye.
// It computes in float64. Package interval says how far another evaluator may differ from it.
package reference

import (
	"fmt"

	"example.com/ffcheck/spec"
)

// Graph returns the outputs of g at x, by the recurrence of clause 1.4.
func Graph(g *spec.Graph, x []float64) ([]float64, error) {
	if err := check(g, x); err != nil {
		return nil, err
	}
	_, z := forward(g, x)
	y := make([]float64, len(g.Outputs))
	for i, id := range g.Outputs {
		y[i] = z[id]
	}
	return y, nil
}

// forward returns each vertex's sum and value.
func forward(g *spec.Graph, x []float64) (sums, z map[string]float64) {
	incoming := make(map[string][]*spec.Edge, len(g.Vertices))
	for i, e := range g.Edges {
		incoming[e.To] = append(incoming[e.To], &g.Edges[i])
	}
	sums, z = make(map[string]float64, len(g.Vertices)), make(map[string]float64, len(g.Vertices))
	for i, id := range g.Inputs {
		z[id] = x[i]
	}
	for _, v := range g.Vertices {
		if _, isInput := z[v.ID]; isInput {
			continue
		}
		sum := v.Bias
		for _, e := range incoming[v.ID] {
			sum += float64(e.Weight * z[e.From]) // the conversion forbids FMA, so every machine sums alike
		}
		sums[v.ID], z[v.ID] = sum, v.Activation.Apply(sum)
	}
	return sums, z
}

// Layers returns the outputs of ls at x, by the composition of clause 3.3.
func Layers(ls spec.Layers, x []float64) ([]float64, error) {
	if err := check(ls, x); err != nil {
		return nil, err
	}
	for _, l := range ls {
		y := make([]float64, len(l.Weights))
		for i := range y {
			y[i] = neuron(l.Neuron(i), x)
		}
		x = y
	}
	return x, nil
}

func neuron(n spec.Neuron, x []float64) float64 {
	sum := n.Bias
	for i, w := range n.Weights {
		sum += float64(w * x[i])
	}
	return n.Activation.Apply(sum)
}

func check(n spec.Network, x []float64) error {
	if err := n.Validate(); err != nil {
		return err
	}
	if d, _ := n.Dims(); len(x) != d {
		return fmt.Errorf("the row has %d numbers, but the network has %d inputs", len(x), d)
	}
	return nil
}
