package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/ffcheck/spec"
)

const (
	// pollInterval is how often the watchdog looks, and how long past its deadline
	// a call may take to notice, so that a harness is ended by its own adapter.
	pollInterval = 50 * time.Millisecond
	// remoteGrace leaves an adapter time to end a process and say what it saw.
	remoteGrace = 5 * time.Second
)

var errNoProgram = fmt.Errorf("%w: neither a program nor an error", spec.ErrFailed)

// A watchdog knows what the evaluator is doing, and by when it should be done.
type watchdog struct{ current atomic.Pointer[operation] }

// An operation is the context of one call. Its timer only starts if the evaluator
// looks at it: most in process do not, and three timers are an eighth of a small case.
type operation struct {
	context.Context
	name     string
	limit    time.Duration
	deadline time.Time

	once   sync.Once
	timed  context.Context
	cancel func()
}

// finished is the context of a call that has returned.
var finished = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

func (op *operation) start() context.Context {
	op.once.Do(func() { op.timed, op.cancel = context.WithDeadline(op.Context, op.deadline) })
	return op.timed
}

func (op *operation) end() {
	if op.once.Do(func() { op.timed = finished }); op.cancel != nil {
		op.cancel()
	}
}

func (op *operation) Deadline() (time.Time, bool) { return op.start().Deadline() }
func (op *operation) Done() <-chan struct{}       { return op.start().Done() }
func (op *operation) Err() error                  { return op.start().Err() }
func (op *operation) Value(key any) any           { return op.start().Value(key) }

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
	op := &operation{Context: ctx, name: name, limit: limit, deadline: time.Now().Add(limit)}
	w.current.Store(op)
	defer func() {
		op.end()
		if value := recover(); value != nil {
			err = &panicError{value, evaluatorFrames(debug.Stack())}
		}
	}()
	if err = call(op); err == context.DeadlineExceeded {
		return op.timedOut()
	}
	return err
}

// evaluatorFrames keeps the part of a stack between the panic and this package.
func evaluatorFrames(stack []byte) string {
	_, frames, _ := strings.Cut(string(stack), "\npanic(")
	frames, _, _ = strings.Cut(frames, "\nexample.com/ffcheck/internal/engine/trial.")
	lines := strings.Split(frames, "\n")
	return strings.Join(lines[min(2, len(lines)):min(22, len(lines))], "\n")
}

// supervise runs work on a goroutine of its own, and gives it up if it overruns or ctx ends. A goroutine cannot be stopped.
func (w *watchdog) supervise(ctx context.Context, ticks <-chan time.Time, grace time.Duration, work func()) error {
	done := make(chan error, 1)
	go func() {
		err := errExited
		defer func() { done <- err }()
		growStack()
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

// growStack doubles a new goroutine's stack while it is empty. Copying it later, several times, is a tenth of a small case.
//
//go:noinline
func growStack() {
	var room [12 << 10]byte
	runtime.KeepAlive(&room)
}

var errExited = errors.Join(spec.ErrCrashed, errors.New("the goroutine exited, as t.Fatal makes it"))

// Guarded makes one call to an evaluator, and turns a panic, or a hang of more than grace past the limit, into an error.
// After a hang the call may still be running, so nothing that it writes to may be used again.
func Guarded[T any](ctx context.Context, limit, grace time.Duration, call func(context.Context) (T, error)) (none T, _ error) {
	var w watchdog
	var value T
	var failed error
	if err := w.supervise(ctx, time.Tick(pollInterval), grace, func() {
		failed = w.guard(ctx, "", limit, func(ctx context.Context) (err error) {
			value, err = call(ctx)
			return err
		})
	}); err != nil {
		return none, err
	}
	return value, failed
}

// Close closes a program or an evaluator, within ctx if it has a way to.
func Close(ctx context.Context, closer io.Closer) error {
	if c, ok := closer.(interface{ CloseContext(context.Context) error }); ok {
		return c.CloseContext(ctx)
	}
	return closer.Close()
}

// LogOf returns the stack if err is a panic, and otherwise the last of what the evaluator printed. Either may be nil.
func LogOf(err error, evaluator spec.Evaluator) string {
	if panicked, ok := errors.AsType[*panicError](err); ok {
		return panicked.stack
	} else if logger, ok := evaluator.(interface{ Log() string }); ok {
		return logger.Log()
	}
	return ""
}
