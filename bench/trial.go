package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const (
	// burstTime is short, so that on a busy machine some bursts still run undisturbed.
	burstTime      = time.Millisecond
	burstsPerVisit = 3
	// warmUpTime is for the first visit, where a JIT compiler may still be at work.
	warmUpTime = 20 * time.Millisecond
	maxCalls   = 1 << 22
	// parallelWork is the number of multiplications from which a call is taken to use the declared threads.
	parallelWork = 1 << 20
)

var errTooSlow = errors.New("too slow to time")

// A trial is one workload on one evaluator. It is visited once a round, if it can afford that.
type trial struct {
	result.Timing
	*session
	config Config
	model  spec.Model
	batch  int
	feed   *feed
	before *result.Timing // in the baseline

	calls  int // in a burst
	total  burst
	loads  []float64
	visits int
	spent  time.Duration
}

// active reports whether the trial has no verdict but Pass so far.
func (t *trial) active() bool { return t.Reason == "" && t.lost == nil }

// stop ends the trial, which gets no time.
func (t *trial) stop(status result.Status, err error) {
	reason, _, _ := strings.Cut(err.Error(), "\n")
	t.Status, t.Reason, t.Samples, t.feed = status, reason, nil, nil
}

// settle turns an error from the evaluator into the trial's verdict, and readies the evaluator for the next.
func (t *trial) settle(ctx context.Context, err error) {
	switch {
	case err == nil, ctx.Err() != nil && !errors.Is(err, errWrongValue):
		return
	case errors.Is(err, errTooSlow):
		t.stop(result.NotRun, err)
	default:
		t.Symptom, t.Log = symptomOf(err), t.log(err)
		if t.Symptom != result.WrongValue && !strings.HasPrefix(err.Error(), string(t.Symptom)) {
			err = fmt.Errorf("%s: %w", t.Symptom, err)
		}
		t.stop(result.Fail, err)
	}
	if t.Symptom == result.Hung {
		t.hangs++
	}
	if t.hangs == maxHangs {
		t.lost = fmt.Errorf("%s hung %d times", t.Name, maxHangs)
	}
	if slices.Contains([]result.Symptom{result.Hung, result.Crashed, result.Malformed, result.Failed}, t.Symptom) {
		t.close(ctx, t.config.Timeout)
	}
}

// load loads the network and notes how long that took.
func (t *trial) load(ctx context.Context) (spec.Program, error) {
	evaluator, m := t.evaluator, t.model
	if !t.Info.Remote {
		m.Network = m.Network.Clone()
	}
	var elapsed time.Duration
	p, err := guard(ctx, t.config.LoadTimeout, func(ctx context.Context) (spec.Program, error) {
		start := time.Now()
		defer func() { elapsed = time.Since(start) }()
		return evaluator.Load(ctx, m)
	})
	if err != nil {
		return nil, err
	}
	if t.LoadClock = result.InProcess; t.Info.Remote {
		t.LoadClock = result.Pipe
	}
	if timer, ok := p.(spec.Timer); ok {
		if own, said := timer.LoadTime(); said {
			elapsed, t.LoadClock = own, result.Harness
		}
	}
	t.loads = append(t.loads, float64(elapsed))
	return p, nil
}

// visit loads the network afresh, warms it up, and gives it to measure.
func (t *trial) visit(ctx context.Context, measure func(spec.Program) error) {
	if err := t.reopen(ctx, t.config.LoadTimeout); err != nil {
		t.lost = fmt.Errorf("%s could not be started again: %w", t.Name, err)
		return
	}
	start := time.Now()
	p, err := t.load(ctx)
	if err == nil {
		err = t.warmUp(ctx, p)
	}
	if err == nil {
		err = measure(p)
	}
	if p != nil && !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		if closing := closeWithin(ctx, t.config.Timeout, p); err == nil {
			err = closing
		}
	}
	t.visits, t.spent = t.visits+1, t.spent+time.Since(start)
	t.settle(ctx, err)
}

func (t *trial) run(ctx context.Context, p spec.Program, f *feed, calls int) (burst, error) {
	clock := t.Clock
	b, err := guard(ctx, t.config.Timeout, func(ctx context.Context) (burst, error) { return f.run(ctx, p, clock, calls) })
	t.Judged += b.judged
	return b, err
}

