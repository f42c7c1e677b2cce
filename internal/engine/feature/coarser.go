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
func Coarser(m arithmetic.Machine) Need { return coarserFeature(m).anyValue() }

// coarserFeatures has one for every float, and for any fixed point.
func coarserFeatures() (features []*Feature) {
	for _, f := range []*arithmetic.Format{arithmetic.Float64, arithmetic.Of("q8.8")} {
		for _, m := range (arithmetic.Machine{Format: f, Accumulator: f, Rounding: arithmetic.Nearest}).Coarser() {
			features = append(features, coarserFeature(m))
		}
	}
	return features
}

func coarserFeature(m arithmetic.Machine) *Feature {
	name, words, fields := "as-fixed-point", "fixed point", []string{}
	if m.IsFloat() {
		name, words, fields = "as-"+m.Name, m.Name, []string{fmt.Sprintf(`"precision": %q`, m.Name)}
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
		hint: func(spec.Info, float64, judge.Interval) string {
			return "The evaluator is less precise than it declares. What fits is " + strings.Join(fields, ", ") + ", and the rest of the run was held to that."
		},
	}
}

// AboutDigits reports whether a bug's needs put it down to rounding.
func AboutDigits(needs []Need) bool {
	return slices.ContainsFunc(needs, func(need Need) bool { return need.Feature == digitsName })
}
