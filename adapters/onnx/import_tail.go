package onnx

import (
	"cmp"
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
	// It always fails for a tail that has neither Head nor Labels, and says why. The error wraps
	// [errors.ErrUnsupported] if ffcheck is the obstacle, as when the tail may well be a head, behind operators that it cannot follow.
	File func(spec.Info) (*spec.ONNXFile, error)
	// WithLogits is set if the network's own outputs are an output of the file too. It is like File with two: those, and then the tail's.
	WithLogits func(spec.Info) (*spec.ONNXFile, error)
	// Together is set if the tail ends in an output of the file, and so does the network or an earlier tail.
	// It is like File with all those, in the file's order. Each has the name that it has in its own File.
	Together func(spec.Info) (*spec.ONNXFile, error)
	// LeftOff is the first operator that File lacks, if the tail's output is numbers that ffcheck cannot follow to the end.
	LeftOff string
	// Part is set if the tail takes only some of the network's outputs, as a policy does beside a value. File then fails.
	Part *Part
}

// A Part is a tail as it is to the network's outputs From and up to To. Its Together has the other outputs too.
type Part struct {
	Tail
	From, To int
}

const quantizedSoftmax = "com.microsoft.QLinearSoftmax"

var headsByOperator = map[string]spec.Head{
	headOperators[spec.Softmax]: spec.Softmax, headOperators[spec.LogSoftmax]: spec.LogSoftmax, quantizedSoftmax: spec.Softmax,
}

// A placed is a value that stands for one of the file's outputs, counting from 0.
type placed struct {
	sentOutput
	place int
}

// tails returns one for each operator that a tail's values come from, and for each way from there to an output. Probabilities come first.
func (im *importer) tails(s *sender, results []named) (tails []Tail) {
	var outputs []placed
	places, starts := map[string]int{}, startsOf(results)
	for place, output := range slices.Backward(im.model.outputs) {
		places[output.name] = place
	}
	for _, output := range s.outputsOf(results) {
		if place, isOutput := places[output.name]; isOutput {
			outputs = append(outputs, placed{output, place})
		}
	}
	for _, stage := range im.stages(s) {
		tail := s.tailOf(stage)
		if stage.err == nil && stage.place >= 0 {
			if outputs = append(outputs, placed{stage.end, stage.place}); len(outputs) > 1 {
				tail.Together = s.fileInPlaces(outputs)
			}
		}
		if len(results) > 1 {
			from := starts[im.values[stage.logits.name]]
			part := &Part{Tail: tail, From: from, To: from + stage.logits.size}
			stage.err = errors.New("it takes only some of the model's outputs")
			tail = s.tailOf(stage)
			tail.Part = part
		}
		tails = append(tails, tail)
	}
	return tails
}

func (s *sender) tailOf(stage stage) Tail {
	tail := Tail{Operator: stage.start.plainOperator(), File: func(spec.Info) (*spec.ONNXFile, error) { return nil, stage.err }}
	if stage.err == nil {
		tail.Head, tail.Labels, tail.File, tail.LeftOff = stage.head, stage.labels, s.fileFor(stage.end), stage.leftOff
	}
	if stage.logits.place >= 0 {
		if tail.WithLogits = tail.File; stage.err == nil {
			tail.WithLogits = s.fileFor(stage.logits.sentOutput, stage.end)
		}
	}
	return tail
}

// fileInPlaces is like fileFor, with the outputs in the file's order.
func (s *sender) fileInPlaces(outputs []placed) func(spec.Info) (*spec.ONNXFile, error) {
	return func(info spec.Info) (*spec.ONNXFile, error) {
		var sorted []sentOutput
		for _, o := range slices.SortedFunc(slices.Values(outputs), func(a, b placed) int { return a.place - b.place }) {
			sorted = append(sorted, o.sentOutput)
		}
		return s.fileFor(sorted...)(info)
	}
}

