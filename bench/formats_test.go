package bench_test

import (
	"strings"
	"testing"

	"example.com/ffcheck/bench"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// inIntegers returns the reference for that type, with its answers off by some steps.
func inIntegers(p spec.Precision, off float64) spec.Factory {
	return spec.QuantizedFunc(spec.Info{Precision: p}, func(q *spec.Quantized, x []float64) ([]float64, error) {
		y, err := reference.Quantized(q, x)
		for i := range y {
			y[i] += off
		}
		return y, err
	})
}

// inFormat returns gonum, declared in that format, with an answer of each call off by so much.
func inFormat(p spec.Precision, accumulator string, off float64) spec.Factory {
	return fake{
		declare: func(info *spec.Info) { info.Precision, info.Accumulator = p, accumulator },
		eval: func(_ int, y, _ [][]float64) error {
			y[0][0] += off
			return nil
		},
	}.open
}

func TestEveryFormatIsTimedAndJudged(t *testing.T) {
	for name, open := range map[string]func(off float64) spec.Factory{
		"float16":  func(off float64) spec.Factory { return inFormat(spec.Float16, "float32", off/16) },
		"bfloat16": func(off float64) spec.Factory { return inFormat(spec.BFloat16, "float32", off/8) },
		"q6.10":    func(off float64) spec.Factory { return inFormat("q6.10", "", off/8) },
		"int8":     func(off float64) spec.Factory { return inIntegers(spec.Int8, off) },
		"uint8":    func(off float64) spec.Factory { return inIntegers(spec.Uint8, off) },
	} {
		t.Run(name, func(t *testing.T) {
			timings := run(t, only("sweep/width/8"), fake{}.open, open(0), open(1)).Benchmark.Timings
			if got := timings[1]; got.Status != result.Pass || got.Judged == 0 || got.Adapted != "" || got.Edges != timings[0].Edges {
				t.Errorf("the right one: %+v", got)
			}
			if got := timings[2]; got.Symptom != result.WrongValue {
				t.Errorf("the wrong one: %+v", got)
			}
		})
	}
}

func TestEveryLayeredWorkloadCanBeJudgedInInt8(t *testing.T) {
	for _, got := range run(t, only("*/batch=1"), inIntegers(spec.Int8, 1)).Benchmark.Timings {
		if sparse := strings.HasPrefix(got.Workload, "sparse"); sparse && got.Status != result.NotApplicable || !sparse && got.Symptom != result.WrongValue {
			t.Errorf("%s: %s: %s", got.Workload, got.Status, got.Reason)
		}
	}
}

func TestWhatAFormatCannotJudgeIsNoPass(t *testing.T) {
	flat := spec.Layers{{Weights: [][]float64{{1e-9}}, Biases: []float64{0.5}, Activation: spec.Named(spec.Identity)}}
	for reason, c := range map[string]bench.Config{
		"too wide":  only("sparse-1000/batch=1"),
		"every row": {Network: flat, Run: []string{"model/batch=1"}},
	} {
		if got := run(t, c, inFormat(spec.Float16, "", 0)).Benchmark.Timings[0]; got.Status != result.Inconclusive || !strings.Contains(got.Reason, reason) {
			t.Errorf("%s: %s: %s", got.Workload, got.Status, got.Reason)
		}
	}
}

func TestAQuantizedNetworkIsTimedAsItIs(t *testing.T) {
	own := &spec.Quantized{Type: spec.Int8, Input: spec.Quantization{Scale: 0.5, ZeroPoint: -3}, Layers: []spec.QuantizedLayer{{
		Layer:        spec.Layer{Weights: [][]float64{{12, -127}}, Biases: []float64{250}, Activation: spec.Named(spec.Identity)},
		WeightScales: []float32{0.01}, Output: spec.Quantization{Scale: 0.75, ZeroPoint: 5},
	}}}
	r := run(t, bench.Config{Network: own, Run: []string{"model/batch=1"}}, inIntegers(spec.Int8, 0), inIntegers(spec.Uint8, 0), fake{}.open)
	for i, want := range []result.Status{result.Pass, result.NotApplicable, result.NotApplicable} {
		if got := r.Benchmark.Timings[i]; got.Status != want {
			t.Errorf("%s: %s: %s", got.Evaluator, got.Status, got.Reason)
		}
	}
}

func TestAnIntegerAnswerIsNotMendedBeforeItIsJudged(t *testing.T) {
	saturating := &spec.Quantized{Type: spec.Int8, Input: spec.Quantization{Scale: 1}, Layers: []spec.QuantizedLayer{{
		Layer:        spec.Layer{Weights: [][]float64{{2}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)},
		WeightScales: []float32{1}, Output: spec.Quantization{Scale: 1},
	}}}
	unclamped := spec.QuantizedFunc(spec.Info{Precision: spec.Int8}, func(_ *spec.Quantized, x []float64) ([]float64, error) { return []float64{2 * x[0]}, nil })
	for _, got := range run(t, bench.Config{Network: saturating, Run: []string{"model/batch=32"}}, unclamped, inIntegers(spec.Int8, 0.25)).Benchmark.Timings {
		if got.Symptom != result.WrongValue {
			t.Errorf("%s: %s", got.Status, got.Reason)
		}
	}
}
