// Package triage turns failing cases into findings: one for each bug.
//
// A failing case first has the needs of the findings so far taken out. If it then passes, it counts
// under one of them. If it still fails, what is left is shrunk, clear of those findings, into a new one.
package triage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A Desk keeps the findings of one run. Only Avoid and Run may be called concurrently.
type Desk struct {
	Runner     *trial.Runner
	ShrinkTime time.Duration
	// Without lists features that no smaller case may have.
	Without []result.Need

	findings []*Finding
	// unfit are known failures outside the declaration.
	unfit []result.Finding
	ctx   context.Context
	err   error
	// effort counts runs, with restarts and hangs at what they cost.
	effort int
	mode   mode
}

// A Finding is a bug under investigation.
type Finding struct {
	failure *trial.Failure
	symptom result.Symptom
	needs   []result.Need
	flaky   bool
	hints   []string
	known   *result.Known
	// counts are the failing cases of each property, in the order of properties.
	counts     map[string]int
	properties []string
	// repeats is set if an investigation led back to that finding.
	repeats *Finding
	// wasted is the effort spent on cases that turned out to be this bug again.
	wasted int
}

// Known reports whether a known-failures file lists the finding.
func (f *Finding) Known() bool { return f.known != nil }

func (f *Finding) count(property string, cases int) {
	if f.counts == nil {
		f.counts = map[string]int{}
	}
	if f.counts[property] == 0 {
		f.properties = append(f.properties, property)
	}
	f.counts[property] += cases
}

// Budgets, in runs of a case.
const (
	restartEffort = 150
	hangEffort    = 4000
	// mostWasted is spent on a finding's repeats before cases that look like it are taken to be it.
	mostWasted = 12000
	// MostFindings is where one more finding would no longer help its reader.
	MostFindings = 40
)

// Full reports whether there are too many new findings to look for more.
func (d *Desk) Full() bool {
	return len(slices.DeleteFunc(slices.Clone(d.findings), (*Finding).Known)) >= MostFindings
}

// File counts a failing case under a finding, which it makes if it must. It does so
// even if ctx ends, or the evaluator does not start again, and then also returns that error.
// It returns nil if a hurried case turns out to have been only slow.
func (d *Desk) File(ctx context.Context, f *trial.Failure) (*Finding, error) {
	d.ctx, d.err, d.mode = ctx, nil, mode{}
	property := f.Plan.Case.Property
	f = d.oneAtATime(f)
	var filed *Finding
	// Shrinking can slip from one bug to another, so the case is looked at again after each new finding.
	for range 4 {
		old, rest := d.explain(f)
		if rest == nil {
			filed = cmp.Or(filed, old)
			break
		}
		if old = d.lookalike(rest); old != nil {
			filed = cmp.Or(filed, old)
			break
		}
		if rest.Hurried {
			if f = d.run(rest.Plan); f == nil {
				return nil, d.err
			}
			continue
		}
		before := d.effort
		finding, isNew := d.record(d.investigate(rest))
		if filed == nil || filed.Known() || !slices.Contains(d.findings, filed) {
			filed = finding
		} else if finding != filed && isNew {
			finding.count(property, 1)
		}
		if !isNew {
			finding.wasted += d.effort - before
		}
		if f = rest; !isNew || len(finding.needs) == 0 || finding.unsteady() || f.Symptom == result.Hung || d.err != nil {
			break
		}
	}
	filed.count(property, 1)
	return filed, d.err
}

// unsteady reports whether the finding's bug can strike a case that has none of its needs.
func (f *Finding) unsteady() bool {
	c := f.failure.Plan.Case
	reloads := slices.ContainsFunc(c.Steps, func(step spec.Call) bool { return step.Close })
	return f.flaky && c.Callers <= 1 || (len(c.Others) > 0 || reloads) && !needs(f.needs, feature.Live)
}

func needs(list []result.Need, name string) bool {
	return slices.ContainsFunc(list, func(n result.Need) bool { return n.Feature == name })
}

