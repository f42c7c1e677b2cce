package interval

import "math"

// fixedSum is like sum, in fixed point. Only a product that lies between two steps rounds: alone, or with any others.
func (j *Judge) fixedSum(v int) (sum Interval, rounding float64) {
	u := &j.units[v]
	s, absolute, inherited, between := u.bias, math.Abs(u.bias), 0.0, 0
	for i, w := range u.weights {
		z := j.values[u.sources[i]]
		if w == 0 || z == (Interval{}) {
			continue
		}
		product := float64(w * z.Mid)
		s, absolute, inherited = s+product, absolute+math.Abs(product), inherited+math.Abs(w)*z.Radius
		if z.Radius > 0 || lowestBit(w)+lowestBit(z.Mid) < j.minExp {
			between++
		}
	}
	if between > 0 {
		rounding = float64(between)*j.grain*doubleRounding + gamma(len(u.weights)+2, ownRoundoff)*absolute
	}
	// All the terms of one sign may come first. Weights that are multiplied out would round without any bound.
	if !((absolute+math.Abs(s))/2+inherited+rounding < j.big) || j.chains != nil && j.merge(v) > 0 {
		return unbounded, math.Inf(1)
	}
	return Interval{s, (inherited + rounding) * inflate}, rounding
}
