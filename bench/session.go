package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const (
	// maxHangs is how often an evaluator may hang before its other workloads are given up.
	maxHangs = 3
	// grace is how long an evaluator gets to notice that its time is up.
	grace = 3 * time.Second
)

// A session is one evaluator through a run, reopened whenever it breaks.
type session struct {
	result.Contender
	open      spec.Factory
	evaluator spec.Evaluator
	hangs     int
	warm      bool
	// lost says why the evaluator can be used no further.
	lost error
}

func (c Config) start(ctx context.Context, e Evaluator) (*session, error) {
	s := &session{open: e.Open}
	if err := s.reopen(ctx, c.LoadTimeout); err != nil {
		return nil, err
	}
	var err error
	if s.Info, err = guard(ctx, c.LoadTimeout, func(context.Context) (spec.Info, error) {
		info := s.evaluator.Info()
		return info, info.Validate()
	}); err != nil {
		s.close(ctx, c.Timeout)
		return nil, err
	}
	switch s.Name = e.Name; {
	case s.Info.Timing:
		s.Clock = result.Harness
	case s.Info.Remote:
		s.Clock = result.Pipe
	default:
		s.Clock = result.InProcess
	}
	return s, nil
}

func (s *session) reopen(ctx context.Context, limit time.Duration) (err error) {
	if s.evaluator == nil {
		s.evaluator, err = guard(ctx, limit, s.open)
	}
	return err
}

func (s *session) close(ctx context.Context, limit time.Duration) {
	if closer, ok := s.evaluator.(io.Closer); ok {
		// An evaluator that fails to close has still been timed, or has its verdict already.
		_ = closeWithin(context.WithoutCancel(ctx), limit+grace, closer)
	}
	s.evaluator, s.warm = nil, false
}

func closeWithin(ctx context.Context, limit time.Duration, closer io.Closer) error {
	_, err := guard(ctx, limit, func(ctx context.Context) (any, error) {
		if c, ok := closer.(interface{ CloseContext(context.Context) error }); ok {
			return nil, c.CloseContext(ctx)
		}
		return nil, closer.Close()
	})
	return err
}

// log returns the last of what the evaluator printed, or the stack if err is its panic.
func (s *session) log(err error) string {
	if p, ok := errors.AsType[*panicError](err); ok {
		return p.stack
	}
	if logger, ok := s.evaluator.(interface{ Log() string }); ok {
		return logger.Log()
	}
	return ""
}

type panicError struct{ value, stack string }

func (p *panicError) Error() string { return "panic: " + p.value }
func (p *panicError) Unwrap() error { return spec.ErrFailed }

// guard calls the evaluator by f, and turns a panic or a hang into an error.
// After a hang f may still be running, so nothing that it writes to may be used again.
func guard[T any](ctx context.Context, limit time.Duration, f func(context.Context) (T, error)) (value T, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		o := outcome{err: fmt.Errorf("%w: the evaluator ended its goroutine", spec.ErrFailed)}
		defer func() {
			if p := recover(); p != nil {
				o.err = &panicError{fmt.Sprint(p), string(debug.Stack())}
			}
			done <- o
		}()
		o.value, o.err = f(ctx)
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
	}
	select {
	case o := <-done:
		return o.value, o.err
	case <-time.After(min(limit, grace)):
		return value, fmt.Errorf("no answer within %v: %w", limit, ctx.Err())
	}
}

func symptomOf(err error) result.Symptom {
	if errors.Is(err, errWrongValue) {
		return result.WrongValue
	}
	return trial.SymptomOf(err)
}
