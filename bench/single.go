package bench

import (
	"context"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const (
	// Fewer than minSingles calls have no 99th percentile.
	minSingles, maxSingles = 100, 1000
	// oneRowTime is what the single calls of one row may take, for each round: theirs is the latency that is quoted.
	oneRowTime = 250 * time.Millisecond
)

// timeSingles times calls one by one, which shows the pauses that a median of bursts leaves out.
// It comes after the samples, so that they are taken as those of any baseline were.
func (c Config) timeSingles(ctx context.Context, jobs []*job) {
	usual := time.Duration(c.Rounds) * allowance(len(jobs)) / 3
	for i, j := range jobs {
		longest := usual
		if j.batch == 1 {
			longest = time.Duration(c.Rounds) * oneRowTime
		}
		if ctx.Err() != nil || !j.active() || j.Clock == result.Pipe || j.feed.gradients != nil || minSingles*j.total.perCall() > float64(longest) {
			continue
		}
		c.lateProgress(i, len(jobs), "single calls of "+j.Workload)
		j.visit(ctx, func(p spec.Program) error { return j.sampleSingles(ctx, p, usual, longest) })
	}
}

// sampleSingles goes on for the usual time or, to reach minSingles, for the longest.
func (j *job) sampleSingles(ctx context.Context, p spec.Program, usual, longest time.Duration) error {
	var times []float64
	j.feed.reserve(1)
	for start := time.Now(); len(times) < maxSingles; {
		if spent := time.Since(start); spent > longest || spent > usual && len(times) >= minSingles {
			break
		}
		// One guard covers several calls, since starting it moves the work to another thread.
		f, clock, calls := j.feed, j.Clock, min(j.calls, minSingles/10)
		more, err := guard(ctx, j.config.Timeout, func(ctx context.Context) ([]float64, error) { return f.singles(ctx, p, clock, calls) })
		if err != nil {
			return err
		}
		times = append(times, more...)
		j.Judged += int64(len(more) * j.batch * len(f.want[0]))
	}
	j.Single = percentiles(times[:min(len(times), maxSingles)])
	return nil
}

func (f *feed) singles(ctx context.Context, p spec.Program, clock result.Clock, calls int) ([]float64, error) {
	times := make([]float64, calls)
	for i := range times {
		var b burst
		var err error
		if clock == result.Harness {
			b, err = f.run(ctx, p, clock, 1)
		} else {
			b.elapsed, err = f.evaluateChunk(ctx, p, 1)
		}
		if times[i] = float64(b.elapsed); err != nil {
			return nil, err
		}
	}
	return times, nil
}

// percentiles returns nil for too few times, or for a clock that is too coarse to see a call.
func percentiles(times []float64) *result.SingleCalls {
	if slices.Sort(times); len(times) < minSingles || median(times) <= 0 {
		return nil
	}
	return &result.SingleCalls{Count: len(times), Median: median(times), P99: stat.Quantile(0.99, stat.Empirical, times, nil)}
}
