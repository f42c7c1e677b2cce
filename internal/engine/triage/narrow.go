package triage

import (
	"maps"
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// narrow limits each need to the values at which the bug shows, so that it does not absorb its neighbours.
func (x *diagnosis) narrow() {
	if x.late() {
		return
	}
	for i, need := range x.needs {
		switch _, grows := feature.IsSize(need); {
		case grows:
			x.needs[i] = x.narrowSize(need)
		case need.Feature == feature.Digits:
			x.needs[i] = x.narrowDigits(need)
		case need.Feature == feature.Large || need.Feature == feature.Tiny:
			x.needs[i] = x.narrowMagnitude(need)
		case need.Feature == "short-row" || need.Feature == "long-row":
			x.needs[i] = x.eitherLength(need)
		case strings.HasSuffix(need.Feature, "-alpha"):
			x.needs[i] = x.narrowAlpha(need)
		}
	}
	x.needs = slices.CompactFunc(x.needs, func(a, b result.Need) bool { return a.Feature == b.Feature })
	x.narrowArgument()
	if !slices.ContainsFunc(x.needs, func(n result.Need) bool { return feature.WeightOf(n) == feature.Telling }) {
		x.addSmallSizes()
	}
	for i, need := range x.needs {
		x.needs[i] = feature.Worded(need)
	}
}

// failsAt grows a size of the case, and reports whether it then fails, if that can be told.
// It tries other numbers too: growing changes the sums, and so may hide the bug.
func (x *diagnosis) failsAt(name string, from, to, tries int) (fails, told bool) {
	if x.late() {
		return false, false
	}
	p, ok := feature.Resized(x.plan, name, from, to)
	if !ok {
		return false, false
	}
	for salt := range tries {
		if f := x.run(p); f != nil {
			_, rest := x.explain(f)
			return true, rest != nil && rest.Symptom == x.symptom
		}
		varied, err := feature.Edited(p, x.varied(p.Case, edit.AnyRole, max(2*salt-1, 0)))
		if err != nil {
			break
		}
		p = varied
	}
	return false, true
}

// narrowSize tries larger sizes, to tell a threshold from a stretch, or from a tile's tail.
func (x *diagnosis) narrowSize(need result.Need) result.Need {
	n, unit := int(*need.From), max(x.plan.Rules.Info.Limits.WidthMultiple, 1)
	if need.Feature == feature.Batch {
		unit = 1
	}
	seen := map[int]bool{n: true}
	probe := func(sizes ...int) {
		for _, size := range sizes {
			if _, done := seen[size]; !done {
				if fails, told := x.failsAt(need.Feature, n, size, 3); told {
					seen[size] = fails
				}
			}
		}
	}
	allFail := func() bool { return !slices.Contains(slices.Collect(maps.Values(seen)), false) }
	probe(n+unit, n+2*unit, n+3*unit, (n/8+1)*8, (n/48+1)*48, (n/64+1)*64, 2*n+unit)
	if allFail() {
		return need
	}
	for step := 4; step <= 66; step++ {
		probe(n + step*unit)
	}
	probe(n+128, n+256, 2*n, 3*n)
	sizes := slices.Sorted(maps.Keys(seen))
	firstPass := slices.IndexFunc(sizes, func(size int) bool { return !seen[size] })
	if !slices.ContainsFunc(sizes[firstPass:], func(size int) bool { return seen[size] }) {
		need.To = new(float64(sizes[firstPass] - 1))
		return need
	}
	for modulus := 2; modulus <= 256; modulus++ {
		if residues, ok := periodic(seen, modulus); ok && (modulus <= 33 || modulus&(modulus-1) == 0) {
			need.Modulus, need.Residues = modulus, residues
			break
		}
	}
	return need
}

// periodic returns the residues that are not seen to pass, if no residue both passes and fails.
func periodic(seen map[int]bool, modulus int) (residues []int, ok bool) {
	verdicts := map[int]bool{}
	for size, fails := range seen {
		if earlier, known := verdicts[size%modulus]; known && earlier != fails {
			return nil, false
		}
		verdicts[size%modulus] = fails
	}
	for residue := range modulus {
		if fails, known := verdicts[residue]; fails || !known && modulus <= 64 {
			residues = append(residues, residue)
		}
	}
	return residues, true
}

// addSmallSizes finds a bug that needs a size to be small, or uneven, which a smallest case has without showing it.
func (x *diagnosis) addSmallSizes() {
	survey := feature.Of(x.plan)
	for _, need := range feature.All() {
		n := survey.Largest(need.Feature)
		if _, grows := feature.IsSize(need); !grows || n == 0 || n > 8 || needs(x.needs, need.Feature) {
			continue
		}
		passes := func(size int) bool {
			fails, told := x.failsAt(need.Feature, n, size, 16)
			return told && !fails
		}
		if passes(16*n) || passes(48*n) || passes(2*n) {
			if need = x.narrowSize(feature.AtLeast(need.Feature, n)); need.To != nil || need.Modulus > 0 {
				x.needs = append(x.needs, need)
				slices.SortFunc(x.needs, feature.Compare)
				return
			}
		}
	}
}

// narrowMagnitude bisects for the power of two past which a number is too large, or too tiny.
func (x *diagnosis) narrowMagnitude(need result.Need) result.Need {
	smallest, largest := feature.Extremes(x.plan)
	passing, failing := 2, math.Ilogb(largest)+1
	if need.Feature == feature.Tiny {
		passing, failing = -5, math.Ilogb(smallest)
	}
	for max(passing, failing)-min(passing, failing) > 1 && !x.late() {
		middle := (passing + failing) / 2
		lo, hi := 0.0, math.Ldexp(1, middle)
		if need.Feature == feature.Tiny {
			lo, hi = hi, math.Inf(1)
		}
		if p, err := feature.Edited(x.plan, feature.Clamped(x.plan, lo, hi)); err == nil && !x.fails(p) {
			passing = middle
		} else {
			failing = middle
		}
	}
	// Other digits may fail a little sooner.
	if need.Feature == feature.Tiny {
		need.To = new(math.Ldexp(1, passing+1))
	} else {
		need.From = new(math.Ldexp(1, passing-1))
	}
	return need
}

// eitherLength widens the need for a short row, or a long one, if the other fails too.
func (x *diagnosis) eitherLength(need result.Need) result.Need {
	if p, err := feature.Edited(x.plan, feature.OtherLength(x.plan)); err == nil && x.fails(p) {
		return result.Need{Feature: feature.WrongLength}
	}
	return need
}

// narrowDigits finds how many bits of the answer are right.
func (x *diagnosis) narrowDigits(need result.Need) result.Need {
	const fewest, margin = 6, 3
	for bits := 52; x.symptom == result.WrongValue && bits >= fewest && !x.late(); bits-- {
		if p, err := feature.Coarsened(x.plan, bits); err == nil && (bits < 24 || x.plan.Rules.Info.Precision == spec.Float64) && x.run(p) == nil {
			need.To = new(float64(max(bits-margin, fewest-1)))
			break
		}
	}
	return need
}

// narrowAlpha finds the nearest alphas on either side that pass.
func (x *diagnosis) narrowAlpha(need result.Need) result.Need {
	name := strings.TrimSuffix(need.Feature, "-alpha")
	activations := feature.Activations(x.plan)
	own := slices.DeleteFunc(activations, func(a spec.Activation) bool {
		return a.Name != name || spec.Float32.Round(a.Alpha) == spec.Float32.Round(spec.Named(name).Alpha)
	})
	if len(own) != 1 {
		return need
	}
	// Around the default, an evaluator that ignores alpha passes too. So one pass only counts with another beyond it.
	bound := func(alphas []float64, inwards float64) *float64 {
		var nearest *float64
		for _, alpha := range alphas {
			c := feature.Replaced(x.plan, func(a spec.Activation) bool { return a == own[0] }, spec.Activation{Name: name, Alpha: alpha})
			p, err := feature.Edited(x.plan, c)
			if err != nil || x.late() || (alpha-own[0].Alpha)*inwards >= 0 {
				continue
			}
			if x.fails(p) {
				nearest = nil
			} else if nearest == nil {
				nearest = new(math.Nextafter(alpha, math.Inf(int(inwards))))
			}
		}
		return nearest
	}
	alphas := []float64{-4, -1, -0.25, 0, 0.0625, 0.25, 0.5, 1, 1.5, 4}
	need.To = bound(alphas, -1)
	slices.Reverse(alphas)
	need.From = bound(alphas, 1)
	return need
}
