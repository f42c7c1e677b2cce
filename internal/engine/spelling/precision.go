package spelling

import (
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// These go by name, since the spellings' own functions read them.
var (
	// forIntegers are the spellings of floats that a quantised network may have too.
	forIntegers = []string{"matmul", "trans-b", "fixed-batch", "constants", "opset", "typed-data", "omitted-defaults", "mix"}
	// notForFixed are the basic spellings that fixed point does without, as it does without all others.
	notForFixed = []string{"spelt-out", "mix"}
)

// suits reports whether the spelling means something in the declared arithmetic, and keeps to its intervals.
func (s *Spelling) suits(info spec.Info) bool {
	switch format, _ := arithmetic.Parse(info.Precision); {
	case format != nil && format.Kind == arithmetic.Integer:
		return s.traits&integers != 0 || slices.Contains(forIntegers, s.Name)
	case s.traits&integers != 0:
		return false
	case format == nil || format.Kind == arithmetic.Wide:
		return true
	case format.Kind == arithmetic.Fixed:
		return s.traits&listed == 0 && !slices.Contains(notForFixed, s.Name)
	}
	return !s.Rescales
}

// Fit returns e without what the declared arithmetic cannot have.
func Fit(e spec.Encoding, info spec.Info) spec.Encoding {
	for _, s := range All {
		if !s.suits(info) {
			s.Simplify(&e)
		}
	}
	if Rescales(e) && !Div.suits(info) {
		e.Mix = 0 // which would put an elementwise Mul beside a product
	}
	return e
}
