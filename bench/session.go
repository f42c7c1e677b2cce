package bench

import (
	"context"
	"errors"
	"io"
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
	open         spec.Factory
	evaluator    spec.Evaluator
	hangs        int
	warm         bool
	clockChecked bool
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

// noteMemory keeps the peak of a harness, which it tells only while it runs.
func (s *session) noteMemory() {
	if harness, ok := s.evaluator.(interface{ PeakMemory() int64 }); ok {
		s.PeakBytes = max(s.PeakBytes, harness.PeakMemory())
	}
}

func (s *session) close(ctx context.Context, limit time.Duration) {
	s.noteMemory()
	if closer, ok := s.evaluator.(io.Closer); ok {
		// An evaluator that fails to close has still been timed, or has its verdict already.
		_ = closeWithin(context.WithoutCancel(ctx), limit+grace, closer)
	}
	s.evaluator, s.warm = nil, false
}

func closeWithin(ctx context.Context, limit time.Duration, closer io.Closer) error {
	_, err := guard(ctx, limit, func(ctx context.Context) (any, error) { return nil, trial.Close(ctx, closer) })
	return err
}

func guard[T any](ctx context.Context, limit time.Duration, call func(context.Context) (T, error)) (T, error) {
	return trial.Guarded(ctx, limit, min(limit, grace), call)
}

func symptomOf(err error) result.Symptom {
	if errors.Is(err, errWrongValue) {
		return result.WrongValue
	}
	return trial.SymptomOf(err)
}
