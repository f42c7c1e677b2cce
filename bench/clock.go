package bench

import (
	"context"
	"fmt"
	"time"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const (
	// clockSpan is several ticks of the coarsest clocks.
	clockSpan = 60 * time.Millisecond
	// clockSlack is the factor by which a harness's clock may differ from ours.
	clockSlack = 1.5
	clockTries = 3
	// fewCalls is over 1, since a harness may prepare the inputs of its last round apart from the others'.
	fewCalls = 2
	// clockCalls would outlast clockSpan on any processor.
	clockCalls = 1 << 28
)

// A reading is one request, by the harness's clock and by ours, which includes the protocol.
type reading struct{ theirs, ours time.Duration }

// checkClocks sets each harness's clock against ours, on the first of its workloads that is quick enough.
func (c Config) checkClocks(ctx context.Context, jobs []*job) {
	for i, j := range jobs {
		if ctx.Err() == nil && j.active() && j.Clock == result.Harness && j.Info.Remote && !j.clockChecked {
			c.lateProgress(i, len(jobs), "checking the clock of "+j.Name)
			j.visit(ctx, func(p spec.Program) error { return j.checkClock(ctx, p) })
		}
	}
}

func (j *job) checkClock(ctx context.Context, p spec.Program) (err error) {
	one := &feed{gate: j.feed.gate, picks: j.feed.picks[:1], batches: j.feed.batches[:1]}
	j.ClockDoubt, j.clockChecked, err = compareClocks(j.config.Timeout/8, func(calls int) (reading, error) {
		start := time.Now()
		b, err := j.run(ctx, p, one, calls)
		return reading{b.elapsed, time.Since(start)}, err
	})
	return err
}

// compareClocks says how the clocks disagree, if they do. It is not done if that needs a request longer than longest.
//
// Requests for few calls and for many cost the protocol the same, so both clocks must see the same difference.
// A disagreement counts only if it comes again, since other work on the machine can delay any one request.
func compareClocks(longest time.Duration, read func(calls int) (reading, error)) (doubt string, done bool, err error) {
	var short reading
	for try := range clockTries {
		r, err := read(fewCalls)
		if err != nil {
			return "", false, err
		} else if try == 0 || r.ours < short.ours {
			short = r
		}
	}
	enough := 3*short.ours + clockSpan
	if enough > longest {
		return "", false, nil
	}
	for calls, tries := 2*fewCalls, 0; calls <= clockCalls; {
		long, err := read(calls)
		if err != nil {
			return "", false, err
		} else if long.ours < enough {
			calls, tries = 2*calls, 0
			continue
		}
		theirs, ours := long.theirs-short.theirs, long.ours-short.ours
		if ratio := float64(theirs) / float64(ours); ratio <= clockSlack && ratio >= 1/clockSlack {
			return "", true, nil
		} else if tries++; tries == clockTries {
			return fmt.Sprintf("it says that %d more calls took %.3g ms, but they took %.3g ms", calls-fewCalls, 1e3*theirs.Seconds(), 1e3*ours.Seconds()), true, nil
		}
	}
	return fmt.Sprintf("it answers as quickly for %d calls as for %d, so it does not make them", clockCalls, fewCalls), true, nil
}
