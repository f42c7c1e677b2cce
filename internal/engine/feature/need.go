package feature

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Names of features that other packages treat specially.
const (
	Batch       = "batch"
	Callers     = "callers"
	Digits      = "digits"
	Large       = "large-number"
	Tiny        = "tiny-number"
	WrongLength = "wrong-length"
	Live        = "live"
	UnusedInput = "unused-input"
)

// All returns a need for every feature but those of [OtherThan], the most specific first.
func All() (needs []result.Need) {
	for f := range count {
		if !isOther(f) {
			needs = append(needs, anyOf(f))
		}
	}
	return needs
}

func anyOf(f id) result.Need {
	if table[f].resize != nil {
		return AtLeast(table[f].name, least(f))
	}
	return Worded(result.Need{Feature: table[f].name})
}

// AtLeast returns the need for a size of n or more.
func AtLeast(name string, n int) result.Need {
	return Worded(result.Need{Feature: name, From: new(float64(n))})
}

// Parse reads a feature's name, or a size with its least value: batch:33.
func Parse(text string) (result.Need, error) {
	name, from, sized := strings.Cut(strings.ToLower(strings.TrimSpace(text)), ":")
	f, known := lookup(name)
	switch n, err := strconv.Atoi(from); {
	case !known:
		return result.Need{}, fmt.Errorf("%q is not a feature: ffcheck list prints them", name)
	case !sized:
		return anyOf(f), nil
	case table[f].resize == nil:
		return result.Need{}, fmt.Errorf("%q: %s is not a size, so it takes no number", text, name)
	case err != nil || n < least(f):
		return result.Need{}, fmt.Errorf("%q: want a whole number of %d or more after the colon", text, least(f))
	default:
		return AtLeast(name, n), nil
	}
}

// Check reports a stored need that cannot be used.
func Check(need result.Need) error {
	switch f, known := lookup(need.Feature); {
	case !known:
		return fmt.Errorf("%q is not a feature that this version of ffcheck knows", need.Feature)
	case table[f].resize != nil && (need.From == nil || *need.From < 1):
		return fmt.Errorf("the size %q has no \"from\" of 1 or more", need.Feature)
	}
	return nil
}

func of(need result.Need) (id, *feature) {
	f, _ := lookup(need.Feature)
	return f, &table[f]
}

// Compare orders needs, the most specific first.
func Compare(a, b result.Need) int {
	first, _ := of(a)
	second, _ := of(b)
	return int(first - second)
}

// Clause returns the clause of the definition that a wrong value with this need breaks, if the need says.
func Clause(need result.Need) string {
	_, f := of(need)
	return f.clause
}

// IsSize reports whether the need is for a size, and whether a case can be given a larger one.
func IsSize(need result.Need) (size, grows bool) {
	_, f := of(need)
	return f.resize != nil, f.grows
}

// IsNumber reports whether the need is about the values of weights, biases and inputs.
func IsNumber(need result.Need) bool {
	f, _ := of(need)
	return f == large || f == tiny || f == digits || f >= zeroWeight
}

// WeightOf says how much the need tells.
func WeightOf(need result.Need) Weight {
	if _, f := of(need); need.To == nil && need.Modulus == 0 && (need.From == nil || f.resize != nil && *need.From <= 3) {
		return f.weight
	}
	return Telling
}

// Within reports whether a feature's measure has a value that the need covers.
func Within(need result.Need, value float64) bool {
	return overlaps(need, value, value) && (need.Modulus <= 0 || slices.Contains(need.Residues, int(value)%need.Modulus))
}

func overlaps(need result.Need, lo, hi float64) bool {
	above, below := need.From == nil || hi >= *need.From, need.To == nil || lo <= *need.To
	if need.From != nil && need.To != nil && *need.From > *need.To {
		return above || below
	}
	return above && below
}

