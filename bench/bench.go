// Package bench times evaluators, and judges the outputs of the very calls that it times.
// A workload that is answered wrongly gets no time.
//
// In a Go benchmark:
//
//	func BenchmarkMine(b *testing.B) { bench.Run(b, open) }
//
// [Config.Time] times several evaluators side by side, and compares them with a baseline.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const (
	// roundTime is what a workload may cost an evaluator in a round. One that costs more sits rounds out.
	roundTime = 15 * time.Millisecond
	// costlyRoundTime is what one may cost that is visited only every fourth round.
	costlyRoundTime = 100 * time.Millisecond
	// smallRoundTime is what a few workloads may share, if that gives each more.
	smallRoundTime = 300 * time.Millisecond
)

// An Evaluator is one of those to be timed.
type Evaluator struct {
	// Name tells it from the others, and finds it in a baseline. If empty, it is the declared name.
	Name string
	Open spec.Factory
}

// Config says what to time, and how. The zero Config is a default run.
type Config struct {
	// Run lists patterns that select workloads. A pattern selects a name and all that lies
	// under it, and * matches within one segment. Without any, all are timed.
	Run []string
	// Network, if set, is timed in place of the standard workloads, under the name "model".
	Network spec.Network
	// File, if set, returns the ONNX file that Network came from, which an evaluator of that form gets
	// in place of an export. Folds says that it has scales which an engine may merge into the weights.
	File  func(spec.Info) (*spec.ONNXFile, error)
	Folds bool
	// Rounds is how often each workload is visited, for three samples. It is 40 by default, and at least 2.
	Rounds int
	// Baseline, if set, holds earlier timings. A significant slowdown past Margin fails the run,
	// and so does a selected workload that it has a time for, and that can no longer be timed.
	Baseline *result.Results
	// Margin is 0.1 by default, which is 10%.
	Margin float64
	// Timeout is for one burst of calls, and LoadTimeout for one load: 10 and 60 seconds by default.
	// A batch is not timed if smaller ones show that one call would take over a twentieth of Timeout.
	Timeout, LoadTimeout time.Duration
	// Progress, if set, is called before each step.
	Progress func(done, total int, label string)
}

func (c Config) withDefaults() Config {
	c.Rounds, c.Margin = cmp.Or(c.Rounds, 40), cmp.Or(c.Margin, 0.1)
	c.Timeout, c.LoadTimeout = cmp.Or(c.Timeout, 10*time.Second), cmp.Or(c.LoadTimeout, time.Minute)
	if c.Progress == nil {
		c.Progress = func(int, int, string) {}
	}
	return c
}

func (c Config) validate(evaluators []Evaluator) error {
	switch {
	case len(evaluators) == 0:
		return errors.New("no evaluator to time")
	case c.Rounds < 2:
		return fmt.Errorf("rounds: got %d, want 2 or more", c.Rounds)
	case !(c.Margin > 0 && c.Margin < 1000):
		return fmt.Errorf("margin: got %v%%, want a percentage above 0 and below 100000", 100*c.Margin)
	case c.Timeout < 0 || c.LoadTimeout < 0:
		return errors.New("a timeout is negative")
	case c.Baseline != nil && c.Baseline.Benchmark == nil && c.Baseline.Command == "bench":
		return errors.New("the baseline has no timings: its run ended before the first")
	case c.Baseline != nil && c.Baseline.Benchmark == nil:
		return fmt.Errorf("the baseline has no timings: it is from %q, not from bench", c.Baseline.Command)
	}
	return nil
}

