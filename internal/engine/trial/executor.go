package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"example.com/ffcheck/spec"
)

// An Executor is an open evaluator that runs whole plans.
type Executor interface {
	Info() spec.Info
	// Run's outcome means nothing once ctx has ended.
	Run(ctx context.Context, p *Plan) Outcome
	Close()
}

// Open starts an evaluator, within that time. One that has an Executor method runs its plans by itself.
func Open(ctx context.Context, open spec.Factory, limit time.Duration) (Executor, error) {
	l, err := Guarded(ctx, limit, remoteGrace, func(ctx context.Context) (*local, error) {
		evaluator, err := open(ctx)
		if err != nil || evaluator == nil {
			return nil, cmp.Or(err, errors.New("the factory returned neither an evaluator nor an error"))
		}
		return &local{evaluator, evaluator.Info(), time.Tick(pollInterval), pollInterval}, nil
	})
	if err != nil {
		return nil, err
	}
	if own, ok := l.evaluator.(interface{ Executor() Executor }); ok {
		return own.Executor(), nil
	}
	if l.info.Remote {
		l.grace = remoteGrace
	}
	if err := l.info.Validate(); err != nil {
		l.Close()
		return nil, fmt.Errorf("the evaluator's declaration: %w", err)
	}
	return l, nil
}

type local struct {
	evaluator spec.Evaluator
	info      spec.Info
	ticks     <-chan time.Time
	grace     time.Duration
}

func (l *local) Info() spec.Info { return l.info }

func (l *local) Run(ctx context.Context, p *Plan) Outcome {
	e := &execution{Plan: p, ctx: ctx, evaluator: l.evaluator}
	e.programs, e.made = make([]spec.Program, len(p.Networks)), make([]Call, 0, len(p.Calls))
	if err := e.supervise(ctx, l.ticks, l.grace, e.run); err != nil {
		return Outcome{Failure: e.abandon(err)}
	}
	if e.Failure != nil && e.Failure.Log == "" {
		e.Failure.Log = LogOf(nil, l.evaluator)
	}
	return e.Outcome
}

// abandon describes an execution whose goroutine did not come back.
func (e *execution) abandon(err error) *Failure {
	name, kind := "load", Valid
	if op := e.current.Load(); op != nil {
		name = op.name
	}
	e.mutex.Lock()
	if len(e.made) > 0 {
		kind = e.made[len(e.made)-1].Kind
	}
	e.mutex.Unlock()
	f := errorFailure(name, kind, err)
	f.Trace = e.trace()
	return f
}

// Close gives no verdict: every case has had its own.
func (l *local) Close() {
	if closer, ok := l.evaluator.(io.Closer); ok {
		_, _ = Guarded(context.Background(), l.grace+time.Second, l.grace, func(context.Context) (any, error) { return nil, closer.Close() })
	}
}