// explain returns the finding that accounts for a failure, or else what still fails once the findings' needs are out.
func (d *Desk) explain(f *trial.Failure) (*Finding, *trial.Failure) {
	var tried []*Finding
	needsSteps := false
	for range 3*len(d.findings) + 1 {
		survey := feature.Of(f.Plan)
		i := slices.IndexFunc(d.findings, func(old *Finding) bool {
			return old.symptom == f.Symptom && len(old.needs) > 0 && !slices.Contains(tried, old) && survey.Has(old.needs...)
		})
		if i < 0 {
			break
		}
		// A bug of one call cannot be why a call fails that passes on its own.
		if !plainCall(f.Plan) && stateless(d.findings[i].failure.Plan) && !trial.Fatal(f.Symptom) {
			if !needsSteps {
				if alone := d.runAlone(f.Plan); alone != nil {
					f, tried = alone, nil
					continue
				}
			}
			needsSteps, tried = true, append(tried, d.findings[i])
			continue
		}
		switch cured, rest := d.takeOut(f.Plan, d.findings[i].needs); {
		case rest != nil:
			f, tried, needsSteps = rest, nil, false
		case cured:
			return d.findings[i], nil
		default:
			tried = append(tried, d.findings[i])
		}
	}
	return nil, f
}

func plainCall(p *trial.Plan) bool { return len(p.Calls) == 1 }

// stateless reports whether p fails with no help from what came before. An overflow can spoil later rows and calls alike.
func stateless(p *trial.Plan) bool { return plainCall(p) && p.Kinds&trial.Overflow == 0 }

// runAlone runs only the last call of p.
func (d *Desk) runAlone(p *trial.Plan) *trial.Failure {
	c := p.Case
	c.Steps, c.Others = nil, nil
	alone, err := p.With(c)
	if err != nil {
		return nil
	}
	return d.run(alone)
}

// takeOut removes each need in turn. One rewrite can hide another bug by chance, but several are unlikely to.
func (d *Desk) takeOut(p *trial.Plan, needs []result.Need) (cured bool, rest *trial.Failure) {
	for _, need := range needs[:min(len(needs), 3)] {
		if without, ok := feature.Remove(p, need); ok {
			if rest = d.run(without); rest != nil {
				return false, rest
			}
			cured = true
		}
	}
	return cured, nil
}

// lookalike returns a finding that has cost enough already, and that the failure resembles.
func (d *Desk) lookalike(f *trial.Failure) *Finding {
	survey := feature.Of(f.Plan)
	for _, old := range d.findings {
		// If an investigation met no case that passes, another would end where it did.
		futile := !d.Runner.HasPassed() && (!old.Known() || old.wasted > 0)
		spent := old.wasted > mostWasted || len(old.needs) == 0 && (old.symptom == result.Hung || futile) || d.Full()
		if spent && old.symptom == f.Symptom && (old.unsteady() || survey.Has(old.needs[:min(len(old.needs), 1)]...)) {
			return old
		}
	}
	return nil
}

// Avoid takes the needs of crashes and hangs out of p, since each costs a restart.
// It returns nil if they cannot be taken out, and p itself if it has none.
func (d *Desk) Avoid(p *trial.Plan) *trial.Plan {
	for _, f := range d.findings {
		if trial.Fatal(f.symptom) && len(f.needs) > 0 && feature.Of(p).Has(f.needs...) {
			var ok bool
			if p, ok = feature.Remove(p, f.needs[0]); !ok {
				return nil
			}
		}
	}
	return p
}

// Run runs a new case, under shorter time limits if it looks like a hang already found.
func (d *Desk) Run(ctx context.Context, runner *trial.Runner, p *trial.Plan) (trial.Outcome, error) {
	if !slices.ContainsFunc(d.findings, func(f *Finding) bool { return f.symptom == result.Hung && d.resembles(f, p) }) {
		return runner.Run(ctx, p)
	}
	outcome, err := runner.Run(ctx, runner.Hurried(p, 5))
	if f := outcome.Failure; f != nil {
		f.Plan, f.Hurried = f.Plan.WithTimeouts(p.Rules.Timeout, p.Rules.LoadTimeout), f.Symptom == result.Hung
	}
	return outcome, err
}

// resembles reports whether p has a hang's needs. One without needs stands for every case only while none has passed.
func (d *Desk) resembles(hang *Finding, p *trial.Plan) bool {
	return len(hang.needs) > 0 && feature.Of(p).Has(hang.needs...) || len(hang.needs) == 0 && !d.Runner.HasPassed()
}