// Time times the evaluators in turns, so that a busy spell on the machine falls on all alike.
//
// A wrong answer, a panic, a crash or a hang is a verdict on one workload, and the run goes on. If ctx
// ends, the results so far are returned, marked incomplete. An error means that nothing could be timed.
func (c Config) Time(ctx context.Context, evaluators ...Evaluator) (*result.Results, error) {
	c = c.withDefaults()
	workloads, err := c.workloads()
	if err := cmp.Or(c.validate(evaluators), err); err != nil {
		return nil, err
	}
	started := time.Now()
	b := &result.Benchmark{Machine: thisMachine(), Workloads: []result.Workload{}, Timings: []result.Timing{}}
	var sessions []*session
	for _, e := range evaluators {
		s, err := c.start(ctx, e)
		if err != nil && e.Name != "" {
			err = fmt.Errorf("%s: %w", e.Name, err)
		}
		if err != nil {
			return nil, err
		}
		defer s.close(ctx, c.Timeout)
		s.Name = cmp.Or(s.Name, s.Info.Name, "evaluator")
		if slices.ContainsFunc(sessions, func(other *session) bool { return other.Name == s.Name }) {
			return nil, fmt.Errorf("two evaluators have the name %q", s.Name)
		}
		sessions, b.Evaluators = append(sessions, s), append(b.Evaluators, s.Contender)
	}

	if workloads = forEvaluators(workloads, sessions...); len(workloads) == 0 {
		return nil, errors.New("only gradients are selected, and no evaluator declares them")
	}
	var jobs []*job
	prepared := newPreparer(c)
	for i, w := range workloads {
		if ctx.Err() != nil {
			break
		}
		c.Progress(i, len(workloads)*(1+c.Rounds), "preparing "+w.Name)
		b.Workloads = append(b.Workloads, w.Workload)
		for _, s := range sessions {
			jobs = append(jobs, prepared.job(ctx, w, s))
		}
	}
	var gaps []string
	if c.Baseline != nil && ctx.Err() == nil {
		b.Baseline = &result.Baseline{Machine: c.Baseline.Benchmark.Machine, Margin: c.Margin}
		b.Warnings, gaps = c.pair(jobs, b)
	}
	c.visitAll(ctx, jobs, len(sessions))
	c.confirm(ctx, jobs)
	c.checkClocks(ctx, jobs)
	c.timeSingles(ctx, jobs)

	r := &result.Results{
		Format: result.Format, Command: "bench", Evaluator: sessions[0].Info, Started: started, Incomplete: strings.Join(gaps, "; "),
		Properties: []result.Property{}, Findings: []result.Finding{}, Benchmark: b,
	}
	for _, j := range jobs {
		b.Timings = append(b.Timings, j.timing())
	}
	b.Warnings = append(b.Warnings, noiseWarnings(b.Timings, c.Margin)...)
	for i, s := range sessions {
		s.noteMemory()
		if b.Evaluators[i] = s.Contender; s.lost != nil {
			r.Incomplete = s.lost.Error()
		}
		if s.hangs > 0 && !s.Info.Remote {
			b.Warnings = append(b.Warnings, s.Name+" hung in process, and may have slowed what was timed after that")
		}
	}
	if ctx.Err() != nil {
		r.Incomplete = "interrupted"
	}
	r.Seconds = time.Since(started).Seconds()
	return r, nil
}

// visitAll spreads each job's samples over the whole run. The jobs of a workload are adjacent.
func (c Config) visitAll(ctx context.Context, jobs []*job, evaluators int) {
	workloads := split(jobs, evaluators)
	for round := range c.Rounds {
		for i, rivals := range workloads {
			c.Progress((1+round)*len(workloads)+i, (1+c.Rounds)*len(workloads), rivals[0].Workload)
			for k := range rivals {
				j := rivals[(k+round)%len(rivals)] // each goes first in turn
				if j.isDue(round, c.Rounds, allowance(len(jobs))) {
					j.takeSamples(ctx)
				}
			}
		}
	}
}

// isDue reports whether the job is visited in that round.
func (j *job) isDue(round, rounds int, allowance time.Duration) bool {
	affords := func(each time.Duration) bool { return j.spent <= time.Duration(round)*each }
	return affords(allowance) ||
		// A few visits may all fall in one busy spell, and hide even a doubled time.
		j.visits <= round/4 && affords(costlyRoundTime) ||
		// Two visits give the six samples that a confidence interval needs.
		j.visits < 2 && round >= rounds/2
}

// lateProgress shows a step that follows the rounds as part of the last.
func (c Config) lateProgress(done, total int, label string) {
	c.Progress(c.Rounds*total+done, (1+c.Rounds)*total, label)
}

// allowance is what each of that many jobs may cost in a round.
func allowance(jobs int) time.Duration {
	return max(roundTime, smallRoundTime/time.Duration(max(1, jobs)))
}

func (j *job) takeSamples(ctx context.Context) {
	if j.active() && ctx.Err() == nil {
		j.visit(ctx, func(p spec.Program) error { return j.sample(ctx, p) })
	}
}
