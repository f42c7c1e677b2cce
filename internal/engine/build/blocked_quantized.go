package build

import (
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// QuantizedBlock is a large layer of a, whose values run into the clamps.
func (b *Builder) QuantizedBlock(a spec.Activation, turn int) Sample {
	b.Use(a)
	b.carries = turn%4 == 1
	size := b.blocked()
	f := b.Shaped(size.inputs, size.outputs)
	rows := b.fillQuantized(f, b.Batch(size.batch), 0)
	return Sample{f.quantized, rows}
}

// HiddenQuantizedBlock is like QuantizedBlock, before a layer that leaves room for values past the clamps.
func (b *Builder) HiddenQuantizedBlock(a spec.Activation) Sample {
	b.Use(a)
	size := b.blocked()
	f, kept := b.blockFrame(size, firstLayer)
	return b.quantizeAlone(f, kept, size.batch, 0.5)
}

// quantizeAlone gives one layer weights and biases, and has the others pass values on.
func (b *Builder) quantizeAlone(f *Frame, layer, batch int, overshoot float64) Sample {
	c := b.drawCalibration(f, 0)
	c.overshoot, c.unbiased = overshoot, false
	b.drawIntegerWeights(f)
	f.passOn(layer, 1)
	rows := c.quantize(f, b.integerRows(b.Batch(batch), f.widths[0], c))
	return Sample{f.quantized, rows}
}

// HeavyWeights is a large quantised layer whose weights are near the limit, and have one sign for each neuron. Only a few
// inputs leave the zero point, which is not 0. So its sums are short even in float32, and only a kernel's own terms are large.
func (b *Builder) HeavyWeights(turn int) Sample {
	size := b.blockAt(turn % blocks)
	f := b.Shaped(size.inputs, size.outputs)
	if b.attempt > 0 {
		return b.fillLarge(f, size.batch, false)
	}
	f.allocate()
	for _, u := range f.units {
		sign := b.Sign()
		for i := range u.weights {
			u.weights[i] = sign * float64(b.Int(100, arithmetic.LargestWeight))
		}
	}
	least, most := b.format.Ends()
	c, zero := b.drawCalibration(f, 1), choice.Pick(b.Source, most-3, most-3, least+float64(b.Int(3, 125)))
	c.input.ZeroPoint = int(zero)
	rows := edit.NewRows(b.Batch(size.batch), f.widths[0], zero)
	for _, row := range rows {
		for range 3 {
			row[b.Int(0, len(row)-1)] = zero + b.nonzero(3)
		}
	}
	c.quantize(f, rows)
	return Sample{f.quantized, rows}
}

func integersFainterBy(powers int) isolatingFill {
	return func(b *Builder, f *Frame, layer, batch int) [][]float64 {
		return repeated(b.fillIsolatedIntegers(f, layer, powers), batch)
	}
}

// fillIsolatedIntegers gives one layer weights of every size, and has those after it add up its values. That layer's multipliers are
// so many powers of two below 1, and so its sums that much larger. It returns the row.
func (b *Builder) fillIsolatedIntegers(f *Frame, layer, fainter int) []float64 {
	c := b.drawCalibration(f, 1)
	c.faint = map[int]int{layer: fainter}
	largest := b.largestIntegerWeight(f)
	for i, width := range f.widths[1:] {
		for j, u := range f.layer(i) {
			for k := range u.weights {
				if i == layer {
					u.weights[k] = b.nonzero(largest)
				} else if k%width == j%len(u.weights) {
					u.weights[k] = 1
				}
			}
		}
	}
	least, most := b.format.Ends()
	row := make([]float64, len(f.inputs))
	for k := range row {
		row[k] = float64(b.Int(int(least), int(most)))
	}
	return c.quantize(f, [][]float64{row})[0]
}

// alikeQuantizations are for an engine that keeps a layer's multiplier or clamps for the next, if part of their quantisation is the same.
func alikeQuantizations(info spec.Info) (sizes []Size) {
	alike := &dimension{shape: anyLayers, build: (*Builder).quantizedAlike}
	for entry := 0; entry < 2+len(info.Activations) && Quantizes(info); entry++ {
		sizes = append(sizes, Size{alike, entry})
	}
	return sizes
}

// quantizedAlike has equal layers that pass their values on. By the entry, only the first input's scale is another, or its zero point, or the first activation.
func (b *Builder) quantizedAlike(entry int) Sample {
	const weight = 64
	least, most := b.format.Ends()
	shared := spec.Quantization{Scale: 0.125, ZeroPoint: int(least+most) / 2}
	q, width := &spec.Quantized{Type: b.Info.Precision, Input: shared}, b.Width(4)
	for range b.Depth(3) {
		l := edit.PassThrough(width, b.clearest())
		for j, row := range l.Weights {
			row[j] = weight
		}
		q.Layers = append(q.Layers, spec.QuantizedLayer{Layer: l, WeightScales: []float32{1.0 / weight}, Output: shared})
	}
	switch first := &q.Layers[0]; {
	case entry == 0:
		q.Input.Scale *= 2
	case entry == 1:
		q.Input.ZeroPoint += 5
	case !b.Info.OneActivation: // the next layer's biases take it past either clamp
		first.Activation = spec.Named(b.Info.Activations[(entry-2)%len(b.Info.Activations)])
		for j := range width {
			q.Layers[min(1, len(q.Layers)-1)].Biases[j] = float64(weight * 40 * (j%2*2 - 1))
		}
	}
	rows := edit.NewRows(b.Batch(4), width, 0)
	for r, row := range rows {
		for k := range row {
			row[k] = float64(shared.ZeroPoint + b.Int(10, 25)*(1-(r+k/2)%2*2))
		}
	}
	return Sample{q, rows}
}