// Apart reports whether the ranges of two needs for a feature have a clear gap between them.
func Apart(a, b result.Need) bool {
	widened := func(end *float64, direction float64) float64 {
		if end == nil {
			return math.Inf(int(direction))
		}
		return *end + direction*max(0.5, math.Abs(*end)/4)
	}
	if b.From != nil && b.To != nil && *b.From > *b.To {
		return !overlaps(a, widened(b.From, -1), math.Inf(1)) && !overlaps(a, math.Inf(-1), widened(b.To, 1))
	}
	return !overlaps(a, widened(b.From, -1), widened(b.To, 1))
}

func ranged(need result.Need) bool { return need.From != nil || need.To != nil }

// Present returns a need for each feature that the plan has, with each size at its largest.
func (s *Survey) Present() (needs []result.Need) {
	for f, has := range s.has {
		if has && table[f].resize != nil {
			needs = append(needs, AtLeast(table[f].name, s.Largest(table[f].name)))
		} else if has {
			needs = append(needs, anyOf(id(f)))
		}
	}
	return needs
}

// Largest returns the greatest value of a size, or 0.
func (s *Survey) Largest(name string) (largest int) {
	f, _ := lookup(name)
	for _, size := range s.sizes {
		if size.feature == f {
			largest = max(largest, size.value)
		}
	}
	return largest
}

// Has reports whether the plan has all the needs.
func (s *Survey) Has(needs ...result.Need) bool {
	return !slices.ContainsFunc(needs, func(need result.Need) bool { return !s.hasOne(need) })
}

func (s *Survey) hasOne(need result.Need) bool {
	switch f, feature := of(need); {
	case feature.resize != nil:
		return slices.ContainsFunc(s.sizes, func(size size) bool { return size.feature == f && Within(need, float64(size.value)) })
	case f == largeSum:
		return FarthestSum(s.plan, need) != 0
	case isOther(f):
		return slices.ContainsFunc(Activations(s.plan), func(a spec.Activation) bool { return otherPrefix+a.Name != need.Feature })
	case f == digits && need.To != nil:
		bits := s.plan.Rules.Arithmetic.Bits
		return bits == 0 || float64(bits) > *need.To
	case !s.has[f] || !ranged(need):
		return s.has[f]
	case f == large || f == tiny:
		smallest, largest := Extremes(s.plan)
		return f == large && Within(need, largest) || f == tiny && Within(need, smallest)
	case f == leakyAlpha || f == eluAlpha:
		return slices.ContainsFunc(Activations(s.plan), func(a spec.Activation) bool { return alphaWithin(need, a) })
	}
	return slices.ContainsFunc(s.plan.Calls, func(call trial.Call) bool {
		return slices.Contains(rowsWithin(s.plan, call, need), true)
	})
}

// Remove returns p without the need, if there is a way within the declaration.
// A need for only the last bits is taken out by judging with fewer.
func Remove(p *trial.Plan, need result.Need) (*trial.Plan, bool) {
	var removed *trial.Plan
	var err error
	switch f, feature := of(need); {
	case f == digits && need.To != nil:
		removed, err = Coarsened(p, int(*need.To))
	case feature.remove != nil:
		removed, err = Edited(p, feature.remove(p, need))
	default:
		unit := 1
		if f == fanIn || f == width || f == inputs || f == outputs {
			unit = max(p.Rules.Info.Limits.WidthMultiple, 1)
		}
		removed, err = Edited(p, feature.resize(p, func(n int) int { return nearestOutside(need, n, unit) }))
	}
	return removed, err == nil && !Of(removed).Has(need)
}

// nearestOutside returns a size that the need does not cover: smaller if there is one.
func nearestOutside(need result.Need, n, unit int) int {
	if need.From != nil && need.To == nil && need.Modulus == 0 && n >= int(*need.From) {
		return max((int(*need.From)-1)/unit*unit, unit)
	}
	for _, step := range []int{-unit, unit} {
		for m := n; m > 0 && m <= n+256*unit; m += step {
			if !Within(need, float64(m)) {
				return m
			}
		}
	}
	return n
}

