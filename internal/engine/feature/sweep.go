package feature

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// narrowArgument finds where a needed activation is wrong, and by how much, if it is wrong in a neuron on its own.
func narrowArgument(x *Probe, need Need) (narrowed Need, alone bool) {
	if len(x.Plan.Calls) > 1 {
		return need, false
	}
	eachArgument(x.Plan, x.Plan.Final(), need.Feature, func(_ int, a spec.Activation, sum judge.Interval) {
		if alone || x.OutOfTime() || !x.Fails(x.neuron(a, sum.Mid)) {
			return
		}
		if alone = true; x.Symptom != result.WrongValue {
			need = x.stretchAround(a, sum.Mid)
			return
		}
		arguments, sizes := x.sweep(a, sum.Mid)
		own := slices.Index(arguments, x.Plan.Rules.Info.Precision.Round(sum.Mid))
		if x.OutOfTime() || own < 0 || sizes[own] == 0 {
			return
		}
		wrong := ownCluster(arguments, ofOrder(sizes, sizes[own]), arguments[own])
		for i := range wrong {
			if wrong[i] {
				x.Swept = max(x.Swept, sizes[i])
			}
		}
		need = regionOf(need.Feature, arguments, wrong)
	})
	if !alone && len(x.Earlier) > 0 {
		return x.explainedStretch(need), false
	}
	return need, alone
}

// explainedStretch narrows an activation whose neuron on its own fails, but counts under an earlier finding.
// One that needs a large number, say, does not account for small numbers with the same sum.
func (x *Probe) explainedStretch(need Need) Need {
	regardless, tried := *x, false
	regardless.Unexplained = func(f *trial.Failure) bool { return f.Symptom == x.Symptom }
	eachArgument(x.Plan, x.Plan.Final(), need.Feature, func(_ int, a spec.Activation, sum judge.Interval) {
		if tried || x.OutOfTime() || !regardless.Fails(x.neuron(a, sum.Mid)) {
			return
		}
		tried = true
		if stretch := regardless.stretchAround(a, sum.Mid); Ranged(stretch) && x.Passes(Remove(x.Plan, stretch)) {
			need = stretch
		}
	})
	return need
}

// neuron returns a plan that applies a to each argument, or nil.
func (x *Probe) neuron(a spec.Activation, arguments ...float64) *trial.Plan {
	return x.neuronInBatches(a, arguments, len(arguments))
}

func (x *Probe) neuronInBatches(a spec.Activation, arguments []float64, batch int) *trial.Plan {
	c, neuron := x.Plan.Case, build.Neuron(x.Plan.Rules.Info, x.Plan.Case.Form, a, arguments)
	var calls []spec.Call
	for rows := range slices.Chunk(neuron.Rows, batch) {
		calls = append(calls, spec.Call{Inputs: rows})
	}
	if len(calls) == 0 {
		return nil
	}
	c.Network = neuron.Network
	rules := *x.Plan.Rules
	rules.KeepAnswers, rules.KeepGoing, rules.File = true, true, nil
	p, _ := rules.Plan(edit.WithCalls(c, calls)) // nil outside the declaration
	return p
}

// sweep returns ascending arguments, and the size of each one's error. That is 0 if it is right, or another finding covers it.
func (x *Probe) sweep(a spec.Activation, at float64) (arguments, sizes []float64) {
	grid := []float64{at, 0}
	for k := 1; k <= 5400; k++ {
		size := max(float64(k)*build.SweepStep, 20+float64(k-5000)/4)
		grid = append(grid, size, -size)
	}
	for power := -1000.0; power < 1020; power += max(math.Abs(power)/48, 0.125) {
		grid = append(grid, math.Exp2(power), -math.Exp2(power))
	}
	x.Plan.Rules.Info.Precision.RoundRows([][]float64{grid})
	slices.Sort(grid)
	grid = slices.DeleteFunc(slices.Compact(grid), func(argument float64) bool { return math.IsInf(argument, 0) })
	const perLoad = 256
	batch := min(cmp.Or(x.Plan.Rules.Info.Limits.Batch, perLoad), perLoad)
	// A bug of larger batches, found or not, must not be taken for this one.
	if batch > 1 && !x.sameInBatches(a, at, batch) {
		batch = 1
	}
	for chunk := range slices.Chunk(grid, perLoad) {
		p := x.neuronInBatches(a, chunk, batch)
		if p == nil || x.OutOfTime() {
			continue
		}
		for i, answer := range x.Run(p).Answers {
			for row, got := range answer {
				argument, want, size := p.Calls[i].Inputs[row][0], p.Calls[i].Want[row][0], trial.AnySize
				if len(got) > 0 {
					size = p.Rules.SizeOf(want, got[0])
				}
				if size == 0 && !p.Calls[i].Judge.Conclusive(want) {
					continue
				} else if argument != at && x.covered(a.Name, argument, size) {
					size = 0
				}
				arguments, sizes = append(arguments, argument), append(sizes, size)
			}
		}
	}
	return arguments, sizes
}

// sameInBatches reports whether arguments of several kinds are as right in a batch of that size as they are one at a time.
func (x *Probe) sameInBatches(a spec.Activation, at float64, batch int) bool {
	arguments := edit.Cycled([]float64{at, 0, 0.75, -1.5, 0x1p-20, 48, -3}, batch)
	verdicts := func(p *trial.Plan) (right []bool) {
		if p != nil {
			wanted := p.Wanted()
			for i, got := range slices.Concat(x.Run(p).Answers...) {
				right = append(right, slices.EqualFunc(wanted[i], got, judge.Interval.Contains))
			}
		}
		return right
	}
	singly := verdicts(x.neuronInBatches(a, arguments[:min(batch, 7)], 1))
	return len(singly) < min(batch, 7) || slices.Equal(verdicts(x.neuron(a, arguments...)), edit.Cycled(singly, batch))
}

// covered reports whether an earlier finding accounts for an activation at that argument, and an error of that size.
func (x *Probe) covered(name string, argument, size float64) bool {
	return slices.ContainsFunc(x.Earlier, func(f result.Known) bool {
		return f.Symptom == result.WrongValue && len(f.Needs) == 1 && f.Needs[0].Feature == name && inRange(f.Needs[0], argument) &&
			(f.Error == 0 || size <= trial.Order*f.Error)
	})
}
