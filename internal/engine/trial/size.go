package trial

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// The size of an error is relative to the larger of 1 and the right value. Zero is a size that is not known.
const (
	// AnySize is the largest size. A bug that has it accounts for every error.
	AnySize = 1.0
	// OneStep is the size of an error of 1 in a quantised value, which is relative to its type's range.
	OneStep = 0x1p-8
	// Order is the factor within which two sizes are alike.
	Order = 16
)

// SameOrder reports whether two sizes may be those of one bug.
func SameOrder(a, b float64) bool { return a == 0 || b == 0 || max(a, b) <= Order*min(a, b) }

// SizeOf returns the size of an answer's error, or 0 if it is right. No error counts as less than a rounding.
func (r *Rules) SizeOf(want judge.Interval, got float64) float64 {
	if want.Contains(got) {
		return 0
	} else if steps := math.Abs(got - want.Mid); r.Format().Kind == arithmetic.Integer && steps*OneStep < AnySize {
		return max(steps, 1) * OneStep
	} else if size := math.Abs(got-want.Mid) / max(1, math.Abs(want.Mid)); size < AnySize {
		return max(size, math.Ldexp(1, -r.Format().Bits))
	}
	return AnySize
}

// Size returns the size of the largest error in the failing call.
func (f *Failure) Size() float64 { return f.sizeUnder(f.Plan) }

func (f *Failure) sizeUnder(p *Plan) (size float64) {
	if g := p.Final().Gradient; f.Gradient != nil && g != nil {
		for k, want := range g.Want {
			size = max(size, p.Rules.SizeOf(want, f.Gradient.Got[k]))
		}
		return size
	}
	if f.Symptom != result.WrongValue || len(f.Got) == 0 {
		return AnySize
	}
	for i, row := range p.Final().Want {
		for k, want := range row {
			size = max(size, p.Rules.SizeOf(want, f.Got[i][k]))
		}
	}
	return size
}

// Within reports whether a bug of that size can account for the failure. A network magnifies
// an error, so the answer is also judged as if every neuron were that far off.
func (f *Failure) Within(size float64) bool {
	if size == 0 {
		return true
	}
	allowed, own := Order*size, f.Size()
	if own <= allowed {
		return true
	} else if f.Symptom != result.WrongValue && f.Gradient == nil {
		return false
	} else if q, ok := f.Plan.Case.Network.(*spec.Quantized); ok {
		return own <= magnified(q, allowed)
	}
	const fewestBits = 4
	rules, c := *f.Plan.Rules, f.Plan.Case
	rules.Info.Limits.Sum, rules.Standard.Tight = 0, false
	rules.Standard.Bits, rules.Standard.Folds = max(-math.Ilogb(allowed), fewestBits), true      // where it folds, no sum is exact
	rules.Standard.Precision = spec.Precision(rules.Format().WithBits(rules.Standard.Bits).Name) // with less range too
	rules.Standard.ActivationError = map[string]float64{}
	for _, a := range (&edit.Net{Network: c.Network}).AppendActivations(nil) {
		errors := rules.Standard.ActivationError
		errors[a.Name] = max(errors[a.Name], rules.Info.ActivationError[a.Name]+allowed*max(1, math.Abs(a.Alpha)))
	}
	loose, err := rules.Plan(spec.Case{Network: c.Network, Head: c.Head, Form: c.Form, Inputs: c.Inputs, Cotangents: c.Cotangents})
	return err != nil || f.sizeUnder(loose) == 0
}

// magnified bounds the error of q's outputs where each neuron adds one of that size.
func magnified(q *spec.Quantized, size float64) float64 {
	inputs, _ := q.Dims()
	errors := make([]float64, inputs)
	for i, l := range q.Layers {
		next := make([]float64, len(l.Weights))
		for k, weights := range l.Weights {
			sum := 0.0
			for j, w := range weights {
				sum += math.Abs(w) * errors[j]
			}
			next[k] = min(size+sum*arithmetic.Multiplier(q.InputOf(i).Scale, l.WeightScale(k), l.Output.Scale), AnySize)
		}
		errors = next
	}
	return slices.Max(errors)
}
