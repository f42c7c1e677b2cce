package feature

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

func atLeast(name string, n int) Need { return WithText(Need{Feature: name, From: new(float64(n))}) }

// Parse reads a feature's name, or a size with its least value: batch:33.
func Parse(text string) (Need, error) {
	name, from, sized := strings.Cut(strings.ToLower(strings.TrimSpace(text)), ":")
	f := byName(name)
	switch n, err := strconv.Atoi(from); {
	case f == nil:
		return Need{}, fmt.Errorf("%q is not a feature: ffcheck list prints them", name)
	case !sized:
		return f.anyValue(), nil
	case f.size == nil:
		return Need{}, fmt.Errorf("%q: %s is not a size, so it takes no number", text, name)
	case err != nil || n < f.size.least:
		return Need{}, fmt.Errorf("%q: want a whole number of %d or more after the colon", text, f.size.least)
	default:
		return atLeast(name, n), nil
	}
}

// Check reports a stored need that cannot be used.
func Check(need Need) error {
	if byName(need.Feature) == nil {
		return fmt.Errorf("%q is not a feature that this version of ffcheck knows", need.Feature)
	}
	if Of(need).size != nil && (need.From == nil || *need.From < 1) {
		return fmt.Errorf("the size %q has no \"from\" of 1 or more", need.Feature)
	}
	if need.Mirrored && (need.From == nil || need.To == nil || *need.From < 0 || wraps(need)) {
		return fmt.Errorf("%q is mirrored, so it needs a \"from\" of 0 or more, and a \"to\" above that", need.Feature)
	}
	return nil
}

// Ranged reports whether the need is limited to some values.
func Ranged(need Need) bool { return need.From != nil || need.To != nil }

// wraps reports whether the need covers the values outside its ends.
func wraps(need Need) bool { return need.From != nil && need.To != nil && *need.From > *need.To }

// inRange reports whether a feature's measure has a value that the need covers.
func inRange(need Need, value float64) bool {
	return overlaps(need, value, value) && (need.Modulus <= 0 || slices.Contains(need.Residues, int(value)%need.Modulus))
}

// Ends returns the ends of a need's range, which are infinite where it has none.
func Ends(need Need) (from, to float64) {
	return *cmp.Or(need.From, new(math.Inf(-1))), *cmp.Or(need.To, new(math.Inf(1)))
}

func overlaps(need Need, lo, hi float64) bool {
	from, to := Ends(need)
	return hi >= from && lo <= to || from > to && (hi >= from || lo <= to) || need.Mirrored && -lo >= from && -hi <= to
}

// Overlap reports whether two needs are for one feature, and may share a value.
func Overlap(a, b Need) bool {
	lo, hi := Ends(b)
	if b.Mirrored && Overlap(a, Need{Feature: b.Feature, From: new(-hi), To: new(-lo)}) {
		return true
	}
	if a.Feature != b.Feature || !overlaps(a, lo, hi) && !(lo > hi && (overlaps(a, lo, math.Inf(1)) || overlaps(a, math.Inf(-1), hi))) {
		return false
	}
	common := int(new(big.Int).GCD(nil, nil, big.NewInt(int64(a.Modulus)), big.NewInt(int64(b.Modulus))).Int64())
	return a.Modulus <= 0 || b.Modulus <= 0 || slices.ContainsFunc(a.Residues, func(r int) bool {
		return slices.ContainsFunc(b.Residues, func(s int) bool { return (r-s)%common == 0 })
	})
}

// gapBetween reports whether the ranges of two needs for a feature have a clear gap between them.
func gapBetween(a, b Need) bool {
	from, to := Ends(b)
	margin := func(end float64) float64 { return max(0.5, math.Abs(end)/4) }
	if from, to = from-margin(from), to+margin(to); wraps(b) && from <= to {
		return false // the margins close b's own gap
	}
	return !Overlap(a, Need{Feature: a.Feature, From: &from, To: &to, Mirrored: b.Mirrored})
}

// hull returns the least range that holds both.
func hull(a, b Need) Need {
	if a.Mirrored != b.Mirrored {
		a, b = unmirrored(a), unmirrored(b)
	}
	if a.To != nil && a.From == nil {
		a, b = b, a
	}
	if a.To == nil && b.From == nil && a.From != nil && b.To != nil && *a.From > *b.To { // they lie at the two ends
		return Need{Feature: a.Feature, From: a.From, To: b.To}
	}
	if both := cmp.Or(withOtherEnd(a, b), withOtherEnd(b, a)); both != nil {
		return *both
	}
	h := Need{Feature: a.Feature, Mirrored: a.Mirrored}
	if a.From != nil && b.From != nil {
		h.From = new(min(*a.From, *b.From))
	}
	if a.To != nil && b.To != nil {
		h.To = new(max(*a.To, *b.To))
	}
	if wraps(a) != wraps(b) || wraps(a) && !wraps(h) {
		h.From, h.To = nil, nil
	} else if a.Modulus == b.Modulus && a.Modulus > 0 {
		h.Modulus, h.Residues = a.Modulus, slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Residues, b.Residues))))
	}
	return h
}

// unmirrored returns a plain range that holds the need's.
func unmirrored(need Need) Need {
	if need.Mirrored {
		need.From, need.Mirrored = new(-*need.To), false
	}
	return need
}

func rangeText(need Need, digits int) string {
	shown := func(x *float64) string {
		if math.Abs(*x) == math.SmallestNonzeroFloat64 {
			return "0"
		}
		return strconv.FormatFloat(*x, 'g', digits, 64)
	}
	for wraps(need) && shown(need.From) == shown(need.To) && digits < 17 { // a gap must show
		digits++
	}
	switch {
	case need.To == nil:
		return "above " + shown(need.From)
	case need.From == nil:
		return "below " + shown(need.To)
	case max(math.Abs(*need.From), math.Abs(*need.To)) < 1e-30 && *need.From < *need.To:
		return "of 0, or very near"
	case need.Mirrored:
		return "between " + shown(need.From) + " and " + shown(need.To) + ", of either sign"
	case *need.From > *need.To:
		return "below " + shown(need.To) + " or above " + shown(need.From)
	}
	return "between " + shown(need.From) + " and " + shown(need.To)
}

// withOtherEnd joins a range that lies at one end with one that lies at both, if that leaves a gap. Otherwise it returns nil.
func withOtherEnd(one, both Need) *Need {
	if (one.From == nil) == (one.To == nil) || !wraps(both) {
		return nil
	}
	joined := Need{Feature: both.Feature, From: new(min(*both.From, *cmp.Or(one.From, both.From))), To: new(max(*both.To, *cmp.Or(one.To, both.To)))}
	if !wraps(joined) {
		return nil
	}
	return &joined
}
