package feature

import (
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// Coarser returns the need of an evaluator that is right for m, and not for what it declares.
// No case has such a need: the rest of the run is held to m, so that nothing more fails for it.
func Coarser(declared spec.Precision, m arithmetic.Machine) Need {
	return coarserFeature(m, !arithmetic.Of(declared).IsFloat()).anyValue()
}

// fixedInPlaceOfFloat returns the feature of that name, or nil. There are a thousand such, too many for the table.
func fixedInPlaceOfFloat(name string) *Feature {
	precision, rounding := strings.TrimPrefix(name, "as-"), arithmetic.Nearest
	if rest, truncated := strings.CutSuffix(precision, "-truncated"); truncated {
		precision, rounding = rest, arithmetic.TowardZero
	}
	if m, err := arithmetic.NewMachine(precision, "", rounding); err == nil && m.Kind == arithmetic.Fixed {
		if f := coarserFeature(m, false); f.name == name {
			return f
		}
	}
	return nil
}

// coarserFeatures has one for every float, and for any fixed point in place of another.
func coarserFeatures() (features []*Feature) {
	for _, f := range []*arithmetic.Format{arithmetic.Float64, arithmetic.Of("q1.31")} {
		for _, m := range (arithmetic.Machine{Format: f, Accumulator: f, Rounding: arithmetic.Nearest}).Coarser() {
			features = append(features, coarserFeature(m, !f.IsFloat()))
		}
	}
	for _, f := range []string{"q4.0", "q4.1", "q4.2"} { // too few bits for q1
		for _, rounding := range []string{arithmetic.Nearest, arithmetic.TowardZero} {
			features = append(features, coarserFeature(arithmetic.Machine{Format: arithmetic.Of(f), Accumulator: arithmetic.Of(f), Rounding: rounding}, true))
		}
	}
	return features
}

// coarserFeature leaves the range out of the name of a fixed point that keeps the declared one.
func coarserFeature(m arithmetic.Machine, keepsRange bool) *Feature {
	name, words, fields := "as-"+m.Name, m.Name, []string{""}
	if keepsRange {
		name, words = fmt.Sprintf("as-%d-fraction-bits", -m.MinExponent), fmt.Sprintf("%d bits after the point", -m.MinExponent)
	}
	if m.AccumulatorName() != "" {
		words, fields = words+" with a float32 accumulator", append(fields, `"accumulator": "float32"`)
	} else if m.Kind == arithmetic.Narrow {
		name, words, fields = name+"-sums", words+" throughout", append(fields, `"accumulator": "same"`)
	}
	if m.Rounding != arithmetic.Nearest {
		name, words, fields = name+"-truncated", words+", truncated", append(fields, `"rounding": "zero" (or "down")`)
	}
	return &Feature{
		name: name, text: "more precision than " + words, specificity: Distinctive, unlisted: true, IsCoarser: true,
		within: func(*Survey, Need) bool { return false },
		remove: func(p *trial.Plan, _ Need) spec.Case { return p.Case },
		hint: func(info spec.Info, _ float64, _ judge.Interval) string {
			precision := m.Name
			if keepsRange {
				precision = arithmetic.Of(info.Precision).WithFraction(-m.MinExponent)
			}
			return fmt.Sprintf(`The evaluator is less precise than it declares. What fits is "precision": %q%s, and the rest of the run was held to that.`, precision, strings.Join(fields, ", "))
		},
	}
}

// AboutDigits reports whether a bug's needs put it down to rounding.
func AboutDigits(needs []Need) bool {
	return slices.ContainsFunc(needs, func(need Need) bool { return need.Feature == digitsName })
}
