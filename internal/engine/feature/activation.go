package feature

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

var (
	smooth = &Feature{name: "smooth", text: "a smooth activation", specificity: Distinctive, test: anyActivation(isSmooth),
		remove: func(p *trial.Plan, _ Need) spec.Case { return replacedByFirst(p, isSmooth, spec.LeakyReLU, spec.ReLU) }}
	mixed = &Feature{name: "mixed-activations", text: "two different activations", specificity: Common, test: func(s *Survey) bool { return s.mixed }, remove: unmix}
)

// eachActivation returns the features that of makes, which may be nil.
func eachActivation(of func(*activation.Activation) *Feature) (features []*Feature) {
	for _, a := range slices.Concat(activation.All[1:], activation.All[:1]) { // the identity is the least specific
		features = append(features, of(a))
	}
	return slices.DeleteFunc(features, func(f *Feature) bool { return f == nil })
}

func anyActivation(test func(spec.Activation) bool) func(*Survey) bool {
	return func(s *Survey) bool { return slices.ContainsFunc(s.activations, test) }
}

// isSmooth may be asked of an invalid network's unknown activation.
func isSmooth(a spec.Activation) bool {
	builtIn := activation.Named(a.Name)
	return a.Custom != nil || builtIn != nil && !builtIn.Exact()
}

func isNamed(name string) func(spec.Activation) bool {
	return func(a spec.Activation) bool { return a.Name == name && a.Custom == nil }
}

// named is the feature of one activation, whose measure is its argument.
func named(a *activation.Activation) *Feature {
	f := &Feature{
		name: a.Name, text: a.Name, Clause: a.Clause(), specificity: Distinctive, IsActivation: true,
		test: anyActivation(isNamed(a.Name)), remove: avoidArguments, spurious: mostOthersFail, narrow: narrowArgument, apart: gapBetween,
		words: func(need Need) string { return a.Name + " at an argument " + rangeText(need, 5) },
		within: func(s *Survey, need Need) bool {
			return slices.ContainsFunc(s.activations, isNamed(a.Name)) &&
				anyOf(s.calls, func(c *callFacts) bool { return slices.Contains(rowsWithin(s.plan, *c.Call, need), true) })
		},
		hint: func(info spec.Info, got float64, want judge.Interval) string {
			if ulps := info.ActivationULPs[a.Name]; ulps > 0 {
				return fmt.Sprintf("The evaluator promises %s within %v ulps, under activation_ulps.", a.Name, ulps)
			} else if !(math.Abs(got-want.Mid) < 0.05 && want.Radius > 0) {
				return ""
			}
			return fmt.Sprintf("If %s is approximated on purpose, declare its largest error under activation_error.", a.Name)
		},
	}
	if a.Name == spec.Identity { // nearly every smallest case has it
		f.specificity = Incidental
	}
	return f
}

// eachArgument visits what the named activation is applied to, at each row of a call.
func eachArgument(p *trial.Plan, call trial.Call, name string, visit func(row int, a spec.Activation, sum judge.Interval)) {
	n := p.Networks[call.Network]
	if call.Want == nil {
		return
	} else if n.Kind == trial.WrongOrder { // its judge has the vertices sorted
		n.Network = edit.InOrder(n.Network.Graph())
	}
	var activations []spec.Activation
	if ls, ok := edit.LayersOf(n.Network); ok {
		activations = make([]spec.Activation, ls.Widths()[0])
		for _, l := range ls {
			activations = append(activations, slices.Repeat([]spec.Activation{l.Activation}, len(l.Biases))...)
		}
	} else {
		for _, v := range n.Network.Graph().Vertices {
			activations = append(activations, v.Activation)
		}
	}
	for i, row := range call.Inputs {
		sums, _ := n.Judge.Vertices(row)
		for v, sum := range sums {
			if activations[v].Name == name && sum.Bounded() {
				visit(i, activations[v], sum)
			}
		}
	}
}

// rowsWithin marks the rows at which an activation's argument may be one that the need covers.
func rowsWithin(p *trial.Plan, call trial.Call, need Need) []bool {
	within := make([]bool, len(call.Inputs))
	eachArgument(p, call, need.Feature, func(row int, _ spec.Activation, sum judge.Interval) {
		within[row] = within[row] || overlaps(need, sum.Mid-sum.Radius, sum.Mid+sum.Radius)
	})
	return within
}

