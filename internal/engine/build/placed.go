package build

import (
	"example.com/ffcheck/spec"
)

// Places are a fuzzer's bytes, in which each choice has a fixed place. So a mutation changes one choice and keeps
// the others, which lets a fuzzer pass one comparison after another.
type Places []byte

// At returns the byte at a place, or 0 past the end.
func (p Places) At(place int) int {
	if place >= len(p) {
		return 0
	}
	return int(p[place])
}

// From returns the places from one on.
func (p Places) From(place int) Places { return p[min(place, len(p)):] }

// Width returns one up to 64, each as likely, so that none takes the fuzzer much longer to find.
func (p Places) Width(place int) int { return 1 + p.At(place)%64 }

// Batch returns one up to 64. Most bytes give one row, which is quick to run.
func (p Places) Batch(place int) int {
	n := p.At(place) - 160
	return max(1, 1+n/2, n-31)
}

func (b *Builder) activationAt(p Places, place int) spec.Activation {
	if names := b.Info.Activations; len(names) > 0 {
		return b.WithAlpha(names[p.At(place)%len(names)])
	}
	return identity
}

// PlacedDepth is the greatest depth of placed layers.
const PlacedDepth = 8

// PlacedLayers reads a depth up to the deepest, the number of inputs, and then each layer's width and activation: 2 + 2 deepest places.
func (b *Builder) PlacedLayers(p Places, deepest int) *Frame {
	widths := []int{p.Width(1)}
	for layer := range 1 + p.At(0)%deepest {
		widths = append(widths, p.Width(2+2*layer))
	}
	b.Use(b.activationAt(p, 3))
	f := b.Shaped(widths...)
	rest := f.units[f.widths[0]:]
	for layer := 0; layer < len(f.widths)-1 && !b.Info.OneActivation && b.Form != spec.FormMLP; layer++ {
		a := b.activationAt(p, 3+2*layer)
		for i := range f.widths[layer+1] {
			rest[i].activation = a
		}
		rest = rest[f.widths[layer+1]:]
	}
	return f
}

// PlacedNeurons is the most vertices of a placed graph, other than its inputs.
const PlacedNeurons = 10

// PlacedGraph reads the numbers of inputs, neurons and outputs. Then each neuron has a place for its
// activation, and one whose bits choose its sources among the eight vertices before it.
func (b *Builder) PlacedGraph(p Places) *Frame {
	if b.Info.Limits.WidthMultiple > 1 {
		return b.PlacedLayers(p, PlacedDepth)
	}
	f, neurons, a := &Frame{}, b.cappedSize(1+p.At(1)%PlacedNeurons, 0), b.activationAt(p, 3)
	f.addInputs(b.Width(1 + p.At(0)%16))
	outputs := 1 + p.At(2)%PlacedNeurons
	for i := range max(neurons, b.Info.Limits.MinDepth) {
		var sources []int
		for back, chosen := 7, p.At(4+2*i)^1; back >= 0; back-- {
			if chosen>>back&1 == 1 && back < len(f.units) {
				sources = append(sources, len(f.units)-1-back)
			}
		}
		if !b.Info.OneActivation {
			a = b.activationAt(p, 3+2*i)
		}
		if v := f.add(a, sources...); i >= neurons-outputs {
			f.outputs = append(f.outputs, v)
		}
	}
	return f
}
