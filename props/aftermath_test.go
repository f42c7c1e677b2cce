package props_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A stumbling evaluator fails at some calls. If it is dirty, that spoils the program's next answer.
type stumbling struct {
	spec.Evaluator
	at    func(inputs int, x [][]float64) bool
	dirty bool
}

type stumblingProgram struct {
	spec.Program
	stumbling
	inputs  int
	spoiled bool
}

func (e stumbling) open(ctx context.Context) (_ spec.Evaluator, err error) {
	e.Evaluator, err = reference.Open(ctx)
	return e, err
}

func (e stumbling) Close() error { return nil }

func (e stumbling) Info() spec.Info {
	return spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity}, Limits: spec.Limits{Width: 8, Depth: 3, Batch: 40}}
}

func (e stumbling) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	inputs, _ := m.Network.Dims()
	return &stumblingProgram{Program: p, stumbling: e, inputs: inputs}, err
}

func (p *stumblingProgram) Close() error { return p.Program.Close() }

func (p *stumblingProgram) Eval(ctx context.Context, x, y [][]float64) error {
	if p.at(p.inputs, x) {
		p.spoiled = p.dirty
		return spec.ErrFailed
	}
	err := p.Program.Eval(ctx, x, y)
	if err == nil && p.spoiled {
		y[0][0], p.spoiled = y[0][0]+1, false
	}
	return err
}

func TestAKnownErrorDoesNotExcuseWhatItLeavesBehind(t *testing.T) {
	t.Parallel()
	for name, at := range map[string]func(int, [][]float64) bool{
		"a short row": func(inputs int, x [][]float64) bool {
			return slices.ContainsFunc(x, func(row []float64) bool { return len(row) < inputs })
		},
		"a long batch": func(_ int, x [][]float64) bool { return len(x) > 32 },
	} {
		c := props.Config{Run: []string{"state/recover", "state/batch"}}
		c.Known = check(t, c, stumbling{at: at}.open).Updated(nil)
		if c.Seed = 1; len(c.Known) != 1 || check(t, c, stumbling{at: at}.open).ExitStatus() != 0 {
			t.Errorf("%s: the old bug alone is not green with %v", name, c.Known)
		}
		r := check(t, c, stumbling{at: at, dirty: true}.open)
		if !slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return !f.Known && f.Symptom == result.WrongValue }) || r.ExitStatus() != 1 {
			t.Errorf("%s: exit status %d, with %v", name, r.ExitStatus(), r.Findings)
		}
	}
}

func TestReplayTriesSeveralEvaluators(t *testing.T) {
	stored := spec.Case{Network: untrained(2, 1), Inputs: [][]float64{{1, 2}}}
	for wrongOne, want := range map[int]int{1: 1, 7: 1, 0: 0} {
		opened := 0
		open := func(ctx context.Context) (spec.Evaluator, error) {
			opened++
			return hooked{eval: func(_ context.Context, _ spec.Model, _, y [][]float64) error {
				if opened == wrongOne {
					y[0][0]++
				}
				return nil
			}}.open(ctx)
		}
		r, err := props.Config{}.Replay(t.Context(), open, stored)
		if err != nil || r.ExitStatus() != want || want == 1 && only(t, r).Flaky != (wrongOne > 1) {
			t.Errorf("evaluator %d is wrong: got %v, %v", wrongOne, r, err)
		}
	}
}

func TestAKnownCrashDoesNotHideABugInTheCasesThatItSpares(t *testing.T) {
	t.Parallel()
	info := spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity}, Limits: spec.Limits{Depth: 3, Batch: 2}}
	with := func(longestSum int) spec.Factory {
		return hooked{info: &info, eval: func(_ context.Context, m spec.Model, _, y [][]float64) error {
			for _, l := range m.Network.(spec.Layers) {
				if len(l.Weights[0]) >= 64 && len(l.Weights) < 4 {
					return spec.ErrCrashed
				} else if len(l.Weights[0]) > longestSum {
					y[0][0]++
				}
			}
			return nil
		}}.open
	}
	c := props.Config{Run: []string{"value/large"}, Cases: 900, Jobs: 1, FailFast: true, ShrinkTime: time.Second}
	c.Known = check(t, c, with(1<<20)).Updated(nil)
	for c.Seed = range 3 {
		if r := check(t, c, with(1<<20)); r.ExitStatus() != 0 {
			t.Errorf("seed %d: the crash alone gives %v", c.Seed, r.Findings)
		}
		if r := check(t, c, with(1024)); r.ExitStatus() != 1 {
			t.Errorf("seed %d: the second bug is not found", c.Seed)
		}
	}
}
