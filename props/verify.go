package props

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/triage"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A Model is a user's own network, for [Config.Verify].
type Model struct {
	// Name is how reports refer to it.
	Name    string
	Network spec.Network
	// Inputs are the rows to evaluate. If there are none, rows are generated from the Config's Seed: Cases of them, or 100.
	Inputs [][]float64
	// File and Folds are those of an import from ONNX. An evaluator of that form then gets the file itself, where it can.
	File  func(spec.Info) (*spec.ONNXFile, error)
	Folds bool
}

// Verify runs a model on an evaluator, judges every output by back-substitution, and shrinks a failure to a small
// network. The results have one property, named verify. It first rounds a copy of the model to the evaluator's
// precision. An error means that nothing could be run, as when the model is outside the evaluator's declaration.
func (c Config) Verify(ctx context.Context, open spec.Factory, m Model) (*result.Results, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	s, err := c.start(ctx, open, verifyProperty)
	if err != nil {
		return nil, err
	}
	defer s.runner.Close()
	v := &verification{session: s, summary: result.Verification{Model: m.Name, Size: describe.Size(m.Network)}}
	if err := v.prepare(m); err != nil {
		return nil, err
	}
	failure, err := v.judgeRows(ctx)
	if failure != nil {
		err = cmp.Or(err, v.explain(ctx, failure))
	}
	v.report()
	return s.finish(err), nil
}

const (
	verifyProperty = "verify"
	// rowsPerCase keeps each request short, and lets an interrupt in between.
	rowsPerCase = 128
)

// A verification is one run of Verify.
type verification struct {
	*session
	tally
	summary result.Verification

	modelRules *trial.Rules // what the model is held to
	template   spec.Case    // the network, as it travels
	rows       [][]float64
	radii      []float64
	failures   int
}

func (v *verification) judgeRows(ctx context.Context) (first *trial.Failure, err error) {
	batch := cmp.Or(v.modelRules.FileBatch, min(cmp.Or(v.modelRules.Info.Limits.Batch, rowsPerCase), rowsPerCase))
	for rows := range slices.Chunk(v.rows, max(rowsPerCase/batch, 1)*batch) {
		if v.Progress != nil {
			v.Progress(v.summary.Rows, len(v.rows), verifyProperty)
		}
		p, err := v.modelRules.Plan(v.caseOf(rows, batch))
		if err != nil {
			return first, fmt.Errorf("the inputs are outside what the evaluator declares: %w", err)
		}
		outcome, err := v.runner.Run(ctx, p)
		if err != nil {
			return first, err
		}
		v.add(&property{}, p, outcome, false)
		v.summary.Rows += len(rows)
		v.measure(p, len(rows))
		if outcome.Failure == nil {
			continue
		}
		if v.failures, first = v.failures+1, cmp.Or(first, outcome.Failure); outcome.Failure.Symptom != result.WrongValue {
			break
		}
		if err := v.countWrongRows(ctx, p, outcome, len(rows)); err != nil {
			return first, err
		}
	}
	return first, nil
}

// caseOf evaluates the rows in batches. A call that has room left goes round to the first rows again.
func (v *verification) caseOf(rows [][]float64, batch int) spec.Case {
	var calls []spec.Call
	if v.modelRules.FileBatch > 0 {
		rows = edit.Cycled(rows, (len(rows)+batch-1)/batch*batch)
	}
	for inputs := range slices.Chunk(rows, batch) {
		calls = append(calls, spec.Call{Inputs: inputs})
	}
	if len(calls[len(calls)-1].Inputs) > 1 && v.modelRules.FileBatch == 0 {
		calls = append(calls, spec.Call{Inputs: rows[:1]}) // engines have other code for a single row
	}
	return edit.WithCalls(v.template, calls)
}

// wanted returns the intervals of every row of p's calls.
func wanted(p *trial.Plan) (rows [][]judge.Interval) {
	for _, call := range p.Calls {
		rows = append(rows, call.Want...)
	}
	return rows
}

func (v *verification) measure(p *trial.Plan, rows int) {
	for _, want := range slices.Concat(wanted(p)[:rows]...) {
		if want.Bounded() {
			v.radii = append(v.radii, want.Radius/max(1, math.Abs(want.Mid)))
		}
	}
}

