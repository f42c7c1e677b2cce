package bench_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/bench"
	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func BenchmarkGonum(b *testing.B) { bench.Run(b, gonum.Open) }

func ExampleRun() {
	// In a _test.go file, for go test -bench Mine/mnist:
	BenchmarkMine := func(b *testing.B) { bench.Run(b, gonum.Open) }
	_ = BenchmarkMine
}

func ExampleConfig_Time() {
	c := bench.Config{Run: []string{"xor/batch=1"}, Rounds: 2}
	r, err := c.Time(context.Background(), bench.Evaluator{Open: gonum.Open}, bench.Evaluator{Open: gonum.Open32})
	if err != nil {
		panic(err)
	}
	for _, t := range r.Benchmark.Timings {
		fmt.Println(t.Workload, t.Evaluator, t.Status, t.Call.Median > 0)
	}
	// Output:
	// xor/batch=1 gonum pass true
	// xor/batch=1 gonum32 pass true
}

func TestFiguresFollowFromTheClock(t *testing.T) {
	r := run(t, only("xor/batch=32"), costing(600).open)
	got := r.Benchmark.Timings[0]
	if got.Call != (result.Estimate{Median: 19200, Low: 19200, High: 19200}) || got.NsPerEdge != 100 || got.RowsPerSecond != 1e9/600 ||
		got.Load.Median != 42 || got.LoadClock != result.Harness || got.Allocations != nil || got.Judged == 0 || r.ExitStatus() != 0 {
		t.Errorf("%+v", got)
	}
}

func TestSingleCallsShowThePausesThatBurstsHide(t *testing.T) {
	requests := 0
	pausing := fake{clock: func(rows, repeat int, _ [][][]float64) time.Duration {
		if requests++; rows*repeat == 1 && requests%20 == 0 {
			return 9000
		}
		return 1000 * time.Duration(rows*repeat)
	}}
	c := only("xor/batch=1")
	c.Rounds = 10
	b := run(t, c, pausing.open, gonum.Open, fake{declare: func(info *spec.Info) { info.Remote = true }}.open).Benchmark
	if got := b.Timings[0]; got.Call.Median != 1000 || got.Single == nil || got.Single.Median != 1000 || got.Single.P99 != 9000 || got.Single.Count < 100 {
		t.Errorf("got %+v and %+v", got.Call, got.Single)
	}
	if own, piped := b.Timings[1].Single, b.Timings[2].Single; own == nil || own.P99 < own.Median || piped != nil {
		t.Errorf("got %+v in process, and %+v over the pipe", own, piped)
	}
}

var kept []byte

func TestClocksAndAllocations(t *testing.T) {
	remote := fake{declare: func(info *spec.Info) { info.Remote = true }}
	wasteful := from(0, func([][]float64) error { kept = make([]byte, 4096); return nil })
	b := run(t, only("xor/batch=1"), gonum.Open, wasteful.open, remote.open, costing(1).open).Benchmark
	for i, want := range []result.Clock{result.InProcess, result.InProcess, result.Pipe, result.Harness} {
		if b.Evaluators[i].Clock != want || (b.Timings[i].Allocations != nil) != (want == result.InProcess) {
			t.Fatalf("got %+v and %+v, want the clock %s", b.Evaluators[i], b.Timings[i].Allocations, want)
		}
	}
	if none, some := b.Timings[0].Allocations, b.Timings[1].Allocations; none.Count != 0 || some.Bytes < float64(len(kept)) {
		t.Errorf("allocations: %+v and %+v", none, some)
	}
}

func TestWorkloadsStayWithinEachDeclaration(t *testing.T) {
	for _, e := range correct.Limited() {
		t.Run(e.Name, func(t *testing.T) {
			r := run(t, only("xor/batch=1", "xor/batch=32", "acas/batch=1", "sparse-100/batch=1", "sweep/width/8", "sweep/depth/1"), e.Open)
			if err := e.Refusal(); err != nil || r.ExitStatus() != 0 && e.Info.Limits.Width != 1 { // no workload is that narrow
				t.Errorf("exit status %d, refusal: %v", r.ExitStatus(), err)
			}
			for _, timing := range r.Benchmark.Timings {
				blurred := e.Name == "sigmoid-table" && timing.Status == result.Inconclusive &&
					(timing.Workload == "acas/batch=1" || timing.Workload == "sparse-100/batch=1") // its allowance grows with each layer
				if timing.Status != result.Pass && !blurred && (timing.Status != result.NotApplicable || timing.Reason == "") {
					t.Errorf("%s: %s (%s)", timing.Workload, timing.Status, timing.Reason)
				}
			}
		})
	}
}

