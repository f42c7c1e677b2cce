package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

const largeValueName = "large-value"

// largeValue is the need of an evaluator that has too little room for what an activation gives. A large alpha makes that of a small sum.
var largeValue = &Feature{
	name: largeValueName, text: "a large value of a neuron", specificity: Distinctive, unlisted: true,
	remove: scaleDown(farthestValue), soleCause: shortValues,
	within: func(s *Survey, need Need) bool { return farthestValue(s.plan, need) != 0 },
	words:  func(need Need) string { return "a neuron's value " + rangeText(need, 5) },
}

func farthestValue(p *trial.Plan, need Need) float64 {
	return farthestOf(p, need, func(sum, value judge.Interval) judge.Interval {
		if sum.Mid == 0 { // it may be an input, and no neuron makes much of 0
			return sum
		}
		return value
	})
}

// shortValues finds a bug that strikes a large value, though its sum is harmless, and so is the alpha that makes it large.
func shortValues(x *Probe) (need Need, found bool) {
	farthest := farthestValue(x.Plan, need)
	amplified := func(name string) bool {
		if !activation.Named(name).HasAlpha || farthest == 0 || x.OutOfTime() {
			return false
		}
		_, exponent := math.Frexp(farthest)
		a := spec.Activation{Name: name, Alpha: -math.Ldexp(math.Copysign(1, farthest), exponent)}
		return x.Fails(x.neuron(a, -2)) && x.Passes(x.neuron(a, -math.Ldexp(1, -exponent)))
	}
	if !slices.ContainsFunc(x.Plan.Rules.Info.Activations, amplified) {
		return need, false
	}
	need, found = x.identityBeyond(largeValueName, farthestValue)
	return need, found && x.Passes(Remove(x.Plan, need))
}
