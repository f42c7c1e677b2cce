package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A calibration gives integer weights their scales, zero points and biases, so that values at some rows lie between the clamps.
// It also nudges each bias until the rows are clear: no correct evaluators then differ, at any depth.
type calibration struct {
	*Builder
	input spec.Quantization
	// sharp makes the multipliers as large as the rows allow, so that one lost product shows. Other rows would mostly be clamped.
	sharp bool
	// dyadic makes every scale a power of two, which brings ties, and unbiased every bias 0.
	dyadic, unbiased bool
	// overshoot is the share of the room between the clamps that the rows' values span.
	overshoot float64
	// unit multiplies the scales of the values.
	unit float64
	// faint has, by layer, the powers of two by which the multipliers are to be smaller than they could be.
	faint map[int]int
}

// The multipliers lie between these.
const leastMultiplier, mostMultiplier = 0x1p-30, 192

// holdMultipliers brings back those that a sibling's changed scales took out of that range, and keeps them changed. Engines refuse 256.
func holdMultipliers(q *spec.Quantized) {
	for i, l := range q.Layers {
		for j, scale := range l.WeightScales {
			if m := arithmetic.Multiplier(q.InputOf(i).Scale, scale, l.Output.Scale); m > 1.001*mostMultiplier {
				l.WeightScales[j] = float32(float64(scale) * mostMultiplier / 2 / m)
			} else if m < 0.999*leastMultiplier {
				l.WeightScales[j] = float32(float64(scale) * leastMultiplier * 2 / m)
			}
		}
	}
}

func (b *Builder) drawCalibration(f *Frame, sharp float64) *calibration {
	c := &calibration{Builder: b, sharp: b.Chance(sharp), dyadic: b.Chance(0.2), overshoot: b.Real(0.3, 0.9)}
	if b.Form == spec.FormONNX && slices.Max(f.widths) > 32 { // other scales leave a long sum of float32s in doubt
		c.dyadic = b.Chance(0.8)
	}
	if !c.sharp {
		c.unbiased, c.overshoot = b.Chance(0.1), choice.Pick(b.Source, c.overshoot, c.overshoot, b.Real(1, 3))
	}
	if c.unit = 1; b.Chance(0.15) {
		c.unit = math.Ldexp(1, b.Int(-14, 8))
	}
	c.input = spec.Quantization{Scale: float32(c.snap(c.unit * b.Scale(-10, 3))), ZeroPoint: b.zeroPoint()}
	if b.carries || slices.Max(f.widths) <= 32 && b.Chance(0.03) { // the first weight scales then get the factor 1 - 2^-17
		c.dyadic = true
		c.input.Scale = float32(c.snap(float64(c.input.Scale)) * (1 + 0x1p-17))
	}
	b.inputs = style{scale: 64} // for [Builder.Rows], which then draws from the whole type
	if least, _ := b.format.Ends(); least == 0 {
		b.inputs = style{kind: positive, scale: 128}
	}
	return c
}

func (b *Builder) zeroPoint() int {
	least, most := b.format.Ends()
	anywhere := float64(b.Int(int(least), int(most)))
	return int(choice.Pick(b.Source, 0, 0, least, most, least+128, b.round(least+128+b.nonzero(5)), choice.Pick(b.Source, least+1, most-1), anywhere, anywhere, anywhere))
}

// snap rounds a scale down to a power of two, if all are such.
func (c *calibration) snap(scale float64) float64 {
	if c.dyadic {
		return math.Ldexp(1, math.Ilogb(scale))
	}
	return scale
}

// quantize completes a frame that has its weights, and returns the rows.
func (c *calibration) quantize(f *Frame, rows [][]float64) [][]float64 {
	f.quantized = nil
	q := edit.Quantize(f.Network(spec.FormLayers).(spec.Layers), c.Info.Precision)
	q.Input, f.quantized = c.input, q
	for s := range edit.Stages(q, rows, c.Info.Rounding) {
		last := s.Index == len(q.Layers)-1
		c.drawOutput(s, last)
		c.drawScales(s)
		const retries = 3
		for try := 0; ; try++ {
			// In the last layer, a doubt between two integers does no harm.
			if doubtful, vague := c.drawBiases(s, last); try == retries || !vague && (last || 4*doubtful <= len(rows)) {
				break
			}
			for j := range s.WeightScales {
				if s.Multiplier(j) >= 4*leastMultiplier {
					s.WeightScales[j] /= 4
				}
			}
		}
	}
	return rows
}

// drawOutput puts an activation's upper end within the type, mostly. Only in a last layer may the clamps leave little room.
func (c *calibration) drawOutput(s *edit.Stage, last bool) {
	const room = 32
	for cramped := last && !c.sharp && c.Chance(0.3); ; {
		scale := c.unit * c.Scale(-10, 3)
		if top := activation.Named(s.Activation.Name).Most; !math.IsInf(top, 1) && c.unit >= 1 && c.Chance(0.8) {
			scale = top / c.Real(1, 280)
		}
		s.Output = spec.Quantization{Scale: float32(c.snap(scale)), ZeroPoint: c.zeroPoint()}
		if lower, upper := s.Clamps(); cramped || upper-lower >= room || c.Chance(0.01) { // a fuzzer's choices may never give room
			return
		}
	}
}