func TestAdaptation(t *testing.T) {
	declaring := func(form spec.Form, activations ...string) spec.Info {
		return spec.Info{Forms: []spec.Form{form}, Precision: spec.Float64, Activations: activations}
	}
	limited := func(l spec.Limits) spec.Info {
		info := declaring(spec.FormLayers, spec.AllActivationNames()...)
		info.Limits = l
		return info
	}
	rough := declaring(spec.FormGraph, spec.Tanh)
	rough.ActivationError = map[string]float64{spec.Tanh: 0.5}
	for _, test := range []struct {
		workload string
		info     spec.Info
		want     string
	}{
		{"acas/batch=1", declaring(spec.FormMLP, spec.ReLU), "pass mlp "},
		{"acas/batch=1", declaring(spec.FormMLP, spec.Sigmoid), "pass mlp 5-50x6-5, sigmoid"},
		{"acas/batch=1", declaring(spec.FormGraph, spec.Sigmoid), "pass graph 5-50x6-5, sigmoid throughout"},
		{"sparse-100/batch=1", declaring(spec.FormONNX, spec.LeakyReLU), "pass onnx graph of 100 edges, leaky_relu"},
		{"sparse-100/batch=1", declaring(spec.FormMLP, spec.Tanh), "not-applicable  the network is a graph, but only layers are declared"},
		{"xor/batch=1", limited(spec.Limits{WidthMultiple: 8}), "pass layers 8-8-8, sigmoid"},
		{"xor/batch=32", limited(spec.Limits{Batch: 1}), "not-applicable  batch 32 is above the declared 1"},
		{"xor/batch=1", limited(spec.Limits{Sum: 1e-6}), "not-applicable  the network's sums are above the declared limit"},
		{"acas/batch=1", limited(spec.Limits{Depth: 3}), "not-applicable  depth 7 is above the declared 3"},
		{"xor/batch=1", rough, "inconclusive  the acceptance intervals of this network are too wide to judge by"},
	} {
		r := run(t, only(test.workload), fake{declare: func(info *spec.Info) { *info = test.info }}.open)
		timing := r.Benchmark.Timings[0]
		if got := fmt.Sprint(timing.Status, " ", timing.Form, " ", timing.Adapted, timing.Reason); got != test.want {
			t.Errorf("%s: got %q, want %q", test.workload, got, test.want)
		}
		if timing.Status != result.Pass && r.ExitStatus() != 2 {
			t.Errorf("%s: nothing was timed, but the exit status is %d", test.workload, r.ExitStatus())
		}
	}
}

func TestASlowEvaluatorIsNotTakenForAHungOne(t *testing.T) {
	r := run(t, only("xor"), costing(10*time.Millisecond).open)
	if got := statuses(r); got != "[pass pass not-run]" || r.ExitStatus() != 0 || !strings.Contains(r.Benchmark.Timings[2].Reason, "about 10 s") {
		t.Error(got, r.Benchmark.Timings[2].Reason)
	}
}

func TestAnInterruptKeepsWhatWasTimed(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := only("xor")
	c.Progress = func(_, _ int, label string) {
		if label == "xor/batch=32" {
			cancel()
		}
	}
	r, err := c.Time(ctx, bench.Evaluator{Open: gonum.Open})
	if err != nil || statuses(r) != "[pass not-run not-run]" || r.Incomplete == "" || r.ExitStatus() != 2 {
		t.Error(r, err)
	}
}

func TestBaseline(t *testing.T) {
	c := only("xor/batch=1")
	c.Rounds = 3
	c.Baseline = run(t, c, costing(1000).open)
	for _, test := range []struct {
		name    string
		fake    fake
		status  int
		warning string
	}{
		{"same", costing(1000), 0, ""},
		{"within the margin", costing(1090), 0, ""},
		{"far slower, whatever the yardstick does", costing(1_000_000), 1, ""},
		{"too slow to time", costing(6 * time.Second), 1, ""},
		{"no longer declared", fake{clock: costing(1).clock, declare: func(i *spec.Info) { i.Limits.Width = 1 }}, 1, ""},
		{"another clock", fake{}, 2, "its clock is in-process, but was harness"},
		{"another network", fake{clock: costing(1).clock, declare: func(i *spec.Info) { i.Activations = []string{spec.Tanh} }}, 2, "no time for the same network"},
	} {
		r := run(t, c, test.fake.open)
		if warnings := fmt.Sprint(r.Benchmark.Warnings, r.Incomplete); r.ExitStatus() != test.status || !strings.Contains(warnings, test.warning) || strings.Contains(warnings, "another machine") {
			t.Errorf("%s: exit status %d, want %d; warnings: %s", test.name, r.ExitStatus(), test.status, warnings)
		}
	}
	c.Baseline.Benchmark.Machine.CPU = "abacus"
	if r := run(t, c, costing(1000).open); !slices.ContainsFunc(r.Benchmark.Warnings, func(w string) bool { return strings.Contains(w, "abacus") }) {
		t.Errorf("no warning of another machine: %q", r.Benchmark.Warnings)
	}
}

