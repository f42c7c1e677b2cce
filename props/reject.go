package props

import (
	"context"
	"errors"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func rejectProperties(info spec.Info) []*property {
	invalid := func(name, about string, cases int, reason spec.Reason) *property {
		forms := build.InvalidForms(info, reason)
		return &property{
			name: name, about: about, cases: cases, forms: forms, rejects: true,
			notApplicable: when(len(forms) == 0 && reason == spec.Shape, "the evaluator takes no layers"),
			build: func(b *build.Builder, i int) (spec.Case, error) {
				sample, err := b.Invalid(reason)
				if err != nil {
					return spec.Case{}, err
				}
				if twin := validTwin(sample.Network); twin != nil && i%4 == 3 { // a verdict may be cached
					var s callList
					s.once(twin, b.Form, sample.Rows)
					s.call(s.add(sample.Network, b.Form), sample.Rows)
					return s.done()
				}
				c, err := single(b, sample)
				if i%10 == 2 && b.Form == spec.FormGraph && (reason == spec.Cycle || reason == spec.Order) {
					c.Head = declaredHead(b)
				}
				return c, err
			},
		}
	}
	list := []*property{
		invalid("reject/cycle", "cycle", 400, spec.Cycle),
		invalid("reject/order", "wrong-order", 200, spec.Order),
		{name: "reject/input", cases: 200, forms: info.Forms, near: []string{"short-row", "long-row", "wrong-length"}, rejects: true, build: wrongLength},
	}
	for _, reason := range spec.Reasons() {
		if reason != spec.Cycle && reason != spec.Order {
			list = append(list, invalid("reject/malformed/"+string(reason), string(reason), 40, reason))
		}
	}
	return list
}

// misordered draws a graph in a wrong order, if one is due and the form can hold it.
func misordered(b *build.Builder, due bool) (build.Sample, bool) {
	if !due || !slices.Contains(build.InvalidForms(b.Info, spec.Order), b.Form) {
		return build.Sample{}, false
	}
	sample, err := b.Invalid(spec.Order)
	return sample, err == nil
}

// declaredHead picks a head, if there is one, since a network with a head may be checked on a path of its own.
func declaredHead(b *build.Builder) spec.Head {
	if len(b.Info.Heads) == 0 {
		return ""
	}
	return choice.Pick(b.Source, b.Info.Heads...)
}

// validTwin returns a graph with its backward edges turned round or, failing that, fed by an input; or nil if that does not make it valid.
func validTwin(n spec.Network) spec.Network {
	g, ok := n.Clone().(*spec.Graph)
	if invalid, _ := errors.AsType[*spec.InvalidError](n.Validate()); !ok || invalid == nil || !invalid.Has(spec.Cycle) && !invalid.Has(spec.Order) {
		return nil
	}
	x := edit.NewIndex(g)
	for i, e := range g.Edges {
		if tail, head := x.Position[e.From], x.Position[e.To]; tail == head || tail > head && (x.IsInput[tail] || slices.Contains(x.Sources[tail], head)) {
			g.Edges[i].From = g.Inputs[0]
		} else if tail > head {
			g.Edges[i].From, g.Edges[i].To = e.To, e.From
		}
	}
	if g.Validate() != nil {
		return nil
	}
	return g
}

// wrongLength may come after a right call, since a library may only check its first. Some come twice, since it may only check a new shape.
func wrongLength(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, i)
	if i%5 == 2 {
		l.networks[0].Head = declaredHead(b)
	}
	if b.Chance(0.4) {
		l.call(0, l.Sample.Rows)
	}
	wrong := b.WrongLength(l.Sample.Rows)
	if i%20 == 11 { // only the first block of a long batch may be checked
		wrong = slices.Concat(edit.Cycled(l.Sample.Rows, max(0, b.Batch(b.Int(80, 300))-len(wrong))), wrong)
	}
	for range 1 + i%2 {
		l.call(0, wrong)
	}
	return l.done()
}

// controlShapes differ in each width and in depth, so that one bug does not account for them all.
var controlShapes = [][]int{{1, 1}, {2, 2}, {3, 2}, {2, 3}, {2, 1}, {1, 2}, {2, 3, 2}, {4, 4, 4}}

// refusesAll is the control of a property that asks for rejections: they mean nothing from an evaluator that takes no network.
func (s *session) refusesAll(ctx context.Context, forms ...spec.Form) bool {
	for _, form := range forms {
		control := property{name: "control", forms: []spec.Form{form}, build: func(b *build.Builder, i int) (spec.Case, error) {
			return single(b, b.Mixed(func() *build.Frame { return b.Shaped(controlShapes[i]...) }))
		}}
		refused, tried := s.refused[form]
		for i := 0; !tried && i < len(controlShapes) && (i == 0 || refused); i++ {
			var outcome trial.Outcome
			if p, err := control.plan(s.rules, choice.Seeded(0, "control", i), i); err == nil {
				outcome, _ = s.tracker.Run(ctx, s.runner, p) // the property's own first case meets any error again
			}
			refused = outcome.Failure != nil && (outcome.Failure.Symptom == result.Refused || outcome.Failure.Symptom == result.Failed)
		}
		if s.refused[form] = refused; !refused {
			return false
		}
	}
	return true
}
