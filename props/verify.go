package props

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/spelling"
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
	// Tails are also those of the import. Their probabilities and labels are judged too, where the evaluator can give them.
	Tails []onnx.Tail
	// Converted, if set, is the name of File, which a converter made of Network: see [onnx.ReadConverted]. The evaluator
	// then gets File or nothing. It may merge linear maps and fold scales, and must end in the head of Tails, if there is one.
	Converted string
	// OwnTails says that File and Tails are those of Converted's own import, which is no narrower than Network. Each tail is then judged.
	OwnTails bool
	// Original, if set, is what Converted was made of, in a wider arithmetic. Network, Folds and Tails are then those of
	// Converted's own import, and the results say how far it departs from the original.
	Original *Original
}

// Verify runs a model on an evaluator, judges every output by back-substitution, and any gradients that it declares. It shrinks each bug to a small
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
	if m.Original != nil {
		v.summary.Size = describe.Size(m.Original.Network)
		if v.summary.Departure, err = departure(*m.Original, m.Network, v.rows); err != nil {
			return nil, err
		}
	}
	if err = v.judgeRows(ctx); err == nil {
		err = v.judgeGradients(ctx)
	}
	for _, f := range v.failed {
		if err == nil || len(v.tracker.Findings()) == 0 && v.ownFile == nil {
			err = cmp.Or(err, v.explain(ctx, f.whole, f.Failure))
		}
	}
	err = cmp.Or(err, v.wantDistinctAnswers())
	v.report()
	return s.finish(err), nil
}

const (
	verifyProperty = "verify"
	// ownFileProperty marks a case that only failed as the user's file, which a case cannot hold.
	ownFileProperty = "verify/own-file"
	// rowsPerCase keeps each request short, and lets an interrupt in between.
	rowsPerCase = 128
	// mostExplained is how many failing cases are searched for bugs.
	mostExplained = 8
)

// A verification is one run of Verify.
type verification struct {
	*session
	tally
	summary result.Verification

	modelRules *trial.Rules   // what the model is held to
	template   spec.Case      // the network, as it travels
	answers    []trial.Answer // those of a converted file with a head on some of its outputs
	tails      []*sentTail
	rows       [][]float64
	bounded    [][]float64        // those that cannot overflow
	wanted     [][]judge.Interval // of each row that was sent
	failures   int
	// failed are the first cases that failed, and ownFile is the finding that no export shows.
	failed  []failedCase
	ownFile *result.Finding
}

func (v *verification) batch() int {
	return cmp.Or(v.modelRules.FileBatch, min(cmp.Or(v.modelRules.Info.Limits.Batch, rowsPerCase), rowsPerCase))
}

func (v *verification) judgeRows(ctx context.Context) error {
	batch := v.batch()
	for rows := range slices.Chunk(v.rows, max(rowsPerCase/batch, 1)*batch) {
		if v.Progress != nil {
			v.Progress(v.summary.Rows, len(v.rows), verifyProperty)
		}
		v.summary.Rows += len(rows)
		p, rows, err := v.plan(rows, batch)
		if err != nil {
			return fmt.Errorf("the inputs are outside what the evaluator declares: %w", err)
		}
		if v.answers != nil {
			p = p.Answering(p.Rules.File, v.answers...)
		}
		outcome, err := v.runner.Run(ctx, p)
		if err != nil {
			return err
		}
		v.add(&property{}, p, outcome, false)
		if v.wanted = append(v.wanted, p.Wanted()[:len(rows)]...); outcome.Failure == nil { // wrong logits would make all that follows them wrong
			if p, outcome, err = v.judgeTails(ctx, p, len(rows)); err != nil {
				return err
			}
		}
		if outcome.Failure == nil {
			continue
		}
		if v.failures++; v.failures <= mostExplained {
			v.failed = append(v.failed, failedCase{whole: p, Failure: outcome.Failure})
		}
		if outcome.Failure.Symptom != result.WrongValue {
			break
		}
		v.countWrongRows(p, outcome.Answers)
	}
	return nil
}

// plan leaves out the rows that may overflow, unless they are all there is: an evaluator may refuse their whole batch.
func (v *verification) plan(rows [][]float64, batch int) (p *trial.Plan, sent [][]float64, err error) {
	if p, err = v.modelRules.Plan(v.caseOf(rows, batch)); err != nil {
		return nil, nil, err
	}
	wanted := p.Wanted()
	for i, row := range rows {
		if wanted[i][0].Bounded() {
			sent = append(sent, row)
		}
	}
	if v.bounded = append(v.bounded, sent...); len(sent) == 0 || len(sent) == len(rows) {
		return p, rows, nil
	}
	v.outputs.Unjudged += int64((len(rows) - len(sent)) * len(wanted[0]))
	p, err = v.modelRules.Plan(v.caseOf(sent, batch))
	return p, sent, err
}

// wantDistinctAnswers refuses to pass on generated rows that all saturate the model, or on outputs that are lost in their intervals.
func (v *verification) wantDistinctAnswers() error {
	if v.failures > 0 || v.outputs.Judged == 0 {
		return nil
	}
	v.noteConstantTails()
	alike, outputs := len(v.wanted) > 1 && !judge.TellsRowsApart(v.wanted), slices.Concat(v.wanted...)
	switch {
	case alike && v.summary.Generated:
		return errors.New("one answer would pass for every generated row: give --inputs, with rows that the model was made for")
	case judge.LostAtZero(outputs):
		return errors.New("0 would pass for every output: on these rows the model's values are smaller than rounding may make its errors")
	case alike:
		v.note("one answer would pass for every row")
	}
	return nil
}

