package interval

import (
	"math"

	"example.com/ffcheck/internal/arithmetic"
)

const (
	longSum = 64
	// doubleRounding covers rounding each addition twice, through a wider type.
	doubleRounding = 1 + 0x1p-10
)

// sum returns the interval of v's sum, and the part of its radius that is rounding at v itself.
// If sharp is set, it takes more trouble over a long sum.
func (j *Judge) sum(v int, sharp bool) (sum Interval, rounding float64) {
	if j.kind == arithmetic.Fixed {
		return j.fixedSum(v)
	}
	var (
		u         = &j.units[v]
		folding   float64
		s         = u.bias
		absolute  = math.Abs(u.bias)
		inherited float64 // from the sources' radii
		flushed   float64 // lost if subnormal weights count as zero
		terms     int
		exact     = !j.subnormal(u.bias) && j.trails == nil
		grid      = math.MaxInt32 // every term is a multiple of 2^grid
	)
	if j.trails != nil {
		folding = j.fold(v)
	}
	if j.chains != nil {
		folding += j.merge(v) + j.mergeActivation(v)
		exact = exact && folding == 0
	}
	if u.bias != 0 {
		terms, grid = 1, lowestBit(u.bias)
	}
	for i, w := range u.weights {
		z := j.values[u.sources[i]]
		if w == 0 || z == (Interval{}) {
			continue
		}
		terms++
		product := float64(w * z.Mid) // the conversion forbids FMA, so every machine gets the same midpoint
		s += product
		absolute += math.Abs(product)
		inherited += math.Abs(w) * z.Radius
		if math.Abs(w) < j.tiny {
			flushed += math.Abs(w) * z.size()
			exact = false
		}
		if exact = exact && z.Radius == 0; exact {
			grid = min(grid, lowestBit(w)+lowestBit(z.Mid))
		}
	}
	if terms == 0 && (j.chains == nil || folding == 0) || exact && j.onGrid(grid, absolute) {
		return Interval{s, 0}, 0
	}
	if j.kind == arithmetic.Narrow {
		return j.narrowSum(u.bias, Interval{s, inherited}, terms, absolute, flushed+folding, exact && j.accumulator.onGrid(grid, absolute))
	}
	absolute += inherited
	if !(absolute+folding < j.big && float64(terms+2)*j.roundoff < 0.5) {
		return unbounded, math.Inf(1)
	}
	// A partial sum is at most all the terms of one sign, which is half of this.
	partial := (absolute + math.Abs(s) + inherited) / 2
	additions := gamma(terms+2, j.roundoff) + gamma(terms+2, ownRoundoff)
	products := 2*(j.roundoff+ownRoundoff)*absolute + 4*float64(terms+1)*j.underflow + flushed + folding
	if sharp && terms >= longSum && j.trails == nil && folding == 0 { // a folded scale would move the sum to another power of two
		// An addition is off by at most half a unit in the last place, which is the same up to the next power of two.
		_, exponent := math.Frexp((partial + additions*partial + products) * inflate)
		partial = min(partial, math.Ldexp(doubleRounding, exponent-1))
	}
	rounding = additions*partial + products
	return Interval{s, (inherited + rounding) * inflate}, rounding
}
