package feature

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// A size is the part of a feature that counts something.
type size struct {
	// least is the smallest value that counts as having the feature.
	least int
	// measure visits every value that a case has.
	measure measure
	// resize gives each such value n the value to(n). It can only raise one if grows is set.
	resize func(p *trial.Plan, to func(n int) int) spec.Case
	grows  bool
	// isWidth says that the values keep to a declared multiple, and isCount that other sizes make them up, so that they are too many to list.
	isWidth, isCount bool
}

type measure func(s *Survey, visit func(n int))

func both(first, second measure) measure {
	return func(s *Survey, visit func(int)) { first(s, visit); second(s, visit) }
}

// per measures each item of a list in the survey.
func per[T any](items func(*Survey) []T, of func(*T) int) measure {
	return func(s *Survey, visit func(int)) {
		for i, list := 0, items(s); i < len(list); i++ {
			visit(of(&list[i]))
		}
	}
}

func perCall(of func(*callFacts) int) measure {
	return per(func(s *Survey) []callFacts { return s.calls }, of)
}
func perGraph(of func(*graphFacts) int) measure {
	return per(func(s *Survey) []graphFacts { return s.graphs }, of)
}
func perLayers(of func(*spec.Layers) int) measure {
	return per(func(s *Survey) []spec.Layers { return s.layers }, of)
}
func perLayer(of func(*spec.Layer) int) measure {
	return per(func(s *Survey) []spec.Layer { return s.allLayers }, of)
}

func perVertex(of func(g *graphFacts, v int) int) measure {
	return func(s *Survey, visit func(int)) {
		for i := range s.graphs {
			for v := range s.graphs[i].Vertices {
				visit(of(&s.graphs[i], v))
			}
		}
	}
}

// sized completes a feature, whose text has %s for its values.
func sized(f Feature, z size) *Feature {
	f.size, f.spurious = &z, onlyHidTheInput
	f.test = func(s *Survey) bool { return z.largest(s) >= z.least }
	f.within = func(s *Survey, need Need) (found bool) {
		z.measure(s, func(n int) { found = found || n > 0 && inRange(need, float64(n)) })
		return found
	}
	f.remove = func(p *trial.Plan, need Need) spec.Case {
		return z.resize(p, func(n int) int { return nearestOutside(need, n, z.step(p)) })
	}
	f.words = func(need Need) string { return fmt.Sprintf(f.text, sizeText(need)) }
	f.apart = func(old, need Need) bool {
		return *need.From > *old.From+2 && *need.From > 3 && (need.To == nil && need.Modulus == 0 || old.To == nil && old.Modulus == 0)
	}
	if z.grows {
		f.narrow = func(x *Probe, need Need) (Need, bool) { return x.narrowSize(need), false }
	} else if z.isCount {
		f.narrow = justAbovePassing
	}
	return &f
}

func (z *size) largest(s *Survey) (largest int) {
	z.measure(s, func(n int) { largest = max(largest, n) })
	return largest
}

// step returns the least difference between two values that the declaration allows.
func (z *size) step(p *trial.Plan) int {
	if z.isWidth {
		return max(p.Rules.Info.Limits.WidthMultiple, 1)
	}
	return 1
}

// nearestOutside returns a size that the need does not cover: smaller if there is one.
func nearestOutside(need Need, n, unit int) int {
	if need.From != nil && need.To == nil && need.Modulus == 0 && n >= int(*need.From) {
		return max((int(*need.From)-1)/unit*unit, unit)
	}
	for _, step := range []int{-unit, unit} {
		for m := n; m > 0 && m <= n+256*unit; m += step {
			if !inRange(need, float64(m)) {
				return m
			}
		}
	}
	return n
}

func sizeText(need Need) string {
	text := fmt.Sprint(*need.From, " or more")
	switch {
	case need.To != nil && *need.To == *need.From:
		text = fmt.Sprint("exactly ", *need.From)
	case need.To != nil:
		text = fmt.Sprint(*need.From, " to ", *need.To)
	}
	switch {
	case need.Modulus == 0 || len(need.Residues) == 0:
		return text
	case len(need.Residues) == need.Modulus-1 && !slices.Contains(need.Residues, 0):
		return fmt.Sprintf("%s (not a multiple of %d)", text, need.Modulus)
	}
	const mostListed = 4
	var others []int
	for residue := 0; residue < need.Modulus && len(others) <= mostListed; residue++ {
		if !slices.Contains(need.Residues, residue) {
			others = append(others, residue)
		}
	}
	listed := func(residues []int) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(residues), "[]"), " ", ", ")
	}
	switch first, last := slices.Min(need.Residues), slices.Max(need.Residues); {
	case len(need.Residues) <= mostListed:
		return fmt.Sprintf("%s (%s modulo %d)", text, listed(need.Residues), need.Modulus)
	case last-first+1 == len(need.Residues):
		return fmt.Sprintf("%s (%d to %d modulo %d)", text, first, last, need.Modulus)
	case len(others) <= mostListed:
		return fmt.Sprintf("%s (not %s modulo %d)", text, listed(others), need.Modulus)
	}
	return fmt.Sprintf("%s (at some remainders modulo %d)", text, need.Modulus)
}

