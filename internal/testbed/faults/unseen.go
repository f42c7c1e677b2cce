package faults

import (
	"slices"

	"example.com/ffcheck/spec"
)

// Unseen returns rounds of faults that were written without sight of the generators or of any other fault. They stay out
// of [All]. The generators have since been tuned on the first two. The others measure what they find elsewhere.
func Unseen() []Fault {
	return slices.Concat(
		ofKind("unseen-1", slices.Concat(unseen1Graphs, unseen1Kernels, unseen1States)),
		ofKind("unseen-2", slices.Concat(unseen2Graphs, unseen2Layers, unseen2MLPs)),
		ofKind("unseen-3", slices.Concat(unseen3Rewrites, unseen3Schedules, unseen3Layers, unseen3MLPs)),
		ofKind("unseen-4", slices.Concat(unseen4Narrow, unseen4Fixed, unseen4Integers, unseen4Gradients)),
	)
}

// activating gives a witness's first layer an activation.
func activating(a spec.Activation, ls spec.Layers) spec.Layers {
	ls[0].Activation = a
	return ls
}

// paddedTo rounds n up to a multiple.
func paddedTo(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

func notZero(x float64) bool { return x != 0 }

func ascending[T int | float64](xs []T) []T { return slices.Sorted(slices.Values(xs)) }

// blankFrom zeroes the rows of y from the n-th on, which a kernel never reached.
func blankFrom(y [][]float64, n int) {
	for _, row := range y[min(n, len(y)):] {
		clear(row)
	}
}

// operands returns the values that a layer reads in the row in progress.
func (p *program) operands(layer []unit) []float64 {
	sources := layer[0].sources
	return p.values[sources[0]:][:len(sources)]
}

// mergeTwins replaces each vertex by the first that has its key, as common subexpression elimination does.
func mergeTwins[K comparable](key func(u *unit) K) hooks {
	return onLoad(func(p *program) {
		seen := map[K]int{}
		for v := range p.units {
			u := &p.units[v]
			if u.input {
				continue
			}
			k := key(u)
			if twin, ok := seen[k]; ok {
				u.alter(func(_, _ float64) float64 { return p.values[twin] })
			} else {
				seen[k] = v
			}
		}
	})
}
