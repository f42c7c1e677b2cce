package feature

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// largeSum is the need of an evaluator that saturates. Small numbers can add up to such a sum.
var largeSum = &Feature{
	name: largeSumName, text: "a large sum", specificity: Distinctive, remove: scaleDown(farthestSum), soleCause: saturation,
	within: func(s *Survey, need Need) bool { return farthestSum(s.plan, need) != 0 },
	words:  func(need Need) string { return "a sum " + rangeText(need, 5) },
}

const largeSumName = "large-sum"

const (
	// ordinarySum is the size above which a sum or a product is large, if the need does not say.
	ordinarySum = 16.0
	// beyondFloat32 is where the cause is more likely a narrower type.
	beyondFloat32 = 1e38
)

func farthestSum(p *trial.Plan, need Need) float64 {
	return farthestOf(p, need, func(sum, _ judge.Interval) judge.Interval { return sum })
}

// farthestOf returns the measure of the greatest size that a vertex has in a valid call and the need covers, or 0.
func farthestOf(p *trial.Plan, need Need, measure func(sum, value judge.Interval) judge.Interval) (farthest float64) {
	if !Ranged(need) {
		need.From, need.To = new(ordinarySum), new(-ordinarySum)
	}
	for _, call := range p.Calls {
		n := p.Networks[call.Network]
		if call.Want == nil {
			continue
		}
		for _, row := range call.Inputs {
			sums, values := n.Judge.Vertices(row)
			for v := range sums {
				if x := measure(sums[v], values[v]); x.Bounded() && math.Abs(x.Mid) > math.Abs(farthest) && inRange(need, x.Mid) {
					farthest = x.Mid
				}
			}
		}
	}
	return farthest
}

// scaleDown scales by powers of two, which keeps an exact case exact. It spares the weights if it can:
// scaling them compounds with depth, and would hide other bugs.
func scaleDown(farthest func(*trial.Plan, Need) float64) func(*trial.Plan, Need) spec.Case {
	return func(p *trial.Plan, need Need) spec.Case {
		p = cmp.Or(p.Edited(withNearRows(p, func(row *trial.Plan) bool { return farthest(row, need) != 0 })), p)
		from, to := Ends(need)
		limit := min(ordinarySum, math.Abs(from), math.Abs(to))
		for _, roles := range []edit.Role{edit.Input | edit.Bias, edit.Weight | edit.Bias, edit.AnyRole} {
			far := farthest(p, need)
			if far == 0 {
				break
			}
			_, excess := math.Frexp(far / limit)
			scale := onNumbers(roles, func(float64) bool { return true }, func(x float64) float64 { return math.Ldexp(x, -excess) })
			p = cmp.Or(p.Edited(scale(p, need)), p)
		}
		return p.Case
	}
}

// withNearRows lets a row that is not far stand in for those of its call that are. Scaling would move the others too, and hide their bugs.
func withNearRows(p *trial.Plan, isFar func(row *trial.Plan) bool) spec.Case {
	return edit.EachCall(p.Case, func(i int, call *spec.Call) {
		var far []bool
		for _, row := range call.Inputs {
			alone := trial.Plan{Networks: p.Networks, Calls: []trial.Call{p.Calls[i]}}
			alone.Calls[0].Inputs = [][]float64{row}
			far = append(far, isFar(&alone))
		}
		if near := slices.Index(far, false); near >= 0 {
			call.Inputs = slices.Clone(call.Inputs)
			for row := range far {
				if far[row] {
					call.Inputs[row] = call.Inputs[near]
				}
			}
		}
	})
}

// saturation finds a bug that strikes any large sum, however the network came by it.
func saturation(x *Probe) (need Need, found bool) {
	need, found = x.identityBeyond(largeSumName, farthestSum)
	return need, found && x.Passes(Remove(x.Plan, need))
}

// identityBeyond returns the need for the large arguments at which the identity is wrong,
// if on its own it is right at 1, and wrong at a power of two beyond the case's farthest.
func (x *Probe) identityBeyond(name string, farthestIn func(*trial.Plan, Need) float64) (need Need, found bool) {
	need.Feature = name
	farthest := farthestIn(x.Plan, need)
	if x.Symptom != result.WrongValue || x.OutOfTime() || farthest == 0 || math.Abs(farthest) > beyondFloat32 {
		return need, false
	}
	_, exponent := math.Frexp(farthest)
	identity, sign := spec.Named(spec.Identity), math.Copysign(1, farthest)
	far := math.Ldexp(sign, exponent)
	if near := x.neuron(identity, sign); near == nil || !x.Fails(x.neuron(identity, far)) || x.Run(near).Failure != nil {
		return need, false
	}
	arguments, sizes := x.sweep(identity, far)
	var wrong []bool
	for _, size := range sizes {
		wrong = append(wrong, size > 0)
	}
	if x.OutOfTime() || !slices.Contains(wrong, true) {
		return need, false
	}
	need.From, need.To = boundsOf(arguments, wrong)
	return need, !inRange(need, 0)
}
