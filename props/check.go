package props

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Check runs the properties on an evaluator. An error means that nothing could be run: whatever
// the evaluator does after that is in the results. If ctx ends, they are marked incomplete.
func (c Config) Check(ctx context.Context, open spec.Factory) (*result.Results, error) {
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
	// refused has the forms that were tried with valid networks, and whether all those were rejected.
	refused map[spec.Form]bool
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
	// refusesValid says that the evaluator rejects valid networks too.
	refusesValid    bool
	failures, first int
	crashes, hangs  int
	elapsed         time.Duration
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
	s := &search{session: session, workers: []*worker{{runner: session.runner}}, refused: map[spec.Form]bool{}}
	for len(s.workers) < c.Jobs {
		s.workers = append(s.workers, &worker{runner: &trial.Runner{Open: open, Timeout: session.Timeout}})
	}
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
		r := &run{property: p, rules: &rules, end: cmp.Or(s.Cases, p.cases), skipped: p.whyNot(s.rules, s.without)}
		if s.Cases == 0 && s.Duration > 0 {
			r.end = math.MaxInt32
		}
		if r.skipped != "" {
			r.end = 0
		}
		s.runs = append(s.runs, r)
	}
}

func (s *session) admitKnown(ctx context.Context) error {
	for i, known := range s.Known {
		stale, err := s.tracker.AddKnown(ctx, s.replayRules(), known)
		if err != nil {
			return err
		}
		if stale {
			s.results.Stale = append(s.results.Stale, known.Label(i))
		}
	}
	return nil
}

// takeTurns gives each property a few cases first. So a plain bug is met in a plain case, and a short run tries them all.
func (s *search) takeTurns(ctx context.Context) error {
	if s.Duration > 0 {
		s.deadline = time.Now().Add(s.Duration)
	}
	for turn, busy := 0, true; busy && !s.expired(); turn++ {
		busy = false
		for _, r := range s.runs {
			share := r.end
			if turn == 0 {
				share = max(r.property.cases/32, 2)
			} else if s.Duration > 0 {
				share = max(r.property.cases/8, 2)
			}
			if err := s.advance(ctx, r, min(r.next+share, r.end)); err != nil {
				return err
			}
			busy = busy || r.next < r.end
		}
	}
	return nil
}

func (s *search) expired() bool { return !s.deadline.IsZero() && time.Now().After(s.deadline) }

// tellProgress reports now and then that a property is at case i. A negative i is a failure being looked into.
func (s *search) tellProgress(current *run, i int) {
	if s.Progress == nil || i > current.next && i%8 != 0 {
		return
	}
	done, total := max(i-current.next, 0), 0
	for _, r := range s.runs {
		done, total = done+min(r.next, r.end), total+r.end
	}
	if s.Duration > 0 {
		total = int(s.Duration.Milliseconds())
		done = min(total-int(time.Until(s.deadline).Milliseconds()), total)
	}
	s.Progress(done, total, current.name+when(current.failures > 0 || i < 0, " (failing)"))
}

func (s *search) report() {
	s.results.Findings = s.tracker.Findings()
	var coverages []*feature.Coverage
	for _, w := range s.workers {
		coverages = append(coverages, &w.coverage)
	}
	s.results.Coverage = feature.Total(coverages...)
	for _, r := range s.runs {
		s.results.Properties = append(s.results.Properties, r.outcome(s.results.Findings))
		if points := r.curve.points(); len(points) > 0 {
			s.results.Coverage.Curves = append(s.results.Coverage.Curves, result.Curve{Activation: r.activation, Points: points})
		}
	}
}

func (r *run) outcome(findings []result.Finding) result.Property {
	p := r.verdict(r.name, r.rejects, findings)
	p.Failures, p.FirstFailure, p.Seconds = r.failures, r.first, r.elapsed.Seconds()
	if p.Reason = cmp.Or(r.skipped, r.ended, p.Reason); r.skipped != "" {
		p.Status = result.NotApplicable
	} else if r.refusesValid && p.Status == result.Pass {
		p.Status, p.Reason = result.Inconclusive, "the evaluator gives an error for the plainest valid networks too"
	}
	return p
}
