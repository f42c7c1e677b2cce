package reports

import (
	"io"
	"strconv"

	"golang.org/x/perf/benchfmt"

	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reports/result"
)

// Benchstat writes every sample of r's benchmark, if it has one, in Go's benchmark format, which benchstat reads.
// To put the evaluators side by side: benchstat -col evaluator bench.txt
func Benchstat(w io.Writer, r *result.Results) error {
	b, out := r.Benchmark, benchfmt.NewWriter(w)
	if b == nil {
		return nil
	}
	for _, e := range b.Evaluators {
		var config []benchfmt.Config
		for _, pair := range [][2]string{
			{"pkg", "ffcheck"}, {"goos", b.Machine.OS}, {"goarch", b.Machine.Arch}, {"cpu", b.Machine.CPU}, {"evaluator", e.Name},
		} {
			if pair[1] != "" {
				config = append(config, benchfmt.Config{Key: pair[0], Value: []byte(escape.Line(pair[1])), File: true})
			}
		}
		for _, t := range b.Timings {
			if t.Evaluator != e.Name {
				continue
			}
			for _, s := range t.Samples {
				line := &benchfmt.Result{Config: config, Name: benchfmt.Name(benchstatName(t, e)), Iters: s.Calls, Values: benchstatValues(t, s)}
				if err := out.Write(line); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// benchstatName keeps what cannot be ranked together from sharing a row in benchstat's tables.
func benchstatName(t result.Timing, e result.Contender) string {
	name := "Eval/" + t.Workload
	if t.Adapted != "" {
		name += "/adapted=" + t.Fingerprint
	}
	if e.Clock == result.Pipe {
		name += "/clock=pipe"
	}
	if e.ClockDoubt != "" {
		name += "/clock=doubted"
	}
	return name
}

func benchstatValues(t result.Timing, s result.Sample) []benchfmt.Value {
	value := func(x float64, unit string) benchfmt.Value {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64)
		return benchfmt.Value{Value: rounded, Unit: unit}
	}
	scale := s.Ns / t.Call.Median
	all := []benchfmt.Value{value(s.Ns, "ns/op"), value(t.NsPerEdge*scale, "ns/edge"), value(t.RowsPerSecond/scale, "rows/s")}
	if t.Allocations != nil {
		all = append(all, value(t.Allocations.Bytes, "B/op"), value(t.Allocations.Count, "allocs/op"))
	}
	return all
}
