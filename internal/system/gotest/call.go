package gotest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// callVariable tells a copy of the test binary which call of Isolate it is for.
const callVariable = "FFCHECK_SERVE"

// A call of Isolate is known by where it is made. Counting would not do: a loop over a map takes another order in each copy.
type call struct {
	// Site is the test's name, then a line break and a hash of the call stack.
	Site string
	// Declaration, if set, tells it from other calls at that site.
	Declaration string
	// List asks a copy to run the whole test and name each call at the site, with its declaration if one is set.
	List bool
}

// repeatNumber is what package testing adds to a subtest's name that it has had before. It follows the order of a loop too.
var repeatNumber = regexp.MustCompile(`#\d\d+(/|$)`)

func callSite(t testing.TB) string {
	callers, stack := make([]uintptr, 256), sha256.New()
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		fmt.Fprintln(stack, frame.File, frame.Line)
	}
	return fmt.Sprintf("%s\n%x", repeatNumber.ReplaceAllString(t.Name(), "$1"), stack.Sum(nil))
}

// pattern returns the value of -run that selects the call's test, under any repeat number.
func (c call) pattern() string {
	name, _, _ := strings.Cut(c.Site, "\n")
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", `(#\d+)?$/^`) + `(#\d+)?$`
}

func wantedCall() (c call, isCopy bool) {
	text, isCopy := os.LookupEnv(callVariable)
	_ = json.Unmarshal([]byte(text), &c) // if it is not ours, no call matches
	return c, isCopy
}

var toParent = sync.OnceValue(func() *wire { return newWire(os.Stdin, os.Stdout, io.Discard) })

// answer does, in a copy, what c asks of a call at that site.
func (c call) answer(t testing.TB, site string, open spec.Factory) {
	if site != c.Site {
		return
	}
	declaration := ""
	if c.Declaration != "" {
		declaration = declarationOf(t.Context(), open)
	}
	if c.List {
		mutex.Lock()
		defer mutex.Unlock()
		_ = toParent().send(reply{Declaration: declaration}) // there is no one else to tell
	} else if declaration == c.Declaration {
		serve(t, open)
		t.SkipNow()
	}
}

func declarationOf(ctx context.Context, open spec.Factory) string {
	executor, err := trial.Open(ctx, open, time.Minute)
	if err != nil {
		return "error: " + err.Error()
	}
	defer executor.Close()
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", executor.Info())))
}

var (
	mutex sync.Mutex
	// listed has the declarations of the calls at each site, without and with them filled in.
	listed = map[call][]string{}
)

// identified returns c with what it takes for a copy to find this very call.
func (c call) identified(t testing.TB, open spec.Factory) (call, error) {
	calls, err := c.list(t.Context())
	if err != nil || len(calls) <= 1 {
		return c, err
	}
	c.Declaration = declarationOf(t.Context(), open)
	if calls, err = c.list(t.Context()); err == nil && len(slices.DeleteFunc(calls, func(other string) bool { return other != c.Declaration })) != 1 {
		err = errors.New("the test makes this call more than once with one declaration: give each evaluator a name or a subtest of its own")
	}
	return c, err
}

// list runs the test in a copy, where no call checks anything, and returns the declarations of the calls at c's site.
func (c call) list(ctx context.Context) (declarations []string, err error) {
	mutex.Lock()
	defer mutex.Unlock()
	if c.List = true; c.Declaration != "" {
		c.Declaration = "any"
	}
	if declarations, ok := listed[c]; ok {
		return slices.Clone(declarations), nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	r, err := startCopy(c)
	if err != nil {
		return nil, err
	}
	defer r.process.Kill()
	for {
		answer, err := r.exchange(ctx, nil)
		if ctx.Err() != nil {
			return nil, errors.New("a copy of the test binary took over a minute to run the test without its checks")
		} else if err != nil {
			break
		}
		declarations = append(declarations, answer.Declaration)
	}
	// A copy that failed may have stopped in the middle of a loop.
	if status, failed := r.process.Stop(time.Second); failed && len(declarations) > 0 {
		return nil, fmt.Errorf("a copy of the test binary ran the test without its checks, and ended with %s", status)
	}
	listed[c] = declarations
	return slices.Clone(declarations), nil
}
