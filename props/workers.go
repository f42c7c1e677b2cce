package props

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/triage"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// advance runs a property's cases up to end, and files their failures in order.
func (s *search) advance(ctx context.Context, r *run, end int) error {
	defer func(started time.Time) { r.elapsed, r.timed = r.elapsed+time.Since(started), r.next }(time.Now())
	if r.rejects && r.next == 0 && r.end > 0 {
		r.refusesValid = s.refusesAll(ctx, r.forms...)
	}
	if r.next == 0 && r.end > 0 {
		if err := s.fileChanged(ctx, r); err != nil {
			return err
		}
	}
	for r.next < min(end, r.end) && !s.expired(r) {
		stop := end
		if !s.deadline.IsZero() && r.next < s.firstCases() {
			stop = min(end, s.firstCases()) // past them, the workers must heed the deadline
		}
		failed, err := s.runUntilFailure(ctx, r, stop)
		for _, f := range failed {
			r.failed[f.index] = true
			finding, filing := s.file(ctx, r, f.Failure)
			if err = cmp.Or(err, filing); finding != nil {
				r.failures, r.first = r.failures+1, cmp.Or(r.first, f.index+1)
			}
			if finding != nil && err == nil {
				err = s.setAside(ctx, r, f, finding)
			}
			if errors.Is(err, errFailFast) {
				break
			}
		}
		if err != nil {
			return err
		}
		if r.tried+r.leftOut == 0 && r.next == r.end && r.end < mostUnbuilt && s.Shard.Count == 0 {
			r.end, end = r.end+1, r.end+1
		}
	}
	return nil
}

