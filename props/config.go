package props

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/triage"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A Config says what to run. The zero Config is a default run: every property, on one fixed seed.
type Config struct {
	// Seed chooses the cases. They do not depend on Jobs, or on what has failed.
	Seed uint64
	// Cases is the number for each property. Zero gives each its own default, or no limit if Duration is set.
	Cases int
	// Duration, if set, is how long the properties take turns. It ends the search, not the shrinking.
	Duration time.Duration
	// Run and Skip are patterns. One selects a name and all under it; * matches within a segment.
	Run, Skip []string
	// Without names features to take out of every case, such as "sourceless-vertex" or "batch:33".
	Without []string
	// Known failures do not fail the run, unless their own case passes.
	Known []result.Known
	// KnownFile names a known-failures file to read, in place of Known. To update the file, pass [result.Results.Updated]
	// the entries that [result.ReadKnown] returns: Known is left as it is.
	KnownFile string
	// Updating says that Known will be replaced by [result.Results.Updated]. An entry then excuses only what it will afterwards.
	Updating bool
	// FailFast ends the run at the first new finding.
	FailFast bool
	// Strict makes notes and inconclusive properties fail the run.
	Strict bool
	// MaxWidth and MaxDepth, if set, lower the evaluator's limits.
	MaxWidth, MaxDepth int
	// Jobs is the number of evaluators that run at once. Zero means 1.
	Jobs int
	// Shard, if set, runs only that part of the cases.
	Shard result.Shard
	// Timeout limits each call (10 s), LoadTimeout each load (60 s), and ShrinkTime the shrinking of each finding (20 s).
	Timeout, LoadTimeout, ShrinkTime time.Duration
	// Progress, if set, is told now and then how far the run is, by one goroutine at a time.
	Progress func(done, total int, label string)

	// CaseDir is where [Config.Test] and package fuzz write case files.
	// By default that is a fresh temporary folder, or testdata/ffcheck when fuzzing.
	CaseDir string
	// InProcess makes [Config.Test] and package fuzz call the evaluator in the test's own process, as a debugger needs.
	// A stack overflow then ends the test binary.
	InProcess bool
}

// A session is an open evaluator, with the rules that it is held to.
type session struct {
	Config
	// declared is what the evaluator says, and rules what is left of that under the Config.
	declared spec.Info
	rules    *trial.Rules
	without  []result.Need
	runner   *trial.Runner
	tracker  *triage.Tracker
	results  *result.Results
	done     <-chan struct{}
	// refused has the forms that were tried with valid networks, and whether all those were rejected.
	refused map[spec.Form]bool
}

func (c Config) validate() (without []result.Need, err error) {
	switch {
	case min(c.Cases, c.MaxWidth, c.MaxDepth, c.Jobs) < 0 || min(c.Duration, c.Timeout, c.LoadTimeout, c.ShrinkTime) < 0:
		return nil, errors.New("a count, size or duration is negative")
	case c.Shard != result.Shard{} && (c.Shard.Index < 1 || c.Shard.Index > c.Shard.Count):
		return nil, fmt.Errorf("there is no shard %d of %d: shards count from 1", c.Shard.Index, c.Shard.Count)
	}
	for _, name := range c.Without {
		need, err := feature.Parse(name)
		if err != nil {
			return nil, err
		}
		without = append(without, need)
	}
	for i, known := range c.Known {
		for _, need := range known.Needs {
			if err := feature.Check(need); err != nil {
				return nil, fmt.Errorf("known failure %d: %w", i+1, err)
			}
		}
		if _, err := known.Case.MarshalJSON(); err != nil {
			return nil, fmt.Errorf("known failure %d: %w", i+1, err)
		}
	}
	return without, nil
}

func (c *Config) readKnownFile() (err error) {
	if c.KnownFile != "" {
		c.Known, err = disk.Read(c.KnownFile, result.ReadKnown)
		c.KnownFile = ""
	}
	return err
}

