// Package gotest joins the engine to go test: it serves an evaluator from a copy of the test binary, and reports findings.
package gotest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/system/child"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// MaxStack is far above what a deep network needs, and low enough for runaway recursion to end quickly.
const MaxStack = 128 << 20

// Isolate returns a factory whose evaluators live in copies of the test binary, since a stack overflow cannot be
// recovered from, nor a goroutine stopped. A copy runs the test again up to this call, and serves from here.
// There it ends the test. At any other call it returns nil, and the caller must return.
// If a copy could take another call for this one, the evaluator stays in this process.
func Isolate(t testing.TB, open spec.Factory, inProcess bool) (_ spec.Factory, isolated bool) {
	t.Helper()
	this := call{Site: callSite(t)}
	if wanted, isCopy := wantedCall(); isCopy {
		wanted.answer(t, this.Site, open)
		return nil, false
	} else if inProcess {
		return open, false
	}
	err := CanIsolate()
	if err == nil {
		this, err = this.identified(t, open)
	}
	if err != nil {
		t.Logf("the evaluator runs in this process, where a stack overflow cannot be caught: %v", err)
		return open, false
	}
	return func(ctx context.Context) (spec.Evaluator, error) { return start(ctx, this) }, true
}

// CanIsolate reports why the test binary cannot be run again, as under an emulator.
var CanIsolate = sync.OnceValue(func() error {
	p, err := child.Start(append(command("")[:1], "-test.list=^$"))
	if err == nil {
		p.Stop(time.Minute)
	}
	return err
})

// RunPattern returns the value of -run that selects only the named test.
func RunPattern(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

// command keeps the test's own flags, and those of go test that change what it does or where coverage goes.
func command(pattern string) []string {
	self, _ := os.Executable() // if it is not known, starting it says so
	kept := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool {
		flag, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		return strings.HasPrefix(flag, "test.") && flag != "test.short" && flag != "test.gocoverdir"
	})
	return append([]string{self, "-test.run=" + pattern}, kept...)
}

func serve(t testing.TB, open spec.Factory) {
	w, failedBefore := toParent(), t.Failed()
	os.Stdout = os.Stderr
	debug.SetMaxStack(MaxStack)
	ctx := context.Background()
	executor, err := trial.Open(ctx, open, time.Hour) // the other side keeps the time
	if err != nil {
		_ = w.send(reply{Error: err.Error()}) // there is no one else to tell
		return
	}
	defer executor.Close()
	for answer := (reply{Info: executor.Info()}); w.send(answer) == nil; {
		var r request
		if w.receive(&r) != nil {
			return
		}
		if p, err := r.Rules.Plan(r.Case); err != nil {
			answer = reply{Error: err.Error()}
		} else {
			answer = reply{Outcome: executor.Run(ctx, p)}
		}
		if t.Failed() && !failedBefore { // that cannot be undone, so the copy must end
			answer.Failure = &trial.Failure{Symptom: result.Crashed, Message: "the evaluator failed the test, as t.Error does: set InProcess to see why"}
		}
	}
}

// A remote is an evaluator in a copy of the test binary.
type remote struct {
	process *child.Process
	wire    *wire
	info    spec.Info
	broken  bool
}

func startCopy(c call) (*remote, error) {
	wanted, _ := json.Marshal(c) // plain fields cannot fail
	// A data race must end the copy, or no one would hear of it.
	process, err := child.Start(command(c.pattern()), callVariable+"="+string(wanted), fmt.Sprint("GOMAXPROCS=", runtime.GOMAXPROCS(0)),
		"GORACE=halt_on_error=1 atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	if err != nil {
		return nil, err
	}
	return &remote{process: process, wire: newWire(process.Stdout, process.Stdin, &process.Log)}, nil
}

func start(ctx context.Context, c call) (spec.Evaluator, error) {
	r, err := startCopy(c)
	if err != nil {
		return nil, err
	}
	hello, err := r.exchange(ctx, nil)
	switch {
	case err != nil:
		err = fmt.Errorf("a copy of the test binary did not come to this call (set InProcess if the test cannot run twice): %w\n%s", err, r.process.Said())
	case hello.Error != "":
		err = errors.New(hello.Error)
	default:
		r.info = hello.Info
		return r, nil
	}
	r.process.Kill()
	return nil, err
}

func (r *remote) exchange(ctx context.Context, message *request) (answer reply, err error) {
	defer context.AfterFunc(ctx, r.process.Abort)()
	if message != nil {
		err = r.wire.send(message)
	}
	if err == nil {
		err = r.wire.receive(&answer)
	}
	if err != nil {
		status, _ := r.process.Wait(2 * time.Second)
		if err = ctx.Err(); err == nil {
			err = fmt.Errorf("%w: the process ended with %s", spec.ErrCrashed, status)
		}
	}
	return answer, err
}

func (r *remote) Info() spec.Info { return r.info }

// Executor has the engine send whole plans, so that it never calls Load.
func (r *remote) Executor() trial.Executor { return r }

func (r *remote) Load(context.Context, spec.Model) (spec.Program, error) {
	return nil, errors.ErrUnsupported
}

func (r *remote) Run(ctx context.Context, p *trial.Plan) trial.Outcome {
	// The copy has its own watchdog. This one is for a copy that has stopped altogether.
	ctx, cancel := context.WithTimeout(ctx, time.Minute+p.Limit())
	defer cancel()
	r.process.Log.Mark()
	answer, err := r.exchange(ctx, &request{*p.Rules, p.Case})
	if err == nil && answer.Error != "" {
		err = fmt.Errorf("%w: %s", spec.ErrMalformed, answer.Error)
	}
	if err != nil {
		answer.Failure = &trial.Failure{Symptom: trial.SymptomOf(err), Message: fmt.Sprintf("%v: %v", p.Final().Kind, err)}
	}
	if f := answer.Failure; f != nil {
		f.Log, r.broken = cmp.Or(f.Log, r.process.Said()), f.Symptom == result.Hung
	}
	return answer.Outcome
}

func (r *remote) Close() {
	if r.broken {
		r.process.Kill()
	} else {
		r.process.Stop(5 * time.Second)
	}
}
