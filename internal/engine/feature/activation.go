package feature

import (
	"slices"
	"strconv"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func activationClause(i int) string { return "4." + strconv.Itoa(i+1) }

// IsActivation reports whether the need is for one activation, by name.
func IsActivation(need result.Need) bool { return slices.Contains(activationNames, need.Feature) }

func isSmooth(a spec.Activation) bool {
	return a.Name != spec.Identity && a.Name != spec.ReLU && a.Name != spec.LeakyReLU && a.Name != spec.Step
}

func unusualAlpha(a spec.Activation) bool {
	usual := spec.Named(a.Name).Alpha
	return a.Alpha != usual && a.Alpha != spec.Float32.Round(usual)
}

func alphaWithin(need result.Need, a spec.Activation) bool {
	return a.Name+"-alpha" == need.Feature && unusualAlpha(a) && Within(need, a.Alpha)
}

// Activations returns the distinct activations of a plan.
func Activations(p *trial.Plan) (distinct []spec.Activation) {
	for _, n := range p.Networks {
		(&edit.Net{Network: n.Network}).Activations(func(a *spec.Activation) {
			if !slices.Contains(distinct, *a) {
				distinct = append(distinct, *a)
			}
		})
	}
	return distinct
}

// Arguments visits what the named activation is applied to, at each row of a call.
func Arguments(p *trial.Plan, call trial.Call, name string, visit func(row int, a spec.Activation, mid, radius float64)) {
	n := p.Networks[call.Network]
	if call.Want == nil || n.Kind != trial.Valid {
		return
	}
	var activations []spec.Activation
	if ls, ok := n.Network.(spec.Layers); ok {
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
				visit(i, activations[v], sum.Mid, sum.Radius)
			}
		}
	}
}

// rowsWithin marks the rows at which an activation's argument may be one that the need covers.
func rowsWithin(p *trial.Plan, call trial.Call, need result.Need) []bool {
	within := make([]bool, len(call.Inputs))
	Arguments(p, call, need.Feature, func(row int, _ spec.Activation, mid, radius float64) {
		within[row] = within[row] || overlaps(need, mid-radius, mid+radius)
	})
	return within
}

// Replaced returns p's case with to in place of each activation that passes the test.
func Replaced(p *trial.Plan, test func(spec.Activation) bool, to spec.Activation) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		n.Activations(func(a *spec.Activation) {
			if test(*a) {
				*a = to
			}
		})
	})
}

// replacedByFirst uses the first declared activation of those named, or else of all, that does not itself pass the test.
func replacedByFirst(p *trial.Plan, test func(spec.Activation) bool, preferred ...string) spec.Case {
	info := p.Rules.Info
	for _, name := range append(preferred, activationNames...) {
		if to := edit.Usual(name, info); slices.Contains(info.Activations, name) && !test(to) {
			return Replaced(p, test, to)
		}
	}
	return p.Case
}

// replaceActivation keeps the activation where it can: rows that stay clear of the need's range stand in for the others.
func replaceActivation(name string) func(*trial.Plan, result.Need) spec.Case {
	return func(p *trial.Plan, need result.Need) spec.Case {
		cleared := ranged(need)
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
		if cleared {
			return c
		}
		return replacedByFirst(p, func(a spec.Activation) bool { return a.Name == name }, spec.Identity, spec.LeakyReLU)
	}
}

func straighten(p *trial.Plan, _ result.Need) spec.Case {
	return replacedByFirst(p, isSmooth, spec.LeakyReLU, spec.ReLU)
}

func linearise(p *trial.Plan, _ result.Need) spec.Case {
	return replacedByFirst(p, func(a spec.Activation) bool { return a.Name != spec.Identity })
}

func unmix(p *trial.Plan, _ result.Need) spec.Case {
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

func usualAlpha(name string) func(*trial.Plan, result.Need) spec.Case {
	return func(p *trial.Plan, need result.Need) spec.Case {
		return Replaced(p, func(a spec.Activation) bool { return alphaWithin(need, a) }, spec.Named(name))
	}
}
