package build

import (
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// alikeQuantizations are for an engine that keeps a layer's multiplier or clamps for the next, if part of their quantisation is the same.
func alikeQuantizations(info spec.Info) []Size {
	if !Quantizes(info) {
		return nil
	}
	return each(anyLayers, edit.Span(0, 2+len(info.Activations)), (*Builder).quantizedAlike)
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
