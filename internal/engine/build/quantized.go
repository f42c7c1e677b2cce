package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Quantizes reports whether the declaration is for quantised networks, which are all that it then gets.
func Quantizes(info spec.Info) bool {
	return info.Precision == spec.Int8 || info.Precision == spec.Uint8
}

// fillQuantized gives dense layers integers and scales, and returns a batch for them. sharp is the chance of [calibration.sharp].
func (b *Builder) fillQuantized(f *Frame, batch int, sharp float64) [][]float64 {
	c := b.drawCalibration(f, sharp)
	b.drawIntegerWeights(f)
	return c.quantize(f, b.integerRows(batch, f.widths[0], c))
}

func (b *Builder) drawIntegerWeights(f *Frame) {
	f.allocate()
	largest, zeros := min(choice.Pick(b.Source, 1, 3, 15, 64, 127, 127, 127), b.largestIntegerWeight(f)), b.zeroShare()
	if b.keepsSumsSmall() {
		largest = 1
	}
	least, positive := choice.Pick(b.Source, 1, 1, 1, 1, (largest+1)/2, largest), b.Chance(0.1)
	for _, u := range f.units {
		for i := range u.weights {
			k := b.Int(2*least, 2*largest+1) // one draw gives the size and the sign
			if u.weights[i] = float64(k / 2); k%2 == 1 && !positive {
				u.weights[i] = -u.weights[i]
			}
			if zeros > 0 && len(u.weights) > 3 && b.Chance(zeros) {
				u.weights[i] = 0
			}
		}
	}
}

func (b *Builder) largestIntegerWeight(f *Frame) int {
	if b.Form == spec.FormONNX { // a sum of float32s then stays exact
		return min(max(1<<15/slices.Max(f.widths), 1), arithmetic.LargestWeight)
	}
	return arithmetic.LargestWeight
}

// keepsSumsSmall says that an attempt has failed, perhaps for the declared limit on sums.
func (b *Builder) keepsSumsSmall() bool { return b.Info.Limits.Sum > 0 && b.attempt > 0 }

// integerRows draws inputs from the whole type, from its ends, or from around the zero point.
func (b *Builder) integerRows(count, d int, c *calibration) [][]float64 {
	least, most := b.format.Ends()
	zero, kind := float64(c.input.ZeroPoint), b.Int(0, 7)
	draw := func() float64 {
		switch {
		case kind < 2 || b.keepsSumsSmall():
			return b.round(zero + b.nonzero(3))
		case kind == 2:
			return choice.Pick(b.Source, least, most, least+1, most-1, zero)
		}
		return float64(b.Int(int(least), int(most)))
	}
	rows, alike := edit.NewRows(count, d, 0), c.sharp && d > 4 && b.Chance(0.5)
	for i, row := range rows {
		if i > 0 && alike { // their sums lie close together, so the multiplier can be large
			copy(row, rows[0])
			for range 3 {
				k := b.Int(0, d-1)
				row[k] = b.round(row[k] + b.nonzero(3))
			}
			continue
		}
		flat, level := !c.sharp && !b.keepsSumsSmall() && b.Chance(0.08), choice.Pick(b.Source, 0, zero, least, most) // padding, or a dead sensor
		for k := range row {
			if row[k] = level; !flat {
				row[k] = draw()
			}
		}
	}
	return rows
}

// QuantizedSweep returns one neuron, or as near as the declaration allows, with every input of the type.
func (b *Builder) QuantizedSweep(a spec.Activation) Sample {
	b.Use(a)
	f := b.Shaped(1, 1)
	f.allocate()
	c := b.drawCalibration(f, 0)
	c.overshoot, c.unbiased = b.Real(1.1, 2), b.Chance(0.1)
	w := b.nonzero(choice.Pick(b.Source, 1, 3, 15, 127, 127))
	for v := f.widths[0]; v < len(f.units); v++ {
		if f.units[v].weights[v%f.widths[0]] = 1; v < 2*f.widths[0] && !b.keepsSumsSmall() {
			f.units[v].weights[v%f.widths[0]] = w
		}
	}
	var rows [][]float64
	least, most := b.format.Ends()
	for x := least; x <= most; x++ {
		if !b.keepsSumsSmall() || 2*math.Abs(x-float64(c.input.ZeroPoint)) < b.Info.Limits.Sum {
			rows = append(rows, slices.Repeat([]float64{x}, f.widths[0]))
		}
	}
	c.quantize(f, rows)
	return Sample{f.quantized, rows}
}

