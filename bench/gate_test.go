package bench_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func previousAnswer(_ int, y, previous [][]float64) error {
	if len(y) == len(previous) {
		for i := range y {
			copy(y[i], previous[i])
		}
	}
	return nil
}

// from does harm from a program's n-th call on.
func from(first int, harm func(y [][]float64) error) fake {
	return fake{eval: func(n int, y, _ [][]float64) error {
		if n < first {
			return nil
		}
		return harm(y)
	}}
}

func failing(err error) fake { return from(2, func([][]float64) error { return err }) }

func timed(change func(outputs [][][]float64)) fake {
	return fake{clock: func(rows, repeat int, outputs [][][]float64) time.Duration {
		if repeat > 1 {
			change(outputs)
		}
		return time.Duration(rows * repeat)
	}}
}

func TestAWrongWorkloadGetsNoTime(t *testing.T) {
	var stale [][][]float64
	for _, test := range []struct {
		name, workload string
		fake
		want result.Symptom
	}{
		{"previous answer", "xor/batch=1", fake{eval: previousAnswer}, result.WrongValue},
		{"previous answer, large batch", "xor/batch=1024", fake{eval: previousAnswer}, result.WrongValue},
		{"previous answer, own clock", "xor/batch=32", fake{eval: previousAnswer, clock: costing(1e6).clock}, result.WrongValue},
		{"no answer once warm", "xor/batch=1", from(3, func(y [][]float64) error { y[0][0] = math.NaN(); return nil }), result.WrongValue},
		{"float32 posing as float64", "acas/batch=1", from(3, func(y [][]float64) error { spec.Float32.RoundRows(y); return nil }), result.WrongValue},
		{"last row", "xor/batch=1024", from(4, func(y [][]float64) error { y[len(y)-1][0] += 1e-9; return nil }), result.WrongValue},
		{"rows reversed", "xor/batch=32", from(0, func(y [][]float64) error { slices.Reverse(y); return nil }), result.WrongValue},
		{"one call alone", "xor/batch=1", fake{eval: func(n int, y, _ [][]float64) error {
			if n == 3 {
				y[0][0]++
			}
			return nil
		}}, result.WrongValue},
		{"wrong only when repeated", "xor/batch=1", timed(func(y [][][]float64) { y[len(y)-1][0][0]++ }), result.WrongValue},
		{"previous reply", "xor/batch=1", timed(func(y [][][]float64) {
			right := slices.Clone(y)
			copy(y, stale)
			stale = right
		}), result.WrongValue},
		{"missing rows", "xor/batch=1", timed(func(y [][][]float64) { y[0] = nil }), result.Malformed},
		{"stopped clock", "xor/batch=1", costing(0), result.Malformed},
		{"panic", "xor/batch=1", from(2, func([][]float64) error { panic("oh") }), result.Failed},
		{"exit", "xor/batch=1", from(2, func([][]float64) error { runtime.Goexit(); return nil }), result.Crashed},
		{"crash", "xor/batch=1", failing(spec.ErrCrashed), result.Crashed},
		{"refusal", "xor/batch=1", failing(errors.New("no")), result.Refused},
		{"unsupported", "xor/batch=1", failing(errors.ErrUnsupported), result.Unsupported},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := run(t, only(test.workload), test.open, gonum.Open)
			wrong, right := r.Benchmark.Timings[0], r.Benchmark.Timings[1]
			if wrong.Status != result.Fail || wrong.Symptom != test.want || r.ExitStatus() != 1 {
				t.Errorf("got %s (%s) and exit status %d, want %s", wrong.Status, wrong.Reason, r.ExitStatus(), test.want)
			}
			if wrong.Samples != nil || wrong.Call.Median+wrong.Load.Median+wrong.RowsPerSecond+wrong.NsPerEdge != 0 {
				t.Errorf("it has a time: %+v", wrong)
			}
			if right.Status != result.Pass {
				t.Errorf("its rival got %s (%s)", right.Status, right.Reason)
			}
		})
	}
}

func TestACrashCostsOneWorkload(t *testing.T) {
	opened := 0
	r := run(t, only("xor"), func(ctx context.Context) (spec.Evaluator, error) {
		if opened++; opened == 1 {
			return failing(spec.ErrCrashed), nil
		}
		return gonum.Open(ctx)
	})
	if got := statuses(r); got != "[fail pass pass]" {
		t.Error(got)
	}
}

func TestAnEvaluatorThatKeepsHangingIsGivenUp(t *testing.T) {
	c := only("xor", "controller/batch=1")
	c.Timeout = 200 * time.Millisecond
	r := run(t, c, from(0, func([][]float64) error { <-t.Context().Done(); return nil }).open)
	if got := statuses(r); got != "[fail fail fail not-run]" || r.Benchmark.Timings[0].Symptom != result.Hung || r.ExitStatus() != 1 {
		t.Error(got, r.Benchmark.Timings[0])
	}
	if !strings.Contains(r.Incomplete, "hung 3 times") || len(r.Benchmark.Warnings) != 1 {
		t.Error(r.Incomplete, r.Benchmark.Warnings)
	}
}

func statuses(r *result.Results) string {
	var all []result.Status
	for _, t := range r.Benchmark.Timings {
		all = append(all, t.Status)
	}
	return fmt.Sprint(all)
}
