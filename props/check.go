package props

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/triage"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Check runs the properties on an evaluator. An error means that nothing could be run: whatever
// the evaluator does after that is in the results. If ctx ends, they are marked incomplete.
func (c Config) Check(ctx context.Context, open spec.Factory) (*result.Results, error) {
	if err := c.readKnownFile(); err != nil {
		return nil, err
	}
	unstarted := &session{results: c.newResults("check")}
	s, err := c.startSearch(ctx, open)
	if err != nil && ctx.Err() != nil {
		return unstarted.finish(results.ErrUnstarted), nil
	} else if err != nil {
		return nil, err
	}
	defer s.close()
	if err = s.admitKnown(ctx); err == nil {
		err = s.takeTurns(ctx)
	}
	s.report()
	return s.finish(err), nil
}

// A search is one run of the properties.
type search struct {
	*session
	workers  []*worker
	runs     []*run
	deadline time.Time
	// fit is the coarser arithmetic that was found, once one was sought, and heldTo is set once the cases are made for it.
	sought bool
	fit    *fit
	heldTo *arithmetic.Machine
}

type worker struct {
	runner   *trial.Runner
	coverage feature.Coverage
}

// A run is the progress of one property.
type run struct {
	*property
	tally
	rules *trial.Rules
	// next is the first case not yet tried, and end the first not to be.
	next, end int
	// skipped and ended say why it never ran, or stopped early.
	skipped, ended string
	// first is the number of the first case that failed, and aside counts the failures that are blamed on other properties.
	failures, first, aside int
	crashes, hangs         int
	// failed has the cases that failed.
	failed map[int]bool
	// elapsed is the time of its first timed cases.
	elapsed time.Duration
	timed   int
}

var errFailFast = errors.New("the run stopped at its first finding")

func (c Config) startSearch(ctx context.Context, open spec.Factory) (*search, error) {
	if err := c.checkPatterns(); err != nil {
		return nil, err
	}
	if err := c.readKnownFile(); err != nil {
		return nil, err
	}
	session, err := c.start(ctx, open, "check")
	if err != nil {
		return nil, err
	}
	s := &search{session: session, workers: []*worker{{runner: session.runner}}}
	for len(s.workers) < c.Jobs {
		s.workers = append(s.workers, &worker{runner: &trial.Runner{Open: open, Timeout: session.Timeout}})
	}
	s.tracker.Coarser = s.holdToCoarser
	s.addRuns()
	return s, nil
}

func (s *search) close() {
	for _, w := range s.workers {
		w.runner.Close()
	}
}

func (s *search) addRuns() {
	for _, p := range s.reported(properties(s.rules.Info)) {
		rules := *s.rules
		rules.KeepAnswers = p.activation != ""
		r := &run{property: p, rules: &rules, failed: map[int]bool{}, end: cmp.Or(s.Cases, p.cases), skipped: p.whyNot(s.rules, s.without)}
		if s.Cases == 0 && s.Duration > 0 {
			r.end = math.MaxInt32
		}
		if r.skipped != "" {
			r.end = 0
		}
		s.runs = append(s.runs, r)
	}
}

func (s *search) admitKnown(ctx context.Context) error {
	hasCoarser := slices.ContainsFunc(s.Known, triage.NamesCoarser)
	waits := func(known result.Known) bool { // a hang must be known before the fit is sought
		return hasCoarser && followsFit(known) && known.Symptom != result.Hung
	}
	for _, late := range []bool{false, true} {
		for i, known := range s.Known {
			if waits(known) != late {
				continue
			}
			stale, err := s.tracker.AddKnown(ctx, s.rulesToReplay(known), known)
			if err != nil {
				return err
			} else if stale {
				s.results.Stale = append(s.results.Stale, known.Label(i))
			}
		}
		if !late {
			s.admitCoarser(ctx)
		}
	}
	var running []string
	for _, r := range s.runs {
		if r.skipped == "" && r.end > 0 {
			running = append(running, r.name)
		}
	}
	s.tracker.AssignChanged(running)
	s.addCountsBelowKnown()
	return nil
}

