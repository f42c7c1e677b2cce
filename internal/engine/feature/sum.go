package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// LargeSum names the need of an evaluator that saturates. Small numbers can add up to such a sum.
const LargeSum = "large-sum"

// ordinarySum is the size above which a sum is large, if the need does not say.
const ordinarySum = 16.0

// FarthestSum returns the sum of the greatest size that a valid call makes and the need covers, or 0.
func FarthestSum(p *trial.Plan, need result.Need) (farthest float64) {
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
				if sum.Bounded() && math.Abs(sum.Mid) > math.Abs(farthest) && Within(need, sum.Mid) {
					farthest = sum.Mid
				}
			}
		}
	}
	return farthest
}

// calmSums scales by powers of two, which keeps an exact case exact. It spares the weights if it can:
// scaling them compounds with depth, and would hide other bugs.
func calmSums(p *trial.Plan, need result.Need) spec.Case {
	limit := ordinarySum
	for _, end := range slices.DeleteFunc([]*float64{need.From, need.To}, func(end *float64) bool { return end == nil }) {
		limit = min(limit, math.Abs(*end))
	}
	for _, roles := range []edit.Role{edit.Input | edit.Bias, edit.Weight | edit.Bias, edit.AnyRole} {
		farthest := FarthestSum(p, need)
		if farthest == 0 {
			break
		}
		_, excess := math.Frexp(farthest / limit)
		calmer, err := Edited(p, onNumbers(roles, isAny, func(x float64) float64 { return math.Ldexp(x, -excess) })(p, need))
		if err != nil {
			break
		}
		p = calmer
	}
	return p.Case
}
