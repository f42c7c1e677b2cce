package arithmetic

import "math"

// LargestWeight bounds the size of a quantised network's weights.
const LargestWeight = 127

// Ends returns the least and the greatest number of a format that saturates.
func (f *Format) Ends() (least, most float64) {
	return f.Round(-math.MaxInt64), f.Round(math.MaxInt64)
}
