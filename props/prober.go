package props

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/system/gotest"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A Prober checks one case at a time, which it makes from bytes. It is what a fuzzer drives.
// The case that given bytes make may change between releases: keep case files, not bytes, as regression tests.
type Prober struct {
	search *search
	root   branch
}

// A branch is a segment of the properties' names. Each takes a byte, so every family gets an equal share.
type branch struct {
	name     string
	branches []branch
	run      *run
}

// The first bytes choose a property. The next two choose one of its cases or, if its choices have fixed places, its numbers.
const (
	pathBytes   = 3
	headerBytes = pathBytes + 2
)

// NewProber starts an evaluator for the selected properties. The caller must close the result.
func (c Config) NewProber(ctx context.Context, open spec.Factory) (*Prober, error) {
	c.Jobs = 1
	s, err := c.startSearch(ctx, open)
	if err != nil {
		return nil, err
	}
	p := &Prober{search: s}
	for _, r := range s.runs {
		if r.rules.KeepAnswers = false; r.skipped == "" {
			p.root.add(strings.Split(r.name, "/"), r)
		}
	}
	if err = s.admitKnown(ctx); err == nil && len(p.root.branches) == 0 {
		err = errors.New("none of the selected properties is applicable")
	}
	if err == nil && !s.canJudge() {
		err = errors.New("no interval is narrow enough to judge by, within the declaration")
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return p, nil
}

// canJudge reports whether some first case has an output that can be judged, unless no property is about values.
func (s *search) canJudge() bool {
	const firstCases = 64
	aboutValues := false
	for _, r := range s.runs {
		for i := 0; r.skipped == "" && !r.rejects && i < firstCases; i++ {
			p, err := r.plan(r.rules, choice.Seeded(0, r.name, i), i)
			if aboutValues = true; err == nil && slices.ContainsFunc(slices.Concat(p.Final().Want...), func(v judge.Interval) bool { return p.Final().Judge.Conclusive(v) }) {
				return true
			}
		}
	}
	return !aboutValues
}

func (b *branch) add(segments []string, r *run) {
	if len(segments) == 0 {
		b.run = r
		return
	}
	if !slices.ContainsFunc(b.branches, func(other branch) bool { return other.name == segments[0] }) {
		b.branches = append(b.branches, branch{name: segments[0]})
	}
	b.branches[len(b.branches)-1].add(segments[1:], r)
}

// Seeds returns up to 16 inputs for each property, to start a corpus. They are short, since a fuzzer spends much on cutting long ones.
func (p *Prober) Seeds() [][]byte { return p.root.seeds(nil) }

func (b *branch) seeds(path []byte) (seeds [][]byte) {
	for i, next := range b.branches {
		seeds = append(seeds, next.seeds(append(slices.Clip(path), byte(i)))...)
	}
	for i := 0; b.run != nil && i < min(b.run.property.cases/100+1, 16); i++ {
		seed := make([]byte, headerBytes+choice.SeedBytes+12) // each zero is a choice for the fuzzer to move
		if seed[headerBytes] = byte(i); b.run.placed != nil {
			seed = seed[:headerBytes]
			for source := choice.Seeded(0, b.run.name, i); len(seed) < headerBytes+b.run.placed.places; {
				seed = append(seed, byte(source.Int(0, min(i, 7))))
			}
		}
		copy(seed, path)
		seed[pathBytes] = byte(5*i + 5)
		seeds = append(seeds, seed)
	}
	return seeds
}

// Try checks the case that data makes: any bytes do, and a small change to them is a small change to it.
// It returns nil if the case passes, and otherwise the finding that accounts for it, which may be a known one.
// A known failure that now fails in another way comes first, once.
// If ctx ends while it shrinks, it returns both the finding so far and an error.
func (p *Prober) Try(ctx context.Context, data []byte) (*result.Finding, error) {
	var header [headerBytes]byte
	data = data[copy(header[:], data):]
	b := &p.root
	for i := 0; b.run == nil; i++ {
		b = &b.branches[int(header[i])%len(b.branches)]
	}
	s, i := p.search, int(header[pathBytes])|int(header[pathBytes+1])<<8
	for _, changed := range s.tracker.TakeChanged(b.run.name) {
		changed, err := s.inFit(ctx, changed)
		if err != nil {
			return nil, err
		} else if s.isOnlyRounding(changed) {
			continue
		}
		if finding, err := p.file(ctx, changed); finding != nil && !finding.Known {
			return finding, err
		}
	}
	r, data := b.run, slices.Clone(data)
	source := choice.FromBytes(data)
	if placed := r.placed; placed != nil {
		withPlaces := *r.property
		withPlaces.build, withPlaces.accepts = func(b *build.Builder, _ int) (spec.Case, error) { return placed.build(b, data) }, nil
		r, source = &run{property: &withPlaces, rules: r.rules}, choice.Seeded(0, r.name, i)
	}
	_, plan := s.prepare(r, source, i)
	gotest.ResetCoverage(ctx) // how the case was made and bounded must not guide the fuzzer
	if plan == nil {
		return nil, ctx.Err()
	}
	outcome, err := s.tracker.Run(ctx, s.runner, plan)
	if outcome.Failure == nil {
		return nil, err
	}
	return p.file(ctx, outcome.Failure)
}

// Replay is like Try, for a stored case, which it runs as [Config.Replay] does. One outside the declaration passes.
func (p *Prober) Replay(ctx context.Context, stored spec.Case) (*result.Finding, error) {
	stored.Property = cmp.Or(stored.Property, "replay")
	rules := p.search.replayRules()
	if p.search.heldTo != nil {
		rules = p.search.heldReplayRules()
	}
	plan, _, err := rules.Fit(stored)
	if err != nil {
		return nil, ctx.Err()
	}
	p.search.runner.Close()
	outcome, _, err := p.search.runUntilItFails(ctx, plan)
	if outcome.Failure == nil {
		return nil, err
	}
	return p.file(ctx, outcome.Failure)
}

func (p *Prober) file(ctx context.Context, f *trial.Failure) (*result.Finding, error) {
	finding, err := p.search.tracker.Add(ctx, f)
	if finding == nil {
		return nil, err
	}
	return new(p.search.tracker.Described(finding)), err
}

// Close ends the evaluator.
func (p *Prober) Close() { p.search.close() }
