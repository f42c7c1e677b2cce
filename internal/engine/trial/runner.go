package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A Runner runs plans on one evaluator at a time, and replaces it after a crash, a hang or a malformed reply.
// It is not safe for concurrent use.
type Runner struct {
	Open spec.Factory
	// Timeout is for opening.
	Timeout time.Duration

	executor Executor
	history  pastCases
	memory   int
	// startup is the longest that a fresh evaluator took over a first case that passed, and usual a running mean of the others.
	startup, usual time.Duration
	passed         atomic.Bool
}

// WithShortTimeouts returns p with time limits that are that many times shorter, but still
// far above what passing cases have taken. A hang under them is only a suspicion.
func (r *Runner) WithShortTimeouts(p *Plan, factor time.Duration) *Plan {
	short := max(p.Rules.Timeout/factor, 250*time.Millisecond, 3*r.startup, 10*r.usual)
	return p.WithTimeouts(min(short, p.Rules.Timeout), min(short, p.Rules.LoadTimeout))
}

// HasPassed reports whether any case has passed. Any goroutine may call it.
func (r *Runner) HasPassed() bool { return r.passed.Load() }

// The history is kept for failures that depend on earlier cases, as far as one case could hold it.
const (
	historyCases = 4096
	historyWords = 1 << 22
)

// Info opens the evaluator if need be, and returns its declaration.
func (r *Runner) Info(ctx context.Context) (spec.Info, error) {
	if r.executor == nil {
		// A short limit that suits small requests would not let an interpreter start.
		limit := max(r.Timeout, 5*time.Second)
		executor, err := Open(ctx, r.Open, limit)
		if errors.Is(err, context.DeadlineExceeded) {
			return spec.Info{}, fmt.Errorf("%w\nIf it takes longer than %v to start, raise --timeout", err, limit)
		} else if err != nil {
			return spec.Info{}, err
		}
		r.executor = executor
	}
	return r.executor.Info(), nil
}

// Run returns the verdict on p. It fails if ctx ends, or the evaluator cannot be opened.
func (r *Runner) Run(ctx context.Context, p *Plan) (Outcome, error) {
	if r.executor == nil && ctx.Err() == nil {
		r.history, r.memory = nil, 0
		if _, err := r.Info(ctx); err != nil && ctx.Err() == nil {
			return Outcome{}, fmt.Errorf("the evaluator did not start again: %w", err)
		}
	}
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	started := time.Now()
	outcome := r.executor.Run(ctx, p)
	if elapsed := time.Since(started) / time.Duration(len(p.Networks)); outcome.Failure == nil {
		if r.usual += (elapsed - r.usual) / 8; len(r.history) == 0 {
			r.startup = max(r.startup, elapsed)
		}
		r.passed.Store(true)
	}
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	defer r.remember(p)
	if f := outcome.Failure; f != nil {
		f.Earlier = slices.Clip(r.history).last
		if f.Plan = p; f.Trace != nil {
			if traced, err := p.Rules.Plan(*f.Trace); err == nil {
				f.Plan = traced
			}
		}
		if Fatal(f.Symptom) {
			r.Close()
		}
	}
	return outcome, nil
}

type pastCase struct {
	get   func() spec.Case
	words int
}

type pastCases []pastCase

func (past pastCases) last(count int) (cases []spec.Case) {
	for _, c := range past[max(len(past)-count, 0):] {
		cases = append(cases, c.get())
	}
	return cases
}

func (r *Runner) remember(p *Plan) {
	past := pastCase{p.Rebuild, memory(p.Case)}
	if c := p.Case; past.get == nil {
		past.get = func() spec.Case { return c }
	}
	r.history, r.memory = append(r.history, past), r.memory+past.words
	for len(r.history) > historyCases || r.memory > historyWords && len(r.history) > 2 {
		r.history, r.memory = r.history[1:], r.memory-r.history[0].words
	}
}

// memory is roughly the words that c holds.
func memory(c spec.Case) int {
	vertices, words := edit.Size(c.Network)
	if _, layered := edit.LayersOf(c.Network); !layered {
		words *= 5 // an edge also names its ends
	}
	return (8*vertices+words)*(1+len(c.Others)) + (len(c.Inputs[0])+3)*len(c.Inputs)*(1+len(c.Steps))
}

// Close ends the evaluator. The next run opens a fresh one.
func (r *Runner) Close() {
	if r.executor != nil {
		r.executor.Close()
		r.executor = nil
	}
}

// RunAfresh runs a plan that has passed on one new evaluator after another, for a while, until it fails.
// A bug may show in only some processes, as one that follows a hash's seed does.
func (r *Runner) RunAfresh(ctx context.Context, p *Plan) (outcome Outcome, err error) {
	const mostTries, longest = 11, 3 * time.Second
	for try, started := 0, time.Now(); try < mostTries && time.Since(started) < longest && outcome.Failure == nil && err == nil; try++ {
		r.Close()
		outcome, err = r.Run(ctx, p)
	}
	return outcome, err
}