// calibrated makes a burst, and sets the number of calls so that the next takes about burstTime.
func (t *trial) calibrated(ctx context.Context, p spec.Program) (burst, error) {
	for {
		start := time.Now()
		b, err := t.run(ctx, p, t.feed, t.calls)
		if err != nil {
			return b, err
		}
		// Whatever its clock says, an evaluator is not asked for so much that it would seem to hang.
		most := max(1, min(maxCalls, 8*t.calls))
		if time.Since(start) > t.config.Timeout/40 {
			most = t.calls
		}
		switch {
		case b.elapsed > 0:
			t.calls = int(max(1, min(float64(most), float64(burstTime)/b.perCall())))
			return b, nil
		case most == t.calls:
			return b, fmt.Errorf("%w: %d calls are said to take %v", spec.ErrMalformed, b.calls, b.elapsed)
		}
		t.calls = most // the clock is too coarse for so few
	}
}

func (t *trial) warmUp(ctx context.Context, p spec.Program) error {
	if t.visits > 0 {
		_, err := t.calibrated(ctx, p)
		return err
	}
	if err := t.probe(ctx, p); err != nil {
		return err
	}
	t.calls = 1
	for start, before := time.Now(), 0; time.Since(start) < warmUpTime || t.calls > 2*before; {
		before = t.calls
		if _, err := t.calibrated(ctx, p); err != nil {
			return err
		}
		if t.calls == 1 && time.Since(start) >= warmUpTime {
			break
		}
	}
	return nil
}

// probe tries smaller batches first, so that a slow evaluator is not taken for a hung one.
func (t *trial) probe(ctx context.Context, p spec.Program) error {
	const step, tries = 32, 3
	limit := t.config.Timeout / 20
	for rows := 1; rows < t.batch; rows *= step {
		f, growth := newFeed(t.feed.gate, rows, true), min(t.batch, rows*step)/rows
		var guesses []time.Duration
		for len(guesses) == 0 || slices.Min(guesses) > limit {
			if len(guesses) == tries {
				if t.before != nil && slices.Min(guesses) < t.config.Timeout/2 {
					break // it was timed before, so this may be a regression
				}
				guess := slices.Min(guesses) / time.Duration(growth) * time.Duration(t.batch/rows)
				return fmt.Errorf("%w: a call would take about %.2g s, which is over a twentieth of the timeout", errTooSlow, guess.Seconds())
			}
			b, err := t.run(ctx, p, f, 1)
			if err != nil {
				return err
			}
			guesses = append(guesses, b.elapsed*time.Duration(growth))
		}
	}
	return nil
}

// sample takes one visit's samples.
func (t *trial) sample(ctx context.Context, p spec.Program) error {
	threads := 1
	if t.Edges*t.batch >= parallelWork {
		threads = min(t.Info.Threads, runtime.GOMAXPROCS(0))
	}
	for range burstsPerVisit {
		b, err := t.calibrated(ctx, p)
		if err != nil {
			return err
		}
		t.total.add(b)
		t.Samples = append(t.Samples, result.Sample{Calls: b.calls, Ns: b.perCall(), Yardstick: timeYardstick(b.elapsed, threads)})
	}
	return nil
}

// timing returns the trial's outcome so far.
func (t *trial) timing() result.Timing {
	r := t.Timing
	if r.Reason != "" {
		r.LoadClock = ""
		return r
	}
	if len(r.Samples) == 0 {
		r.Status, r.Reason, r.LoadClock = result.NotRun, "the run ended first", ""
		if t.lost != nil {
			r.Reason, _, _ = strings.Cut(t.lost.Error(), "\n")
		}
		return r
	}
	r.Status, r.Call, r.Load = result.Pass, estimate(callTimes(r.Samples)), estimate(t.loads)
	r.NsPerEdge, r.RowsPerSecond = t.rates(r.Call.Median)
	if t.Clock == result.InProcess {
		r.Allocations = t.total.allocations()
	}
	if t.before != nil {
		r.Change = compare(t.before, r.Samples, t.config.Margin)
	}
	return r
}

func (t *trial) rates(nsPerCall float64) (nsPerEdge, rowsPerSecond float64) {
	return nsPerCall / float64(t.batch*max(1, t.Edges)), 1e9 * float64(t.batch) / nsPerCall
}

// allocations rounds down, as package testing does, since the runtime allocates now and then too.
func (b burst) allocations() *result.Allocations {
	if b.mallocs < uint64(b.calls) {
		return &result.Allocations{}
	}
	return &result.Allocations{Count: float64(b.mallocs / uint64(b.calls)), Bytes: float64(b.bytes / uint64(b.calls))}
}
