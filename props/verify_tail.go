package props

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A sentTail is a classifier's probabilities or labels, as the evaluator is asked for them.
type sentTail struct {
	onnx.Tail
	// file is nil if the evaluator gets the network and the head.
	file *spec.ONNXFile
	// together, if set, has the earlier outputs too, as the user's file does.
	together *spec.ONNXFile
	// repeated is the network of such a row, once it has been needed.
	repeated spec.Network
	// rows counts those that it answered, and undecided those whose logits are too close to show the label.
	rows, undecided int
	leftOff         bool
}

const (
	labelsNotJudged        = "the labels were not judged"
	probabilitiesNotJudged = "the probabilities were not judged"
)

func (v *verification) leaveOff(operator string, why any) {
	v.notice(fmt.Sprintf("left off the final %s, which is not judged: %v", operator, why))
}

func (v *verification) prepareTails(tails []onnx.Tail) {
	for _, tail := range tails {
		switch {
		case v.summary.OwnFile || tail.Head == "" && tail.Labels == nil:
			v.prepareOwnTail(tail)
		case tail.Labels != nil:
			v.leaveOff(tail.Operator, "only an evaluator that gets the file gives labels")
		case !slices.Contains(v.declared.Heads, tail.Head):
			v.leaveOff(tail.Operator, "the evaluator does not declare the head "+tail.Head)
		default:
			v.tails = append(v.tails, &sentTail{Tail: tail})
		}
	}
}

func (v *verification) prepareOwnTail(tail onnx.Tail) {
	file, err := tail.File(v.declared)
	unheld := slices.IndexFunc(tail.Labels, func(label float64) bool { return v.declared.Precision.Round(label) != label })
	switch {
	case err != nil:
		v.leaveOff(tail.Operator, err)
		if v.summary.OwnFile && tail.Head == "" && tail.Labels == nil { // the evaluator could have run it
			v.note("the final " + tail.Operator + " was not judged")
		}
		return
	case unheld >= 0:
		v.leaveOff(tail.Operator, fmt.Sprintf("a reply in %s cannot hold the label %.0f", v.declared.Precision, tail.Labels[unheld]))
		v.note(labelsNotJudged)
		return
	case tail.LeftOff != "":
		v.leaveOff(tail.LeftOff, "ffcheck cannot follow it")
		v.note("the final " + tail.LeftOff + " was not judged")
	}
	sent := &sentTail{Tail: tail, file: file}
	if v.tails = append(v.tails, sent); tail.Together != nil {
		if sent.together, err = tail.Together(v.declared); err != nil {
			v.judgedApart(sent, err)
		}
	}
}

func (v *verification) judgedApart(tail *sentTail, why any) {
	tail.together = nil
	v.notice(fmt.Sprintf("the final %s was only judged apart from the file's other outputs: %v", tail.Operator, why))
}

// judgeTails makes the calls of a plan that passed again, for each tail. It returns the first that fails, if any does.
func (v *verification) judgeTails(ctx context.Context, logits *trial.Plan, rows int) (*trial.Plan, trial.Outcome, error) {
	passed := []*trial.Plan{logits}
	for _, tail := range v.tails {
		if tail.leftOff {
			continue
		}
		p := logits.WithTail(tail.Head, tail.file, tail.Labels)
		outcome, err := v.runner.Run(ctx, p)
		if err != nil {
			return nil, outcome, err
		}
		// The nodes that turn a label into a row of numbers are ffcheck's, so an engine may fairly lack them.
		if f := outcome.Failure; tail.Labels != nil && f != nil && f.AtLoad && !trial.Fatal(f.Symptom) {
			v.note(labelsNotJudged)
			v.leaveOff(tail.Operator, "the evaluator cannot run the model with its label cast to a number: "+f.Message)
			tail.leftOff = true
			continue
		}
		if tail.rows += rows; tail.Labels != nil {
			outcome.Outputs = tail.countLabels(p.Wanted()[:rows])
		}
		if v.add(&property{}, p, outcome, false); outcome.Failure != nil {
			return p, outcome, nil
		}
		passed = append(passed, p)
		if p = v.joined(tail, passed); p != nil { // each part has been counted
			if outcome, err = v.runner.Run(ctx, p); err != nil || outcome.Failure != nil {
				return p, outcome, err
			}
		}
	}
	return logits, trial.Outcome{}, nil
}

// joined returns the plan for a tail beside the earlier outputs, or nil if there is none. The first that passed is the logits'.
func (v *verification) joined(tail *sentTail, passed []*trial.Plan) *trial.Plan {
	if tail.together == nil {
		return nil
	}
	var parts []*trial.Plan
	for _, output := range tail.together.Outputs {
		i := slices.IndexFunc(passed, func(p *trial.Plan) bool { return p.Rules.File.Output == output.Name })
		if i < 0 {
			v.judgedApart(tail, "one of them was left off")
			return nil
		}
		parts = append(parts, passed[i])
	}
	if tail.repeated == nil {
		tail.repeated = edit.OutputsRepeated(passed[0].Case.Network, len(parts))
	}
	return passed[0].Joined(parts, tail.together, tail.repeated)
}

func outputNames(file *spec.ONNXFile) string {
	var names []string
	for _, output := range file.Outputs {
		names = append(names, fmt.Sprintf("%.80q", output.Name))
	}
	return strings.Join(names, ", ")
}

// countLabels counts each label once. Where logits tie, either label is right, so there is nothing to judge.
func (t *sentTail) countLabels(wanted [][]judge.Interval) (outputs result.Outputs) {
	for _, want := range wanted {
		if want[0].Radius == 0 {
			outputs.Judged++
		} else {
			t.undecided++
		}
	}
	return outputs
}

func (v *verification) reportTails() {
	if len(v.tails) > 0 {
		v.summary.Judged = []string{"logits"}
	}
	for _, tail := range v.tails {
		name := string(tail.Head)
		if tail.Labels != nil {
			name = "labels"
		}
		if tail.rows > tail.undecided && !slices.Contains(v.summary.Judged, name) {
			v.summary.Judged = append(v.summary.Judged, name)
		}
		if tail.undecided > 0 {
			v.notice(fmt.Sprintf("the label was not judged on %s, since the logits' intervals do not decide it", describe.Count(tail.undecided, "row")))
		}
	}
}
