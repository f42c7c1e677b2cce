package build

import (
	"math"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// underflows has a case for a narrow float, whose results are often encoded by hand, with a shift that grows as they shrink.
func underflows(info spec.Info) []Size {
	if arithmetic.Of(info.Precision).Kind != arithmetic.Narrow {
		return nil
	}
	return each(anyLayers, []int{48}, (*Builder).tinyProducts)
}

// tinyProducts has one of either sign at each of so many powers of two from the least normal number down, as far as its factors reach.
func (b *Builder) tinyProducts(powers int) Sample {
	b.Use(b.clearest())
	f := b.Shaped(1, 2*powers)
	f.allocate()
	subnormal := b.format.Bits - 1
	for j, u := range f.passOn(0, 1) {
		power := max(-j/2, b.format.MinExponent-subnormal)
		u.weights[0] = b.round(math.Ldexp(float64(1-j%2*2)*b.Real(1, 1.25), power))
	}
	var rows [][]float64
	for _, power := range []int{b.format.MinExponent, b.format.MinExponent - subnormal}[:b.Batch(2)] {
		rows = append(rows, make([]float64, len(f.inputs)))
		rows[len(rows)-1][0] = b.round(math.Ldexp(b.Real(1, 1.25), power))
	}
	return Sample{f.Network(b.Form), rows}
}
