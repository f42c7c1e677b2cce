package props

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/triage"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/system/gotest"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Run checks an evaluator with the zero [Config], as [Config.Test] does.
func Run(t *testing.T, open spec.Factory) {
	t.Helper()
	Config{}.Test(t, open)
}

// Test makes a subtest of each property, so go test -run selects them. One that is not applicable, inconclusive
// or a known failure is skipped. A bug is shown by the first subtest that it fails, with a case file and the command that replays it.
//
// The evaluator lives in a copy of the test binary, which runs the test again up to this call. So a stack
// overflow or an endless loop is a finding like any other. The cases that pass there are repeated in this process.
// One copy first runs the whole test, with this call doing nothing, to learn whether the call is in a loop.
//
// With FFCHECK_REPLAY=FILE in the environment, it runs only that case. With FFCHECK_UPDATE=1, it rewrites KnownFile.
func (c Config) Test(t *testing.T, open spec.Factory) {
	t.Helper()
	own := open
	open, isolated := gotest.Isolate(t, open, c.InProcess)
	if open == nil {
		return
	}
	if gotest.Replaying(t, func(stored spec.Case) (*result.Results, error) { return c.Replay(t.Context(), open, stored) }) {
		return
	}
	knownFile := c.KnownFile
	c.KnownFile, c.Updating = gotest.KnownFile(t, knownFile), gotest.Updating()
	s, err := c.startSearch(t.Context(), open)
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	if err := s.admitKnown(t.Context()); err != nil {
		t.Fatal(err)
	}
	if s.subtests(t); isolated && !t.Failed() {
		s.confirmInProcess(t, own)
	}
	if knownFile != "" && gotest.Updating() {
		s.results.Findings = s.tracker.Findings()
		gotest.WriteKnown(t, knownFile, s.results.Updated(s.Known))
		return
	}
	for _, f := range s.tracker.Findings() {
		if f.Broad {
			t.Logf("the known failure %q could excuse another bug: a run with FFCHECK_UPDATE=1 would narrow it", f.Name)
		} else if feature.ExcusesMuch(f) {
			t.Log(describe.Indistinct(strconv.Quote(f.Name)))
		}
	}
	for _, name := range s.results.Stale {
		t.Errorf("the known failure %q now passes: remove it, or run once with FFCHECK_UPDATE=1", name)
	}
}

func (s *search) subtests(t *testing.T) {
	reporter := &gotest.Reporter{Test: t.Name(), Dir: s.CaseDir}
	shownBy := map[string]string{}
	deadline := time.Now().Add(s.Duration)
	var selected []*run
	var err error
	for i := 0; i < len(s.runs) && err == nil; i++ {
		r := s.runs[i]
		t.Run(r.name, func(t *testing.T) {
			end := r.end
			if selected = append(selected, r); s.Duration > 0 { // the rest of the time is shared afterwards, by what the cases cost
				s.deadline, end = time.Now().Add(s.Duration/time.Duration(2*len(s.runs))), min(end, r.property.cases)
			}
			if err = s.advance(t.Context(), r, end); err != nil {
				t.Error(err)
			}
			findings := s.findings(s.runs[i+1:])
			p := r.outcome(findings)
			s.results.Properties = append(s.results.Properties, p)
			for _, f := range findings {
				switch first, shown := shownBy[f.Name]; {
				case f.Known || !slices.Contains(p.Findings, f.Name):
				case shown:
					t.Errorf("%s again: see %s", f.Name, first)
				default:
					shownBy[f.Name] = r.name
					reporter.Fail(t, f)
				}
			}
			s.conclude(t, p)
		})
	}
	if err == nil && len(selected) > 0 {
		if err := s.afterSubtests(t.Context(), selected, deadline); err != nil {
			t.Error(err)
		}
	}
	for _, f := range s.findings(nil) { // it came late, or was left to a property that was not selected, or did not meet it
		if _, shown := shownBy[f.Name]; !shown && !f.Known {
			reporter.Fail(t, f)
		}
	}
	if len(s.results.Properties) > 0 && !t.Failed() && s.results.ExitStatus() == 2 {
		t.Error("nothing was judged, or a property that applies got no case")
	}
}

