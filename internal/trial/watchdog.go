package trial

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"example.com/ffcheck/spec"
)

const (
	// patience is how often the watchdog looks, and how long past its deadline
	// a call may take to notice, so that a harness is ended by its own adapter.
	patience = 50 * time.Millisecond
	// remotePatience leaves an adapter time to end a process and say what it saw.
	remotePatience = 5 * time.Second
)

var errNoProgram = fmt.Errorf("%w: neither a program nor an error", spec.ErrFailed)

// A watchdog knows what the evaluator is doing, and by when it should be done.
type watchdog struct{ current atomic.Pointer[operation] }

type operation struct {
	name     string
	limit    time.Duration
	deadline time.Time
}

func (op *operation) timedOut() error {
	return fmt.Errorf("no answer within %v: %w", op.limit, context.DeadlineExceeded)
}

// A panicError is a panic in the evaluator.
type panicError struct {
	value any
	stack string
}

func (e *panicError) Error() string { return fmt.Sprintf("panic: %v", e.value) }
func (e *panicError) Unwrap() error { return spec.ErrFailed }

// guard calls the evaluator with a deadline, and turns a panic into an error.
func (w *watchdog) guard(ctx context.Context, name string, limit time.Duration, call func(context.Context) error) (err error) {
	op := &operation{name, limit, time.Now().Add(limit)}
	ctx, cancel := context.WithDeadline(ctx, op.deadline)
	w.current.Store(op)
	defer func() {
		cancel()
		if value := recover(); value != nil {
			err = &panicError{value, evaluatorFrames(debug.Stack())}
		}
	}()
	if err = call(ctx); err == context.DeadlineExceeded {
		return op.timedOut()
	}
	return err
}

// evaluatorFrames keeps the part of a stack between the panic and this package.
func evaluatorFrames(stack []byte) string {
	_, frames, _ := strings.Cut(string(stack), "\npanic(")
	frames, _, _ = strings.Cut(frames, "\nexample.com/ffcheck/internal/trial.")
	lines := strings.Split(frames, "\n")
	return strings.Join(lines[min(2, len(lines)):min(22, len(lines))], "\n")
}

// supervise runs work on a goroutine of its own, and gives it up if it overruns or ctx ends. A goroutine cannot be stopped.
func (w *watchdog) supervise(ctx context.Context, ticks <-chan time.Time, grace time.Duration, work func()) error {
	done := make(chan error, 1)
	go func() {
		err := errExited
		defer func() { done <- err }()
		work()
		err = nil
	}()
	var ended time.Time
	for {
		select {
		case err := <-done:
			return err
		case <-ticks:
		}
		if op := w.current.Load(); op != nil && time.Since(op.deadline) > grace {
			return op.timedOut()
		}
		if ctx.Err() != nil && ended.IsZero() {
			ended = time.Now()
		}
		if !ended.IsZero() && time.Since(ended) > grace {
			return ctx.Err()
		}
	}
}

var errExited = errors.Join(spec.ErrCrashed, errors.New("the goroutine exited, as t.Fatal makes it"))
