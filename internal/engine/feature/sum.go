package feature

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// largeSum is the need of an evaluator that saturates. Small numbers can add up to such a sum.
var largeSum = &Feature{
	name: largeSumName, text: "a large sum", weight: Distinctive, remove: scaleDownSums, soleCause: saturation,
	within: func(s *Survey, need Need) bool { return farthestSum(s.plan, need) != 0 },
	words:  func(need Need) string { return "a sum " + rangeText(need, 5) },
}

const largeSumName = "large-sum"

// ordinarySum is the size above which a sum is large, if the need does not say.
const ordinarySum = 16.0

// farthestSum returns the sum of the greatest size that a valid call makes and the need covers, or 0.
func farthestSum(p *trial.Plan, need Need) (farthest float64) {
	if !ranged(need) {
		need.From, need.To = new(ordinarySum), new(-ordinarySum)
	}
	for _, call := range p.Calls {
		n := p.Networks[call.Network]
		if call.Want == nil || n.Kind != trial.Valid {
			continue
		}
		for _, row := range call.Inputs {
			sums, _ := n.Judge.Vertices(row)
			for _, sum := range sums {
				if sum.Bounded() && math.Abs(sum.Mid) > math.Abs(farthest) && inRange(need, sum.Mid) {
					farthest = sum.Mid
				}
			}
		}
	}
	return farthest
}

// scaleDownSums scales by powers of two, which keeps an exact case exact. It spares the weights if it can:
// scaling them compounds with depth, and would hide other bugs.
func scaleDownSums(p *trial.Plan, need Need) spec.Case {
	limit := ordinarySum
	for _, end := range slices.DeleteFunc([]*float64{need.From, need.To}, func(end *float64) bool { return end == nil }) {
		limit = min(limit, math.Abs(*end))
	}
	for _, roles := range []edit.Role{edit.Input | edit.Bias, edit.Weight | edit.Bias, edit.AnyRole} {
		farthest := farthestSum(p, need)
		if farthest == 0 {
			break
		}
		_, excess := math.Frexp(farthest / limit)
		scale := onNumbers(roles, func(float64) bool { return true }, func(x float64) float64 { return math.Ldexp(x, -excess) })
		p = cmp.Or(p.Edited(scale(p, need)), p)
	}
	return p.Case
}

// saturation finds a bug that strikes any large sum, however the network came by it.
// The sign of one is that the identity, on its own, is right at 1 and wrong at a power of two beyond the case's sums.
func saturation(x *Probe) (need Need, found bool) {
	const beyondFloat32 = 1e38 // there, the cause is more likely a narrower type
	need.Feature = largeSumName
	farthest := farthestSum(x.Plan, need)
	if x.Symptom != result.WrongValue || x.Late() || farthest == 0 || math.Abs(farthest) > beyondFloat32 {
		return need, false
	}
	_, exponent := math.Frexp(farthest)
	identity, sign := spec.Named(spec.Identity), math.Copysign(1, farthest)
	far := math.Ldexp(sign, exponent)
	if near := x.neuron(identity, sign); near == nil || !x.Fails(x.neuron(identity, far)) || x.Run(near).Failure != nil {
		return need, false
	}
	arguments, wrong := x.sweep(identity, far)
	if x.Late() || !slices.Contains(wrong, true) {
		return need, false
	}
	need.From, need.To = boundsOf(arguments, wrong)
	return need, !inRange(need, 0) && x.Passes(Remove(x.Plan, need))
}
