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
	evalFirst = &Feature{
		name: "eval-first", text: "an evaluation before the gradients", Clause: "10.4", specificity: Distinctive,
		test: func(s *Survey) bool { return gradient.test(s) && s.plan.Case.EvalFirst }, remove: onCase(func(c *spec.Case) { c.EvalFirst = false }),
	}
	skipEvals = &Feature{
		name: "skip-evals", text: "calls for gradients with no evaluation between them", Clause: "10.4", specificity: Distinctive,
		test:   func(s *Survey) bool { return gradient.test(s) && s.plan.Case.SkipEvals || alternates.test(s) },
		remove: onCase(func(c *spec.Case) { c.SkipEvals, c.Alternates = false, false }),
	}
	alternates = &Feature{
		name: "alternates", text: "evaluations and gradients of different rows in turn", Clause: "10.4", specificity: Distinctive,
		test: func(s *Survey) bool { return gradient.test(s) && s.plan.Case.Alternates }, remove: onCase(func(c *spec.Case) { c.Alternates = false }),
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

// gradientParts are the needs of bugs that leave the other gradients right. Only [Probe.GradientPart] finds them.
var gradientParts = []*Feature{
	gradientPart("weight-gradient", "a weight", edit.Weight), gradientPart("bias-gradient", "a bias", edit.Bias),
	gradientPart("input-gradient", "an input", edit.Input), gradientPart("theta-gradient", "a weight or bias", edit.Weight|edit.Bias),
}

func gradientPart(name, by string, roles edit.Role) *Feature {
	return &Feature{
		name: name, text: "the gradient by " + by, specificity: Common, unlisted: true,
		within:  func(s *Survey, _ Need) bool { return gradient.test(s) && roles&^s.plan.Rules.Unjudged != 0 },
		remove:  gradient.remove,
		rejudge: func(p *trial.Plan, _ Need) *trial.Plan { return p.WithoutJudging(roles) },
	}
}

// GradientPart returns the kind of gradient to which the bug keeps, in its case and in those variants that show it.
// What is wrong by an input may only be the way back to it, so each variant gets a layer in front.
func (x *Probe) GradientPart(variants []spec.Case) (Need, bool) {
	const enough = 3
	failing := []*trial.Plan{x.Plan}
	for _, c := range variants {
		if x.OutOfTime() {
			return Need{}, false
		} else if p := x.Plan.Edited(edit.Nets(c, edit.Every, func(n *edit.Net) { n.AddFrontLayer(x.Plan.Rules.Info) })); x.Fails(p) {
			failing = append(failing, p)
		}
	}
	for _, f := range gradientParts {
		if need := f.anyValue(); len(failing) > enough && !slices.ContainsFunc(failing, func(p *trial.Plan) bool { return x.OutOfTime() || !x.Passes(Remove(p, need)) }) {
			return need, true
		}
	}
	return Need{}, false
}

// AboutGradients reports whether a bug takes a vjp to show.
func AboutGradients(needs []Need) bool {
	return slices.ContainsFunc(needs, func(need Need) bool {
		return need.Feature == GradientName || slices.Contains([]*Feature{evalFirst, skipEvals, alternates}, Of(need))
	})
}
