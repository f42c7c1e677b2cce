package onnx

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/ffcheck/spec"
)

// A sender makes a user's model into files that the protocol can carry. It makes each when asked, since they can be large.
type sender struct {
	im        *importer
	precision spec.Precision
	inputs    []spec.ONNXTensor
	batch     int // -1 if it is dynamic
	// leavesOut says that a converted file has outputs that are never sent.
	leavesOut bool
	// flaw is one of a converted file that a rewrite could mend.
	flaw error
	// err says why no evaluator's answers could be judged.
	err error

	mutex sync.Mutex // guards im
}

// A sentOutput is a value of the model that an evaluator is to return.
type sentOutput struct {
	name     string
	dataType int
	// shape is that of one row, with its share of axis 0. It is nil if only size is known.
	shape []int
	size  int
	// isLabel marks one number for each row, of any type. It is sent size times over, since a reply has a number for each logit.
	isLabel bool
}

// ownSender returns the sender of the model that was imported.
func (im *importer) ownSender(precision spec.Precision) *sender {
	s := &sender{im: im, precision: precision, batch: im.batch}
	if s.batch == dynamicBatch {
		s.batch = -1
	}
	for _, input := range im.inputs {
		if s.inputs = append(s.inputs, s.tensor(input.name, input.shape)); input.dataType != dataTypes[precision] {
			s.err = s.widerEnds()
		}
	}
	switch {
	case im.overflows != nil:
		s.err = fmt.Errorf("its %v may overflow where the activation that it spells does not", im.overflows)
	case im.rounds != nil:
		s.err = fmt.Errorf("the weights from its %v depend on the order of the engine's sums", im.rounds)
	}
	return s
}

func (s *sender) widerEnds() error {
	return fmt.Errorf("it computes in %s, but its input or output is wider%.0w", s.precision, errors.ErrUnsupported)
}

// tensor gives the shape of one row its batch.
func (s *sender) tensor(name string, row []int) spec.ONNXTensor {
	shape := append([]int{}, row...)
	if len(shape) > 0 {
		shape[0] *= s.batch
	}
	return spec.ONNXTensor{Name: name, Shape: shape}
}

func (*sender) outputsOf(results []named) (outputs []sentOutput) {
	for _, r := range results {
		outputs = append(outputs, sentOutput{name: r.name, dataType: r.dataType, shape: append([]int{}, r.shape...), size: len(r.vertices)})
	}
	return outputs
}

// fileFor returns a function like [Imported.File], for the model with these outputs.
func (s *sender) fileFor(outputs ...sentOutput) func(spec.Info) (*spec.ONNXFile, error) {
	return func(info spec.Info) (file *spec.ONNXFile, err error) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		defer func(spent int) { s.im.spent = spent }(s.im.spent)
		err = catch(func() {
			s.checkEnds(outputs, info)
			file = s.file(outputs, info)
		})
		return file, err
	}
}

func (s *sender) checkEnds(outputs []sentOutput, info spec.Info) {
	opset, names := s.im.model.opsets[""], map[string]bool{}
	for _, output := range outputs {
		if names[output.name] = true; !output.isLabel && output.dataType != dataTypes[s.precision] {
			panic(refusal{s.widerEnds()})
		}
	}
	switch {
	case (len(s.inputs) > 1 || len(outputs) > 1) && !info.Tensors:
		panic(refusal{errors.New("it has several inputs or outputs, and the evaluator does not declare tensors")})
	case len(names) < len(outputs):
		panic(refusal{errors.New("it lists an output twice")})
	case s.err != nil:
		panic(refusal{s.err})
	case info.Precision != s.precision:
		s.im.refuse("it computes in %s, and the evaluator declares %s", s.precision, info.Precision)
	case len(info.Opsets) > 0 && !slices.Contains(info.Opsets, opset):
		s.im.refuse("it has opset %d, which the evaluator does not declare", opset)
	}
}

// travels reports whether the evaluator can cut the output into rows as it is.
func (s *sender) travels(o sentOutput, tensors bool) bool {
	if tensors {
		return o.shape != nil && (s.batch == 1 || len(o.shape) > 0 && o.shape[0] == 1)
	}
	return len(o.shape) > 1 && o.shape[0] == 1
}

// file rewrites the model only if it must.
func (s *sender) file(outputs []sentOutput, info spec.Info) *spec.ONNXFile {
	im, nodes, added := s.im, s.im.model.nodes, []*nodeProto{}
	file := &spec.ONNXFile{Bytes: im.model.data, Input: s.inputs[0].Name, Shape: slices.Clone(s.inputs[0].Shape), Rewritten: len(im.externalFiles) > 0 || im.model.trimmed}
	file.HeldAxes, file.LeavesOut = slices.Clone(im.heldAxes), s.leavesOut
	var names []string
	var sent []spec.ONNXTensor
	for _, o := range outputs {
		names, sent = append(names, o.name), append(sent, s.tensor(o.name, o.shape))
		file.Rewritten = file.Rewritten || !s.travels(o, info.Tensors)
	}
	if file.Rewritten = file.Rewritten || !slices.Equal(names, im.model.outputNames()); file.Rewritten {
		if s.flaw != nil {
			panic(refusal{s.flaw})
		}
		nodes = im.model.inFileOrder(im.model.nodesFor(names))
		var declared []valueInfoProto
		for i, o := range outputs {
			if own, ok := im.model.ownOutput(o.name); ok && s.travels(o, info.Tensors) {
				declared = append(declared, own)
				continue
			}
			more, name := s.asMatrix(o)
			added, sent[i] = append(added, more...), s.tensor(name, []int{1, o.size})
			matrix := (&exporter{dataType: dataTypes[s.precision]}).matrixInfo(name, s.batch, o.size)
			declared = append(declared, valueInfoProto{name: name, whole: protoMessage{}.bytes(graphOutput, matrix)})
		}
		file.Bytes = im.rewrite(slices.Concat(nodes, added), s.inputs, declared)
	}
	if operator, ok := firstUndeclared(nodes, info); ok {
		im.refuse("it has the operator %.80q, which the evaluator does not declare", operator)
	} else if operator, ok := firstUndeclared(added, info); ok {
		im.refuse("to give rows of numbers it needs the operator %q, which the evaluator does not declare%.0w", operator, errors.ErrUnsupported)
	}
	if file.Output = sent[0].Name; info.Tensors {
		file.Inputs, file.Outputs = slices.Clone(s.inputs), sent
	}
	return file
}

func firstUndeclared(nodes []*nodeProto, info spec.Info) (string, bool) {
	for _, operator := range slices.Sorted(slices.Values(operatorsOf(nodes))) {
		if len(info.Operators) > 0 && !slices.Contains(info.Operators, operator) {
			return operator, true
		}
	}
	return "", false
}
