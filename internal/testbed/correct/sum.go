package correct

import (
	"cmp"
	"math"
	"slices"
)

// An order is a way to add up a vertex's terms.
type order int

const (
	biasFirst order = iota
	biasLast
	backward
	pairwise
	lanes
	ascending // by size
	bySign    // from the most negative up, which makes the partial sums as large as they can be
	orders
)

// flush says which subnormal numbers count as zero.
type flush int

const (
	operands flush = 1 << iota
	results
)

type arithmetic[F float] struct {
	style
	single   bool
	tiny     F // the smallest normal number
	roundoff F
}

func newArithmetic[F float](s style) arithmetic[F] {
	if _, single := any(F(0)).(float32); single {
		return arithmetic[F]{s, true, 0x1p-126, 0x1p-24}
	}
	return arithmetic[F]{s, false, F(math.Ldexp(1, -1022)), 0x1p-53}
}

func (a *arithmetic[F]) flushed(as flush, x F) F {
	if a.short != nil && as == results {
		return F(a.short.accumulate(float64(x)))
	}
	if a.flush&as != 0 && -a.tiny < x && x < a.tiny {
		return 0
	}
	return x
}

// The conversions in add and multiply keep the compiler from fusing them.
func (a *arithmetic[F]) add(x, y F) F {
	return a.flushed(results, F(a.flushed(operands, x)+a.flushed(operands, y)))
}

func (a *arithmetic[F]) multiply(x, y F) F {
	return a.flushed(results, F(a.flushed(operands, x)*a.flushed(operands, y)))
}

// A term is a weight times a value. The bias is a term whose value is 1.
type term[F float] struct{ w, z F }

func (t term[F]) product() float64 { return float64(float64(t.w) * float64(t.z)) }

func (a *arithmetic[F]) accumulate(sum F, t term[F]) F {
	if !a.fma {
		return a.add(sum, a.multiply(t.w, t.z))
	}
	w, z, s := a.flushed(operands, t.w), a.flushed(operands, t.z), a.flushed(operands, sum)
	return a.flushed(results, F(math.FMA(float64(w), float64(z), float64(s))))
}

// sum adds up terms, which start with the bias. It reorders them.
func (a *arithmetic[F]) sum(terms []term[F]) F {
	switch a.order {
	case biasLast:
		bias := terms[0]
		terms[copy(terms, terms[1:])] = bias
	case backward:
		slices.Reverse(terms)
	case ascending:
		slices.SortFunc(terms, func(s, t term[F]) int { return cmp.Compare(math.Abs(s.product()), math.Abs(t.product())) })
	case bySign:
		slices.SortFunc(terms, func(s, t term[F]) int { return cmp.Compare(s.product(), t.product()) })
	case pairwise:
		return a.pairwise(terms)
	case lanes:
		return a.inLanes(terms)
	}
	if a.wide {
		return a.widely(terms)
	}
	var sum F
	for _, t := range terms {
		sum = a.accumulate(sum, t)
	}
	return sum
}

func (a *arithmetic[F]) pairwise(terms []term[F]) F {
	if len(terms) == 1 {
		return a.multiply(terms[0].w, terms[0].z)
	}
	return a.add(a.pairwise(terms[:len(terms)/2]), a.pairwise(terms[len(terms)/2:]))
}

func (a *arithmetic[F]) inLanes(terms []term[F]) F {
	var lane [8]F
	for i, t := range terms[1:] {
		lane[i%len(lane)] = a.accumulate(lane[i%len(lane)], t)
	}
	for half := len(lane) / 2; half > 0; half /= 2 {
		for i := range half {
			lane[i] = a.add(lane[i], lane[i+half])
		}
	}
	return a.add(lane[0], terms[0].w)
}

// widely sums float32 terms in a float64, and float64 terms in a pair of them.
func (a *arithmetic[F]) widely(terms []term[F]) F {
	var high, low float64
	for _, t := range terms {
		product := t.product()
		sum := high + product
		if !a.single {
			taken := sum - high
			low += (high - (sum - taken)) + (product - taken) + math.FMA(float64(t.w), float64(t.z), -product)
		}
		high = sum
	}
	return F(high + low)
}
