package interval

import (
	"math"

	"example.com/ffcheck/internal/arithmetic"
)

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
	positive, negative := Interval{(absolute + s) / 2, inherited + rounding}, Interval{(s - absolute) / 2, inherited + rounding}
	if !j.holds(positive) || !j.holds(negative) || j.chains != nil && j.merge(v) > 0 {
		return unbounded, math.Inf(1)
	}
	return Interval{s, (inherited + rounding) * inflate}, rounding
}

// holds reports whether v lies within the range. Two's complement reaches one step further below 0 than above.
func (j *Judge) holds(v Interval) bool {
	return v.size() < j.big || j.kind == arithmetic.Fixed && v == Interval{Mid: j.least}
}
