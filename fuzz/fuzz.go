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
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
	"time"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/system/gotest"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Go's fuzzer gives up on an input after 10 s, and then saves no case.
const (
	callLimit  = 2 * time.Second
	shrinkTime = 2 * time.Second
	inputLimit = 7 * time.Second
)

// Run makes f a target for the properties that the patterns select, or for all of them.
// The families are "value", "order", "compose", "state", "reject" and "gradient".
func Run(f *testing.F, open spec.Factory, patterns ...string) {
	f.Helper()
	RunConfig(f, open, props.Config{Run: patterns})
}

// RunConfig is like [Run], and also heeds what c leaves out, its known failures, its limits and its CaseDir.
func RunConfig(f *testing.F, open spec.Factory, c props.Config) {
	f.Helper()
	searching := isSet("test.fuzz") || isSet("test.fuzzworker")
	inProcess := open
	open, isolated := gotest.Isolate(f, open, c.InProcess || searching)
	if open == nil {
		f.SkipNow()
	}
	replay := func(stored spec.Case) (*result.Results, error) { return c.Replay(f.Context(), open, stored) }
	if gotest.Replaying(f, replay) {
		f.Fuzz(func(*testing.T, []byte) {}) // a target must call it
		return
	}
	limit := time.Hour
	if searching {
		defer debug.SetMaxStack(debug.SetMaxStack(gotest.MaxStack))
		c.Timeout, c.LoadTimeout, c.ShrinkTime = cmp.Or(c.Timeout, callLimit), cmp.Or(c.LoadTimeout, callLimit), cmp.Or(c.ShrinkTime, shrinkTime)
		limit = inputLimit
	}
	var err error
	if c.KnownFile = gotest.KnownFile(f, c.KnownFile); c.KnownFile != "" {
		if c.Known, err = disk.Read(c.KnownFile, result.ReadKnown); err != nil {
			f.Fatal(err)
		}
		c.KnownFile = ""
	}
	prober, err := c.NewProber(f.Context(), open)
	if err != nil {
		f.Fatal(err)
	}
	defer prober.Close()
	for _, seed := range prober.Seeds() {
		f.Add(seed)
	}
	dir := cmp.Or(c.CaseDir, filepath.Join("testdata", "ffcheck", f.Name()))
	target := &target{prober: prober, limit: limit, reporter: &gotest.Reporter{Test: f.Name(), Dir: dir}, shown: map[string]bool{}, searching: searching}
	hasKnown := len(c.Known) > 0
	if isolated {
		c.Known, c.ShrinkTime = nil, time.Nanosecond // a known crash must not be replayed in this process
		target.mayBeKnown = func(ctx context.Context, finding *result.Finding) bool {
			if !hasKnown || finding.Flaky {
				return hasKnown
			}
			inCopy, err := c.Replay(ctx, open, finding.Case)
			return err == nil && len(inCopy.Findings) > 0
		}
		if target.again, err = c.NewProber(f.Context(), inProcess); err != nil {
			f.Fatal(err)
		}
		defer target.again.Close()
	}
	if coverage := gotest.FuzzerCoverage(); coverage != nil && isSet("test.fuzzworker") {
		target.search(f, coverage, dir)
	} else {
		target.replay(f, dir)
	}
	if hasKnown {
		replay = func(stored spec.Case) (*result.Results, error) { return target.unlessKnown(f.Context(), stored) }
	}
	if !searching && !f.Failed() { // only a case file holds the earlier cases that a failure may need
		paths, _ := fs.Glob(os.DirFS(dir), "*.json") // the pattern is valid
		for _, path := range paths {
			gotest.ReplayIfCase(f, filepath.Join(dir, path), replay)
		}
	}
}

type target struct {
	prober *props.Prober
	// again repeats in this process what passed in a copy, which cannot know all that happened here.
	// Go's cache of results, too, only sees the files and variables that are read here.
	again *props.Prober
	// mayBeKnown reports whether a known bug, which can strike by chance or through earlier cases, may explain what again found.
	mayBeKnown func(context.Context, *result.Finding) bool
	limit      time.Duration
	reporter   *gotest.Reporter
	shown      map[string]bool
	searching  bool
}

// replay runs each input as it is, with those that failed beside it in a search.
func (x *target) replay(f *testing.F, dir string) {
	beside := func([]byte) [][]byte { return nil }
	if !x.searching { // the detours of other workers come and go
		var err error
		if beside, err = readDetours(dir); err != nil {
			f.Fatal(err)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, input := range append(beside(data), data) {
			x.try(t.Context(), t, input)
		}
	})
}

// unlessKnown replays a case, and has no finding if a known failure accounts for it.
func (x *target) unlessKnown(ctx context.Context, stored spec.Case) (*result.Results, error) {
	finding, err := x.prober.Replay(ctx, stored)
	if finding == nil || finding.Known {
		return &result.Results{}, err
	}
	return &result.Results{Findings: []result.Finding{*finding}}, nil
}

// search runs one input of a climber's after each of Go's.
func (x *target) search(f *testing.F, coverage *gotest.Coverage, dir string) {
	detour, err := newDetour(dir)
	if err != nil {
		f.Fatal(err)
	}
	defer detour.close()
	climber := newClimber(rand.Uint64())
	f.Fuzz(func(t *testing.T, data []byte) {
		ctx, cancel := context.WithTimeout(coverage.In(t.Context()), x.limit)
		defer cancel()
		x.try(ctx, t, data)
		taken := coverage.Taken()
		defer coverage.Show(taken)
		if climber.note(data, taken); t.Failed() || detour.failed {
			return
		}
		input := climber.next()
		if err := detour.lead(data, input); err != nil {
			t.Fatal(err)
		}
		x.try(ctx, t, input)
		climber.note(input, coverage.Taken())
		detour.failed = t.Failed()
	})
}

func (x *target) try(ctx context.Context, t *testing.T, input []byte) {
	ctx, cancel := context.WithTimeout(ctx, x.limit)
	defer cancel()
	switch finding, err := x.prober.Try(ctx, input); {
	case finding == nil && err != nil:
		t.Error(err)
	case finding == nil && x.again != nil:
		if own, err := x.again.Try(ctx, input); own == nil && err != nil {
			t.Error(err)
		} else if own != nil && !x.mayBeKnown(ctx, own) {
			t.Fatalf("this passes in a copy of the test binary, but not in the test's own process. Set InProcess, which shrinks the case.\n%v", own)
		}
	case finding == nil || finding.Known:
	case x.shown[finding.Name] && !x.searching:
		t.Errorf("%s again", finding.Name)
	default:
		x.shown[finding.Name] = true
		x.reporter.Fail(t, *finding)
	}
}

func isSet(name string) bool {
	f := flag.Lookup(name)
	return f != nil && f.Value.String() != f.DefValue
}
