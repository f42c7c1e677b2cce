package triage

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// saturation returns the one need of a bug that strikes any large sum, however the network came by it.
// The sign of one is that the identity, on its own, is right at 1 and wrong at a power of two beyond the case's sums.
func (x *diagnosis) saturation() (need result.Need, found bool) {
	const beyondFloat32 = 1e38 // there, the cause is more likely a narrower type
	need.Feature = feature.LargeSum
	if x.symptom != result.WrongValue || x.late() {
		return need, false
	}
	farthest := feature.FarthestSum(x.plan, need)
	if farthest == 0 || math.Abs(farthest) > beyondFloat32 {
		return need, false
	}
	_, exponent := math.Frexp(farthest)
	identity, sign := spec.Named(spec.Identity), math.Copysign(1, farthest)
	at := math.Ldexp(sign, exponent)
	far, farOK := x.neuron(identity, []float64{at})
	near, nearOK := x.neuron(identity, []float64{sign})
	if !farOK || !nearOK || !x.fails(far) || x.run(near) != nil {
		return need, false
	}
	arguments, wrong := x.sweep(identity, at)
	if x.late() || !slices.Contains(wrong, true) {
		return need, false
	}
	need.From, need.To = stretch(arguments, wrong)
	if feature.Within(need, 0) {
		return need, false
	}
	calm, ok := feature.Remove(x.plan, need)
	return feature.Worded(need), ok && !x.fails(calm)
}

// oneActivation returns the one need of an evaluator that gets a single activation right.
func (x *diagnosis) oneActivation() (need result.Need, found bool) {
	info := x.plan.Rules.Info
	if len(info.Activations) < 3 || trial.Fatal(x.symptom) || x.plan.Kinds != trial.Valid || !plainCall(x.plan) {
		return need, false
	}
	var right []string
	for _, name := range info.Activations {
		if !x.failsAlone(edit.Usual(name, info)) {
			if right = append(right, name); len(right) > 1 {
				return need, false
			}
		}
	}
	if len(right) == 0 {
		return need, false
	}
	need = feature.OtherThan(right[0])
	without, ok := feature.Remove(x.plan, need)
	return need, ok && !x.fails(without) && !x.late()
}

func (x *diagnosis) failsAlone(a spec.Activation) bool {
	return slices.ContainsFunc([]float64{-2, 0.5}, func(argument float64) bool {
		p, ok := x.neuron(a, []float64{argument})
		return ok && !x.late() && x.fails(p)
	})
}
