package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// hangTimeout replaces the default timeouts for a fault that hangs, which would otherwise take minutes a run.
const hangTimeout = 500 * time.Millisecond

// A trial is one run on one instance of a fault. The seed of both is the same.
type trial struct {
	faults.Instance
	findings []finding
	// cases and handCases count up to the first failure. The latter is 0 if the hand-written test found none.
	cases, handCases int
	seconds          float64
}

type finding struct {
	result.Finding
	size int
	// real says that the case passes without the fault, and replays says that it fails with it in a fresh evaluator.
	real, replays bool
}

// configFor returns the config with the instances' seed, and timeouts that suit them.
func configFor(config props.Config, instances ...faults.Instance) props.Config {
	for _, i := range instances {
		if config.Seed = i.Seed; i.Hangs {
			config.Timeout, config.LoadTimeout = hangTimeout, hangTimeout
		}
	}
	return config
}

// slowed makes each load take longer, as a compiler's or an accelerator's does.
func slowed(open spec.Factory, loadTime time.Duration) spec.Factory {
	return func(ctx context.Context) (spec.Evaluator, error) {
		e, err := open(ctx)
		return slowEvaluator{e, loadTime}, err
	}
}

type slowEvaluator struct {
	spec.Evaluator
	loadTime time.Duration
}

func (e slowEvaluator) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	time.Sleep(e.loadTime)
	return e.Evaluator.Load(ctx, m)
}

func try(ctx context.Context, i faults.Instance, config props.Config, loadTime time.Duration) (trial, error) {
	config = configFor(config, i)
	results, err := config.Check(ctx, slowed(i.Open, loadTime))
	if err != nil {
		return trial{}, fmt.Errorf("%s, seed %d: %w", i.Name, i.Seed, err)
	}
	t := trial{Instance: i, seconds: results.Seconds}
	for _, p := range results.Properties {
		t.cases += p.Cases
	}
	for _, f := range results.Findings {
		without, err := config.Replay(ctx, faults.Correct(i.Precision, i.Form), f.Case)
		if err != nil {
			return t, err
		}
		with, err := config.Replay(ctx, i.Open, f.Case)
		if err != nil {
			return t, err
		}
		t.findings = append(t.findings, finding{f, i.Size(f.Case), without.ExitStatus() != 1, f.Flaky || with.ExitStatus() == 1})
	}
	t.handCases, err = handWritten(ctx, i)
	return t, err
}

// unsound reports a finding that is wrong, or a minimum that is.
func (t trial) unsound() (problems []string) {
	for _, f := range t.findings {
		switch {
		case !f.real:
			problems = append(problems, "a false alarm")
		case !f.replays:
			problems = append(problems, "a case that does not replay")
		case f.size < t.Minimum:
			problems = append(problems, fmt.Sprintf("%d vertices, below the minimum of %d", f.size, t.Minimum))
		}
	}
	return problems
}

// flaws lists the ways in which t is not one finding at the minimum.
func (t trial) flaws() []string {
	flaws := t.unsound()
	switch n := len(t.findings); {
	case n == 0:
		flaws = append(flaws, "missed")
	case n > 1:
		flaws = append(flaws, fmt.Sprintf("%d findings", n))
	}
	for _, f := range t.findings {
		if f.size > t.Minimum {
			flaws = append(flaws, fmt.Sprintf("%d vertices for %d", f.size, t.Minimum))
		}
	}
	return flaws
}

// describe says what went wrong, after the flags that repeat the trial.
func (t trial) describe(config props.Config, verbose bool) string {
	text := fmt.Sprintf("-faults %s -seed %d -seeds 1", t.Name, t.Seed)
	if !config.FailFast {
		text += " -whole"
	}
	if config.Run != nil {
		text += " -own"
	}
	text += fmt.Sprintf(": %s [%s] %.1fs", strings.Join(t.flaws(), "; "), t.Parameters, t.seconds)
	for i := 0; verbose && i < len(t.findings); i++ {
		text += "\n" + t.findings[i].String()
	}
	return text
}
