package props

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A sentTail is a classifier's probabilities or labels, as the evaluator is asked for them.
type sentTail struct {
	trial.Answer
	operator string
	// file is nil if the evaluator gets the network and the head.
	file *spec.ONNXFile
	// together, if set, has the earlier outputs too, as the user's file does.
	together *spec.ONNXFile
	// wanted has the rows that it answered, and undecided counts those whose logits are too close to show the label.
	wanted    [][]judge.Interval
	undecided int
	leftOff   bool
}

const (
	labelsNotJudged        = "the labels were not judged"
	probabilitiesNotJudged = "the probabilities were not judged"
)

func (v *verification) leaveOff(operator string, why any) {
	v.notice(fmt.Sprintf("left off the final %s, which is not judged: %v", operator, why))
}

// wholePart returns a tail as a part of the network's outputs, even if it takes them all.
func wholePart(tail onnx.Tail, network spec.Network) onnx.Part {
	if tail.Part != nil {
		return *tail.Part
	}
	_, r := network.Dims()
	return onnx.Part{Tail: tail, To: r}
}

func answerOf(part onnx.Part) trial.Answer {
	return trial.Answer{From: part.From, To: part.To, Head: part.Head, Labels: part.Labels}
}

func (v *verification) prepareTails(tails []onnx.Tail) {
	for _, tail := range tails {
		switch part := wholePart(tail, v.template.Network); {
		case v.summary.OwnFile || part.Head == "" && part.Labels == nil:
			v.prepareOwnTail(part)
		case part.Labels != nil:
			v.leaveOff(tail.Operator, "only an evaluator that gets the file gives labels")
		case tail.Part != nil:
			v.leaveOff(tail.Operator, "it takes only some of the outputs, which needs an evaluator that gets the file")
		case !slices.Contains(v.declared.Heads, tail.Head):
			v.leaveOff(tail.Operator, "the evaluator does not declare the head "+tail.Head)
		default:
			v.tails = append(v.tails, &sentTail{Answer: answerOf(part), operator: tail.Operator})
		}
	}
}

