package process

import (
	"context"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/internal/testbed/broken"
	"example.com/ffcheck/spec"
)

func TestMain(m *testing.M) {
	switch os.Getenv("PROCESS_TEST_HARNESS") {
	case "broken":
		broken.Main()
	case "transcript":
		followTranscript(os.Args[1])
	default:
		m.Run()
	}
}

// self returns the command that makes this binary one of its harnesses.
func self(harness string, args ...string) Command {
	return Command{Args: append([]string{os.Args[0]}, args...), Env: []string{"PROCESS_TEST_HARNESS=" + harness, "GORACE=atexit_sleep_ms=0"}}
}

func open(t testing.TB, c Command) *evaluator {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the harness outlives it
	e, err := c.Open(ctx)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.(*evaluator).Close() })
	return e.(*evaluator)
}

// openBroken also checks that neither the harness nor its children outlive the evaluator.
func openBroken(t testing.TB, habit, op string) *evaluator {
	t.Helper()
	c, pids := self("broken", habit, op), filepath.Join(t.TempDir(), "pids")
	c.Env = append(c.Env, "BROKEN_PIDS="+pids)
	t.Cleanup(func() {
		if err := broken.AwaitEnd(pids); err != nil {
			t.Error(err)
		}
	})
	return open(t, c)
}

var double = spec.Layers{{Weights: [][]float64{{2}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}

func load(t testing.TB, e spec.Evaluator, ls spec.Layers) spec.Program {
	t.Helper()
	p, err := e.Load(t.Context(), spec.Model{Form: spec.FormLayers, Network: ls})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func filled(rows, columns int, x float64) [][]float64 {
	m := make([][]float64, rows)
	for i := range m {
		m[i] = slices.Repeat([]float64{x}, columns)
	}
	return m
}

// An expiring context passes its deadline when it is cancelled, so that no test races a clock.
type expiring struct{ context.Context }

func (c expiring) Value(any) any { return nil }

func (c expiring) Err() error {
	if c.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func untilStuck(t *testing.T, e *evaluator) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ctx.Err() == nil && !strings.Contains(e.Log(), broken.Stuck) {
			time.Sleep(time.Millisecond)
		}
	}()
	return expiring{ctx}
}

func wantError(t *testing.T, err, class error, cause string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q with %q", err, class, cause)
	}
}

func TestAFaultEndsTheHarnessAndIsNamed(t *testing.T) {
	for _, fault := range broken.Faults {
		t.Run(fault.Habit, func(t *testing.T) {
			t.Parallel()
			e, ctx := openBroken(t, fault.Habit, "eval"), t.Context()
			p := load(t, e, double)
			if fault.Class == context.DeadlineExceeded {
				ctx = untilStuck(t, e)
			}
			err := p.Eval(ctx, filled(1, 1, 1), filled(1, 1, 0))
			wantError(t, err, fault.Class, fault.Cause)
			if _, exited := e.conn.child.Wait(time.Minute); !exited {
				t.Error("the harness still runs")
			}
			_, later := e.Load(t.Context(), spec.Model{Form: spec.FormLayers, Network: double})
			wantError(t, later, fault.Class, fault.Cause)
			wantError(t, p.Close(), fault.Class, fault.Cause)
			if size := len(e.Log()) + len(err.Error()); size > 8<<10 {
				t.Errorf("the log and the error take %d bytes", size)
			}
		})
	}
}

func TestAnEndlessLineTakesBoundedMemory(t *testing.T) {
	p := load(t, openBroken(t, "endless-reply", "eval"), double)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	p.Eval(t.Context(), filled(1, 1, 1), filled(1, 1, 0))
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > replyBytes+replyBytes/8 {
		t.Errorf("%d bytes were allocated", taken)
	}
}

func TestAHarnessThatStopsReading(t *testing.T) {
	e := openBroken(t, "stop-reading", "load")
	p := load(t, e, double)
	ctx, cancel := context.WithCancel(t.Context())
	e.conn.trace.w = writerFunc(cancel) // the deadline passes as the request is sent
	wantError(t, p.Eval(expiring{ctx}, filled(400_000, 1, 1), nil), context.DeadlineExceeded, "stopped reading its input")
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestASecondReplyIsNotTakenForTheNext(t *testing.T) {
	p := load(t, openBroken(t, "twice", "load"), double)
	wantError(t, p.Eval(t.Context(), filled(1, 1, 1), filled(1, 1, 0)), spec.ErrMalformed, `wrong "seq": got 2, want 3`)
}

func TestTheLogOfACrash(t *testing.T) {
	e := openBroken(t, "exit", "close")
	wantError(t, load(t, e, double).Close(), spec.ErrCrashed, "before it answered close")
	if got := e.Log(); got != "last words" {
		t.Errorf("got the log %q", got)
	}
}

func TestNoiseAndChildrenAreHarmless(t *testing.T) {
	for _, habit := range []string{"chatter", "leave-child"} {
		p := load(t, openBroken(t, habit, "eval"), double)
		for _, rows := range []int{1, 20_000, 1} { // the second is sent while the harness still prints
			y := filled(rows, 1, 0)
			if err := p.Eval(t.Context(), filled(rows, 1, 1.5), y); err != nil || y[rows-1][0] != 3 {
				t.Errorf("%s, %d rows: got %v, %v", habit, rows, y[rows-1], err)
			}
		}
	}
}

func TestNaNAndRefusalsLeaveTheHarnessRunning(t *testing.T) {
	x, y := filled(1, 1, 1), filled(1, 1, 0)
	p := load(t, openBroken(t, "nan", "eval"), double)
	if err := errors.Join(p.Eval(t.Context(), x, y), p.Close()); err != nil || !math.IsNaN(y[0][0]) {
		t.Errorf("got %v, %v", y, err)
	}
	p = load(t, openBroken(t, "refuse", "eval"), double)
	if err := errors.Join(p.Eval(t.Context(), x, y), p.Close()); err == nil || err.Error() != "not today" {
		t.Errorf("got %v", err)
	}
}

func TestCancelAndCloseEndACall(t *testing.T) {
	for _, class := range []error{context.Canceled, spec.ErrCrashed} {
		e := openBroken(t, "hang", "eval")
		p := load(t, e, double)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		context.AfterFunc(untilStuck(t, e), map[error]func(){context.Canceled: cancel, spec.ErrCrashed: func() { e.Close() }}[class])
		wantError(t, p.Eval(ctx, filled(1, 1, 1), filled(1, 1, 0)), class, "")
	}
}

func TestOpenFails(t *testing.T) {
	_, err := Command{Args: []string{"no-such-harness"}}.Open(t.Context())
	wantError(t, err, exec.ErrNotFound, `cannot start the harness: exec: "no-such-harness"`)

	if _, err = (Command{}).Open(t.Context()); err == nil {
		t.Error("an empty command opened")
	}

	_, err = self("broken", "exit", "hello").Open(t.Context())
	wantError(t, err, spec.ErrCrashed, "(exit status 3) before it answered hello\nits last output:\nlast words")

	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err = self("broken", "no-flush", "hello").Open(ctx)
	wantError(t, err, context.DeadlineExceeded, "did not flush")
}
