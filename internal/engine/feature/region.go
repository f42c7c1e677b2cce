package feature

import (
	"maps"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// ofOrder marks the errors that are linked to one of the size own, by steps in size that one bug could make.
func ofOrder(sizes []float64, own float64) (wrong []bool) {
	const step = 4 * trial.Order
	sorted := slices.Compact(slices.Sorted(slices.Values(sizes)))
	least := slices.Index(sorted, own)
	most := least
	for least > 0 && sorted[least] <= step*sorted[least-1] {
		least--
	}
	for most+1 < len(sorted) && sorted[most+1] <= step*sorted[most] {
		most++
	}
	for _, size := range sizes {
		wrong = append(wrong, sorted[least] <= size && size <= sorted[most])
	}
	return wrong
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

// regionOf returns the need for the wrong arguments. Where they lie on both sides of 0, it leaves out the right ones between.
func regionOf(name string, arguments []float64, wrong []bool) Need {
	need := Need{Feature: name}
	need.From, need.To = boundsOf(arguments, wrong)
	distances := map[float64]bool{}
	for i, x := range arguments {
		distances[math.Abs(x)] = distances[math.Abs(x)] || wrong[i]
	}
	folded, foldedWrong := slices.Sorted(maps.Keys(distances)), []bool{}
	for _, x := range folded {
		foldedWrong = append(foldedWrong, distances[x])
	}
	if !inRange(need, 0) || slices.Index(foldedWrong, true) < leastGap {
		return need
	}
	if need.From, need.To = boundsOf(folded, foldedWrong); *need.From <= 0 {
		need.From, need.To = boundsOf(arguments, wrong)
	} else if need.Mirrored = need.To != nil; !need.Mirrored {
		need.To = new(-*need.From)
	}
	return need
}

// leastGap is how many right arguments in a row are no accident.
const leastGap = 100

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
	if len(places) < 2 || places[gap+1]-places[gap] < leastGap {
		return nil, nil
	}
	if from, to = bound(places[gap+1], -1), bound(places[gap], 1); *from <= *to {
		return nil, nil
	}
	return from, to
}

// outwards rounds x in that direction, to a decimal step no larger than the margin, and never as far as 0.
func outwards(x, direction, margin float64) float64 {
	margin = min(margin, math.Abs(x)/2)
	scale := math.Pow(10, -math.Floor(math.Log10(margin)))
	if rounded := direction * math.Ceil(direction*x*scale) / scale; !math.IsNaN(rounded) && !math.IsInf(rounded, 0) {
		return rounded + 0 // not -0
	}
	return x
}

// stretchAround returns the need for the failing arguments around one, for a symptom that ends a call and so allows no sweep.
func (x *Probe) stretchAround(a spec.Activation, at float64) Need {
	need := Need{Feature: a.Name, From: x.endFrom(a, at, -1), To: x.endFrom(a, at, 1)}
	if x.OutOfTime() {
		return Need{Feature: a.Name}
	} else if inRange(need, 0) || !x.Fails(x.neuron(a, -at)) {
		return need
	}
	near, far := need.From, need.To
	if at < 0 {
		near, far = far, near
	}
	if need.From, need.To = new(math.Abs(*near)), new(-math.Abs(*near)); far != nil {
		need.To, need.Mirrored = new(math.Abs(*far)), true
	}
	return need
}

// endFrom walks from a failing argument, by ever longer steps, to the first two that pass. It returns nil if it finds none.
func (x *Probe) endFrom(a spec.Activation, failing, direction float64) *float64 {
	fails := func(argument float64) bool { return !x.OutOfTime() && x.Fails(x.neuron(a, argument)) }
	scale, largest := max(math.Abs(failing), 1), x.Plan.Rules.Format().Largest()/64
	for step := scale / 16; step < largest && !x.OutOfTime(); step *= max(4, step/scale) {
		passing := failing + direction*step
		if failing*passing < 0 && !fails(0) { // a step must not leap over the ordinary arguments
			passing = 0
		} else if fails(passing) || fails(passing+direction*step/4) {
			failing = passing
			continue
		}
		for i := 0; i < 24 && math.Abs(passing-failing) > max(math.Abs(failing)/8, 1.0/64); i++ {
			middle := math.Sinh((math.Asinh(passing) + math.Asinh(failing)) / 2) // which halves the exponent of a large number
			if fails(middle) {
				failing = middle
			} else {
				passing = middle
			}
		}
		return new(outwards(passing, direction, math.Abs(passing-failing)))
	}
	return nil
}
