package bench

import (
	"cmp"
	"testing"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Run times the evaluator with one sub-benchmark for each of the [Workloads], and judges every timed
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
	for _, w := range Workloads() {
		var t *trial
		b.Run(w.Name, func(b *testing.B) {
			if t == nil {
				t = prepared.trial(w, s)
			}
			t.benchmark(b)
		})
	}
}

func (t *trial) benchmark(b *testing.B) {
	ctx := b.Context()
	var total burst
	if t.active() {
		t.visit(ctx, func(p spec.Program) error {
			b.ResetTimer()
			defer b.StopTimer()
			for total.calls < b.N || total.elapsed <= 0 {
				next, err := t.run(ctx, p, t.feed, max(1, min(t.calls, b.N-total.calls)))
				if err != nil {
					return err
				}
				total.add(next)
			}
			return nil
		})
	}
	switch {
	case t.Status == result.Fail:
		b.Fatalf("%s\n%s", t.Reason, t.Log)
	case t.lost != nil:
		b.Fatal(t.lost)
	case !t.active():
		b.Skip(t.Reason)
	}
	nsPerEdge, rowsPerSecond := t.rates(total.perCall())
	b.ReportMetric(total.perCall(), "ns/op")
	b.ReportMetric(nsPerEdge, "ns/edge")
	b.ReportMetric(rowsPerSecond, "rows/s")
	b.ReportMetric(estimate(t.loads).Median, "ns/load")
	if t.Clock == result.InProcess {
		b.ReportAllocs()
		b.ReportMetric(total.allocations().Count, "allocs/op")
		b.ReportMetric(total.allocations().Bytes, "B/op")
	}
}