// Resized returns p with a size that was from made to, if there is a way within the declaration.
func Resized(p *trial.Plan, name string, from, to int) (*trial.Plan, bool) {
	f, _ := lookup(name)
	resized, err := Edited(p, table[f].resize(p, func(n int) int {
		if n == from {
			return to
		}
		return n
	}))
	return resized, err == nil && Of(resized).Has(result.Need{Feature: name, From: new(float64(to)), To: new(float64(to))})
}

// Edited prepares an edit of p's case. It fails if the edit made it invalid in a new way.
func Edited(p *trial.Plan, c spec.Case) (*trial.Plan, error) {
	edited, err := p.With(edit.Nets(c, edit.Every, func(n *edit.Net) { n.Round(p.Rules.Info.Precision) }))
	if err == nil && edited.Kinds&^p.Kinds&trial.Invalid != 0 {
		return nil, fmt.Errorf("the edit made %v", edited.Kinds)
	}
	return edited, err
}

// Coarsened returns p judged as if its numbers had only that many bits.
func Coarsened(p *trial.Plan, bits int) (*trial.Plan, error) {
	rules := *p.Rules
	if rules.Arithmetic.Bits = max(bits, 1); bits <= 24 {
		rules.Arithmetic.Precision = spec.Float32 // what has so few bits has no more range either
	}
	return rules.Plan(p.Case)
}

// Worded returns the need with its text.
func Worded(need result.Need) result.Need {
	f, feature := of(need)
	switch {
	case f == cycle && need.To == nil && need.Modulus == 0 && *need.From == 1:
		need.Text = "a cycle"
	case feature.resize != nil:
		need.Text = fmt.Sprintf(feature.text, sizeText(need))
	case !ranged(need):
		need.Text = feature.text
	case f == largeSum:
		need.Text = "a sum " + rangeText(need)
	case f == large || f == tiny:
		need.Text = "a number whose size is roughly " + rangeText(need)
	case f == digits:
		need.Text = fmt.Sprintf("more than about %v bits of precision", *need.To)
	case f == leakyAlpha || f == eluAlpha:
		need.Text = strings.TrimSuffix(feature.name, "-alpha") + " with an alpha " + rangeText(need)
	default:
		need.Text = feature.text + " at an argument " + rangeText(need)
	}
	return need
}

func sizeText(need result.Need) string {
	text := fmt.Sprint(*need.From, " or more")
	switch {
	case need.To != nil && *need.To == *need.From:
		text = fmt.Sprint("exactly ", *need.From)
	case need.To != nil:
		text = fmt.Sprint(*need.From, " to ", *need.To)
	}
	switch {
	case need.Modulus == 0:
		return text
	case len(need.Residues) == need.Modulus-1 && !slices.Contains(need.Residues, 0):
		return fmt.Sprintf("%s (not a multiple of %d)", text, need.Modulus)
	}
	return fmt.Sprintf("%s (%s modulo %d)", text, strings.ReplaceAll(strings.Trim(fmt.Sprint(need.Residues), "[]"), " ", ", "), need.Modulus)
}

func rangeText(need result.Need) string {
	digits := 5
	if need.Feature == Large || need.Feature == Tiny {
		digits = 1
	}
	shown := func(x *float64) string {
		if math.Abs(*x) == math.SmallestNonzeroFloat64 {
			return "0"
		}
		return strconv.FormatFloat(*x, 'g', digits, 64)
	}
	switch {
	case need.To == nil:
		return "above " + shown(need.From)
	case need.From == nil:
		return "below " + shown(need.To)
	case max(math.Abs(*need.From), math.Abs(*need.To)) < 1e-30 && *need.From < *need.To:
		return "of 0, or very near"
	case *need.From > *need.To:
		return "below " + shown(need.To) + " or above " + shown(need.From)
	}
	return "between " + shown(need.From) + " and " + shown(need.To)
}
