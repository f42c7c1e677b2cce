package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"example.com/ffcheck/spec"
)

// A Subject is an open evaluator that runs whole plans.
type Subject interface {
	Info() spec.Info
	// Run's outcome means nothing once ctx has ended.
	Run(ctx context.Context, p *Plan) Outcome
	Close()
}

// Open starts an evaluator, within that time. One that has a Subject method runs its plans by itself.
func Open(ctx context.Context, open spec.Factory, limit time.Duration) (Subject, error) {
	l := &local{ticker: time.NewTicker(patience), grace: patience}
	var w watchdog
	var failed error
	if err := w.supervise(ctx, l.ticker.C, remotePatience, func() {
		failed = w.guard(ctx, "open", limit, func(ctx context.Context) (err error) {
			if l.evaluator, err = open(ctx); err != nil {
				return err
			}
			if l.evaluator == nil {
				return errors.New("the factory returned neither an evaluator nor an error")
			}
			l.info = l.evaluator.Info()
			return nil
		})
	}); err != nil {
		return nil, err
	}
	if failed != nil {
		return nil, failed
	}
	if own, ok := l.evaluator.(interface{ Subject() Subject }); ok {
		return own.Subject(), nil
	}
	if l.info.Remote {
		l.grace = remotePatience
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
	ticker    *time.Ticker
	grace     time.Duration
}

func (l *local) Info() spec.Info { return l.info }

func (l *local) Run(ctx context.Context, p *Plan) Outcome {
	s := &script{Plan: p, ctx: ctx, evaluator: l.evaluator}
	s.programs, s.made = make([]spec.Program, len(p.Networks)), make([]Call, 0, len(p.Calls))
	if err := s.supervise(ctx, l.ticker.C, l.grace, s.run); err != nil {
		return Outcome{Failure: s.abandon(err)}
	}
	if logger, ok := l.evaluator.(interface{ Log() string }); ok && s.Failure != nil && s.Failure.Log == "" {
		s.Failure.Log = logger.Log()
	}
	return s.Outcome
}

// abandon describes a script whose goroutine did not come back.
func (s *script) abandon(err error) *Failure {
	name, kind := "load", Valid
	if op := s.current.Load(); op != nil {
		name = op.name
	}
	s.mutex.Lock()
	if len(s.made) > 0 {
		kind = s.made[len(s.made)-1].Kind
	}
	s.mutex.Unlock()
	f := errorFailure(name, kind, err)
	f.Trace = s.trace()
	return f
}

// Close gives no verdict: every case has had its own.
func (l *local) Close() {
	defer l.ticker.Stop()
	if closer, ok := l.evaluator.(io.Closer); ok {
		var w watchdog
		ctx := context.Background()
		_ = w.supervise(ctx, l.ticker.C, l.grace, func() {
			_ = w.guard(ctx, "close", l.grace+time.Second, func(context.Context) error { return closer.Close() })
		})
	}
}
