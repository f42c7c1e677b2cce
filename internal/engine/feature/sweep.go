package feature

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// narrowArgument finds where a needed activation is wrong, if it is wrong in a neuron on its own.
func narrowArgument(x *Probe, need Need) (narrowed Need, alone bool) {
	if x.Symptom != result.WrongValue || len(x.Plan.Calls) > 1 {
		return need, false
	}
	eachArgument(x.Plan, x.Plan.Final(), need.Feature, func(_ int, a spec.Activation, sum judge.Interval) {
		if alone || x.OutOfTime() || !x.Fails(x.neuron(a, sum.Mid)) {
			return
		}
		alone = true
		if arguments, wrong := x.sweep(a, sum.Mid); !x.OutOfTime() && slices.Contains(wrong, true) {
			need.From, need.To = boundsOf(arguments, ownCluster(arguments, wrong, sum.Mid))
		}
	})
	return need, alone
}

// neuron returns a plan that applies a to each argument, or nil.
func (x *Probe) neuron(a spec.Activation, arguments ...float64) *trial.Plan {
	c, neuron := x.Plan.Case, build.Neuron(x.Plan.Rules.Info, x.Plan.Case.Form, a, arguments)
	c.Network, c.Inputs = neuron.Network, neuron.Rows
	rules := *x.Plan.Rules
	rules.KeepAnswers, rules.File = true, nil
	if p, err := rules.Plan(c); err == nil && len(c.Inputs) > 0 {
		return p
	}
	return nil
}

// sweep returns ascending arguments, and which of them give a wrong value that no other finding covers.
func (x *Probe) sweep(a spec.Activation, at float64) (arguments []float64, wrong []bool) {
	grid := []float64{at, 0}
	for k := 1; k <= 5400; k++ {
		size := max(float64(k)*build.SweepStep, 20+float64(k-5000)/4)
		grid = append(grid, size, -size)
	}
	for power := -1000.0; power < 1020; power += max(math.Abs(power)/16, 0.125) {
		grid = append(grid, math.Exp2(power), -math.Exp2(power))
	}
	x.Plan.Rules.Info.Precision.RoundRows([][]float64{grid})
	slices.Sort(grid)
	grid = slices.DeleteFunc(slices.Compact(grid), func(argument float64) bool { return math.IsInf(argument, 0) })
	batch := min(cmp.Or(x.Plan.Rules.Info.Limits.Batch, 256), 256)
	if slices.ContainsFunc(x.Earlier, func(f result.Known) bool {
		return slices.ContainsFunc(f.Needs, func(need Need) bool { return need.Feature == batchName })
	}) {
		batch = 1
	}
	for chunk := range slices.Chunk(grid, batch) {
		p := x.neuron(a, chunk...)
		if p == nil || x.OutOfTime() {
			continue
		}
		for row, got := range slices.Concat(x.Run(p).Answers...) {
			argument, want := p.Case.Inputs[row][0], p.Final().Want[row][0]
			if isWrong := len(got) == 0 || !want.Contains(got[0]); isWrong || want.Conclusive() {
				arguments, wrong = append(arguments, argument), append(wrong, isWrong && (argument == at || !x.covered(a.Name, argument)))
			}
		}
	}
	return arguments, wrong
}

// covered reports whether an earlier finding accounts for an activation at that argument.
func (x *Probe) covered(name string, argument float64) bool {
	return slices.ContainsFunc(x.Earlier, func(f result.Known) bool {
		return f.Symptom == result.WrongValue && len(f.Needs) == 1 && f.Needs[0].Feature == name && inRange(f.Needs[0], argument)
	})
}

// ownCluster keeps only the wrong arguments around at, if they stand apart from one or two other clusters:
// those are other bugs. Clusters that mirror each other, or are many, are one.
func ownCluster(arguments []float64, wrong []bool, at float64) []bool {
	var clusters [][2]float64
	for i, x := range arguments {
		if last := len(clusters) - 1; wrong[i] && last >= 0 && (wrong[i-1] || x-clusters[last][1] < max(1, math.Abs(x)/2)) {
			clusters[last][1] = x
		} else if wrong[i] {
			clusters = append(clusters, [2]float64{x, x})
		}
	}
	own := slices.IndexFunc(clusters, func(c [2]float64) bool { return c[0] <= at && at <= c[1] })
	if own < 0 || len(clusters) > 3 {
		return wrong
	}
	overlap := func(a, b [2]float64) bool { return a[0] <= b[1] && b[0] <= a[1] }
	mirror := [2]float64{-clusters[own][1], -clusters[own][0]}
	kept := slices.Clone(wrong)
	for _, c := range clusters {
		for i, x := range arguments {
			kept[i] = kept[i] && (x < c[0] || x > c[1] || c == clusters[own] || overlap(c, mirror))
		}
	}
	return kept
}

// boundsOf returns bounds around the wrong arguments, with a margin since wrong and right ones often alternate there.
// If they lie at both ends, from is above to: the bounds are those of the widest gap.
func boundsOf(arguments []float64, wrong []bool) (from, to *float64) {
	var places []int
	for i := range wrong {
		if wrong[i] {
			places = append(places, i)
		}
	}
	first, last := places[0], places[len(places)-1]
	width := arguments[last] - arguments[first]
	bound := func(i, direction int) *float64 {
		if i+direction < 0 || i+direction >= len(arguments) {
			return nil
		}
		margin := max(math.Abs(arguments[i+direction]-arguments[i]), min(width/4, math.Abs(arguments[i])/16))
		return new(outwards(arguments[i]+float64(direction)*margin, float64(direction), margin))
	}
	if from, to = bound(first, -1), bound(last, 1); from != nil || to != nil {
		return from, to
	}
	gap := 0
	for i := range len(places) - 1 {
		if places[i+1]-places[i] > places[gap+1]-places[gap] {
			gap = i
		}
	}
	if len(places) < 2 || places[gap+1]-places[gap] < 100 {
		return nil, nil
	}
	if from, to = bound(places[gap+1], -1), bound(places[gap], 1); *from <= *to {
		return nil, nil
	}
	return from, to
}

// outwards rounds x in that direction, to a decimal step no larger than the margin.
func outwards(x, direction, margin float64) float64 {
	scale := math.Pow(10, -math.Floor(math.Log10(margin)))
	if rounded := direction * math.Ceil(direction*x*scale) / scale; !math.IsNaN(rounded) && !math.IsInf(rounded, 0) {
		return rounded + 0 // not -0
	}
	return x
}
