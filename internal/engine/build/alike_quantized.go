package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// alikeQuantizations are for an engine that keeps a layer's multiplier or clamps for the next, if part of their quantisation is the same.
func alikeQuantizations(info spec.Info) []Size {
	if !Quantizes(info) {
		return nil
	}
	return (&dimension{shape: anyLayers, build: (*Builder).quantizedAlike}).entries(2 + len(info.Activations))
}

// unlikeMultipliers are pairs for which an engine may have different code: one shifts, or shifts left, or does nothing.
var unlikeMultipliers = [][2]float32{{0.5, 0.75}, {1, 0.75}, {1.5, 0.75}, {0.5, 0.125}}

// unlikeChannels are for an engine that chooses that code by only some of a layer's channels.
func unlikeChannels(info spec.Info) []Size {
	const widths, places, turns = 2, 3, 2
	if !Quantizes(info) || !info.PerChannel {
		return nil
	}
	return (&dimension{shape: anyLayers, build: func(b *Builder, entry int) Sample {
		pair, rest := unlikeMultipliers[entry%len(unlikeMultipliers)], entry/len(unlikeMultipliers)
		width := b.Width([widths]int{3, 35}[rest/turns/places])
		return b.oneChannelApart(width, (width-1)*(rest/turns%places)/2, pair[rest%turns], pair[1-rest%turns])
	}}).entries(len(unlikeMultipliers) * turns * places * widths)
}

func (b *Builder) oneChannelApart(width, channel int, own, others float32) Sample {
	q := b.passingOn(width, b.Depth(1))
	scales := slices.Repeat([]float32{others / passingWeight}, width)
	scales[channel] = own / passingWeight
	q.Layers[0].WeightScales = scales
	return Sample{q, edit.NewRows(1, width, float64(q.Input.ZeroPoint+24))}
}

// quantizedAlike has equal layers that pass their values on. By the entry, only the first input's scale is another, or its zero point, or the first activation.
func (b *Builder) quantizedAlike(entry int) Sample {
	width := b.Width(4)
	q := b.passingOn(width, b.Depth(3))
	zero := q.Input.ZeroPoint
	switch first := &q.Layers[0]; {
	case entry == 0:
		q.Input.Scale *= 2
	case entry == 1:
		q.Input.ZeroPoint += 5
	case !b.Info.OneActivation: // the next layer's biases take it past either clamp
		first.Activation = spec.Named(b.Info.Activations[(entry-2)%len(b.Info.Activations)])
		for j := range width {
			q.Layers[min(1, len(q.Layers)-1)].Biases[j] = float64(passingWeight * 40 * (j%2*2 - 1))
		}
	}
	rows := edit.NewRows(b.Batch(4), width, 0)
	for r, row := range rows {
		for k := range row {
			row[k] = float64(zero + b.Int(10, 25)*(1-(r+k/2)%2*2))
		}
	}
	return Sample{q, rows}
}

const passingWeight = 64

// passingOn returns equal quantised layers that pass their values on, with the zero point in the middle of the type.
func (b *Builder) passingOn(width, depth int) *spec.Quantized {
	least, most := b.format.Ends()
	q := &spec.Quantized{Type: b.Info.Precision, Input: spec.Quantization{Scale: 0.125, ZeroPoint: int(least+most) / 2}}
	for range depth {
		l := edit.PassThrough(width, b.clearest())
		for j, row := range l.Weights {
			row[j] = passingWeight
		}
		q.Layers = append(q.Layers, spec.QuantizedLayer{Layer: l, WeightScales: []float32{1.0 / passingWeight}, Output: q.Input})
	}
	return q
}