// stages returns those that end an output's tail, and those on the way whose operator starts none of these.
func (im *importer) stages(s *sender) []stage {
	var last, earlier, kept []stage
	names := im.model.outputNames()
	im.spans = map[int]span{}
	for place, output := range im.model.outputs {
		t := im.values[output.name].tail
		if t == nil {
			continue
		}
		logits := placed{s.outputsOf([]named{t.before})[0], slices.IndexFunc(names, func(name string) bool { return im.values[name] == t.before.value })}
		stages := im.stagesOf(im.tailNodes(output.name, t.before.name), logits)
		if n := len(stages) - 1; n >= 0 {
			if stages[n].place = place; output.dataType == dataString || output.dataType == 0 { // text or a map, for which indices and rows stand
				stages[n].leftOff = ""
			}
			im.spans[place] = stages[n].span
			last, earlier = append(last, stages[n]), append(earlier, stages[:n]...)
		}
	}
	for _, next := range slices.Concat(last, earlier) {
		same := func(other stage) bool {
			return other.start == next.start && (next.place < 0 || other.end.name == next.end.name && other.leftOff == next.leftOff)
		}
		if !slices.ContainsFunc(kept, same) {
			kept = append(kept, next)
		}
	}
	slices.SortStableFunc(kept, func(a, b stage) int {
		return cmp.Or(min(len(a.labels), 1)-min(len(b.labels), 1), a.start.index-b.start.index)
	})
	return kept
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
	logits placed
	end    sentOutput
	// place is that of the output which it stands for, or -1. leftOff is the operator that it stops short of.
	place   int
	leftOff string
	span    span
	err     error
}

// A span is how many numbers of a row a Softmax or an ArgMax compares, and how far apart they lie. It is zero if that is unknown.
type span struct{ size, stride int }

var keepShape = []string{"Identity", "Cast", "QuantizeLinear", "DequantizeLinear"}

func (im *importer) stagesOf(chain []*nodeProto, logits placed) (stages []stage) {
	defer func() { im.node = nil }()
	current, open, sameShape := stage{logits: logits, end: logits.sentOutput}, true, true
	for _, im.node = range chain {
		head, isHead := headsByOperator[im.node.operator]
		if !isHead && im.node.operator != "ArgMax" {
			if open && !im.extend(&current) {
				open, current.leftOff = false, im.node.plainOperator()
			}
			if sameShape = sameShape && (open || slices.Contains(keepShape, im.node.operator)); len(stages) > 0 {
				stages[len(stages)-1].reach(current)
			}
			continue
		}
		next := stage{start: im.node, head: current.head, logits: logits, end: current.end, place: -1}
		if sameShape && current.end.shape != nil {
			next.span = im.spanIn(current.end.shape)
		}
		switch next.end.name = im.node.outputs[0]; {
		case next.span != span{} && next.span != span{product(current.end.shape), 1}:
			next.err = fmt.Errorf("%v does not run along each whole row", im.node)
		case !open || current.labels != nil || isHead && current.head != "" || current.end.shape == nil:
			next.err = fmt.Errorf("ffcheck cannot follow the operators before it%.0w", errors.ErrUnsupported)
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

// reach moves the stage's end on, unless that would leave a head's result in a type that no harness returns.
func (s *stage) reach(further stage) {
	if own := s.logits.dataType; s.labels == nil && s.end.dataType == own && further.end.dataType != own {
		s.leftOff = "Cast"
	} else {
		*s = further
	}
}

// spanIn returns that of the node, for an operand of that shape. The stride is -1 if it runs along the batch, or no axis.
func (im *importer) spanIn(shape []int) span {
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
		return span{1, -1}
	} else if flattens {
		return span{product(shape[axis:]), 1}
	} else if shape[axis] == 1 {
		return span{1, 1}
	}
	return span{shape[axis], product(shape[axis+1:])}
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
		if own := s.logits.dataType; s.labels == nil && (to == own || to == dataFloat && isHalf(own)) { // a converter may keep a head in float32
			s.end.dataType = to
		} else if s.labels == nil || !isReal(to) && to != dataInt32 && to != dataInt64 {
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
		indices := make([]float64, len(classes.numbers))
		for i := range indices {
			indices[i] = float64(i)
		}
		if len(classes.shape) != 1 || !s.lookUp(indices, classes.numbers) {
			return false
		}
	case "ai.onnx.ml.LabelEncoder":
		if !s.lookUp(im.attribute("keys_int64s").numbers, slices.Concat(im.attribute("values_int64s").numbers, im.attribute("values_floats").numbers)) {
			return false
		}
	default:
		return false
	}
	s.end.name = im.node.outputs[0]
	return true
}

// lookUp replaces each label by the value of its key. It does nothing unless each has one, which is a whole number that a float32 holds.
func (s *stage) lookUp(keys, values []float64) bool {
	if s.labels == nil || len(keys) != len(values) {
		return false
	}
	table := map[float64]float64{}
	for i, key := range keys {
		table[key] = values[i]
	}
	var labels []float64
	for _, key := range s.labels {
		label, ok := table[key]
		if !ok || len(table) < len(keys) || label != math.Trunc(label) || math.Abs(label) > 1<<24 {
			return false
		}
		labels = append(labels, label)
	}
	s.labels = labels
	return true
}