func (v *verification) prepareOwnTail(tail onnx.Part) {
	file, err := tail.File(v.declared)
	unheld := slices.IndexFunc(tail.Labels, func(label float64) bool { return v.declared.Precision.Round(label) != label })
	switch {
	case err != nil:
		v.leaveOff(tail.Operator, err)
		if v.summary.OwnFile && (tail.Head == "" && tail.Labels == nil || errors.Is(err, errors.ErrUnsupported)) { // the evaluator could have run it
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
	sent := &sentTail{Answer: answerOf(tail), operator: tail.Operator, file: file}
	if v.tails = append(v.tails, sent); tail.Together != nil {
		if sent.together, err = tail.Together(v.declared); err != nil {
			v.judgedApart(sent, err)
		}
	}
}

func (v *verification) judgedApart(tail *sentTail, why any) {
	tail.together = nil
	v.notice(fmt.Sprintf("the final %s was only judged apart from the file's other outputs: %v", tail.operator, why))
}

// judgeTails makes the calls of a plan that passed again, for each tail. It returns the first that fails, if any does.
func (v *verification) judgeTails(ctx context.Context, logits *trial.Plan, rows int) (*trial.Plan, trial.Outcome, error) {
	passed := map[string]trial.Answer{}
	for i, answer := range v.valuesInFile() {
		passed[logits.Rules.File.Outputs[i].Name] = answer
	}
	for _, tail := range v.tails {
		if tail.leftOff {
			continue
		}
		p := logits.Answering(tail.file, tail.Answer)
		outcome, err := v.runner.Run(ctx, p)
		if err != nil {
			return nil, outcome, err
		}
		// The nodes that turn a label into a row of numbers are ffcheck's, so an engine may fairly lack them.
		if f := outcome.Failure; tail.Labels != nil && f != nil && f.AtLoad && !trial.Fatal(f.Symptom) {
			v.note(labelsNotJudged)
			v.leaveOff(tail.operator, "the evaluator cannot run the model with its label cast to a number: "+f.Message)
			tail.leftOff = true
			continue
		}
		wanted := p.Wanted()[:rows]
		if tail.wanted = append(tail.wanted, wanted...); tail.Labels != nil {
			outcome.Outputs = tail.countLabels(wanted)
		}
		if v.add(&property{}, p, outcome, false); outcome.Failure != nil {
			return p, outcome, nil
		}
		if tail.file != nil {
			passed[tail.file.Output] = tail.Answer
		}
		if p = v.joined(logits, tail, passed); p != nil { // each part has been counted
			if outcome, err = v.runner.Run(ctx, p); err != nil || outcome.Failure != nil {
				return p, outcome, err
			}
		}
	}
	return logits, trial.Outcome{}, nil
}

// joined returns the plan for a tail beside the outputs that have passed, or nil if there is none.
func (v *verification) joined(logits *trial.Plan, tail *sentTail, passed map[string]trial.Answer) *trial.Plan {
	if tail.together == nil {
		return nil
	}
	var answers []trial.Answer
	for _, output := range tail.together.Outputs {
		answer, ok := passed[output.Name]
		if !ok {
			v.judgedApart(tail, "one of them was left off")
			return nil
		}
		answers = append(answers, answer)
	}
	return logits.Answering(tail.together, answers...)
}

// valuesInFile returns the share of the network's outputs that each tensor of the file has, or nil if they do not add up to those.
func (v *verification) valuesInFile() (answers []trial.Answer) {
	if v.modelRules.File == nil {
		return nil
	}
	end := 0
	for _, output := range v.modelRules.File.Outputs {
		size := 1
		for _, n := range output.Shape {
			size *= max(n, -n)
		}
		size /= max(v.modelRules.FileBatch, 1)
		answers, end = append(answers, trial.Answer{From: end, To: end + size}), end+size
	}
	if _, r := v.template.Network.Dims(); end != r {
		return nil
	}
	return answers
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

// seekOtherLabels gives a last row to each label that is the same for all generated rows, if a multiple of an early one has another.
func (v *verification) seekOtherLabels(j judge.Judge) {
	const early = 16
	free := v.rows[min(len(v.rows), early):]
	for _, tail := range v.tails {
		if tail.Labels == nil || len(free) == 0 {
			continue
		}
		classOf := func(row []float64) int {
			y, err := reference.Eval(v.template.Network, row)
			if err != nil { // the row has overflowed
				return -1
			}
			return slices.Index(y[tail.From:tail.To], slices.Max(y[tail.From:tail.To]))
		}
		usual := classOf(v.rows[1])
		differs := func(row []float64) bool { return classOf(row) != usual }
		if slices.ContainsFunc(v.rows[2:], differs) {
			continue
		}
		var multiples [][]float64
		for _, factor := range []float64{-1, 4, -4, 16, -16, 256, -256} {
			for _, row := range edit.CloneRows(v.rows[1:early]) {
				for k := range row {
					row[k] = v.declared.Precision.Round(factor * row[k])
				}
				multiples = append(multiples, row)
			}
		}
		if i := slices.IndexFunc(multiples, func(row []float64) bool { return differs(row) && isBounded(j, row) }); i >= 0 {
			free[len(free)-1], free = multiples[i], free[:len(free)-1]
		}
	}
}

func isBounded(j judge.Judge, row []float64) bool {
	if slices.ContainsFunc(row, func(x float64) bool { return math.IsInf(x, 0) }) {
		return false
	}
	outputs := j.Outputs(row)
	return outputs != nil && outputs[0].Bounded()
}

// noteConstantTails is for rows that all fall in one class, as those of a rare event's detector do.
func (v *verification) noteConstantTails() {
	for _, tail := range v.tails {
		if len(tail.wanted) > 1 && !judge.TellsRowsApart(tail.wanted) {
			v.note("one answer of the final " + tail.operator + " would pass for every row: give rows of several classes")
		}
	}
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
		if len(tail.wanted) > tail.undecided && !slices.Contains(v.summary.Judged, name) {
			v.summary.Judged = append(v.summary.Judged, name)
		}
		if tail.undecided > 0 {
			v.notice(fmt.Sprintf("the label was not judged on %s, since the logits' intervals do not decide it", describe.Count(tail.undecided, "row")))
		}
	}
}