func (v *verification) countWrongRows(p *trial.Plan, answers [][][]float64) {
	wrong := map[*float64]bool{} // a row that is sent again keeps its place in memory
	for i, answer := range answers {
		for k, got := range answer {
			if !slices.EqualFunc(p.Calls[i].Want[k], got, judge.Interval.Contains) {
				wrong[&p.Calls[i].Inputs[k][0]] = true
			}
		}
	}
	v.summary.WrongRows += len(wrong)
}

// explain makes findings of a failure in p. No edit can follow a user's file, so it looks for an export that fails too.
func (v *verification) explain(ctx context.Context, p *trial.Plan, f *trial.Failure) error {
	if v.Progress != nil {
		v.Progress(v.summary.Rows, len(v.rows), verifyProperty+" (failing)")
	}
	again, err := v.reproduce(ctx, f)
	if again == nil && v.summary.OwnFile {
		if v.ownFile == nil {
			v.ownFile = new(triage.Describe(f, nil, false))
			v.ownFile.Properties, v.ownFile.Case.Property = []string{verifyProperty}, ownFileProperty
			if err == nil {
				v.ownFile.Hints = append(v.ownFile.Hints, v.whyNotShrunk(f.Plan))
			}
		}
		v.ownFile.Cases++
		return err
	}
	f = cmp.Or(again, f)
	rest, met := p.Case, []*triage.Finding{}
	rest.Encoding = f.Plan.Case.Encoding
	// The other rows, and the rest of this one, may hold other bugs.
	for p, _, _ = v.replayRules().Fit(rest); ; {
		finding, filing := v.tracker.Add(ctx, f)
		if err = cmp.Or(err, filing); err != nil || finding == nil || p == nil || slices.Contains(met, finding) || v.tracker.Full() {
			return err
		}
		if met, p = append(met, finding), new(property).withoutOneOf(p, finding.Needs()); p == nil {
			return nil
		}
		outcome, err := v.runner.Run(ctx, p)
		if outcome.Failure == nil {
			return err
		}
		if again, err = v.reproduce(ctx, outcome.Failure); err != nil {
			return err
		}
		f = cmp.Or(again, outcome.Failure)
	}
}

func (v *verification) whyNotShrunk(p *trial.Plan) string {
	switch {
	case v.summary.Converted != "" && v.summary.Departure == nil:
		return "The converted file does not compute the network, or the evaluator gets one of its operators wrong. Try it on another evaluator."
	case p.Rules.Labels != nil:
		return "The logits are right, but the label is not that of the largest: each output here is the row's label. Look at ArgMax and the operators after it."
	case p.Rules.Joined:
		return fmt.Sprintf("Each output is right as the only one, but not together: a row here joins %s. Look for a head that works in place, or that is removed.", outputNames(p.Rules.File))
	case p.Case.Head != "" && !slices.Contains(v.declared.Heads, p.Case.Head):
		return fmt.Sprintf("The logits are right, but the file's final %s is not. Declare it under heads to have this shrunk.", p.Case.Head)
	}
	return "Only the model's own file shows this: every export of its network passes, so it was not shrunk. Look at the operators that the file uses."
}

// reproduce looks for the same symptom without the user's file, and if it can with the failing row alone.
func (v *verification) reproduce(ctx context.Context, f *trial.Failure) (*trial.Failure, error) {
	if f.Plan.Rules.OnlyInFile() {
		return nil, nil
	}
	whole, encodings := f.Plan.Case, []spec.Encoding{{}}
	cases := []spec.Case{edit.WithCalls(whole, []spec.Call{{Inputs: whole.Inputs[f.Row:][:1]}})}
	if v.summary.OwnFile {
		fixed := v.modelRules.FileBatch > 0
		encodings = []spec.Encoding{{TransB: true, FixedBatch: fixed}, {MatMul: true, SpeltOut: true, FixedBatch: fixed}, {RowBias: true, Constants: true}}
		for _, s := range []*spelling.Spelling{spelling.ValueInfo, spelling.QLinearMatMul, spelling.MatMulInteger} {
			if s.Declared(v.declared) {
				encodings = append(encodings, spec.Encoding{SpeltOut: true, More: s.Name})
			}
		}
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
	v.reportTails()
	var radii []float64
	for _, want := range slices.Concat(v.wanted...) {
		if want.Bounded() {
			radii = append(radii, want.Radius/max(1, math.Abs(want.Mid)))
		}
	}
	if n := len(radii); n > 0 {
		slices.Sort(radii)
		v.summary.MedianRadius, v.summary.MaxRadius = radii[n/2], radii[n-1]
	}
	if v.outputs.Inconclusive > 0 {
		v.note("some outputs were not judged, since their intervals are too wide")
	}
	if v.outputs.Unjudged > 0 {
		v.note("some rows were not judged, since they may overflow")
	}
	if v.results.Findings = v.tracker.Findings(); v.ownFile != nil {
		v.results.Findings, v.summary.OnlyOwnFile = triage.AppendNamed(v.results.Findings, *v.ownFile), true
	}
	p := v.verdict(verifyProperty, false, v.results.Findings)
	p.Failures, p.Seconds = v.failures, time.Since(v.results.Started).Seconds()
	v.results.Seed, v.results.Properties, v.results.Verification = v.Seed, []result.Property{p}, &v.summary
}
