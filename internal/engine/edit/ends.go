package edit

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// AddFrontLayer passes each input through a neuron of its own.
func (n *Net) AddFrontLayer(info spec.Info) {
	passing := spec.Named(spec.Identity)
	if !slices.Contains(info.Activations, spec.Identity) || info.OneActivation {
		if own := n.AppendActivations(nil); len(own) > 0 {
			passing = own[0]
		} else if len(info.Activations) > 0 { // an MLP of one layer has none
			passing = Usual(info.Activations[0], info)
		}
	}
	switch network := n.Network.(type) {
	case spec.Layers:
		d, _ := network.Dims()
		front := spec.Layer{Weights: NewRows(d, d, 0), Biases: make([]float64, d), Activation: passing}
		for i := range d {
			front.Weights[i][i] = 1
		}
		n.Network = slices.Insert(network, 0, front)
	case *spec.Graph:
		for i, id := range network.Inputs {
			v := slices.IndexFunc(network.Vertices, func(v spec.Vertex) bool { return v.ID == id })
			network.Inputs[i], network.Vertices[v].Activation = id+"'", passing
			network.Vertices = slices.Insert(network.Vertices, v, spec.Vertex{ID: id + "'"})
			network.Edges = append(network.Edges, spec.Edge{From: id + "'", To: id, Weight: 1})
		}
	}
}

// ScaleOutputs multiplies the sums of the outputs by a power of two.
func (n *Net) ScaleOutputs(exponent int) {
	scale := func(x *float64) { *x = math.Ldexp(*x, exponent) }
	switch network := n.Network.(type) {
	case spec.Layers:
		(&Net{Network: network[len(network)-1:]}).Numbers(Weight|Bias, scale)
	case *spec.Graph:
		isOutput := map[string]bool{}
		for _, id := range network.Outputs {
			isOutput[id] = true
		}
		for v, vertex := range network.Vertices {
			if isOutput[vertex.ID] {
				scale(&network.Vertices[v].Bias)
			}
		}
		for e, edge := range network.Edges {
			if isOutput[edge.To] {
				scale(&network.Edges[e].Weight)
			}
		}
	}
}

// OutputsAt returns a valid network whose rows have n's outputs at those places, which may repeat.
func OutputsAt(n spec.Network, places []int) spec.Network {
	if ls, ok := n.(spec.Layers); ok {
		all := ls[len(ls)-1]
		last := spec.Layer{Activation: all.Activation}
		for _, i := range places {
			last.Weights, last.Biases = append(last.Weights, all.Weights[i]), append(last.Biases, all.Biases[i])
		}
		return append(slices.Clone(ls[:len(ls)-1]), last)
	}
	g := n.Clone().Graph()
	all, fresh, taken := g.Outputs, FreshNames(g, len(places)), Set{}
	g.Outputs = nil
	for k, i := range places {
		id := all[i]
		if taken[id] {
			g.Vertices = append(g.Vertices, spec.Vertex{ID: fresh[k], Activation: spec.Named(spec.Identity)})
			g.Edges, id = append(g.Edges, spec.Edge{From: id, To: fresh[k], Weight: 1}), fresh[k]
		}
		g.Outputs, taken[id] = append(g.Outputs, id), true
	}
	return g
}

// InOwnUnits changes rows of everyday numbers, for a valid graph that starts by scaling and shifting each input on its own, to those
// from which it makes them. It leaves a number that would grow past largest.
func InOwnUnits(n spec.Network, rows [][]float64, largest float64) {
	g, ok := n.(*spec.Graph)
	if !ok {
		return
	}
	x, weights := NewIndex(g), make([]float64, len(g.Vertices))
	for _, e := range g.Edges {
		weights[x.Position[e.To]] = e.Weight
	}
	onlyScales := func(v int) bool {
		return len(x.Sources[v]) == 1 && g.Vertices[v].Activation == spec.Named(spec.Identity)
	}
	for i, v := range x.Inputs {
		scale, shift := 1.0, 0.0
		for len(x.Heads[v]) == 1 && onlyScales(x.Heads[v][0]) {
			v = x.Heads[v][0]
			scale, shift = scale*weights[v], float64(shift*weights[v])+g.Vertices[v].Bias
		}
		for _, row := range rows {
			if own := (row[i] - shift) / scale; math.Abs(own) <= largest {
				row[i] = own
			}
		}
	}
}