// onlyHidTheInput reports whether cutting a size merely took away the one input that showed the bug.
func onlyHidTheInput(x *Probe, need Need, without *trial.Plan) bool {
	return SpecificityOf(need) == Distinctive && x.Fails(without.Edited(edit.Varied(without.Case, edit.Input, 0)))
}

// failsAt grows a size of the case, and reports whether it then fails, if that can be told.
// It tries other numbers too: growing changes the sums, and so may hide the bug.
func (x *Probe) failsAt(need Need, to, tries int) (fails, conclusive bool) {
	if x.OutOfTime() {
		return false, false
	}
	p := x.Plan.Edited(Of(need).size.resize(x.Plan, func(n int) int {
		if n == int(*need.From) {
			return to
		}
		return n
	}))
	if p == nil || !SurveyOf(p).Has(Need{Feature: need.Feature, From: new(float64(to)), To: new(float64(to))}) {
		return false, false
	}
	// A case that has lost another need passes for that reason.
	passed := 0
	for try := 0; try < tries && p != nil; try++ {
		survey := SurveyOf(p)
		if !slices.ContainsFunc(x.needs, func(other Need) bool {
			return Of(other).size == nil && SpecificityOf(other) != Incidental && !survey.Has(other)
		}) {
			if f := x.Run(p).Failure; f != nil {
				return true, x.Unexplained(f)
			} else if concludes(x.Plan) && !concludes(p) { // a short format has no room for such sums
				return false, false
			}
			passed++
		}
		p = p.Edited(edit.Varied(p.Case, edit.AnyRole, max(2*try-1, 0)))
	}
	return false, 4*passed >= tries
}

// narrowSize tries larger sizes, to tell a threshold from a range, or from a remainder.
func (x *Probe) narrowSize(need Need) Need {
	n, unit := int(*need.From), Of(need).size.step(x.Plan)
	seen := map[int]bool{n: true}
	probe := func(sizes ...int) {
		for _, size := range sizes {
			if _, done := seen[size]; !done {
				if fails, conclusive := x.failsAt(need, size, 3); conclusive {
					seen[size] = fails
				}
			}
		}
	}
	probe(n+unit, n+2*unit, n+3*unit, (n/8+1)*8, (n/48+1)*48, (n/64+1)*64, 2*n+unit)
	// Growing repeats the case's inputs, so it says nothing of a bug that needs those very ones.
	if !slices.Contains(slices.Collect(maps.Values(seen)), false) || !x.failsWithOtherNumbers() {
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
		if _, ok := periodic(seen, modulus); !ok || modulus > 33 && modulus&(modulus-1) != 0 {
			continue
		}
		// A period must also predict sizes that it was not fitted to.
		far := modulus * unit * (70/modulus + 1)
		probe(n+far, n+far+modulus*unit, sizes[firstPass]+far)
		if residues, ok := periodic(seen, modulus); ok {
			need.Modulus, need.Residues = modulus, residues
			break
		}
	}
	return need
}

func (x *Probe) failsWithOtherNumbers() bool {
	for variant := range 6 {
		if x.Fails(x.Plan.Edited(edit.Varied(x.Plan.Case, edit.Input, variant))) {
			return true
		}
	}
	return false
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

// withSmallSize finds a bug that needs a size to be small, or uneven, which a smallest case has without showing it.
func (x *Probe) withSmallSize(needs []Need) []Need {
	survey := SurveyOf(x.Plan)
	for _, f := range table {
		if f.size == nil || !f.size.grows || !x.growsApart(f, needs) {
			continue
		}
		n := f.size.largest(survey)
		passes := func(to int) bool {
			fails, conclusive := x.failsAt(atLeast(f.name, n), to, 16)
			return conclusive && !fails
		}
		if n > 0 && n <= 8 && slices.ContainsFunc([]int{16 * n, 48 * n, 2 * n}, passes) {
			if need := x.narrowSize(atLeast(f.name, n)); need.To != nil || need.Modulus > 0 {
				return slices.SortedFunc(slices.Values(append(needs, WithText(need))), Compare)
			}
		}
	}
	return needs
}

// growsApart reports whether a size can grow and leave the needs as they are. Most change others, and so say little beside a need
// for one of them. The batch of a lone call changes none, and neither does one side of a lone layer.
func (x *Probe) growsApart(f *Feature, needs []Need) bool {
	lone := len(x.Plan.Calls) == 1 && x.Plan.Kinds == trial.Valid
	return !slices.ContainsFunc(needs, func(need Need) bool {
		switch other := Of(need); {
		case other == f || other.SpansCalls:
			return true
		case lone && f == batch:
			return false
		case lone && x.Plan.Case.Network.Depth() == 1 && (f == width && other == fanIn || f == fanIn && other == width):
			return false
		default:
			return SpecificityOf(need) == Distinctive || other.size != nil
		}
	})
}
