package bench_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/bench"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A fake is gonum, with its declaration and its answers open to change.
type fake struct {
	declare func(*spec.Info)
	// eval sees the answer y to a program's n-th call, counting from 0, and the right answer to the call before.
	eval func(n int, y, previous [][]float64) error
	// clock, if set, makes its programs time themselves. It may change the outputs.
	clock func(rows, repeat int, outputs [][][]float64) time.Duration
}

func (f fake) open(context.Context) (spec.Evaluator, error) { return f, nil }

func (f fake) Info() spec.Info {
	e, _ := gonum.Open(context.Background())
	info := e.Info()
	info.Name, info.Timing, info.Threads, info.Gradients = "fake", f.clock != nil, 1, nil
	if f.declare != nil {
		f.declare(&info)
	}
	return info
}

func (f fake) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	e, _ := gonum.Open(ctx)
	p, err := e.Load(ctx, m)
	_, outputs := m.Network.Dims()
	return &fakeProgram{fake: f, Program: p, outputs: outputs}, err
}

type fakeProgram struct {
	fake
	spec.Program
	outputs, calls int
	previous       [][]float64
}

func (p *fakeProgram) Eval(ctx context.Context, x, y [][]float64) error {
	if err := p.Program.Eval(ctx, x, y); err != nil || p.eval == nil {
		return err
	}
	previous := p.previous
	p.previous, p.calls = nil, p.calls+1
	for _, row := range y {
		p.previous = append(p.previous, slices.Clone(row))
	}
	return p.eval(p.calls-1, y, previous)
}

func (p *fakeProgram) Time(ctx context.Context, batches [][][]float64, repeat int) (time.Duration, [][][]float64, error) {
	outputs := make([][][]float64, len(batches))
	for i, x := range batches {
		outputs[i] = slices.Collect(slices.Chunk(make([]float64, len(x)*p.outputs), p.outputs))
		if err := p.Eval(ctx, x, outputs[i]); err != nil {
			return 0, nil, err
		}
	}
	return p.clock(len(batches)*len(batches[0]), repeat, outputs), outputs, nil
}

func (p *fakeProgram) LoadTime() (time.Duration, bool) { return 42, p.clock != nil }

// costing returns a fake whose own clock says that each row takes that long.
func costing(row time.Duration) fake {
	return fake{clock: func(rows, repeat int, _ [][][]float64) time.Duration { return row * time.Duration(rows*repeat) }}
}

func run(t *testing.T, c bench.Config, opens ...spec.Factory) *result.Results {
	t.Helper()
	var evaluators []bench.Evaluator
	for i, open := range opens {
		evaluators = append(evaluators, bench.Evaluator{Name: string(rune('a' + i)), Open: open})
	}
	c.Rounds = max(c.Rounds, 2)
	r, err := c.Time(t.Context(), evaluators...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func only(patterns ...string) bench.Config { return bench.Config{Run: patterns} }