// afterSubtests looks into the changed known failures of properties that go test left out, and shares what time is left among the others.
func (s *search) afterSubtests(ctx context.Context, selected []*run, deadline time.Time) error {
	for _, r := range s.runs {
		if !slices.Contains(selected, r) {
			r.end = 0
		}
		if err := s.fileChanged(ctx, r); err != nil {
			return err
		}
	}
	if s.Duration == 0 {
		return nil
	}
	return s.shareTime(ctx, deadline)
}

// confirmInProcess repeats the cases that passed in a copy of the test binary, which cannot know all that happened in this one.
func (s *search) confirmInProcess(t *testing.T, open spec.Factory) {
	const shareOfAHarness = 8 // which is in a process of its own either way
	runner := &trial.Runner{Open: open, Timeout: s.Timeout}
	defer runner.Close()
	for _, r := range s.runs {
		end := min(r.next, r.property.cases)
		if s.declared.Remote {
			end = (end + shareOfAHarness - 1) / shareOfAHarness
		}
		for i := range end {
			if r.failed[i] || !s.inShard(r, i) {
				continue
			}
			if p := s.seededCase(r, i).plan; p != nil {
				if f, err := s.failsOnlyIn(t.Context(), runner, p); err != nil {
					t.Fatal(err)
				} else if f != nil {
					t.Fatalf("%s passes in a copy of the test binary, but not in the test's own process. Set InProcess, which shrinks the case.\n%v",
						r.name, triage.Describe(f, nil, false))
				}
			}
		}
	}
}

// failsOnlyIn returns p's failure in the runner. A known bug can strike any case by chance, or through those before it,
// so where there is one, p must fail every time on a fresh evaluator, and pass every time in a fresh copy.
// A package's variables outlive an evaluator in this process, so p must also pass in the copy after the known cases.
func (s *search) failsOnlyIn(ctx context.Context, runner *trial.Runner, p *trial.Plan) (*trial.Failure, error) {
	const repeats = 8
	outcome, err := runner.Run(ctx, p)
	for i := 0; i < repeats && len(s.Known) > 0 && outcome.Failure != nil; i++ {
		runner.Close()
		s.runner.Close()
		if fails, err := s.failsAfterKnown(ctx, p); err != nil || fails {
			return nil, err
		}
		outcome, err = runner.Run(ctx, p)
	}
	return outcome.Failure, err
}

// failsAfterKnown reports whether p fails in the copy: at once, or after the known failures of several calls have left their state.
func (s *search) failsAfterKnown(ctx context.Context, p *trial.Plan) (bool, error) {
	if alone, err := s.runner.Run(ctx, p); err != nil || alone.Failure != nil {
		return true, err
	}
	for _, known := range s.Known {
		if before, _, err := s.replayRules().Fit(known.Case); err == nil && len(before.Calls) > 1 && !trial.Fatal(known.Symptom) {
			if _, err := s.runner.Run(ctx, before); err != nil {
				return false, err
			}
		}
	}
	after, err := s.runner.Run(ctx, p)
	return after.Failure != nil, err
}

func (s *search) conclude(t *testing.T, p result.Property) {
	remark := t.Log
	if s.Strict {
		remark = t.Error
	}
	for _, note := range p.Notes {
		remark("note: " + note)
	}
	if p.SetAside > 0 {
		t.Log(describe.Count(p.SetAside, "case") + " set aside, under findings of other properties")
	}
	switch p.Status {
	case result.Pass, result.Fail:
	case result.KnownFailure:
		t.Skip("known failure: " + strings.Join(p.Findings, ", "))
	case result.Inconclusive:
		remark("inconclusive: " + p.Reason)
		t.SkipNow()
	default:
		t.Skipf("%s: %s", p.Status, p.Reason)
	}
}