// takeTurns gives each property a few cases first. So a plain bug is met in a plain case, and a short run tries them all.
func (s *search) takeTurns(ctx context.Context) error {
	if s.Duration > 0 {
		return s.shareTime(ctx, time.Now().Add(s.Duration))
	}
	for parts, busy := 32, true; busy; parts = 1 {
		busy = false
		for _, r := range s.runs {
			if err := s.advance(ctx, r, min(r.next+max(r.property.cases/parts, s.firstCases()), r.end)); err != nil {
				return err
			}
			busy = busy || r.next < r.end
		}
	}
	return nil
}

// shareTime gives each turn to the property that has had the least of its share, so that slow cases do not starve the others.
func (s *search) shareTime(ctx context.Context, deadline time.Time) error {
	const turns = 400
	s.deadline = deadline
	for {
		waiting := slices.DeleteFunc(slices.Clone(s.runs), func(r *run) bool { return r.next >= r.end || s.expired(r) })
		if len(waiting) == 0 {
			return nil
		}
		r := slices.MinFunc(waiting, func(a, b *run) int { return cmp.Compare(a.timeForShare(), b.timeForShare()) })
		cases := s.firstCases()
		if r.timed > 0 {
			each := max(r.elapsed/time.Duration(r.timed), 1)
			cases = max(min(int(s.Duration/turns/each), r.property.cases/8), cases, 2*len(s.workers))
		}
		if err := s.advance(ctx, r, min(r.next+cases, r.end)); err != nil {
			return err
		}
	}
}

// timeForShare is the time that a property has had, over its share. That grows with its default cases, and falls once they are done.
func (r *run) timeForShare() float64 {
	share := math.Pow(float64(r.property.cases), 0.75)
	if r.next == 0 {
		return -1
	} else if r.next >= r.property.cases {
		share /= 16
	}
	return r.elapsed.Seconds() / share
}

// firstCases is how many of a property's cases are tried however late it is: two for this shard.
func (s *search) firstCases() int { return 2 * max(s.Shard.Count, 1) }

// expired reports whether the time for r is up.
func (s *search) expired(r *run) bool {
	return !s.deadline.IsZero() && r.next >= s.firstCases() && time.Now().After(s.deadline)
}

// tellProgress reports now and then, in milliseconds, how far the run is when a property is at case i.
// A negative i is a failure being looked into.
func (s *search) tellProgress(current *run, i int) {
	if s.Progress == nil || i > current.next && i%8 != 0 {
		return
	}
	done, left, casesDone := time.Since(s.results.Started), 0.0, 1 // left is in seconds, since endless slow cases would overflow a Duration
	for _, r := range s.runs {
		casesDone += r.next
	}
	for _, r := range s.runs {
		each, remaining := done/time.Duration(casesDone), max(r.end-r.next, 0)
		if r.timed > 0 { // the properties' cases differ a hundredfold in cost
			each = r.elapsed / time.Duration(r.timed)
		}
		if r == current {
			remaining -= max(i-r.next, 0)
		}
		left += each.Seconds() * float64(remaining)
	}
	if !s.deadline.IsZero() {
		left = min(left, time.Until(s.deadline).Seconds())
	}
	s.Progress(int(done.Milliseconds()), int(done.Milliseconds())+int(1000*max(left, 0)), current.name+when(current.failures > 0 || i < 0, " (failing)"))
}

func (s *search) report() {
	s.results.Findings = s.findings(nil)
	var coverages []*feature.Coverage
	for _, w := range s.workers {
		coverages = append(coverages, &w.coverage)
	}
	s.results.Coverage = feature.Total(coverages...)
	for _, r := range s.runs {
		s.results.Properties = append(s.results.Properties, r.outcome(s.results.Findings))
		if points := r.curve.points(); len(points) > 0 {
			s.results.Coverage.Curves = append(s.results.Coverage.Curves, result.Curve{Activation: r.activation, Points: points, ULPs: r.ulps, WorstAt: r.worstAt})
		}
	}
}

func (r *run) outcome(findings []result.Finding) result.Property {
	p := r.verdict(r.name, r.rejects, findings)
	if p.SetAside, p.Seconds = min(r.aside, r.failures), r.elapsed.Seconds(); len(p.Findings) > 0 {
		p.Failures, p.FirstFailure = max(r.failures-r.aside, 1), r.first
		p.SetAside = max(r.failures-p.Failures, 0)
	}
	if p.Reason = cmp.Or(r.skipped, r.ended, p.Reason); r.skipped != "" {
		p.Status = result.NotApplicable
	}
	return p
}
