package feature

import (
	"cmp"
	"math"
	"sort"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const largeProductName = "large-product"

// largeProduct is the need of an evaluator whose products have less room than its sums.
var largeProduct = &Feature{
	name: largeProductName, text: "a large product of a weight and a value", specificity: Distinctive,
	remove: scaleDown(largestProduct), soleCause: shortProducts,
	within: func(s *Survey, need Need) bool { return largestProduct(s.plan, need) != 0 },
	words: func(need Need) string {
		return "a product of a weight and a value whose size is roughly " + rangeText(need, 5)
	},
}

// largestProduct returns the size of the largest that a valid call makes, if the need covers it, or else 0.
func largestProduct(p *trial.Plan, need Need) (largest float64) {
	eachVertex(p, func(v vertexFacts) {
		if size := math.Abs(v.value.Mid) * v.heaviest; size <= math.MaxFloat64 {
			largest = max(largest, size)
		}
	})
	if largest < *cmp.Or(need.From, new(ordinarySum)) {
		return 0
	}
	return largest
}

// shortProducts finds a bug that strikes a large product, though each factor is harmless, and so is a sum of that size.
func shortProducts(x *Probe) (need Need, found bool) {
	need.Feature = largeProductName
	largest := largestProduct(x.Plan, Need{From: new(2.0)})
	if x.Symptom != result.WrongValue || x.OutOfTime() || largest == 0 || largest > beyondFloat32 {
		return need, false
	}
	fails := func(exponent int) bool {
		weight, input := factorsOf(exponent)
		return x.Fails(x.term(weight, input, 0)) || x.Fails(x.term(weight, -input, 0))
	}
	top := math.Ilogb(largest) + 1
	if !fails(top) {
		return need, false
	}
	least := sort.Search(top, fails)
	weight, input := factorsOf(least)
	for _, sign := range []float64{1, -1} {
		if !x.Passes(x.term(weight, sign, 0)) || !x.Passes(x.term(1, sign*input, 0)) || !x.Passes(x.term(1, sign, sign*weight*input)) {
			return need, false
		}
	}
	need.From = new(math.Ldexp(1, least-1))
	return need, x.Passes(Remove(x.Plan, need))
}

// term returns a plan that computes weight times input plus bias, or nil.
func (x *Probe) term(weight, input, bias float64) *trial.Plan {
	p := x.neuron(spec.Named(spec.Identity), input)
	if p == nil {
		return nil
	}
	return p.Edited(edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		n.Numbers(edit.Weight, func(w *float64) { *w, weight = *w*weight, 1 })
		n.Numbers(edit.Bias, func(b *float64) { *b, bias = bias, 0 })
	}))
}

// factorsOf returns two numbers of like size, whose product is 1.5 times that power of two.
func factorsOf(exponent int) (weight, input float64) {
	return math.Ldexp(1, exponent/2), math.Ldexp(1.5, exponent-exponent/2)
}
