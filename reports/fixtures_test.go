package reports

import (
	"bytes"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// hostile would break out of any of the formats if it were not escaped.
const hostile = "</pre></title></svg><script>alert(1)</script><img src=//x> ]]> |\n```\n[a](b) \x1b[2J\x00\u202e &amp; \"'"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render(t *testing.T, write func(io.Writer, *result.Results) error, r *result.Results) string {
	t.Helper()
	var b bytes.Buffer
	must(t, write(&b, r))
	return b.String()
}

func expect(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%.3000s", want, text)
		}
	}
}

func save(t *testing.T, r *result.Results) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "results.json")
	must(t, os.WriteFile(path, []byte(render(t, JSON, r)), 0o666))
	return path
}

// finding returns a wrong value from one neuron with so many inputs.
func finding(name string, inputs int, needs ...result.Need) result.Finding {
	neuron := spec.Neuron{Weights: make([]float64, inputs), Bias: 0.1, Activation: spec.Named(spec.Identity)}
	return result.Finding{
		Name: name, Symptom: result.WrongValue, Message: "an output is wrong", Needs: needs, Properties: []string{"value/graph"}, Cases: 2,
		Case: spec.Case{Property: "value/graph", Network: spec.Layers{neuron.Layer()}, Inputs: [][]float64{make([]float64, inputs)}},
		Got:  spec.Rows{{math.NaN()}}, Want: spec.Rows{{0.1}}, Lower: spec.Rows{{0.1}}, Upper: spec.Rows{{0.1}},
	}
}

// run returns the results of a check, which failed if there are findings.
func run(findings ...result.Finding) *result.Results {
	p := result.Property{Name: "value/graph", Status: result.Pass, Cases: 10, Outputs: result.Outputs{Judged: 100, Inconclusive: 3}}
	for _, f := range findings {
		p.Status, p.Failures, p.Findings = result.Fail, p.Failures+f.Cases, append(p.Findings, f.Name)
	}
	return &result.Results{
		Command: "check", Started: time.Unix(1e9, 0), Seconds: 1, Seed: math.MaxUint64, Properties: []result.Property{p}, Findings: findings,
		Evaluator: spec.Info{Name: "mine", Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity}},
	}
}

// benchmark returns a run in which the evaluator that was timed over the pipe has the least time.
func benchmark() *result.Results {
	r := run()
	b := &result.Benchmark{
		Machine:   result.Machine{OS: "linux", Arch: "amd64", Cores: 2},
		Workloads: []result.Workload{{Name: "xor/batch=1", Network: "xor", Batch: 1}, {Name: "sweep/width/8", Batch: 1, Sweep: "width", Size: 8}},
	}
	for _, name := range []string{"piped", "quick", "slow"} {
		b.Evaluators = append(b.Evaluators, result.Contender{Name: name, Info: r.Evaluator, Clock: result.Harness})
	}
	b.Evaluators[0].Clock = result.Pipe
	for _, w := range b.Workloads {
		for i, e := range b.Evaluators {
			ns := 1000 * math.Pow(3, float64(i))
			b.Timings = append(b.Timings, result.Timing{
				Workload: w.Name, Evaluator: e.Name, Status: result.Pass, Call: result.Estimate{Median: ns}, RowsPerSecond: 1e9 / ns,
				Samples: []result.Sample{{Calls: 1, Ns: ns}},
			})
		}
	}
	r.Command, r.Properties, r.Benchmark = "bench", nil, b
	return r
}

// everything returns a comparison that has every kind of run, with text in each place that a user or an evaluator can fill.
func everything(text string) *result.Results {
	f := finding(text, 1, result.Need{Feature: text, Text: text})
	f.Message, f.Rule, f.Clause, f.Log, f.Hints, f.Comment, f.Properties, f.Replay = text, text, text, text, []string{text}, text, []string{text}, text
	f.Case.Network = &spec.Graph{Inputs: []string{"<script>"}, Outputs: []string{text}, Vertices: []spec.Vertex{{ID: "<script>"}, {ID: text, Activation: spec.Named(text)}}}
	known := f
	known.Known = true
	check := run(f, known)
	check.Evaluator.Name, check.Evaluator.Version, check.Settings, check.Incomplete, check.Stale = text, text, text, text, []string{text}
	check.Properties = append(check.Properties, result.Property{Name: text, Status: result.Inconclusive, Reason: text, Notes: []string{text}})
	check.Coverage = result.Coverage{
		Features: map[string]int{text: 1}, Sizes: map[string][]int{text: {1, 2, 3, 8}},
		Curves: []result.Curve{{Activation: text, Points: []result.Point{{X: -1e308}, {Error: 1}, {X: 5, Error: math.MaxFloat64, Allowed: 1e-300}}}},
	}
	verify := run()
	verify.Command, verify.Verification = "verify", &result.Verification{Model: text, Size: text, Form: spec.FormONNX, Notices: []string{text}}
	bench := benchmark()
	b := bench.Benchmark
	b.Machine.CPU, b.Warnings, b.Workloads[0].Shape, b.Evaluators[2].Name = text, []string{text}, text, text
	b.Timings[2].Evaluator, b.Timings[5].Evaluator, b.Timings[1].Adapted = text, text, text
	b.Timings[4] = result.Timing{Workload: "sweep/width/8", Evaluator: "quick", Status: result.Fail, Reason: text, Log: text}
	return &result.Results{Command: "report", Runs: []*result.Results{check, verify, bench}}
}
