package props_test

import (
	"context"
	"slices"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

// An aliasing program remembers its last rows without a copy, and so takes a refilled buffer for them.
type aliasing struct {
	spec.Evaluator
	spec.Program
	backward     bool
	alias, saved [][]float64
}

func (a aliasing) Load(ctx context.Context, m spec.Model) (_ spec.Program, err error) {
	a.Program, err = a.Evaluator.Load(ctx, m)
	return &a, err
}

func (a aliasing) Info() spec.Info {
	info := a.Evaluator.Info()
	info.Concurrent = false
	return info
}

func (a aliasing) Close() error { return nil }

func (a *aliasing) recall(x [][]float64, wrongly bool) [][]float64 {
	if wrongly && slices.EqualFunc(x, a.alias, slices.Equal) {
		return a.saved
	}
	return x
}

func (a *aliasing) Eval(ctx context.Context, x, y [][]float64) error {
	a.saved = edit.CloneRows(a.recall(x, !a.backward))
	a.alias = x
	return a.Program.Eval(ctx, a.saved, y)
}

func (a *aliasing) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	return a.Program.(spec.Differentiator).VJP(ctx, a.recall(x, a.backward), cotangents, theta, inputs)
}

func TestACallerRefillsItsBuffer(t *testing.T) {
	t.Parallel()
	for property, backward := range map[string]bool{"state/arguments": false, "gradient/state": true} {
		r := check(t, props.Config{Run: []string{property}, FailFast: true}, func(ctx context.Context) (spec.Evaluator, error) {
			e, err := gonum.Open(ctx)
			return aliasing{Evaluator: e, backward: backward}, err
		})
		wantNeeds(t, r, "reused-arguments")
	}
}
