package feature

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// GradientName is the need of every bug that takes a vjp to show.
const GradientName = "gradient"

var (
	gradient = &Feature{
		name: GradientName, text: "a call for gradients", specificity: Common,
		test: func(s *Survey) bool { return len(s.plan.Case.Cotangents) > 0 }, remove: onCase(func(c *spec.Case) { c.Cotangents = nil }),
	}
	cotangent = &Feature{
		name: "cotangent", text: "a cotangent other than 1", specificity: Incidental, IsNumber: true,
		test: func(s *Survey) bool {
			return slices.ContainsFunc(slices.Concat(s.plan.Case.Cotangents...), func(x float64) bool { return x != 1 })
		},
		remove: func(p *trial.Plan, _ Need) spec.Case {
			c := p.Case
			c.Cotangents = edit.NewRows(1, 1, 1)
			return c
		},
	}
)

// AboutGradients reports whether a bug takes a vjp to show.
func AboutGradients(needs []Need) bool {
	return slices.ContainsFunc(needs, func(need Need) bool { return need.Feature == GradientName })
}
