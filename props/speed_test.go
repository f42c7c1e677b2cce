package props_test

import (
	"context"
	"strings"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// BenchmarkCase is the cost of making, running and judging one small case. Profile it to tune the engine.
func BenchmarkCase(b *testing.B) {
	for _, name := range []string{"value/layers", "value/graph"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			r, err := props.Config{Run: []string{name}, Cases: b.N, MaxWidth: 8, MaxDepth: 4}.Check(b.Context(), gonum.Open32)
			if err != nil || r.ExitStatus() == 1 {
				b.Fatal(r, err)
			}
		})
	}
}

// A relabelled evaluator computes in float64 and rounds its outputs, so it costs the same in every format.
type relabelled struct {
	spec.Evaluator
	info spec.Info
}

type roundingProgram struct {
	spec.Program
	precision spec.Precision
}

func (e relabelled) Info() spec.Info { return e.info }

func (e relabelled) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return roundingProgram{p, e.info.Precision}, err
}

func (p roundingProgram) Eval(ctx context.Context, x, y [][]float64) error {
	defer p.precision.RoundRows(y)
	return p.Program.Eval(ctx, x, y)
}

// BenchmarkDefaultCheck is the cost of a default check in each format, on one worker and without gradients.
func BenchmarkDefaultCheck(b *testing.B) {
	for _, name := range []string{"float32", "float16", "float16+float32", "bfloat16", "bfloat16+float32", "tf32+float32", "q16.16", "q8.8", "q1.15", "q4.4", "int8"} {
		precision, accumulator, _ := strings.Cut(name, "+")
		open := func(ctx context.Context) (spec.Evaluator, error) {
			if name == "int8" {
				return reference.OpenQuantized(spec.Int8)(ctx)
			}
			e, err := gonum.Open(ctx)
			info := e.Info()
			info.Precision, info.Accumulator, info.Gradients, info.Concurrent = spec.Precision(precision), accumulator, nil, false
			return relabelled{e, info}, err
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if r, err := (props.Config{}).Check(b.Context(), open); err != nil || r.ExitStatus() != 0 {
					b.Fatal(r, err)
				}
			}
		})
	}
}
