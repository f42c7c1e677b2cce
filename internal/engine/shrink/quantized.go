package shrink

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

func (c *cost) addScales(q *spec.Quantized) {
	for boundary := range len(q.Layers) + 1 {
		z := q.InputOf(boundary)
		c[zeroPoints] += count(z.ZeroPoint != 0)
		c[scales] += scaleCost(z.Scale)
		c[numbers] += numberCost(float64(z.ZeroPoint), arithmetic.Float32)
	}
	for _, l := range q.Layers {
		c[oddities] += count(len(l.WeightScales) != 1)
		for _, s := range l.WeightScales {
			c[scales] += scaleCost(s)
		}
	}
}

// scaleCost prefers few bits, and then a size near 1: such a scale is short in a file, and its multiplier is plain to see.
func scaleCost(s float32) float64 {
	fraction, exponent := math.Frexp(float64(s))
	bits := 0
	for ; fraction != math.Trunc(fraction) && bits < 24; bits++ {
		fraction *= 2
	}
	return float64(bits) + math.Abs(float64(exponent-1))/4
}

// mostOneByOne is how many layers, or scales of a layer, are worth trying each on its own.
const mostOneByOne = 6

// onQuantized tries a change as it is, and then with biases that make up for it.
func (s *shrinker) onQuantized(change func(*edit.Net, *spec.Quantized)) bool {
	return s.edit(edit.OnQuantized(change)) || s.edit(edit.OnQuantized(func(n *edit.Net, q *spec.Quantized) {
		n.HoldValues()
		change(n, q)
	}))
}

// quantization simplifies scales and zero points: all at once, and then each.
func (s *shrinker) quantization() {
	if _, ok := s.network().(*spec.Quantized); !ok {
		return
	}
	s.onQuantized(func(n *edit.Net, q *spec.Quantized) {
		for boundary := range len(q.Layers) + 1 {
			n.SetZeroPoint(boundary, 0)
		}
	})
	for _, scale := range []float32{1, 0.25} {
		s.onQuantized(func(_ *edit.Net, q *spec.Quantized) {
			q.Input.Scale = 1
			for i := range q.Layers {
				q.Layers[i].WeightScales, q.Layers[i].Output.Scale = []float32{scale}, 1
			}
		})
	}
	for i := 0; i <= s.network().Depth() && s.network().Depth() <= mostOneByOne; i++ {
		s.boundary(i)
	}
	for i := 0; i < s.network().Depth() && s.network().Depth() <= mostOneByOne; i++ {
		s.weightScales(i)
	}
	for _, role := range []edit.Role{edit.Weight, edit.Input} {
		for _, plain := range []float64{1, 0} {
			s.onQuantized(func(n *edit.Net, _ *spec.Quantized) { n.Numbers(role, func(x *float64) { *x = plain }) })
		}
	}
}

func (s *shrinker) boundary(i int) {
	z := s.network().(*spec.Quantized).InputOf(i)
	atBoundary := func(change func(*edit.Net, *spec.Quantized)) bool {
		return s.onQuantized(func(n *edit.Net, q *spec.Quantized) {
			if i <= len(q.Layers) {
				change(n, q)
			}
		})
	}
	for _, point := range append([]float64{0}, simplerNumbers(float64(z.ZeroPoint))...) {
		if point := int(s.info().Precision.Round(point)); z.ZeroPoint == 0 || atBoundary(func(n *edit.Net, _ *spec.Quantized) { n.SetZeroPoint(i, point) }) {
			break
		}
	}
	for _, scale := range simplerScales(z.Scale) {
		if atBoundary(func(_ *edit.Net, q *spec.Quantized) { edit.SetScale(q, i, scale) }) {
			break
		}
	}
}

func (s *shrinker) weightScales(i int) {
	own := func() []float32 { return s.network().(*spec.Quantized).Layers[i].WeightScales }
	set := func(to func(old []float32) []float32) bool {
		return s.onQuantized(func(_ *edit.Net, q *spec.Quantized) {
			if i < len(q.Layers) {
				q.Layers[i].WeightScales = to(q.Layers[i].WeightScales)
			}
		})
	}
	if all := own(); len(all) > 1 {
		for _, scale := range []float32{1, all[0], all[len(all)-1], slices.Min(all), slices.Max(all)} {
			if set(func([]float32) []float32 { return []float32{scale} }) {
				break
			}
		}
	}
	for j := 0; j < len(own()) && len(own()) <= mostOneByOne; j++ {
		for _, scale := range simplerScales(own()[j]) {
			if set(func(old []float32) []float32 {
				if j < len(old) {
					old[j] = scale
				}
				return old
			}) {
				break
			}
		}
	}
}

// simplerScales returns scales that might stand in for s, the plainest first.
func simplerScales(s float32) (simpler []float32) {
	fraction, exponent := math.Frexp(float64(s))
	simpler = []float32{1, 0.5, 2, 0.25, 0.125, 0.0625, s * 16, s * 2, s / 2}
	for bits := 1; bits < 24; bits += 1 + bits/10 {
		leading := math.Floor(math.Ldexp(fraction, bits))
		simpler = append(simpler, float32(math.Ldexp(leading, exponent-bits)), float32(math.Ldexp(leading+1, exponent-bits)))
	}
	return slices.DeleteFunc(slices.Compact(simpler), func(other float32) bool { return scaleCost(other) >= scaleCost(s) })
}