// countWrongRows needs the calls after the failing one too, so it runs them again with nothing to fail.
func (v *verification) countWrongRows(ctx context.Context, p *trial.Plan, failed trial.Outcome, rows int) (err error) {
	var again trial.Outcome
	if len(failed.Answers) < len(p.Calls) {
		lenient := *p
		lenient.Calls = slices.Clone(p.Calls)
		for i, call := range p.Calls {
			anything := slices.Repeat([]judge.Interval{{Radius: math.Inf(1)}}, len(call.Want[0]))
			lenient.Calls[i].Want = slices.Repeat([][]judge.Interval{anything}, len(call.Want))
		}
		again, err = v.runner.Run(ctx, &lenient)
	}
	wrong := map[int]bool{}
	for _, answers := range [][][][]float64{failed.Answers, again.Answers} {
		first := 0
		for i, answer := range answers {
			for k, got := range answer {
				if !slices.EqualFunc(p.Calls[i].Want[k], got, judge.Interval.Contains) {
					wrong[(first+k)%rows] = true
				}
			}
			first += len(p.Calls[i].Inputs)
		}
	}
	v.summary.WrongRows += len(wrong)
	return err
}

// explain makes a finding of a failure. No edit can follow a user's file, so it looks for an export that fails too.
func (v *verification) explain(ctx context.Context, f *trial.Failure) error {
	if v.Progress != nil {
		v.Progress(v.summary.Rows, len(v.rows), verifyProperty+" (failing)")
	}
	again, err := v.reproduce(ctx, f)
	if again == nil && v.summary.OwnFile {
		finding := triage.Describe(f, nil, false)
		finding.Properties, finding.Cases = []string{verifyProperty}, v.failures
		v.results.Findings = append(v.results.Findings, finding)
		if v.summary.OnlyOwnFile = true; err == nil {
			v.results.Findings[0].Hints = append(finding.Hints,
				"Only the model's own file shows this: every export of its network passes, so it was not shrunk. Look at the operators that the file uses.")
		}
		return err
	}
	_, filing := v.tracker.Add(ctx, cmp.Or(again, f))
	// Any further finding comes from what is left of a large case, and is more often the same bug than another.
	v.results.Findings = v.tracker.Findings()[:1]
	v.results.Findings[0].Cases = v.failures
	return cmp.Or(err, filing)
}

// reproduce looks for the same symptom without the user's file, and if it can with the failing row alone.
func (v *verification) reproduce(ctx context.Context, f *trial.Failure) (*trial.Failure, error) {
	whole, encodings := f.Plan.Case, []spec.Encoding{{}}
	cases := []spec.Case{edit.WithCalls(whole, []spec.Call{{Inputs: whole.Inputs[f.Row:][:1]}})}
	if v.summary.OwnFile {
		fixed := v.modelRules.FileBatch > 0
		encodings = []spec.Encoding{{TransB: true, FixedBatch: fixed}, {MatMul: true, SpeltOut: true, FixedBatch: fixed}, {RowBias: true, Constants: true}}
		cases = append(cases, whole)
	}
	for _, c := range cases {
		for _, c.Encoding = range encodings {
			p, _, err := v.replayRules().Fit(c)
			if err != nil {
				continue
			}
			outcome, err := v.runner.Run(ctx, p)
			if again := outcome.Failure; err != nil || again != nil && again.Symptom == f.Symptom {
				return again, err
			}
		}
	}
	return nil, nil
}

func (v *verification) report() {
	if n := len(v.radii); n > 0 {
		slices.Sort(v.radii)
		v.summary.MedianRadius, v.summary.MaxRadius = v.radii[n/2], v.radii[n-1]
	}
	if v.outputs.Inconclusive > 0 {
		v.note("some outputs were not judged, since their intervals are too wide")
	}
	if v.outputs.Unjudged > 0 {
		v.note("some rows were not judged, since they may overflow")
	}
	p := v.verdict(verifyProperty, false, v.results.Findings)
	p.Failures, p.Seconds = v.failures, time.Since(v.results.Started).Seconds()
	v.results.Seed, v.results.Properties, v.results.Verification = v.Seed, []result.Property{p}, &v.summary
}
