package onnx

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/spelling"
)

// The scales and shifts in this file cancel. They keep within what [interval.Arithmetic.Rescaled] covers:
// on each side of a product, one scale that is a power of two from 1/4 to 4, and one shift of at most 1.

// A rescaling is the map scale x + shift beside a product, with numbers for each channel.
type rescaling struct {
	scales, shifts []float64
	normalises     bool // it is one BatchNormalization
}

// A side has the spellings that stand before a product, or those after it.
type side struct {
	place              int
	scale, shift, norm *spelling.Spelling
}

var (
	beforeProduct = side{0, spelling.ScaleBefore, spelling.ShiftBefore, spelling.NormBefore}
	afterProduct  = side{1, spelling.ScaleAfter, spelling.ShiftAfter, spelling.NormAfter}
)

func (e *exporter) scale(s *spelling.Spelling, i int) float64 {
	return spelling.Vary(&e.Picker, s, i, 2, -0.5, 0.25, 4, -2, 0.5, -4, -0.25)
}

// rescalingOn returns nil if the node has none on that side.
func (e *exporter) rescalingOn(s side, width int) *rescaling {
	normalises := e.Takes(s.norm) && e.has("BatchNormalization") && e.rank > 1
	perChannel := e.TakesAt(spelling.ChannelScales, s.place) && e.has("Mul")
	scaled := e.Takes(s.scale) && e.has("Mul") || s == afterProduct && e.divides()
	shifted := e.Takes(s.shift) && e.has("Add")
	if !normalises && !perChannel && !scaled && !shifted {
		return nil
	}
	r := &rescaling{slices.Repeat([]float64{1}, width), make([]float64, width), normalises}
	for i := range width {
		channel := i
		if normalises && e.rank > 2 { // its channels are axis 1, which has one
			channel = 0
		}
		if normalises || perChannel {
			r.scales[i] = e.scale(s.scale, channel+s.place)
		} else if scaled {
			r.scales[i] = e.scale(s.scale, s.place)
		}
		if normalises || shifted {
			r.shifts[i] = spelling.Vary(&e.Picker, s.shift, channel+s.place, 0.5, -0.25, 1, -0.75, 0.125)
		}
		if s == beforeProduct { // the limit is on the shift of x itself
			r.shifts[i] *= r.scales[i]
		}
	}
	return r
}

func (e *exporter) divides() bool { return e.Takes(spelling.Div) && e.has("Div") }

// rescaledAffine is like affine, with the scales and shifts that the node takes.
func (e *exporter) rescaledAffine(x string, s weightedSum) string {
	before, after := e.rescalingOn(beforeProduct, len(s.weights[0])), e.rescalingOn(afterProduct, len(s.weights))
	alpha := 1.0
	if e.Takes(spelling.Alpha) && e.writesGemm() {
		if alpha = e.scale(spelling.Alpha, 0); after != nil && !allEqual(after.scales, 1) {
			alpha = -1 // so that their product is still a scale
		}
	}
	if before == nil && after == nil && alpha == 1 {
		return e.affine(x, s)
	}
	inner := s.between(before, after, alpha)
	unstorable := func(row []float64) bool { return !e.storable(row) }
	if slices.ContainsFunc(slices.Concat(s.weights, inner.weights, [][]float64{s.biases, inner.biases}), unstorable) {
		return e.affine(x, s)
	}
	return e.rescale(e.affine(e.rescale(x, before), inner), after)
}

// between returns the sum that equals s when it has that alpha, and stands between the rescalings.
func (s weightedSum) between(before, after *rescaling, alpha float64) weightedSum {
	inner := weightedSum{make([][]float64, len(s.weights)), slices.Clone(s.biases), alpha}
	for i, row := range s.weights {
		row = slices.Clone(row)
		for j := 0; before != nil && j < len(row); j++ {
			row[j] /= before.scales[j]
			inner.biases[i] -= float64(row[j] * before.shifts[j])
		}
		scale := 1.0
		if after != nil {
			scale = after.scales[i]
			inner.biases[i] = (inner.biases[i] - after.shifts[i]) / scale
		}
		inner.weights[i] = times(row, 1/(scale*alpha))
	}
	return inner
}

func (e *exporter) rescale(x string, r *rescaling) string {
	switch {
	case r == nil:
		return x
	case r.normalises:
		return e.normalise(x, r)
	case allEqual(r.scales, 1):
	case e.divides():
		divisors := make([]float64, len(r.scales))
		for i, scale := range r.scales {
			divisors[i] = 1 / scale
		}
		x = e.apply("Div", x, e.channels(divisors))
	default:
		x = e.apply("Mul", x, e.channels(r.scales))
	}
	if allEqual(r.shifts, 0) {
		return x
	}
	return e.addBiases(x, r.shifts)
}

// channels stores one number for each channel, or a scalar if they are all the same.
func (e *exporter) channels(values []float64) string {
	if allEqual(values, values[0]) && !e.Takes(spelling.ChannelScales) {
		return e.scalar(values[0])
	}
	return e.reals("c", []int{len(values)}, values)
}

// normalise shares the shift between the mean and B. Its numbers have every digit, as trained ones do, and epsilon matters to them.
// A variance of 0 is that of a neuron which never fired.
func (e *exporter) normalise(x string, r *rescaling) string {
	n, epsilon := len(r.scales), 0.125
	if e.rank > 2 {
		n = 1
	}
	attribute := floatAttribute("epsilon", epsilon)
	if e.Takes(spelling.OmittedDefaults) {
		attribute, epsilon = nil, float64(float32(1e-5))
	}
	gains, shifts, means, variances := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		const share = 1 / math.Pi
		variances[i] = e.format.Round(spelling.Vary(&e.Picker, spelling.NormAfter, i, 3.7, 0, 0.9, 2e-5, 0.13))
		gains[i] = r.scales[i] * math.Sqrt(variances[i]+epsilon)
		shifts[i], means[i] = share*r.shifts[i], (share-1)*r.shifts[i]/r.scales[i]
	}
	inputs := []string{x}
	for _, values := range [][]float64{gains, shifts, means, variances} {
		inputs = append(inputs, e.reals("c", []int{n}, values))
	}
	return e.node("BatchNormalization", inputs, attribute)
}