func (c *calibration) drawScales(s *edit.Stage) {
	lower, upper := s.Clamps()
	spans := make([]float64, len(s.Weights))
	for j, products := range s.Products {
		if spans[j] = slices.Max(products) - slices.Min(products); !c.sharp && len(products) < 16 {
			spans[j] = max(spans[j], usualSpan(s.Weights[j]))
		}
	}
	if !c.Info.PerChannel || c.Chance(0.4) {
		spans = []float64{slices.Max(spans)}
	}
	apart, lessBy := choice.Pick(c.Source, 0, 1, 3, 16), c.faint[s.Index]
	if c.sharp {
		apart = min(apart, 1)
	} else if c.Chance(0.1) {
		lessBy = c.Int(1, 16)
	}
	s.WeightScales = make([]float32, len(spans))
	for j, span := range spans {
		ceiling := choice.Pick(c.Source, 1, c.Scale(-1, 0), c.Scale(-1, 2), c.Scale(0, 3))
		if !c.sharp {
			ceiling = mostMultiplier
		} else if len(s.Rows) > 1 && c.Info.Rounding != arithmetic.Down && c.Info.Rounding != arithmetic.TowardZero && c.Chance(0.5) {
			ceiling = 1 // every row is then clear
		}
		m := min(c.overshoot*max(upper-lower, 1)/max(span, 1), ceiling)
		if m = math.Ldexp(m, -lessBy); len(spans) > 1 {
			m = math.Ldexp(m*c.Real(0.75, 1), -c.Int(0, apart))
		}
		if c.keepsSumsSmall() {
			m = min(max(m, 512/c.Info.Limits.Sum), mostMultiplier)
		}
		s.WeightScales[j] = float32(c.snap(max(m, leastMultiplier)) * float64(s.Output.Scale) / float64(s.Input.Scale))
	}
	if len(spans) > 1 && !c.dyadic && c.Chance(0.15) {
		c.drawTogether(s.WeightScales)
	}
}

// drawTogether makes the channels' scales nearly equal, or equal but for the last, which a kernel may take for one scale.
func (c *calibration) drawTogether(scales []float32) {
	least, gap, all := float64(slices.Min(scales)), c.Scale(-12, -7), c.Chance(0.7)
	for j := range scales {
		if scales[j] = float32(least); all && c.Chance(0.5) || j == len(scales)-1 {
			scales[j] = float32(least + float64(least*gap))
		}
	}
}

// usualSpan is about how far apart a neuron's sums lie, over inputs from the whole type.
func usualSpan(weights []float64) float64 {
	squares := 0.0
	for _, w := range weights {
		squares += w * w
	}
	return 256 * math.Sqrt(squares)
}

// drawBiases returns how many values are left in doubt, and whether the rounding of float32s alone blurs one by much of a step.
func (c *calibration) drawBiases(s *edit.Stage, last bool) (doubtful int, vague bool) {
	lower, upper := s.Clamps()
	tries := min(max(128/len(s.Rows), 2), 24)
	if c.unbiased || last && c.dyadic && !c.sharp && c.Chance(0.5) { // which keeps the ties
		tries = 1
	}
	for j, products := range s.Products {
		m, least, most := s.Multiplier(j), slices.Min(products), slices.Max(products)
		half := min(float64((most-least)*m), upper-lower) / 2
		inset := min(2, (upper-lower)/2-half)
		middle := c.Real(lower+half+inset, upper-half-inset)
		if !c.sharp && c.Chance(0.15) {
			middle = choice.Pick(c.Source, lower, upper, 0) + c.Real(-2, 2)
		}
		far := !c.sharp && !c.keepsSumsSmall() && c.Chance(0.04) // past any type in which a kernel may hold the value before its clamp
		if far {
			middle = c.Sign() * c.Scale(8, 22)
		}
		if s.SetBias(j, middle/m-(least+most)/2); c.unbiased {
			s.Biases[j] = 0
		}
		sumError := c.sumError(s, j)
		vague = vague || !far && sumError*m > 0.2
		best, fewest := 0, math.MaxInt
		for nudge := 0; nudge < tries && fewest > 0; nudge++ {
			count := 0
			for _, product := range products {
				if from, to := arithmetic.Requantize(product+s.Biases[j]+float64(nudge), sumError, m, c.Info.Rounding); from < to && from < upper && to > lower {
					count++
				}
			}
			if count < fewest {
				best, fewest = nudge, count
			}
		}
		s.Biases[j], doubtful = s.Biases[j]+float64(best), doubtful+fewest
	}
	return doubtful, vague
}

// sumError bounds that of the j-th neuron at every row, whatever the nudge.
func (c *calibration) sumError(s *edit.Stage, j int) (bound float64) {
	const nudges = 24
	if c.Form != spec.FormONNX {
		return 0
	}
	for i, row := range s.Rows {
		size := math.Abs(s.Biases[j]) + nudges
		for k, w := range s.Weights[j] {
			size += math.Abs(w * row[k])
		}
		sum := math.Abs(s.Products[j][i]+s.Biases[j]) + nudges
		bound = max(bound, arithmetic.FloatSumError(len(row), sum, size, s.Input.Scale, s.WeightScale(j)))
	}
	return bound
}
