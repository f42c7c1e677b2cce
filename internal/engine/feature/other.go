package feature

import (
	"strings"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// otherPrefix starts the names of the features "an activation other than ...". No survey lists them,
// since nearly every case has all but one.
const otherPrefix = "not-"

// OtherThan returns the need for any activation but the named one.
func OtherThan(name string) result.Need {
	if name == spec.Identity {
		return anyOf(nonlinear)
	}
	return Worded(result.Need{Feature: otherPrefix + name})
}

// Spared returns the one activation that a need leaves out, if it is of that kind.
func Spared(need result.Need) (name string, ok bool) {
	if need.Feature == table[nonlinear].name {
		return spec.Identity, true
	}
	return strings.CutPrefix(need.Feature, otherPrefix)
}

func otherThan(name string) feature {
	return feature{
		name: otherPrefix + name, text: "an activation other than " + name, weight: Telling,
		remove: func(p *trial.Plan, _ result.Need) spec.Case {
			return Replaced(p, func(a spec.Activation) bool { return a.Name != name }, edit.Usual(name, p.Rules.Info))
		},
	}
}

func isOther(f id) bool { return firstOther <= f && f < nonlinear }