func TestRunFailsAWrongEvaluator(t *testing.T) {
	benchtime := flag.Lookup("test.benchtime").Value
	defer benchtime.Set(benchtime.String())
	if err := benchtime.Set("20x"); err != nil {
		t.Fatal(err)
	}
	for _, wrong := range []bool{false, true} {
		f, failed := fake{declare: func(info *spec.Info) { info.Limits = spec.Limits{Width: 2, Batch: 1} }}, false
		if wrong {
			f.eval = previousAnswer
		}
		r := testing.Benchmark(func(b *testing.B) {
			defer func() { failed = b.Failed() }()
			bench.Run(b, f.open)
		})
		if failed != wrong {
			t.Errorf("wrong is %v, but failed is %v: %v", wrong, failed, r)
		}
	}
}

func BenchmarkWrongOnTwoProcessors(b *testing.B) {
	if os.Getenv("WRONG") == "" {
		b.Skip("it is run by a test")
	}
	bench.Run(b, fake{eval: func(_ int, y, _ [][]float64) error {
		if runtime.GOMAXPROCS(0) == 2 {
			y[0][0]++
		}
		return nil
	}}.open)
}

func TestAWrongAnswerInALaterRepetitionFailsGoTest(t *testing.T) {
	for cpus, wantRed := range map[string]bool{"1": false, "1,2,1": true} {
		cmd := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=WrongOnTwo/xor/batch=1$", "-test.benchtime=2x", "-test.cpu="+cpus)
		cmd.Env = append(os.Environ(), "WRONG=1", "GOMAXPROCS=1")
		if out, err := cmd.CombinedOutput(); (err != nil) != wantRed || !bytes.Contains(out, []byte("ns/edge")) {
			t.Errorf("-cpu %s: got %v\n%s", cpus, err, out)
		}
	}
}

func TestAUsersOwnFile(t *testing.T) {
	c := bench.Config{Network: spec.Layers{spec.Neuron{Weights: []float64{0.1, 2}, Activation: spec.Named(spec.Tanh)}.Layer()}}
	c.File = func(info spec.Info) (*spec.ONNXFile, error) {
		if info.Precision != spec.Float32 {
			return nil, errors.New("it is in float32")
		}
		return &spec.ONNXFile{Shape: []int{4, 2}}, nil
	}
	c.Run = []string{"model/batch=1", "model/batch=4"}
	taking := func(p spec.Precision) spec.Factory {
		return fake{declare: func(info *spec.Info) { info.Forms, info.Precision = []spec.Form{spec.FormONNX}, p }}.open
	}
	r := run(t, c, taking(spec.Float32), taking(spec.Float64))
	if got := statuses(r); got != "[not-applicable pass pass pass]" {
		t.Error(got)
	}
	if file, export := r.Benchmark.Timings[2].Adapted, r.Benchmark.Timings[3].Adapted; file != "" || !strings.Contains(export, "it is in float32") {
		t.Errorf("adapted: %q and %q", file, export)
	}
}

func TestOneLostWorkloadFailsTheRun(t *testing.T) {
	c := only("xor")
	c.Baseline = run(t, c, costing(1000).open)
	slow := costing(10 * time.Millisecond) // too slow to time at the largest batch
	copy(c.Baseline.Benchmark.Timings, run(t, only("xor"), slow.open).Benchmark.Timings[:2])
	if r := run(t, c, slow.open); statuses(r) != "[pass pass fail]" || r.ExitStatus() != 1 {
		t.Errorf("%s, with exit status %d", statuses(r), r.ExitStatus())
	}
	c.Baseline.Benchmark.Timings[2].Workload = "xor/batch=7"
	if r := run(t, c, costing(1000).open); r.ExitStatus() == 0 || !strings.Contains(r.Incomplete, "xor/batch=7") {
		t.Errorf("exit status %d: %s", r.ExitStatus(), r.Incomplete)
	}
}

func TestAnEvaluatorThatTheBaselineHasAndTheRunLacksIsNamed(t *testing.T) {
	c := only("xor/batch=1")
	c.Baseline = run(t, c, costing(1000).open)
	c.Baseline.Benchmark.Evaluators = append(c.Baseline.Benchmark.Evaluators, result.Contender{Name: "other"})
	if r := run(t, c, costing(1000).open); !strings.Contains(fmt.Sprint(r.Benchmark.Warnings), "other is in the baseline") {
		t.Errorf("got the warnings %q", r.Benchmark.Warnings)
	}
}