// replacedByFirst uses the first declared activation of those named, or else of all, that does not itself pass the test.
func replacedByFirst(p *trial.Plan, test func(spec.Activation) bool, preferred ...string) spec.Case {
	info := p.Rules.Info
	for _, name := range append(preferred, activation.Names()...) {
		if to := edit.Usual(name, info); slices.Contains(info.Activations, name) && !test(to) {
			return edit.Replaced(p.Case, test, to)
		}
	}
	return p.Case
}

// avoidArguments keeps the activation where it can, since another bug may lie in its other arguments.
func avoidArguments(p *trial.Plan, need Need) spec.Case {
	if Ranged(need) {
		if c, ok := withClearRows(p, need); ok {
			return c
		} else if moved := p.Edited(withBiasesOutside(p, need)); moved != nil { // a wide layer may have the need at every row
			if c, ok := withClearRows(moved, need); ok {
				return c
			}
		}
		if len(p.Rules.Info.Activations) == 1 {
			return moveArguments(p, need)
		}
	}
	return replacedByFirst(p, isNamed(need.Feature), spec.Identity, spec.LeakyReLU)
}

// withClearRows lets rows that stay clear of the need's range stand in for the others, if each call has one.
func withClearRows(p *trial.Plan, need Need) (_ spec.Case, cleared bool) {
	cleared = true
	c := edit.EachCall(p.Case, func(i int, call *spec.Call) {
		within := rowsWithin(p, p.Calls[i], need)
		clear := slices.Index(within, false)
		if cleared = cleared && (clear >= 0 || len(within) == 0); !cleared {
			return
		}
		call.Inputs = slices.Clone(call.Inputs)
		for row := range within {
			if within[row] {
				call.Inputs[row] = call.Inputs[clear]
			}
		}
	})
	return c, cleared
}

// withBiasesOutside gives each bias that lies in the need's range the value of the last one that does not.
func withBiasesOutside(p *trial.Plan, need Need) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		var inside []*float64
		var outside *float64
		n.Numbers(edit.Bias, func(bias *float64) {
			if inRange(need, *bias) {
				inside = append(inside, bias)
			} else {
				outside = bias
			}
		})
		for _, bias := range inside {
			*bias = *cmp.Or(outside, bias)
		}
	})
}

// moveArguments is for an activation that no other can replace. It draws the sums ever closer to a point outside the need's range.
func moveArguments(p *trial.Plan, need Need) spec.Case {
	for _, centre := range []float64{0, 2, -2} {
		for shrink := 1; shrink <= 64 && !inRange(need, centre); shrink *= 2 {
			moved := p.Edited(edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
				n.Numbers(edit.Weight|edit.Bias, func(x *float64) { *x = math.Ldexp(*x, -shrink) })
				n.Numbers(edit.Bias, func(x *float64) { *x += centre })
			}))
			if moved != nil && !SurveyOf(moved).Has(need) {
				return moved.Case
			}
		}
	}
	return p.Case
}

// mostOthersFail reports whether most other activations would do in place of the one that seems needed.
func mostOthersFail(x *Probe, need Need, _ *trial.Plan) bool {
	if _, quantized := x.Plan.Case.Network.(*spec.Quantized); quantized {
		return need.Feature == spec.Identity // the others only clamp more, which hides a bug
	}
	info, tried, failed := x.Plan.Rules.Info, 0, 0
	for _, name := range info.Activations {
		if name == need.Feature || name == spec.Identity || x.OutOfTime() {
			continue
		}
		if p := x.Plan.Edited(edit.Replaced(x.Plan.Case, isNamed(need.Feature), edit.Usual(name, info))); p != nil {
			if tried++; x.Fails(p) {
				failed++
			}
		}
	}
	return failed >= 2 && 2*failed >= tried
}

func unmix(p *trial.Plan, _ Need) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		kept := spec.Named(spec.Identity)
		n.Activations(func(a *spec.Activation) {
			if kept.Name == spec.Identity {
				kept = *a
			}
		})
		n.Activations(func(a *spec.Activation) { *a = kept })
	})
}

const nonlinearName = "nonlinear"

