package reports_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/perf/benchfmt"

	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
)

func TestBenchstatReadsEverySample(t *testing.T) {
	const forged = "b\nBenchmarkForged 1 1 ns/op"
	timing := func(evaluator string, samples ...result.Sample) result.Timing {
		return result.Timing{Workload: "xor/batch=1", Evaluator: evaluator, Call: result.Estimate{Median: 100}, NsPerEdge: 10, RowsPerSecond: 1e7, Samples: samples}
	}
	var text bytes.Buffer
	if err := reports.Benchstat(&text, &result.Results{Benchmark: &result.Benchmark{
		Evaluators: []result.Contender{{Name: "a"}, {Name: "wrong"}, {Name: forged, Clock: result.Pipe}},
		Timings: []result.Timing{
			timing("a", result.Sample{Calls: 5, Ns: 100}, result.Sample{Calls: 6, Ns: 200}),
			timing("wrong"),
			timing(forged, result.Sample{Calls: 7, Ns: 100}),
		},
	}}); err != nil {
		t.Fatal(err)
	}
	var got []string
	for reader := benchfmt.NewReader(&text, "bench.txt"); reader.Scan(); {
		r, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			t.Fatal(reader.Result())
		}
		rate, _ := r.Value("rows/s")
		got = append(got, fmt.Sprint(r.GetConfig("evaluator"), " ", r.Name, " ", r.Iters, r.Values[0].OrigValue, rate))
	}
	want := []string{
		"a Eval/xor/batch=1 5 100 1e+07",
		"a Eval/xor/batch=1 6 200 5e+06",
		`b\nBenchmarkForged 1 1 ns/op Eval/xor/batch=1/clock=pipe 7 100 1e+07`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