// fileChanged files the known failures of a property that now fail in another way.
func (s *search) fileChanged(ctx context.Context, r *run) error {
	for _, f := range s.tracker.TakeChanged(r.name) {
		f, err := s.inFit(ctx, f)
		if err == nil {
			_, err = s.file(ctx, r, f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mostUnbuilt is how far a property goes past its number of cases while none could be built within the declaration.
const mostUnbuilt = 64

type failedCase struct {
	index int
	// whole has the calls after the failing one too.
	whole *trial.Plan
	*trial.Failure
}

// runUntilFailure has the workers take cases in order, until one fails.
func (s *search) runUntilFailure(ctx context.Context, r *run, end int) (failed []failedCase, err error) {
	var (
		next    atomic.Int64
		halt    atomic.Bool
		mutex   sync.Mutex
		workers sync.WaitGroup
	)
	next.Store(int64(r.next))
	work := func(w *worker) {
		var own tally
		var outcome trial.Outcome
		var p *trial.Plan
		var i int
		var stopped error
		cases := lookAhead{prepare: func(i int) preparedCase { return s.seededCase(r, i) }}
		defer cases.wait()
		for !halt.Load() && !s.expired(r) && outcome.Failure == nil && stopped == nil {
			if i = int(next.Add(1)) - 1; i >= end {
				break
			}
			if w == s.workers[0] {
				s.tellProgress(r, i)
			}
			if s.inShard(r, i) {
				c := cases.take(i)
				if following := i + max(s.Shard.Count, 1); following < end && s.looksAhead(r) {
					cases.start(following)
				}
				p, outcome, stopped = s.try(ctx, w, r, c, &own)
			}
		}
		halt.Store(true)
		mutex.Lock()
		defer mutex.Unlock()
		r.merge(&own)
		if err = cmp.Or(err, stopped); outcome.Failure != nil {
			failed = append(failed, failedCase{i, p, outcome.Failure})
		}
	}
	for _, w := range s.workers[1:min(len(s.workers), end-r.next)] {
		workers.Go(func() { work(w) })
	}
	work(s.workers[0])
	workers.Wait()
	r.next = min(int(next.Load()), end)
	slices.SortFunc(failed, func(a, b failedCase) int { return a.index - b.index })
	return failed, err
}

// looksAhead reports whether ffcheck would be idle while a case runs, and the next case does not depend on how that fares.
func (s *search) looksAhead(r *run) bool {
	return s.declared.Remote && len(s.workers) == 1 && !r.avoidsCauses()
}

func (s *search) inShard(r *run, i int) bool {
	return s.Shard.Count == 0 || (i+len(r.name))%s.Shard.Count == s.Shard.Index-1
}

// A property that keeps ending the evaluator first has the known causes taken out of its cases, and then stops.
const (
	crashesBeforeAvoiding, mostCrashes = 2, 8
	hangsBeforeAvoiding, mostHangs     = 1, 3
	// Known failures must not hide what the remaining cases would find, so they only end a property whose cases mostly die.
	mostKnownCrashes, mostKnownHangs = 64, 8
	// Until then, but well short of it, a property keeps the needs of those that spare some cases.
	daredCrashes, daredHangs = 48, 4
)

func (r *run) avoidsCauses() bool {
	return r.crashes >= crashesBeforeAvoiding || r.hangs >= hangsBeforeAvoiding
}

// try runs a case, unless it could not be made.
func (s *search) try(ctx context.Context, w *worker, r *run, c preparedCase, t *tally) (*trial.Plan, trial.Outcome, error) {
	whole, p := c.whole, c.plan
	if p == nil {
		if whole != nil {
			t.leftOut++
		}
		return nil, trial.Outcome{}, ctx.Err()
	}
	outcome, err := s.tracker.Run(ctx, w.runner, p)
	if err == nil {
		w.coverage.Add(p)
		t.add(r.property, p, outcome, p != whole)
	}
	return p, outcome, err
}

func (s *search) seededCase(r *run, i int) (c preparedCase) {
	c.whole, c.plan = s.prepare(r, choice.Seeded(s.Seed, r.name, i), i)
	return c
}

// prepare makes case i, and takes out of it what is left out or keeps ending the evaluator. Each step that fails gives nil.
func (s *search) prepare(r *run, source *choice.Source, i int) (whole, p *trial.Plan) {
	start, rules := *source, r.rules
	whole, err := r.plan(rules, source, i)
	if err != nil {
		return nil, nil
	}
	whole.Rebuild = func() spec.Case {
		again, _ := r.plan(rules, new(start), i) // the same choices cannot fail
		return again.Case
	}
	if p = stripped(whole, s.without); p != nil && r.avoidsCauses() {
		p = s.tracker.Avoid(p, r.crashes < daredCrashes && r.hangs < daredHangs, r.withoutOneOf)
	}
	if p != nil && r.rejects && p.Kinds&trial.Invalid == 0 {
		return whole, nil
	}
	return whole, p
}

func (s *search) file(ctx context.Context, r *run, f *trial.Failure) (*triage.Finding, error) {
	s.tellProgress(r, -1)
	if s.isOnlyRounding(f) {
		s.tracker.CoarserFinding().Count(triage.Strike{Property: r.name, Cases: 1})
		return s.tracker.CoarserFinding(), nil
	}
	finding, err := s.tracker.Add(ctx, f)
	if finding == nil {
		return nil, err
	}
	if f.Symptom == result.Hung {
		r.hangs++
	} else if trial.Fatal(f.Symptom) {
		r.crashes++
	}
	hangs, crashes := mostHangs, mostCrashes
	if finding.Known() {
		hangs, crashes = max(mostKnownHangs, r.tried/2), max(mostKnownCrashes, r.tried/2)
	}
	switch {
	case r.hangs >= hangs || r.hangs > 0 && !s.runner.HasPassed():
		r.end, r.ended = 0, "it ended early, since the evaluator keeps hanging"
	case r.crashes >= crashes:
		r.end, r.ended = 0, "it ended early, since the evaluator keeps having to be restarted"
	case s.tracker.Full():
		r.end, r.ended = 0, fmt.Sprintf("it ended early, since there are %d findings already", triage.MostFindings)
	}
	if err == nil && s.FailFast && !finding.Known() {
		return finding, errFailFast
	}
	return finding, err
}
