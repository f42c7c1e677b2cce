package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// A Tail is what one of a file's outputs makes of the imported network's outputs: probabilities, or a label.
type Tail struct {
	// Operator is the one that makes it, such as Softmax or ArgMax.
	Operator string
	// Head is applied to each row first, if it is set.
	Head spec.Head
	// Labels, if set, has one for each output. The tail gives that of the largest.
	Labels []float64
	// File is like [Imported.File], for the model up to the end of the tail. A label comes once for each of the network's outputs.
	// It always fails for a tail that has neither Head nor Labels, and says why.
	File func(spec.Info) (*spec.ONNXFile, error)
	// WithLogits is set if the network's own outputs are an output of the file too. It is like File with two: those, and then the tail's.
	WithLogits func(spec.Info) (*spec.ONNXFile, error)
}

const quantizedSoftmax = "com.microsoft.QLinearSoftmax"

var headsByOperator = map[string]spec.Head{
	headOperators[spec.Softmax]: spec.Softmax, headOperators[spec.LogSoftmax]: spec.LogSoftmax, quantizedSoftmax: spec.Softmax,
}

// tails returns one for each operator that a tail's values come from, probabilities first.
func (im *importer) tails(s *sender, results []named) (tails []Tail) {
	var labels []Tail
	seen := map[*nodeProto]bool{}
	for _, name := range im.model.outputNames() {
		t := im.values[name].tail
		if t == nil {
			continue
		}
		logits := s.outputsOf([]named{t.before})[0]
		for _, stage := range im.stagesOf(im.tailNodes(name, t.before.name), logits) {
			if seen[stage.start] {
				continue
			}
			seen[stage.start] = true
			if len(results) > 1 {
				stage.err = errors.New("it takes only some of the model's outputs")
			}
			tail := Tail{stage.start.plainOperator(), stage.head, stage.labels, s.fileFor(stage.end), s.fileFor(logits, stage.end)}
			if stage.err != nil {
				refuse := func(spec.Info) (*spec.ONNXFile, error) { return nil, stage.err }
				tail = Tail{Operator: tail.Operator, File: refuse, WithLogits: refuse}
			}
			if !slices.ContainsFunc(im.model.outputNames(), func(name string) bool { return im.values[name] == t.before.value }) {
				tail.WithLogits = nil
			}
			if tail.Labels != nil {
				labels = append(labels, tail)
			} else {
				tails = append(tails, tail)
			}
		}
	}
	return append(tails, labels...)
}

// tailNodes returns the nodes that lead from the value first to the output last, in order.
func (im *importer) tailNodes(last, first string) (chain []*nodeProto) {
	for _, n := range slices.Backward(im.model.nodesFor([]string{last})) {
		if last == first || !slices.Contains(n.outputs, last) {
			continue
		}
		if chain, last = append(chain, n), n.inputs[0]; slices.Contains(labelLookUps, n.operator) {
			last = n.inputs[1]
		}
	}
	slices.Reverse(chain)
	return chain
}

// A stage is a part of a tail: a Softmax or an ArgMax, and what follows it for as long as rows of numbers can carry the result.
type stage struct {
	start  *nodeProto
	head   spec.Head
	labels []float64
	end    sentOutput
	err    error
}

func (im *importer) stagesOf(chain []*nodeProto, logits sentOutput) (stages []stage) {
	defer func() { im.node = nil }()
	current, open := stage{end: logits}, true
	for _, im.node = range chain {
		head, isHead := headsByOperator[im.node.operator]
		if !isHead && im.node.operator != "ArgMax" {
			if open = open && im.extend(&current); open && len(stages) > 0 {
				stages[len(stages)-1] = current
			}
			continue
		}
		next := stage{start: im.node, head: current.head, end: current.end}
		switch next.end.name = im.node.outputs[0]; {
		case !open || current.labels != nil || isHead && current.head != "" || current.end.shape == nil:
			next.err = errors.New("ffcheck cannot follow the operators before it")
		case !im.takesWholeRows(current.end.shape):
			next.err = fmt.Errorf("%v does not run along each whole row", im.node)
		case isHead:
			next.head = head
		default:
			next.end.shape, next.end.isLabel = nil, true
			for i := range logits.size {
				next.labels = append(next.labels, float64(i))
			}
		}
		current, open, stages = next, next.err == nil, append(stages, next)
	}
	return stages
}

// takesWholeRows reports whether the node, a Softmax or an ArgMax, compares all the numbers of one row and no others.
func (im *importer) takesWholeRows(shape []int) bool {
	axis, flattens := im.whole("axis", -1), false
	if im.node.operator == "ArgMax" {
		axis = im.whole("axis", 0)
	} else if im.isBeforeOpset(13) {
		axis, flattens = im.whole("axis", 1), true
	}
	if axis < 0 {
		axis += len(shape)
	}
	if axis < 0 || axis >= len(shape) || axis == 0 && im.batch > 1 {
		return false
	}
	return shape[axis] == product(shape) || flattens && product(shape[:axis]) == 1
}

// extend takes the node into the stage, if its result is still known.
func (im *importer) extend(s *stage) bool {
	operand := func(i int) (v *value) {
		if catch(func() { v = im.constantOperand(i) }) != nil {
			return &value{}
		}
		return v
	}
	switch im.node.operator {
	case "Identity":
	case "Cast":
		to := im.whole("to", 0)
		if to != s.end.dataType && s.labels == nil || !isReal(to) && to != dataInt32 && to != dataInt64 {
			return false
		}
	case "Reshape": // one that fixes the batch would refuse most calls
		sizes := operand(1).numbers
		if len(sizes) == 0 || im.batch == dynamicBatch && sizes[0] > 0 && sizes[0] != dynamicBatch {
			return false
		}
		if flat := len(sizes) == 2 && sizes[1] == float64(s.end.size) && slices.Equal(s.end.shape, []int{1, s.end.size}); !flat {
			s.end.shape = nil
		}
	case "Flatten", "Squeeze", "Unsqueeze":
		s.end.shape = nil
	case "Gather", "ai.onnx.ml.ArrayFeatureExtractor":
		classes := operand(0)
		inexact := func(x float64) bool { return x != math.Trunc(x) || math.Abs(x) > 1<<24 }
		outside := func(i float64) bool { return i < 0 || i >= float64(len(classes.numbers)) }
		if s.labels == nil || len(classes.shape) != 1 || slices.ContainsFunc(classes.numbers, inexact) || slices.ContainsFunc(s.labels, outside) {
			return false
		}
		s.labels = slices.Clone(s.labels)
		for k, i := range s.labels {
			s.labels[k] = classes.numbers[int(i)]
		}
	default:
		return false
	}
	s.end.name = im.node.outputs[0]
	return true
}
