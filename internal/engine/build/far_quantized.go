package build

import (
	"cmp"
	"math"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A kernel may round or narrow a value before its clamp, in a way that only works near the type. So values lie at each power of two past it, as far as is judged.
const (
	nearestPower, farthestPower = 8, 29
	farValues                   = 2 * (farthestPower - nearestPower + 1)
)

// farMultipliers are one that shifts right, one that shifts left, and two that bring the largest sums back within the type.
// The last has the largest mantissa and shift, so that adding half a step before the shift passes an int32.
var farMultipliers = []float64{0.75, 96, 0x3p-26, 0x1.ffp-30}

func farPastClamps(info spec.Info) []Size {
	if !Quantizes(info) {
		return nil
	}
	width := (&Builder{Info: info}).Width(farValues)
	return eachPair(anyLayers, farMultipliers, edit.Span(0, (farValues+width-1)/width), (*Builder).farBiases)
}

// farBiases has one part of those values: as many as the declared width holds.
func (b *Builder) farBiases(multiplier float64, part int) Sample {
	width := b.Width(farValues)
	q := b.passingOn(width, b.Depth(1))
	last := &q.Layers[len(q.Layers)-1]
	last.WeightScales[0] = float32(multiplier)
	for j := range last.Biases {
		rung := (part*width + j) % farValues
		size := b.Real(1.1, 1.9) * min(math.Ldexp(1/multiplier, nearestPower+rung/2), 0x1p30)
		last.Biases[j] = math.Trunc(min(size, 0.9*cmp.Or(b.Info.Limits.Sum, math.Inf(1)))) * float64(1-rung%2*2)
	}
	return Sample{q, edit.NewRows(b.Batch(2), width, float64(q.Input.ZeroPoint))}
}
