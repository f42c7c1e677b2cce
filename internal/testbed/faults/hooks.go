package faults

import (
	"context"
	"fmt"
	"slices"

	"example.com/ffcheck/spec"
)

// hooks are the places where a fault changes the evaluator.
type hooks struct {
	// invalid decides what loading an invalid network returns. If that is nil, the network is compiled.
	invalid func(ctx context.Context, n spec.Network, err *spec.InvalidError) error
	// load changes a program that has just been compiled.
	load  func(p *program) error
	hangs bool
	// narrowSums makes a narrow float's evaluator declare that its accumulator is the same.
	narrowSums bool
	// kernel changes a layer of a quantised network.
	kernel func(k *kernel)
}

var (
	errSegfault = fmt.Errorf("%w: segmentation fault", spec.ErrCrashed)
	errStack    = fmt.Errorf("%w: stack overflow", spec.ErrCrashed)
	errMemory   = fmt.Errorf("%w: out of memory", spec.ErrCrashed)
	errIndex    = fmt.Errorf("%w: index out of range", spec.ErrFailed)
)

func onLoad(change func(p *program)) hooks {
	return hooks{load: func(p *program) error {
		change(p)
		return nil
	}}
}

// loadFails makes loading return err for the valid networks that meet a condition.
func loadFails(err error, when func(p *program) bool) hooks {
	return hooks{load: func(p *program) error {
		if when(p) {
			return err
		}
		return nil
	}}
}

// onUnits changes every unit but the inputs. v is its place in the order.
func onUnits(change func(p *program, v int, u *unit)) hooks {
	return onLoad(func(p *program) {
		for v := range p.units {
			if u := &p.units[v]; !u.input {
				change(p, v, u)
			}
		}
	})
}

// onLayers changes layer i, which has m inputs, for every i.
func onLayers(change func(p *program, i, m int, layer []unit)) hooks {
	return onLoad(func(p *program) {
		for i, layer := range p.layers {
			change(p, i, len(layer[0].sources), layer)
		}
	})
}

// onWeights replaces every weight.
func onWeights(replace func(w float64) float64) hooks {
	return onUnits(func(_ *program, _ int, u *unit) {
		for i, w := range u.weights {
			u.weights[i] = replace(w)
		}
	})
}

// onActivation replaces the value y of one activation at the sum x.
func onActivation(name string, replace func(x, y float64) float64) hooks {
	return onUnits(func(_ *program, _ int, u *unit) {
		if u.activation.Name == name && u.activation.Custom == nil {
			u.alter(replace)
		}
	})
}

// onAlpha replaces the parameter of one activation.
func onAlpha(name string, replace func(alpha float64) float64) hooks {
	return onUnits(func(_ *program, _ int, u *unit) {
		if u.activation.Name == name {
			u.activation.Alpha = replace(u.activation.Alpha)
		}
	})
}

// onCalls wraps each program's calls. What wrap declares is that program's state.
func onCalls(wrap func(p *program, next evalFunc) evalFunc) hooks {
	return onLoad(func(p *program) { p.eval = wrap(p, p.eval) })
}

// afterCalls changes the outputs of the calls that succeed.
func afterCalls(change func(x, y [][]float64)) hooks {
	return onCalls(func(_ *program, next evalFunc) evalFunc { return next.then(change) })
}

func (eval evalFunc) then(change func(x, y [][]float64)) evalFunc {
	return func(x, y [][]float64) error {
		err := eval(x, y)
		if err == nil {
			change(x, y)
		}
		return err
	}
}

// unchecked leaves out the check for one reason. A network that no other check rejects,
// and that meets the condition, gets the outcome: nil accepts it.
func unchecked(reason spec.Reason, outcome error, when func(n spec.Network) bool) hooks {
	return hooks{invalid: func(_ context.Context, n spec.Network, err *spec.InvalidError) error {
		another := func(p spec.Problem) bool { return p.Reason != reason }
		if slices.ContainsFunc(err.Problems, another) || !when(n) {
			return err
		}
		return outcome
	}}
}

func always(spec.Network) bool { return true }

// hanging turns the invalid networks that h accepts into hangs.
func hanging(h hooks) hooks {
	return hooks{hangs: true, invalid: func(ctx context.Context, n spec.Network, invalid *spec.InvalidError) error {
		if err := h.invalid(ctx, n, invalid); err != nil {
			return err
		}
		<-ctx.Done()
		return ctx.Err()
	}}
}

func (u *unit) alter(replace func(x, y float64) float64) {
	u.alterations = append(u.alterations, replace)
}

// skip leaves u's value at the zero that its buffer started with.
func (u *unit) skip() { u.alter(func(_, _ float64) float64 { return 0 }) }

// keep drops all but u's first n terms.
func (u *unit) keep(n int) { u.weights = u.weights[:min(n, len(u.weights))] }

// passesOn reports whether u's sum is a source's value as it stands.
func (u *unit) passesOn() bool { return len(u.weights) == 1 && u.weights[0] == 1 }

// levels returns the number of edges on the longest path into each unit.
func (p *program) levels() []int {
	levels := make([]int, len(p.units))
	for v, u := range p.units {
		for _, source := range u.sources {
			levels[v] = max(levels[v], levels[source]+1)
		}
	}
	return levels
}

// fanOuts returns the number of edges out of each unit.
func (p *program) fanOuts() []int {
	counts := make([]int, len(p.units))
	for _, u := range p.units {
		for _, source := range u.sources {
			counts[source]++
		}
	}
	return counts
}

// hidden reports, for each unit, whether it is neither an input nor an output.
func (p *program) hidden() []bool {
	hidden := slices.Repeat([]bool{true}, len(p.units))
	for _, v := range slices.Concat(p.inputs, p.outputs) {
		hidden[v] = false
	}
	return hidden
}

func (p *program) sameShape(q *program) bool {
	sameSources := func(a, b unit) bool { return slices.Equal(a.sources, b.sources) }
	return slices.Equal(p.inputs, q.inputs) && slices.EqualFunc(p.units, q.units, sameSources)
}

// adopt takes the weights and biases of q, which has the same shape.
func (p *program) adopt(q *program) {
	for v, u := range q.units {
		p.units[v].weights, p.units[v].bias = u.weights, u.bias
	}
}

func cloneRows(rows [][]float64) [][]float64 {
	clone := make([][]float64, len(rows))
	for i, row := range rows {
		clone[i] = slices.Clone(row)
	}
	return clone
}
