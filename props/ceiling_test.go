package props_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

// A sized bug says whether it strikes a network's first layer.
type sized func(rows, inputs, outputs int) bool

// refusingOrWrong has one bug that ends a call, by an error or a crash, and one that spoils its answer.
func refusingOrWrong(ends sized, err error, wrong sized) spec.Factory {
	info := spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity}, Limits: spec.Limits{Depth: 1}}
	return hooked{info: &info, eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
		if ends(len(x), len(x[0]), len(y[0])) {
			return err
		} else if wrong(len(x), len(x[0]), len(y[0])) {
			y[0][0] += 1e6
		}
		return nil
	}}.open
}

func TestAKnownSizeHidesNoBugOfACount(t *testing.T) {
	longBatch := func(rows, _, _ int) bool { return rows > 32 }
	for name, test := range map[string]struct {
		known sized
		err   error
		fresh sized
	}{
		"multiplications": {longBatch, errors.New("too long"), func(rows, inputs, outputs int) bool { return rows*inputs*outputs > 1<<22 }},
		"beside a crash":  {longBatch, spec.ErrCrashed, func(rows, _, outputs int) bool { return rows*outputs > 1<<16 }},
		"weights": {func(_, inputs, _ int) bool { return inputs > 256 }, errors.New("too wide"),
			func(_, inputs, outputs int) bool { return inputs*outputs > 1<<18 }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old := refusingOrWrong(test.known, test.err, func(_, _, _ int) bool { return false })
			c := props.Config{Run: []string{"value/large"}, Cases: 100, FailFast: true, Jobs: 1, ShrinkTime: 5 * time.Second}
			c.Known, c.Cases, c.ShrinkTime = check(t, c, old).Updated(nil), 0, 1
			if r := check(t, c, old); r.ExitStatus() != 0 {
				t.Errorf("the known failure alone gives %v", r.Findings)
			}
			if r := check(t, c, refusingOrWrong(test.known, test.err, test.fresh)); r.ExitStatus() != 1 {
				t.Errorf("the second bug gives the status %d", r.ExitStatus())
			}
		})
	}
}

func TestAKnownBugOfOneKernelHidesNoneOfAnother(t *testing.T) {
	never := func(_, _, _ int) bool { return false }
	for name, test := range map[string]struct{ known, fresh sized }{
		"one row":     {func(rows, inputs, _ int) bool { return rows == 1 && inputs >= 32 }, func(rows, inputs, _ int) bool { return rows >= 8 && inputs >= 32 }},
		"few outputs": {func(_, inputs, outputs int) bool { return outputs < 4 && inputs >= 32 }, func(_, inputs, outputs int) bool { return outputs >= 8 && inputs >= 32 }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := props.Config{Run: []string{"value/large"}, Cases: 200, Jobs: 1}
			c.Known, c.Seed = check(t, c, refusingOrWrong(never, nil, test.known)).Updated(nil), 1
			if r := check(t, c, refusingOrWrong(never, nil, test.known)); r.ExitStatus() != 0 {
				t.Errorf("the known failure alone gives %v", r.Findings)
			}
			both := func(rows, inputs, outputs int) bool {
				return test.known(rows, inputs, outputs) || test.fresh(rows, inputs, outputs)
			}
			if r := check(t, c, refusingOrWrong(never, nil, both)); r.ExitStatus() != 1 {
				t.Errorf("the second bug gives the status %d", r.ExitStatus())
			}
		})
	}
}
