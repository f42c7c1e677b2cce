package feature

import (
	"fmt"
	"slices"

	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// spellings returns a feature for each ONNX spelling, and then one for each absence that has a name.
func spellings() (features []*Feature) {
	var absences []*Feature
	for _, choice := range spelling.All {
		feature := func(name, text string, present bool, remove func(*spec.Encoding)) *Feature {
			return &Feature{name: name, text: text, specificity: Common, remove: onCase(func(c *spec.Case) { remove(&c.Encoding) }),
				test: func(s *Survey) bool { return s.onnx && choice.In(s.plan.Case.Encoding) == present }}
		}
		if features = append(features, feature(choice.Name, choice.Text, true, choice.Simplify)); choice.Rare {
			features[len(features)-1].specificity = Distinctive
		}
		if choice == spelling.Opset {
			withOpsetRange(features[len(features)-1])
		}
		if choice.AbsenceName != "" {
			absences = slices.Insert(absences, 0, feature(choice.AbsenceName, choice.AbsenceText, false, choice.Apply))
		}
	}
	return append(features, absences...)
}

// withOpsetRange lets a need say which opsets fail, since an operator has a kernel for each of its versions.
func withOpsetRange(f *Feature) {
	f.within = func(s *Survey, need Need) bool {
		return f.test(s) && inRange(need, float64(s.plan.Case.Encoding.Opset))
	}
	f.apart = func(old, need Need) bool { return !Overlap(old, need) }
	f.words = func(need Need) string {
		from, to := Ends(need)
		if from == to {
			return fmt.Sprint("opset ", from)
		}
		return fmt.Sprint("an opset from ", from, " to ", to)
	}
	f.narrow = func(x *Probe, need Need) (Need, bool) {
		c := x.Plan.Case
		failing := []int{c.Encoding.Opset}
		for _, c.Encoding.Opset = range spelling.Opsets(x.Plan.Rules.Info) {
			if !x.Passes(x.Plan.Edited(c)) {
				failing = append(failing, c.Encoding.Opset)
			}
		}
		if !x.OutOfTime() {
			need.From, need.To = new(float64(slices.Min(failing))), new(float64(slices.Max(failing)))
		}
		return need, false
	}
}
