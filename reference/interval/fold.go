package interval

import (
	"math"

	"example.com/ffcheck/spec"
)

// A trail describes a vertex with the identity activation, multiplied out as an engine may when it folds scales.
// A scale is a vertex with one source. Two sums of several sources are never multiplied into each other.
type trail struct {
	reach    float64 // the terms' total size
	operands float64 // the total size of what folded weights multiply
	terms    int     // in the sum that the scales up to here follow
	scales   int     // since that sum
	shift    float64 // the total size of those scales' biases
}

const (
	// roundingsToDerive covers a scale such as gamma / sqrt(variance + epsilon), and our own rounding of it.
	roundingsToDerive = 6
	// roundingsToFold covers multiplying one scale into a weight or bias, and adding its shift.
	roundingsToFold = 2
)

// fold records v's trail, and returns the rounding that folding may add to its sum.
func (j *Judge) fold(v int) (rounding float64) {
	u, roundoff := &j.units[v], j.roundoff+ownRoundoff
	bias, isScale := math.Abs(u.bias), len(u.weights) == 1
	t := trail{reach: bias, terms: len(u.weights)}
	for i, w := range u.weights {
		size, source := j.values[u.sources[i]].size(), j.trails[u.sources[i]]
		t.shift += math.Abs(w) * source.shift
		t.scales = max(t.scales, source.scales)
		t.operands += size + source.operands
		if isScale {
			t.reach, t.terms = t.reach+math.Abs(w)*max(size, source.reach), source.terms
		} else {
			t.reach += math.Abs(w) * (size + 2*source.shift)
		}
	}
	// A moved shift goes through every addition of the sum that it joins, and may cancel against its other terms.
	roundings, moved := roundingsToFold*t.scales, 2*t.shift+bias
	if isScale {
		roundings, moved = roundings+roundingsToDerive, 2*bias
		t.scales, t.shift = t.scales+1, t.shift+bias
	} else {
		t.scales, t.shift = 0, 0
	}
	if j.trails[v] = (trail{}); u.activation.Custom == nil && u.activation.Name == spec.Identity {
		j.trails[v] = t
	}
	switch {
	case roundings == 0:
		return 0
	case !(t.reach < j.big && float64(roundings+t.terms+2)*roundoff < 0.5):
		return math.Inf(1)
	}
	return gamma(roundings, roundoff)*t.reach + gamma(t.terms+2, roundoff)*moved + j.tiny*t.operands
}
