package props

import (
	"context"
	"fmt"
	"slices"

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
	// withLogits, if set, has them as an output too, as the user's file does.
	withLogits *spec.ONNXFile
	// twice is the network of such a row, once it has been needed.
	twice spec.Network
	// rows counts those that it answered, and undecided those whose logits are too close to show the label.
	rows, undecided int
	leftOff         bool
}

const (
	labelsNotJudged        = "the labels were not judged"
	probabilitiesNotJudged = "the probabilities were not judged"
)

func (v *verification) leaveOff(tail onnx.Tail, why any) {
	v.notice(fmt.Sprintf("left off the final %s, which is not judged: %v", tail.Operator, why))
}

func (v *verification) prepareTails(tails []onnx.Tail) {
	for _, tail := range tails {
		switch {
		case v.summary.OwnFile || tail.Head == "" && tail.Labels == nil:
			if file, err := tail.File(v.declared); err != nil {
				v.leaveOff(tail, err)
				if v.summary.OwnFile && tail.Head == "" && tail.Labels == nil { // the evaluator could have run it
					v.note("the final " + tail.Operator + " was not judged")
				}
			} else {
				v.tails = append(v.tails, &sentTail{Tail: tail, file: file, withLogits: v.withLogits(tail)})
			}
		case tail.Labels != nil:
			v.leaveOff(tail, "only an evaluator that gets the file gives labels")
		case !slices.Contains(v.declared.Heads, tail.Head):
			v.leaveOff(tail, "the evaluator does not declare the head "+tail.Head)
		default:
			v.tails = append(v.tails, &sentTail{Tail: tail})
		}
	}
}

func (v *verification) withLogits(tail onnx.Tail) *spec.ONNXFile {
	if tail.WithLogits == nil || tail.Labels != nil {
		return nil
	}
	file, err := tail.WithLogits(v.declared)
	if err != nil {
		v.notice(fmt.Sprintf("the logits and the final %s were only judged apart: %v", tail.Operator, err))
	}
	return file
}

// judgeTails makes the calls of a plan that passed again, for each tail. It returns the first that fails, if any does.
func (v *verification) judgeTails(ctx context.Context, logits *trial.Plan, rows int) (*trial.Plan, trial.Outcome, error) {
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
			v.leaveOff(tail.Tail, "the evaluator cannot run the model with its label cast to a number: "+f.Message)
			tail.leftOff = true
			continue
		}
		if tail.rows += rows; tail.Labels != nil {
			outcome.Outputs = tail.countLabels(p.Wanted()[:rows])
		}
		if v.add(&property{}, p, outcome, false); outcome.Failure != nil {
			return p, outcome, nil
		}
		if tail.withLogits != nil { // both have been counted
			if tail.twice == nil {
				tail.twice = edit.OutputsTwice(logits.Case.Network)
			}
			p = p.Beside(logits, tail.withLogits, tail.twice)
			if outcome, err = v.runner.Run(ctx, p); err != nil || outcome.Failure != nil {
				return p, outcome, err
			}
		}
	}
	return logits, trial.Outcome{}, nil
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
