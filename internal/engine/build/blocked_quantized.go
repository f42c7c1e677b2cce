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
	rows := c.quantize(f, b.nearZeroPoint(b.Batch(size.batch), f.widths[0], zero))
	return Sample{f.quantized, rows}
}

// nearZeroPoint returns rows in which only a few inputs leave it, by little.
func (b *Builder) nearZeroPoint(batch, d int, zero float64) [][]float64 {
	rows := edit.NewRows(batch, d, zero)
	for _, row := range rows {
		for range 3 {
			row[b.Int(0, len(row)-1)] = zero + b.nonzero(3)
		}
	}
	return rows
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
