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
	shifted  float64 // the total size of those scales' biases
	shifts   shifts
}

// shifts are what the biases of a chain of scales add to its end, the latest first. The last takes in any earlier.
type shifts [4]float64

const (
	// roundingsToDerive covers a scale such as gamma / sqrt(variance + epsilon), and our own rounding of it.
	roundingsToDerive = 6
	// roundingsToFold covers multiplying one scale into a weight or bias, and adding its shift.
	roundingsToFold = 2
)

// fold records v's trail, and returns the rounding that folding may add to its sum.
func (j *Judge) fold(v int) (rounding float64) {
	u, roundoff := &j.units[v], j.roundoff+ownRoundoff
	follow := j.foldSum
	if len(u.weights) == 1 {
		follow = j.foldScale
	}
	// Each term is rounded so many more times, and the partial sums may be larger by growth.
	t, roundings, growth := follow(u)
	if j.trails[v] = (trail{}); u.activation.custom == nil && u.activation.Name == spec.Identity {
		j.trails[v] = t
	}
	switch {
	case roundings == 0:
		return 0
	case !(t.reach < j.big && float64(roundings+t.terms+2)*roundoff < 0.5):
		return math.Inf(1)
	}
	// The roundings of the terms also move each partial sum.
	drift := gamma(roundings, roundoff) * t.reach
	return drift + gamma(t.terms+2, roundoff)*(growth+drift) + j.tiny*t.operands
}

// foldScale allows for merging u into the sum before it. Its bias may then go through all of that
// sum's additions, and again through those that bring in the shifts before the sum.
func (j *Judge) foldScale(u *unit) (t trail, roundings int, growth float64) {
	w, bias, size := u.weights[0], math.Abs(u.bias), j.values[u.sources[0]].size()
	t = j.trails[u.sources[0]]
	roundings = roundingsToDerive + roundingsToFold*t.scales
	t.reach, t.shifted = math.Abs(w)*max(size, t.reach)+bias, math.Abs(w)*t.shifted+bias
	t.operands, t.scales = t.operands+size, t.scales+1
	for k := range t.shifts {
		t.shifts[k] *= w
	}
	if old := t.shifts; bias != 0 {
		t.shifts = shifts{u.bias, old[0], old[1], old[2] + old[3]}
	}
	return t, roundings, 2 * bias
}

// foldSum allows for merging the scales before u into its weights, and their shifts, one at a time, into its bias.
func (j *Judge) foldSum(u *unit) (t trail, roundings int, growth float64) {
	var net, absolute shifts // what each shift adds to the bias, and the size of its terms
	t = trail{reach: math.Abs(u.bias), terms: len(u.weights)}
	for i, w := range u.weights {
		z, source := j.values[u.sources[i]], &j.trails[u.sources[i]]
		t.reach += math.Abs(w) * (z.size() + 2*source.shifted)
		t.operands += z.size() + source.operands
		if roundings = max(roundings, roundingsToFold*source.scales); source.shifted == 0 {
			continue
		}
		rest, largest := z.Mid, math.Abs(z.Mid)
		for k, shift := range source.shifts {
			net[k], absolute[k], rest = net[k]+w*shift, absolute[k]+math.Abs(w*shift), rest-shift
			largest = max(largest, math.Abs(rest))
		}
		growth += math.Abs(w) * (largest - math.Abs(z.Mid)) / 2
	}
	bias, largest := u.bias, math.Abs(u.bias)
	for k := range net {
		if absolute[k] > 0 { // a sum of its own, from the old bias to the new
			growth += (math.Abs(bias) + absolute[k] + math.Abs(bias+net[k])) / 2
		}
		bias += net[k]
		largest = max(largest, math.Abs(bias))
	}
	return t, roundings, growth + (largest-math.Abs(u.bias))/2
}