// otherThan is the feature of any activation but one. Nearly every case has it, so only the identity's is looked for.
func otherThan(a *activation.Activation) *Feature {
	isOther := func(other spec.Activation) bool { return other.Name != a.Name }
	f := &Feature{
		name: "not-" + a.Name, text: "an activation other than " + a.Name, specificity: Distinctive, unlisted: true, hintsAlone: true, NearlyEverywhere: true,
		within: func(s *Survey, _ Need) bool { return slices.ContainsFunc(s.activations, isOther) },
		remove: func(p *trial.Plan, _ Need) spec.Case {
			return edit.Replaced(p.Case, isOther, edit.Usual(a.Name, p.Rules.Info))
		},
	}
	f.hint = func(spec.Info, float64, judge.Interval) string {
		return fmt.Sprintf("If the library only has %s, declare that under activations.", a.Name)
	}
	if a.Name == spec.Identity {
		f.name, f.text, f.specificity, f.unlisted, f.test = nonlinearName, "an activation other than the identity", Common, false, anyActivation(isOther)
		f.soleCause = onlyOneRight
	}
	return f
}

// onlyOneRight finds an evaluator that gets a single activation right in a neuron on its own.
func onlyOneRight(x *Probe) (need Need, found bool) {
	info := x.Plan.Rules.Info
	if len(info.Activations) < 3 || trial.Fatal(x.Symptom) || x.Plan.Kinds != trial.Valid || len(x.Plan.Calls) > 1 {
		return need, false
	}
	for _, name := range info.Activations {
		fails := func(argument float64) bool {
			return !x.OutOfTime() && x.Fails(x.neuron(edit.Usual(name, info), argument))
		}
		if fails(-2) || fails(0.5) {
			continue
		} else if need.Feature != "" {
			return need, false
		}
		need.Feature = strings.Replace("not-"+name, "not-"+spec.Identity, nonlinearName, 1)
	}
	return need, need.Feature != "" && x.Passes(Remove(x.Plan, need)) && !x.OutOfTime()
}

// alphaOf is the feature of an alpha other than the activation's default, if it has one.
func alphaOf(of *activation.Activation) *Feature {
	if !of.HasAlpha {
		return nil
	}
	covered := func(need Need) func(spec.Activation) bool {
		return func(a spec.Activation) bool {
			return a.Name == of.Name && edit.UnusualAlpha(a) && inRange(need, a.Alpha)
		}
	}
	return &Feature{
		name: of.Name + "-alpha", text: fmt.Sprint(of.Name, " with an alpha other than ", of.DefaultAlpha), Clause: of.Clause(), specificity: Distinctive,
		test:   anyActivation(covered(Need{})),
		within: func(s *Survey, need Need) bool { return slices.ContainsFunc(s.activations, covered(need)) },
		words:  func(need Need) string { return of.Name + " with an alpha " + rangeText(need, 5) },
		remove: func(p *trial.Plan, need Need) spec.Case {
			return edit.Replaced(p.Case, covered(need), spec.Named(of.Name))
		},
		narrow: func(x *Probe, need Need) (Need, bool) {
			own := slices.DeleteFunc(SurveyOf(x.Plan).activations, func(a spec.Activation) bool { return !covered(need)(a) })
			if len(own) == 1 {
				need.To, need.From = x.alphaBound(own[0], -1), x.alphaBound(own[0], 1)
			}
			return need, false
		},
	}
}

// alphaBound returns the end of the failing alphas: the upper if inwards is -1, and the lower if it is 1.
// Around the default, an evaluator that ignores alpha passes too. So a pass only counts if none fails beyond it.
func (x *Probe) alphaBound(own spec.Activation, inwards float64) (nearest *float64) {
	alphas := []float64{-4, -1, -0.25, 0, 0.0625, 0.25, 0.5, 1, 1.5, 4}
	if inwards > 0 {
		slices.Reverse(alphas)
	}
	for _, alpha := range alphas {
		p := x.Plan.Edited(edit.Replaced(x.Plan.Case, func(a spec.Activation) bool { return a == own }, spec.Activation{Name: own.Name, Alpha: alpha}))
		switch {
		case p == nil || x.OutOfTime() || (alpha-own.Alpha)*inwards >= 0:
		case x.Fails(p):
			nearest = nil
		case nearest == nil:
			nearest = new(math.Nextafter(alpha, math.Inf(int(inwards))))
		}
	}
	return nearest
}
