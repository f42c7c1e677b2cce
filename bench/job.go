package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const (
	// burstTime is short, so that on a busy machine some bursts still run undisturbed.
	burstTime      = time.Millisecond
	burstsPerVisit = 3
	// firstWarmUp is for a workload's first visit, and longestWarmUp for a harness's: a JIT compiler may be at work.
	firstWarmUp   = 20 * time.Millisecond
	longestWarmUp = 200 * time.Millisecond
	maxCalls      = 1 << 22
	// parallelWork is the number of multiplications from which a call is taken to use the declared threads.
	parallelWork = 1 << 20
)

var errTooSlow = errors.New("too slow to time")

// A job is one workload on one evaluator. It is visited once a round, if it can afford that.
type job struct {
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

// active reports whether the job has no verdict but Pass so far.
func (j *job) active() bool { return j.Reason == "" && j.lost == nil }

// stop ends the job, which gets no time.
func (j *job) stop(status result.Status, err error) {
	reason, _, _ := strings.Cut(err.Error(), "\n")
	j.Status, j.Reason, j.Samples, j.Single, j.feed = status, reason, nil, nil, nil
}

// settle turns an error from the evaluator into the job's verdict, and readies the evaluator for the next.
func (j *job) settle(ctx context.Context, err error) {
	switch {
	case err == nil, ctx.Err() != nil && !errors.Is(err, errWrongValue):
		return
	case errors.Is(err, errTooSlow):
		j.stop(result.NotRun, err)
	case errors.Is(err, errNoGradientTime):
		j.stop(result.NotApplicable, err)
	default:
		j.Symptom, j.Log = symptomOf(err), trial.LogOf(err, j.evaluator)
		if j.Symptom != result.WrongValue && !strings.HasPrefix(err.Error(), string(j.Symptom)) {
			err = fmt.Errorf("%s: %w", j.Symptom, err)
		}
		j.stop(result.Fail, err)
	}
	if j.Symptom == result.Hung {
		j.hangs++
	}
	if j.hangs == maxHangs {
		j.lost = fmt.Errorf("%s hung %d times", j.Name, maxHangs)
	}
	if trial.Fatal(j.Symptom) || j.Symptom == result.Failed {
		j.close(ctx, j.config.Timeout)
	}
}

// load loads the network and notes how long that took.
func (j *job) load(ctx context.Context) (spec.Program, error) {
	evaluator, m := j.evaluator, j.model
	if !j.Info.Remote {
		m.Network = m.Network.Clone()
	}
	var elapsed time.Duration
	p, err := guard(ctx, j.config.LoadTimeout, func(ctx context.Context) (spec.Program, error) {
		start := time.Now()
		defer func() { elapsed = time.Since(start) }()
		return evaluator.Load(ctx, m)
	})
	if err != nil {
		return nil, err
	}
	if j.LoadClock = result.InProcess; j.Info.Remote {
		j.LoadClock = result.Pipe
	}
	if timer, ok := p.(spec.Timer); ok {
		if own, said := timer.LoadTime(); said {
			elapsed, j.LoadClock = own, result.Harness
		}
	}
	j.loads = append(j.loads, float64(elapsed))
	return p, nil
}

// visit loads the network afresh, warms it up, and gives it to measure.
func (j *job) visit(ctx context.Context, measure func(spec.Program) error) {
	if err := j.reopen(ctx, j.config.LoadTimeout); err != nil {
		j.lost = fmt.Errorf("%s could not be started again: %w", j.Name, err)
		return
	}
	start := time.Now()
	p, err := j.load(ctx)
	if err == nil {
		err = j.warmUp(ctx, p, time.Since(start)) // what is slow to load is often slow to settle
	}
	if err == nil {
		err = measure(p)
	}
	if p != nil && !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		if closing := closeWithin(ctx, j.config.Timeout, p); err == nil {
			err = closing
		}
	}
	if j.visits, j.spent = j.visits+1, j.spent+time.Since(start); j.visits == 1 {
		j.spent = min(j.spent, time.Duration(j.config.Rounds/4)*roundTime) // much of it may have been a cost that comes once
	}
	j.settle(ctx, err)
}

func (j *job) run(ctx context.Context, p spec.Program, f *feed, calls int) (burst, error) {
	clock := j.Clock
	b, err := guard(ctx, j.config.Timeout, func(ctx context.Context) (burst, error) { return f.run(ctx, p, clock, calls) })
	j.Judged += b.judged
	return b, err
}