// Saturating returns a layer whose products are all as large as its weights allow, and whose biases cancel them. Any two
// overflow 16 bits, however a kernel pairs them. Weights of 64, which never do, are the control.
func (b *Builder) Saturating() Sample {
	f := b.Shaped(choice.Pick(b.Source, 2, 3, 4, 8, 16, 64, b.Int(2, 130)), b.few())
	return b.saturating(f, b.SmallBatch(), choice.Pick(b.Source, arithmetic.LargestWeight, arithmetic.LargestWeight, 65.0, 64))
}

func (b *Builder) saturating(f *Frame, batch int, size float64) Sample {
	f.allocate()
	for _, u := range f.units {
		w := b.Sign() * size
		for i := range u.weights {
			u.weights[i] = w
		}
	}
	least, most := b.format.Ends()
	c, x := b.drawCalibration(f, 1), choice.Pick(b.Source, most, most, least)
	if f.widths[0] > 130 { // odd products, whose sum passes 2^24
		x, c.input.ZeroPoint = most, int(least)
		for _, u := range f.units[f.widths[0]:] { // and is not round, as equal terms would make it
			u.weights[0] -= math.Copysign(float64(b.Int(0, 7)), u.weights[0])
		}
	}
	rows := c.quantize(f, edit.NewRows(batch, f.widths[0], x))
	return Sample{f.quantized, rows}
}

// otherWeight returns a weight that is far enough from w to change a value.
func otherWeight(w float64) float64 { return w - math.Copysign(64, w) }

// quantizedChanges are the ways in which a quantised sibling differs, at layer l or throughout.
var quantizedChanges = []func(b *Builder, q *spec.Quantized, l *spec.QuantizedLayer){
	func(b *Builder, q *spec.Quantized, _ *spec.QuantizedLayer) { b.changeActivation(&edit.Net{Network: q}) },
	func(b *Builder, _ *spec.Quantized, l *spec.QuantizedLayer) {
		l.WeightScales[b.Int(0, len(l.WeightScales)-1)] /= 2
	},
	func(_ *Builder, q *spec.Quantized, _ *spec.QuantizedLayer) { q.Input.Scale *= 2 },
	func(_ *Builder, _ *spec.Quantized, l *spec.QuantizedLayer) { l.Output.Scale *= 2 },
	func(b *Builder, q *spec.Quantized, _ *spec.QuantizedLayer) { b.moveZeroPoint(&q.Input) },
	func(b *Builder, _ *spec.Quantized, l *spec.QuantizedLayer) { b.moveZeroPoint(&l.Output) },
	func(b *Builder, _ *spec.Quantized, l *spec.QuantizedLayer) {
		for j := range l.Biases {
			l.Biases[j] = math.Trunc(l.Biases[j]/2) + b.nonzero(200)
		}
	},
	func(b *Builder, _ *spec.Quantized, l *spec.QuantizedLayer) {
		row := choice.Pick(b.Source, l.Weights...)
		k := b.Int(0, len(row)-1)
		row[k] = otherWeight(row[k])
	},
	func(b *Builder, q *spec.Quantized, _ *spec.QuantizedLayer) { b.rearrange(&edit.Net{Network: q}) },
	func(b *Builder, q *spec.Quantized, _ *spec.QuantizedLayer) {
		(&edit.Net{Network: q}).Numbers(edit.Weight, func(w *float64) { *w = b.Sign()**w + 0 })
	},
}

func (b *Builder) moveZeroPoint(z *spec.Quantization) {
	old := z.ZeroPoint
	for try := 0; try < 8 && z.ZeroPoint == old; try++ {
		z.ZeroPoint = b.zeroPoint()
	}
}

// PermutedChannels is [Builder.PermutedNeurons] for a quantised network.
func (b *Builder) PermutedChannels(q *spec.Quantized) *spec.Quantized {
	q = q.Clone().(*spec.Quantized)
	for i := range len(q.Layers) - 1 {
		l, places := &q.Layers[i], b.Perm(len(q.Layers[i].Biases))
		if l.Weights, l.Biases = edit.Permuted(l.Weights, places), edit.Permuted(l.Biases, places); len(l.WeightScales) > 1 {
			l.WeightScales = edit.Permuted(l.WeightScales, places)
		}
		for j, row := range q.Layers[i+1].Weights {
			q.Layers[i+1].Weights[j] = edit.Permuted(row, places)
		}
	}
	return q
}

// misshapen returns q with an invalid shape.
func (b *Builder) misshapen(q *spec.Quantized) *spec.Quantized {
	if l := &q.Layers[b.Int(0, len(q.Layers)-1)]; b.Chance(0.2) {
		l.WeightScales = edit.Cycled(l.WeightScales, choice.Pick(b.Source, 0, len(l.Biases)+1))
		return q
	}
	ls := b.invalidateLayers(q.Integers(), spec.Shape)
	q.Layers = q.Layers[:len(ls)]
	for i, l := range ls {
		q.Layers[i].Layer = l
	}
	return q
}
