package trial

import (
	"reflect"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A networkBuffer is the memory of the network that was loaded last. A caller that trains or mutates a network loads it again from there.
type networkBuffer struct {
	memory spec.Network
	// layers are those that memory had before it was overwritten.
	layers spec.Layers
}

// lend returns a copy of n, as far as it fits in the memory of the last.
func (b *networkBuffer) lend(n spec.Network, laidOut func([][]float64) [][]float64) spec.Network {
	defer func() { *b = networkBuffer{} }() // a load that fails may leave it in any state
	n = n.Clone()
	for i, l := range layersIn(n) {
		l.Weights, l.Biases = laidOut(l.Weights), laidOut([][]float64{l.Biases})[0]
		b.move(i, l)
	}
	switch old := b.memory.(type) {
	case *spec.Graph:
		if g, ok := n.(*spec.Graph); ok {
			old.Inputs, old.Outputs = inPlaceOf(old.Inputs, g.Inputs), inPlaceOf(old.Outputs, g.Outputs)
			old.Vertices, old.Edges = inPlaceOf(old.Vertices, g.Vertices), inPlaceOf(old.Edges, g.Edges)
			return old
		}
	case spec.Layers:
		if ls, ok := n.(spec.Layers); ok {
			return inPlaceOf(old, ls)
		}
	case *spec.Quantized:
		if q, ok := n.(*spec.Quantized); ok {
			q.Layers = inPlaceOf(old.Layers, q.Layers)
			*old = *q
			return old
		}
	}
	return n
}

func layersIn(n spec.Network) (layers []*spec.Layer) {
	switch n := n.(type) {
	case spec.Layers:
		for i := range n {
			layers = append(layers, &n[i])
		}
	case *spec.Quantized:
		for i := range n.Layers {
			layers = append(layers, &n.Layers[i].Layer)
		}
	}
	return layers
}

// rowsOf returns the weights and biases of a network's layers.
func rowsOf(n spec.Network) (rows [][]float64) {
	for _, l := range layersIn(n) {
		rows = append(append(rows, l.Weights...), l.Biases)
	}
	return rows
}

func (b *networkBuffer) move(i int, l *spec.Layer) {
	if i >= len(b.layers) {
		return
	}
	old := b.layers[i]
	for k := range min(len(old.Weights), len(l.Weights)) {
		l.Weights[k] = inPlaceOf(old.Weights[k], l.Weights[k])
	}
	l.Weights, l.Biases = inPlaceOf(old.Weights, l.Weights), inPlaceOf(old.Biases, l.Biases)
}

func inPlaceOf[S ~[]E, E any](old, fresh S) S {
	if len(old) != len(fresh) || len(fresh) == 0 {
		return fresh
	}
	copy(old, fresh)
	return old
}

// takeBack checks that a load left the network that it was lent alone, and overwrites it.
func (b *networkBuffer) takeBack(lent, original spec.Network, kind Kind) (f *Failure) {
	switch {
	case kind != Valid && kind != WrongOrder:
	case !reflect.DeepEqual(lent, original.Clone()):
		f = &Failure{Symptom: result.ChangedArguments, Message: "load changed the network that it was given"}
	default:
		ls, _ := edit.LayersOf(lent)
		*b = networkBuffer{lent, slices.Clone(ls)}
	}
	(&edit.Net{Network: lent}).Numbers(edit.AnyRole, func(x *float64) { *x = overwritten })
	switch n := lent.(type) {
	case *spec.Graph:
		clear(n.Inputs)
		clear(n.Outputs)
		clear(n.Vertices)
		clear(n.Edges)
	case spec.Layers:
		clear(n)
	case *spec.Quantized:
		for _, l := range n.Layers {
			clear(l.WeightScales)
		}
		clear(n.Layers)
		n.Input = spec.Quantization{}
	}
	return f
}
