package bench

import (
	"cmp"
	"testing"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Run times the evaluator with one sub-benchmark for each of the [Workloads] and for any gradients, and judges every timed
// call's outputs. A workload that is answered wrongly fails, and one outside the evaluator's
// declaration is skipped. The metrics leave out loading, warming up and judging.
func Run(b *testing.B, open spec.Factory) {
	b.Helper()
	ctx, c := b.Context(), Config{}.withDefaults()
	s, err := c.start(ctx, Evaluator{Open: open})
	if err != nil {
		b.Fatal(err)
	}
	s.Name = cmp.Or(s.Info.Name, "the evaluator")
	defer s.close(ctx, c.Timeout)
	prepared := newPreparer(c)
	workloads, _ := c.workloads() // the defaults are valid
	for _, w := range forEvaluators(workloads, s) {
		var j *job
		b.Run(w.Name, func(b *testing.B) {
			if j == nil {
				j = prepared.job(ctx, w, s)
			}
			j.benchmark(b)
		})
		if j != nil && (j.Status == result.Fail || j.lost != nil) {
			b.Fail() // package testing forgets a failure after the first of -count or -cpu
		}
	}
}

func (j *job) benchmark(b *testing.B) {
	ctx := b.Context()
	var total burst
	if j.active() {
		j.visit(ctx, func(p spec.Program) error {
			b.ResetTimer()
			defer b.StopTimer()
			for total.calls < b.N || total.elapsed <= 0 {
				next, err := j.run(ctx, p, j.feed, max(1, min(j.calls, b.N-total.calls)))
				if err != nil {
					return err
				}
				total.add(next)
			}
			return nil
		})
	}
	switch {
	case j.Status == result.Fail:
		b.Fatalf("%s\n%s", j.Reason, j.Log)
	case j.lost != nil:
		b.Fatal(j.lost)
	case !j.active():
		b.Skip(j.Reason)
	}
	nsPerEdge, rowsPerSecond := j.rates(total.perCall())
	b.ReportMetric(total.perCall(), "ns/op")
	b.ReportMetric(nsPerEdge, "ns/edge")
	b.ReportMetric(rowsPerSecond, "rows/s")
	b.ReportMetric(estimate(j.loads).Median, "ns/load")
	if j.Clock == result.InProcess {
		b.ReportAllocs()
		b.ReportMetric(total.allocations().Count, "allocs/op")
		b.ReportMetric(total.allocations().Bytes, "B/op")
	}
}
