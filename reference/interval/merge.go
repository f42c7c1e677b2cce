package interval

import (
	"math"

	"example.com/ffcheck/spec"
)

// A chain describes a vertex with the identity activation, multiplied out back to the last vertices that have another.
type chain struct {
	reach     float64 // the terms' total size
	gain      float64 // the merged weights' total size
	operands  float64 // what an underflow in a merged weight may be multiplied by
	roundings int     // on the longest way of a term
	terms     int     // of the merged sum, at most
}

const (
	// roundingsToRescale covers deriving and folding a scale and a shift, before a sum and after it.
	roundingsToRescale = 16
	// largestScale bounds how much a rescaled sum's numbers grow.
	largestScale = 4
	// mostNormalised bounds it inside a BatchNormalization, which divides by a deviation of at least the root of 1e-5.
	mostNormalised = 512 * largestScale
)

// merge records v's chain, and returns the rounding that merging or rescaling may add to its sum.
func (j *Judge) merge(v int) (rounding float64) {
	u, roundoff := &j.units[v], j.roundoff+ownRoundoff
	c, weights, largest := chain{reach: math.Abs(u.bias)}, 0.0, 0.0
	for i, w := range u.weights {
		size, source, w := j.values[u.sources[i]].size(), j.chains[u.sources[i]], math.Abs(w)
		c.reach += w * max(size, source.reach)
		c.gain += w * max(1, source.gain)
		c.operands += size + max(1, w)*source.operands
		c.terms = min(c.terms+max(1, source.terms), v)
		c.roundings, weights, largest = max(c.roundings, source.roundings), weights+w, max(largest, size)
	}
	rewritten, scale := c.roundings > 0 || j.rescaled, 1.0
	if c.roundings += len(u.weights) + 2; j.rescaled {
		c.reach, c.roundings, scale = c.reach+weights+1, c.roundings+roundingsToRescale, largestScale
	}
	if j.chains[v] = (chain{}); u.activation.custom == nil && u.activation.Name == spec.Identity {
		j.chains[v] = c
	}
	// The merged sum may be far longer than any of those that it replaces.
	roundings := c.roundings + c.terms - len(u.weights)
	switch {
	case !rewritten:
		return 0
	case !(scale*scale*max(c.reach, c.gain) < j.big && float64(roundings)*roundoff < 0.5):
		return math.Inf(1)
	case j.rescaled && !(mostNormalised*max(c.reach, largest) < j.big): // a source is scaled, however small its weight
		return math.Inf(1)
	}
	return scale * (gamma(roundings, roundoff)*c.reach + float64(roundings)*j.underflow*(1+c.operands))
}

// mergeActivation returns the rounding that v's sum gains if the x/6 + 1/2 of a hard_sigmoid goes into its weights and bias.
// No other activation starts with a linear map that is the only reader of the sum.
func (j *Judge) mergeActivation(v int) (rounding float64) {
	const scale, shift = 6, 3 // in units of the sum
	u := &j.units[v]
	if j.rescaled || u.activation.custom != nil || u.activation.Name != spec.HardSigmoid { // the bound for rescaling covers it
		return 0
	}
	reach, operands := math.Abs(u.bias)+shift, 1.0
	for i, w := range u.weights {
		size := max(j.values[u.sources[i]].size(), j.chains[u.sources[i]].reach)
		reach, operands = reach+math.Abs(w)*size, operands+size
	}
	return gamma(2, j.roundoff+ownRoundoff)*reach + scale*j.underflow*operands
}
