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
	return fmt.Errorf("it computes in %s, but its input or output is wider", s.precision)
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
	im, nodes := s.im, s.im.model.nodes
	file := &spec.ONNXFile{Bytes: im.model.data, Input: s.inputs[0].Name, Shape: slices.Clone(s.inputs[0].Shape), Rewritten: len(im.externalFiles) > 0 || im.model.trimmed}
	var names []string
	var sent []spec.ONNXTensor
	for _, o := range outputs {
		names, sent = append(names, o.name), append(sent, s.tensor(o.name, o.shape))
		file.Rewritten = file.Rewritten || !s.travels(o, info.Tensors)
	}
	if file.Rewritten = file.Rewritten || !slices.Equal(names, im.model.outputNames()); file.Rewritten {
		nodes = im.model.nodesFor(names)
		var declared []protoMessage
		for i, o := range outputs {
			more, name := s.asMatrix(o)
			nodes, sent[i] = append(nodes, more...), s.tensor(name, []int{1, o.size})
			declared = append(declared, (&exporter{dataType: dataTypes[s.precision]}).matrixInfo(name, s.batch, o.size))
		}
		file.Bytes = im.rewrite(nodes, s.inputs, declared)
	}
	for _, operator := range slices.Sorted(slices.Values(operatorsOf(nodes))) {
		if len(info.Operators) > 0 && !slices.Contains(info.Operators, operator) {
			im.refuse("it has the operator %.80q, which the evaluator does not declare", operator)
		}
	}
	if file.Output = sent[0].Name; info.Tensors {
		file.Inputs, file.Outputs = slices.Clone(s.inputs), sent
	}
	return file
}

// asMatrix returns the nodes that give an output one row for each input row, and the name of the result.
func (s *sender) asMatrix(o sentOutput) (nodes []*nodeProto, name string) {
	if len(o.shape) == 2 && o.shape[0] == 1 {
		return nil, o.name
	} else if s.im.isBeforeOpset(6) {
		s.im.refuse("its output must be reshaped to rows, which needs opset 6")
	}
	if name = o.name + "/ffcheck_rows"; !o.isLabel {
		return s.im.rowNodes(o.name, name, o.size), name
	}
	number, column := name+"_number", name+"_column"
	cast := protoMessage{}.text(nodeInput, o.name).bytes(nodeAttribute, intAttribute("to", dataTypes[s.precision]))
	repeat := protoMessage{}.text(nodeInput, slices.Repeat([]string{column}, o.size)...).bytes(nodeAttribute, intAttribute("axis", 1))
	nodes = append([]*nodeProto{addedNode("Cast", number, cast)}, s.im.rowNodes(number, column, 1)...)
	return append(nodes, addedNode("Concat", name, repeat)), name
}

// addedNode returns a node that the user's model does not have.
func addedNode(operator, output string, fields protoMessage) *nodeProto {
	return &nodeProto{operator: operator, whole: protoMessage{}.bytes(graphNode, fields.text(nodeOutput, output).text(nodeOpType, operator))}
}

// rowNodes reshape a value to a matrix with r columns.
func (im *importer) rowNodes(from, to string, r int) (nodes []*nodeProto) {
	add := func(operator, output string, fields protoMessage) {
		nodes = append(nodes, addedNode(operator, output, fields))
	}
	addConstant := func(output string, tensor protoMessage) {
		add("Constant", output, protoMessage{}.bytes(nodeAttribute, newAttribute("value", kindTensor).bytes(attributeTensor, tensor)))
	}
	shape := to + "_shape"
	if im.isBeforeOpset(9) { // a Constant could not hold integers
		addConstant(to+"_sizes", realTensor(dataFloat, []int{2}, []float64{-1, float64(r)}))
		add("Cast", shape, protoMessage{}.text(nodeInput, to+"_sizes").bytes(nodeAttribute, intAttribute("to", dataInt64)))
	} else {
		addConstant(shape, protoMessage{}.integer(tensorDims, 2).integer(tensorDataType, dataInt64).integer(tensorInt64Data, -1).integer(tensorInt64Data, r))
	}
	add("Reshape", to, protoMessage{}.text(nodeInput, from, shape))
	return nodes
}

// rewrite returns the model with only these nodes and outputs, and no external data.
func (im *importer) rewrite(nodes []*nodeProto, inputs []spec.ONNXTensor, outputs []protoMessage) []byte {
	graph, needed := protoMessage{}.text(graphName, "network"), map[string]bool{}
	for _, input := range inputs {
		needed[input.Name] = true
	}
	for _, n := range nodes {
		graph = append(graph, n.whole...)
		for _, name := range n.inputs {
			needed[name] = true
		}
	}
	for _, t := range im.model.initializers {
		switch {
		case !needed[t.name] || im.initializers[t.name] != t:
		case t.isExternal:
			raw := im.rawData(t)
			im.spend(len(raw) / numbersPerByte)
			inline := protoMessage{}.text(tensorName, t.name).integer(tensorDataType, t.dataType)
			for _, n := range wholeNumbers(t.dims) {
				inline = inline.integer(tensorDims, n)
			}
			graph = graph.bytes(graphInitializer, inline.bytes(tensorRawData, raw))
		default:
			graph = append(graph, t.whole...)
		}
	}
	for _, declared := range im.model.inputs {
		if needed[declared.name] {
			graph = append(graph, declared.whole...)
		}
	}
	for _, output := range outputs {
		graph = graph.bytes(graphOutput, output)
	}
	return protoMessage(slices.Clone(im.model.besideGraph)).bytes(modelGraph, graph)
}
