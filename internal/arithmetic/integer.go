package arithmetic

import "math"

// LargestWeight bounds the size of a quantised network's weights.
const LargestWeight = 127

// Ends returns the least and the greatest number of a format that saturates.
func (f *Format) Ends() (least, most float64) {
	return f.Round(-math.MaxInt64), f.Round(math.MaxInt64)
}

// Multiplier returns what takes a quantised neuron's sum to steps of its output.
func Multiplier(input, weight, output float32) float64 {
	return float64(input) * float64(weight) / float64(output)
}

// Requantize returns the least and the greatest integer that a correct evaluator makes of sum times multiplier,
// where the sum itself may be off by sumError. An integer multiplier rounds twice, which costs up to the smaller of
// the multiplier and 1/4. The relative term covers a multiplier, a sum and a product that are float32s,
// and the constant a zero point that is added to that product before it is rounded.
func Requantize(sum, sumError, multiplier float64, rounding string) (least, most float64) {
	t := float64(sum * multiplier) // the conversions forbid FMA, so that every machine builds the same cases
	doubt := min(multiplier, 0.25) + float64(0x1p-21*math.Abs(t)) + 0x1p-16 + float64(sumError*multiplier)
	switch rounding {
	case Down:
		return math.Floor(t - doubt), math.Floor(t + doubt)
	case TowardZero:
		return math.Trunc(t - doubt), math.Trunc(t + doubt)
	}
	return math.Ceil(t - 0.5 - doubt), math.Floor(t + 0.5 + doubt)
}

// FloatSumError bounds the error of a quantised neuron's sum, if its terms are first scaled, and then added as float32s.
// size is the sum of their absolute values, the bias among them.
func FloatSumError(terms int, sum, size float64, input, weight float32) float64 {
	if size <= 1<<24 && isPowerOfTwo(input) && isPowerOfTwo(weight) {
		return 0
	}
	largestPartial, roundings := (size+math.Abs(sum))/2, float64(terms+2)
	return 0x1p-24 * (float64(roundings*largestPartial) + float64(4*size)) / max(1-float64(0x1p-24*roundings), 0)
}

func isPowerOfTwo(x float32) bool {
	fraction, _ := math.Frexp(float64(x))
	return fraction == 0.5
}
