// Package fuzz gives any Go evaluator native, coverage-guided fuzz targets.
//
//	func FuzzConformance(f *testing.F) { fuzz.Run(f, open) }
//	func FuzzValues(f *testing.F)      { fuzz.Run(f, open, "value") }
//
// Plain go test runs the seed corpus, and go test -fuzz searches. A failing input is shrunk, and saved as a
// case file under testdata/ffcheck. During a search, a call that takes over 2 s is a hang, and fails.
//
// While it searches, the evaluator runs in the fuzzer's process, so that its coverage is seen. If it overflows
// the stack there, Go saves the input; the next plain go test replays that in a copy of the test binary, and shrinks it.
package fuzz

import (
	"cmp"
	"context"
	"flag"
	"path/filepath"
	"runtime/debug"
	"testing"
	"time"

	"example.com/ffcheck/internal/system/gotest"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Go's fuzzer gives up on an input after 10 s, and then saves no case.
const (
	callLimit  = 2 * time.Second
	shrinkTime = 2 * time.Second
	inputLimit = 9 * time.Second
)

// Run makes f a target for the properties that the patterns select, or for all of them.
// The families are "value", "order", "compose", "state" and "reject".
func Run(f *testing.F, open spec.Factory, patterns ...string) {
	f.Helper()
	RunConfig(f, open, props.Config{Run: patterns})
}

// RunConfig is like [Run], and also heeds what c leaves out, its known failures, its limits and its CaseDir.
func RunConfig(f *testing.F, open spec.Factory, c props.Config) {
	f.Helper()
	searching := isSet("test.fuzz") || isSet("test.fuzzworker")
	if open = gotest.Isolate(f, open, c.InProcess || searching); open == nil {
		f.SkipNow()
	}
	if gotest.Replaying(f, func(stored spec.Case) (*result.Results, error) { return c.Replay(f.Context(), open, stored) }) {
		f.Fuzz(func(*testing.T, []byte) {}) // a target must call it
		return
	}
	limit := time.Hour
	if searching {
		defer debug.SetMaxStack(debug.SetMaxStack(gotest.MaxStack))
		c.Timeout, c.LoadTimeout, c.ShrinkTime = cmp.Or(c.Timeout, callLimit), cmp.Or(c.LoadTimeout, callLimit), cmp.Or(c.ShrinkTime, shrinkTime)
		limit = inputLimit
	}
	c.KnownFile = gotest.KnownFile(f, c.KnownFile)
	prober, err := c.NewProber(f.Context(), open)
	if err != nil {
		f.Fatal(err)
	}
	defer prober.Close()
	for _, seed := range prober.Seeds() {
		f.Add(seed)
	}
	reporter := &gotest.Reporter{Test: f.Name(), Dir: cmp.Or(c.CaseDir, filepath.Join("testdata", "ffcheck", f.Name()))}
	shown := map[string]bool{}
	f.Fuzz(func(t *testing.T, data []byte) {
		ctx, cancel := context.WithTimeout(gotest.WithCoverageReset(t.Context(), f), limit)
		defer cancel()
		switch finding, err := prober.Try(ctx, data); {
		case finding == nil && err != nil:
			t.Fatal(err)
		case finding == nil || finding.Known:
		case shown[finding.Name] && !searching:
			t.Errorf("%s again", finding.Name)
		default:
			shown[finding.Name] = true
			reporter.Fail(t, *finding)
		}
	})
}

func isSet(name string) bool {
	f := flag.Lookup(name)
	return f != nil && f.Value.String() != f.DefValue
}
