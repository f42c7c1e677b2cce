package reference

import (
	"fmt"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/spec"
)

// Gradient returns the gradients of cotangent . n(x), by reverse mode (clause 10). At a kink it takes the slope of one side.
func Gradient(n spec.Network, x, cotangent []float64) (theta, inputs []float64, err error) {
	if err := check(n, x); err != nil {
		return nil, nil, err
	} else if _, r := n.Dims(); len(cotangent) != r {
		return nil, nil, fmt.Errorf("the cotangent has %d numbers, but the network has %d outputs", len(cotangent), r)
	}
	g := n.Graph()
	sums, z := forward(g, x)
	outgoing, adjoint, delta := map[string][]spec.Edge{}, map[string]float64{}, map[string]float64{}
	for _, e := range g.Edges {
		outgoing[e.From] = append(outgoing[e.From], e)
	}
	for i, id := range g.Outputs {
		adjoint[id] = cotangent[i]
	}
	for _, v := range slices.Backward(g.Vertices) {
		for _, e := range outgoing[v.ID] {
			adjoint[v.ID] += float64(e.Weight * delta[e.To])
		}
		if v.Activation.Custom != nil {
			return nil, nil, fmt.Errorf("the custom activation of %q has no slope", v.ID)
		} else if f := activation.Named(v.Activation.Name); f != nil {
			delta[v.ID] = adjoint[v.ID] * f.Slope(sums[v.ID], z[v.ID], v.Activation.Alpha)
		}
	}
	for _, e := range g.Edges {
		theta = append(theta, delta[e.To]*z[e.From])
	}
	for _, v := range g.Vertices {
		if d, isNeuron := delta[v.ID]; isNeuron {
			theta = append(theta, d)
		}
	}
	for _, id := range g.Inputs {
		inputs = append(inputs, adjoint[id])
	}
	if ls, ok := n.(spec.Layers); ok {
		theta = layerByLayer(ls, theta[:len(g.Edges)], theta[len(g.Edges):])
	}
	return theta, inputs, nil
}

// layerByLayer turns the layout of clause 5.2 into that of 5.1.
func layerByLayer(ls spec.Layers, weights, biases []float64) (theta []float64) {
	for _, l := range ls {
		n, m := len(l.Weights), len(l.Weights[0])
		theta = append(append(theta, weights[:n*m]...), biases[:n]...)
		weights, biases = weights[n*m:], biases[n:]
	}
	return theta
}
