package bench

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

const (
	// nudges is how many values of each bias are tried.
	nudges = 64
	// largestBias leaves an int32 room for the products.
	largestBias = 1 << 29
)

// quantize turns ls into the evaluator's integers, calibrated on the pool of inputs. It overwrites ls.
//
// Each layer has one weight scale, so that every evaluator gets the same network. Scales are powers
// of two, with which an engine that adds in float32 is exact too. Stored baselines depend on every number.
func quantize(ls spec.Layers, info spec.Info) *spec.Quantized {
	least, most := arithmetic.Of(info.Precision).Ends()
	q := &spec.Quantized{Type: info.Precision, Input: spec.Quantization{Scale: 1.0 / inputSteps, ZeroPoint: int(least) + inputSteps}}
	rows := inputPool(ls) // from here on, in steps from the zero point
	for _, x := range rows {
		for k := range x {
			x[k] *= inputSteps
		}
	}
	for i, l := range ls {
		weightScale := roundWeights(l.Weights)
		unit := float64(q.InputOf(i).Scale) * weightScale
		sums, low, high := make([][]float64, len(l.Weights)), 0.0, 0.0
		for j, weights := range l.Weights {
			l.Biases[j] = min(max(math.Round(l.Biases[j]/unit), -largestBias), largestBias) + 0
			sums[j] = sumsAt(rows, weights, l.Biases[j])
			low, high = min(low, l.Activation.Apply(slices.Min(sums[j])*unit)), max(high, l.Activation.Apply(slices.Max(sums[j])*unit))
		}
		scale := max(scaleFor(high-low, most-least), unit)
		zero := least - math.Round(low/scale)
		for r := range rows {
			rows[r] = make([]float64, len(sums))
		}
		for j := range sums {
			value := func(steps float64) float64 {
				return min(max(math.Round(l.Activation.Apply(steps*scale)/scale), least-zero), most-zero)
			}
			l.Biases[j] += clearest(sums[j], unit/scale, info.Rounding, value)
			for r := range rows {
				steps, _ := arithmetic.Requantize(sums[j][r], 0, unit/scale, info.Rounding)
				rows[r][j] = value(steps)
			}
		}
		output := spec.Quantization{Scale: float32(scale), ZeroPoint: int(zero)}
		q.Layers = append(q.Layers, spec.QuantizedLayer{Layer: l, WeightScales: []float32{float32(weightScale)}, Output: output})
	}
	return q
}

// scaleFor returns the least power of two at which span takes under that many steps.
func scaleFor(span, steps float64) float64 {
	_, exponent := math.Frexp(span / steps)
	return math.Ldexp(1, exponent)
}

// roundWeights makes them integers, and returns their scale.
func roundWeights(weights [][]float64) (scale float64) {
	largest := 0.0
	for _, row := range weights {
		largest = max(largest, slices.Max(row), -slices.Min(row))
	}
	scale = scaleFor(largest, arithmetic.LargestWeight)
	for _, row := range weights {
		for k, w := range row {
			row[k] = math.Round(w/scale) + 0 // not -0
		}
	}
	return scale
}

// sumsAt returns a neuron's sum at each row. They are integers, so nothing rounds.
func sumsAt(rows [][]float64, weights []float64, bias float64) []float64 {
	sums := slices.Repeat([]float64{bias}, len(rows))
	for r, x := range rows {
		for k, w := range weights {
			sums[r] += w * x[k]
		}
	}
	return sums
}

// clearest adds to the sums, and returns, the nudge that leaves the fewest with a choice of two values.
// Such a choice spreads through the later layers, until the row cannot be judged.
func clearest(sums []float64, multiplier float64, rounding string, value func(steps float64) float64) (best float64) {
	fewest := math.MaxInt
	for nudge := 0.0; nudge < nudges && fewest > 0; nudge++ {
		count := 0
		for _, sum := range sums {
			if from, to := arithmetic.Requantize(sum+nudge, 0, multiplier, rounding); from != to && value(from) != value(to) {
				count++
			}
		}
		if count < fewest {
			best, fewest = nudge, count
		}
	}
	for r := range sums {
		sums[r] += best
	}
	return best
}