// calibrated makes a burst, and sets the number of calls so that the next takes about burstTime.
func (j *job) calibrated(ctx context.Context, p spec.Program) (burst, error) {
	for {
		start := time.Now()
		b, err := j.run(ctx, p, j.feed, j.calls)
		if err != nil {
			return b, err
		}
		// Whatever its clock says, an evaluator is not asked for so much that it would seem to hang.
		most := max(1, min(maxCalls, 8*j.calls))
		if time.Since(start) > j.config.Timeout/40 {
			most = j.calls
		}
		switch {
		case b.elapsed > 0:
			j.calls = int(max(1, min(float64(most), float64(burstTime)/b.perCall())))
			return b, nil
		case most == j.calls:
			return b, fmt.Errorf("%w: %d calls are said to take %v", spec.ErrMalformed, b.calls, b.elapsed)
		}
		j.calls = most // the clock is too coarse for so few
	}
}

// warmUp makes bursts for that long, and until they have grown to their full number of calls.
func (j *job) warmUp(ctx context.Context, p spec.Program, span time.Duration) error {
	if j.visits == 0 {
		if err := j.probe(ctx, p); err != nil {
			return err
		}
		j.calls, span = 1, max(span, firstWarmUp)
	}
	if j.Info.Remote && !j.warm {
		j.warm, span = true, longestWarmUp
	}
	for start := time.Now(); ; {
		before := j.calls
		if _, err := j.calibrated(ctx, p); err != nil || j.calls <= 2*before && time.Since(start) >= min(span, longestWarmUp) {
			return err
		}
	}
}

// probe tries smaller batches first, so that a slow evaluator is not taken for a hung one.
func (j *job) probe(ctx context.Context, p spec.Program) error {
	const step, tries = 32, 3
	limit := j.config.Timeout / 20
	for rows := 1; rows < j.batch && edit.FileBatch(j.model.File, j.model.Network) == 0; rows *= step {
		f, growth := newFeed(j.feed.gate, rows, true), min(j.batch, rows*step)/rows
		var guesses []time.Duration
		for len(guesses) == 0 || slices.Min(guesses) > limit {
			if len(guesses) == tries {
				if j.before != nil && slices.Min(guesses) < j.config.Timeout/2 {
					break // it was timed before, so this may be a regression
				}
				guess := slices.Min(guesses) / time.Duration(growth) * time.Duration(j.batch/rows)
				return fmt.Errorf("%w: a call would take about %.2g s, which is over a twentieth of the timeout", errTooSlow, guess.Seconds())
			}
			b, err := j.run(ctx, p, f, 1)
			if err != nil {
				return err
			}
			guesses = append(guesses, b.elapsed*time.Duration(growth))
		}
	}
	return nil
}

// sample takes one visit's samples.
func (j *job) sample(ctx context.Context, p spec.Program) error {
	threads := 1
	if j.Edges*j.batch >= parallelWork {
		threads = min(j.Info.Threads, runtime.GOMAXPROCS(0))
	}
	for range burstsPerVisit {
		b, err := j.calibrated(ctx, p)
		if err != nil {
			return err
		}
		j.total.add(b)
		j.Samples = append(j.Samples, result.Sample{Calls: b.calls, Ns: b.perCall(), Yardstick: timeYardstick(b.elapsed, threads)})
	}
	return nil
}

// timing returns the job's outcome so far.
func (j *job) timing() result.Timing {
	r := j.Timing
	if r.Reason != "" {
		if r.LoadClock = ""; j.before != nil && r.Status != result.Fail {
			r.Status, r.Reason = result.Fail, "the baseline has a time for it, but this run has none: "+r.Reason
		}
		return r
	}
	if len(r.Samples) == 0 {
		r.Status, r.Reason, r.LoadClock = result.NotRun, "the run ended first", ""
		if j.lost != nil {
			r.Reason, _, _ = strings.Cut(j.lost.Error(), "\n")
		}
		return r
	}
	r.Status, r.Call, r.Load = result.Pass, estimate(newSeries(r.Samples).times), estimate(j.loads)
	r.NsPerEdge, r.RowsPerSecond = j.rates(r.Call.Median)
	if j.Clock == result.InProcess {
		r.Allocations = j.total.allocations()
	}
	if j.before != nil {
		r.Change = compare(j.before, r.Samples, j.config.Margin)
	}
	return r
}

func (j *job) rates(nsPerCall float64) (nsPerEdge, rowsPerSecond float64) {
	return nsPerCall / float64(j.batch*max(1, j.Edges)), 1e9 * float64(j.batch) / nsPerCall
}

// allocations rounds down, as package testing does, since the runtime allocates now and then too.
func (b burst) allocations() *result.Allocations {
	if b.mallocs < uint64(b.calls) {
		return &result.Allocations{}
	}
	return &result.Allocations{Count: float64(b.mallocs / uint64(b.calls)), Bytes: float64(b.bytes / uint64(b.calls))}
}