// start opens the evaluator. The caller closes the session's runner.
func (c Config) start(ctx context.Context, open spec.Factory, command string) (*session, error) {
	without, err := c.validate()
	if err != nil {
		return nil, err
	}
	c.Timeout, c.LoadTimeout = cmp.Or(c.Timeout, 10*time.Second), cmp.Or(c.LoadTimeout, time.Minute)
	s := &session{Config: c, without: without, runner: &trial.Runner{Open: open, Timeout: c.Timeout}, results: c.newResults(command), refused: map[spec.Form]bool{}}
	if s.declared, err = s.runner.Info(ctx); err != nil {
		return nil, err
	}
	s.results.Evaluator = s.declared
	s.tracker = &triage.Tracker{Runner: s.runner, ShrinkTime: cmp.Or(c.ShrinkTime, 20*time.Second), Without: without, Narrowing: c.Updating}
	info, err := c.restricted(s.declared, without)
	if err != nil {
		s.runner.Close()
		return nil, err
	}
	s.done, s.rules = ctx.Done(), s.rulesFor(info)
	return s, nil
}

func (c Config) newResults(command string) *result.Results {
	r := &result.Results{
		Format: result.Format, Command: command, Started: time.Now().UTC(), Strict: c.Strict,
		Properties: []result.Property{}, Findings: []result.Finding{},
	}
	if command == "check" { // the others are given their cases
		r.Seed, r.Settings, r.Shard = c.Seed, c.settings(), c.Shard
		if hash := sha256.New(); len(c.Known) > 0 && result.WriteKnown(hash, c.Known) == nil {
			r.KnownDigest = hex.EncodeToString(hash.Sum(nil)[:8])
		}
	}
	return r
}

func (c Config) rulesFor(info spec.Info) *trial.Rules {
	return &trial.Rules{Info: info, Standard: judge.Declared(info), Timeout: c.Timeout, LoadTimeout: c.LoadTimeout}
}

// replayRules are for stored cases, which may come from a real model.
func (s *session) replayRules() *trial.Rules { return s.replayRulesFor(s.declared) }

func (s *session) replayRulesFor(info spec.Info) *trial.Rules {
	rules := s.rulesFor(info)
	rules.Standard.Tight, rules.Standard.Done = true, s.done
	return rules
}

func (c Config) restricted(info spec.Info, without []result.Need) (spec.Info, error) {
	lower := func(limit *int, to int) {
		if to > 0 && (*limit == 0 || to < *limit) {
			*limit = to
		}
	}
	lower(&info.Limits.Width, c.MaxWidth)
	lower(&info.Limits.Depth, c.MaxDepth)
	// The cases must not depend on the order of a list, which may come from a set.
	info.Activations = slices.DeleteFunc(activation.Names(), func(name string) bool {
		return !slices.Contains(info.Activations, name) || leavesOut(without, name)
	})
	info.Forms, info.Opsets = slices.Compact(slices.Sorted(slices.Values(info.Forms))), slices.Sorted(slices.Values(info.Opsets))
	if err := info.Validate(); err != nil {
		return info, fmt.Errorf("nothing is left of the declaration to check: %w", err)
	}
	return info, nil
}

// leavesOut reports whether a feature is left out altogether.
func leavesOut(without []result.Need, name string) bool {
	whole, err := feature.Parse(name)
	return err == nil && slices.ContainsFunc(without, func(need result.Need) bool { return need.Text == whole.Text })
}

// finish completes the results. An error is why the run ended early.
func (s *session) finish(err error) *result.Results {
	s.results.Seconds = time.Since(s.results.Started).Seconds()
	if errors.Is(err, context.Canceled) {
		s.results.Incomplete = "the run was interrupted"
	} else if err != nil {
		s.results.Incomplete = err.Error()
	}
	return s.results
}

// settings spells what chooses the cases, other than the seed and the shard.
func (c Config) settings() string {
	var words []string
	add := func(flag string, value any, set bool) {
		if set {
			words = append(words, fmt.Sprint("--", flag, " ", value))
		}
	}
	add("cases", c.Cases, c.Cases > 0)
	add("duration", c.Duration, c.Duration > 0)
	add("run", strings.Join(c.Run, ","), len(c.Run) > 0)
	add("skip", strings.Join(c.Skip, ","), len(c.Skip) > 0)
	add("without", strings.Join(c.Without, ","), len(c.Without) > 0)
	add("max-width", c.MaxWidth, c.MaxWidth > 0)
	add("max-depth", c.MaxDepth, c.MaxDepth > 0)
	return strings.Join(words, " ")
}
