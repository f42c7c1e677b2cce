package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A quantised kernel may choose cheaper arithmetic for a layer: a sum in 16 bits, or a shift in place of a multiplier. These layers only just forbid it.

func pastCheaperArithmetic(info spec.Info) (sizes []Size) {
	if !Quantizes(info) {
		return nil
	}
	sizes = eachTriple(anyLayers, []bool{false, true}, levels, []int{4, 8, 16, 32, 64, 128}, (*Builder).pastShortSum)
	if info.PerChannel {
		sizes = append(sizes, eachTriple(anyLayers, unlikeMultipliers, []float64{0, 0.5, 1}, []int{3, 35}, (*Builder).oneChannelApart)...)
	}
	shares, ofChannels := []float32{0x1p-7, 0x1p-11, 0x1p-14, 0x1p-17, 0x1p-19, -0x1p-11, -0x1p-17}, slices.Compact([]bool{false, info.PerChannel})
	return append(sizes, eachTriple(anyLayers, shares, []float32{0.125, 0x1p-24}, ofChannels, (*Builder).nearlyEqualScales)...)
}

// nearlyEqualScales makes the input's scale a share larger than the output's, or that of every other channel larger than the rest.
// With equal ones, or a multiplier of few bits, a sum would round the other way.
func (b *Builder) nearlyEqualScales(share, scale float32, ofChannels bool) Sample {
	const weightScale = 0x1p-22
	step := 100.5 // where the declared rounding gives the next integer
	if b.Info.Rounding == arithmetic.Down || b.Info.Rounding == arithmetic.TowardZero {
		step = 101
	}
	larger := func(scale float32) float32 { return scale + float32(scale*share) }
	width := b.Width(19)
	q := b.passingOn(width, b.Depth(1))
	for i := range q.Layers {
		q.Layers[i].Output.Scale = scale
	}
	first := &q.Layers[0]
	q.Input.Scale, first.WeightScales[0] = larger(scale), weightScale
	if ofChannels {
		q.Input.Scale, first.WeightScales = scale, edit.Cycled([]float32{weightScale, larger(weightScale)}, width)
	}
	for j := range first.Biases {
		first.Biases[j] = math.Round((step - float64(step*float64(share/2))) / weightScale)
	}
	return Sample{q, edit.NewRows(1, width, float64(q.Input.ZeroPoint+1))}
}

// pastShortSum has no biases, and the smallest weights with which a row takes the sum past 16 bits. So any bound on it that is too low shows.
// The zero point is at that level.
func (b *Builder) pastShortSum(bothSigns bool, level float64, n int) Sample {
	b.Use(b.clearest())
	f := b.Shaped(n, 2)
	f.allocate()
	least, most := b.format.Ends()
	zero, layer := least+128+level, f.passOn(0, 1)
	far, near := most, least
	if zero-least > most-zero {
		far, near = least, most
	}
	row, signs := make([]float64, len(f.inputs)), make([]float64, len(f.inputs))
	for k := range row {
		if row[k], signs[k] = far, math.Copysign(1, far-zero); bothSigns && k%2 == 1 {
			row[k], signs[k] = near, -signs[k]
		}
	}
	for sum, added := 0.0, 0; sum <= 1<<15 && added < arithmetic.LargestWeight*len(row); added++ {
		k := added % len(row)
		sum += math.Abs(row[k] - zero)
		for j, u := range layer {
			u.weights[k] += signs[k] * float64(1-j%2*2)
		}
	}
	c := b.drawCalibration(f, 1)
	c.input.ZeroPoint, c.unbiased = int(zero), true
	rows := c.quantize(f, [][]float64{row})
	return Sample{f.quantized, rows}
}

// multipliers are those of one channel and of all the others.
type multipliers struct{ own, others float32 }

// unlikeMultipliers are pairs for which an engine may have different code: one shifts, or shifts left, or does nothing.
var unlikeMultipliers = []multipliers{
	{0.5, 0.75}, {1, 0.75}, {1.5, 0.75}, {0.5, 0.125},
	{0.75, 0.5}, {0.75, 1}, {0.75, 1.5}, {0.125, 0.5},
}

// oneChannelApart is for an engine that chooses that code by only some channels. Place goes from 0 for the first to 1 for the last.
func (b *Builder) oneChannelApart(m multipliers, place float64, width int) Sample {
	width = b.Width(width)
	q := b.passingOn(width, b.Depth(1))
	scales := slices.Repeat([]float32{m.others / passingWeight}, width)
	scales[int(place*float64(width-1))] = m.own / passingWeight
	q.Layers[0].WeightScales = scales
	return Sample{q, edit.NewRows(1, width, float64(q.Input.ZeroPoint+24))}
}
