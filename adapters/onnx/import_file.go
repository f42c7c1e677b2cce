package onnx

import (
	"errors"
	"fmt"
	"slices"

	"example.com/ffcheck/spec"
)

// ownFile returns the function behind [Imported.File].
func (im *importer) ownFile(results []named, hasTail bool, precision spec.Precision) func(spec.Info) (*spec.ONNXFile, error) {
	file, used, err := im.sendable(results, hasTail, precision)
	opset := im.model.opsets[""]
	return func(info spec.Info) (*spec.ONNXFile, error) {
		switch {
		case err != nil:
			return nil, err
		case info.Precision != precision:
			return nil, fmt.Errorf("it computes in %s, and the evaluator declares %s", precision, info.Precision)
		case len(info.Opsets) > 0 && !slices.Contains(info.Opsets, opset):
			return nil, fmt.Errorf("it has opset %d, which the evaluator does not declare", opset)
		}
		for _, operator := range used {
			if len(info.Operators) > 0 && !slices.Contains(info.Operators, operator) {
				return nil, fmt.Errorf("it has the operator %.80q, which the evaluator does not declare", operator)
			}
		}
		return file, nil
	}
}

// sendable returns the file as the protocol carries it, and the operators in it.
func (im *importer) sendable(results []named, hasTail bool, precision spec.Precision) (file *spec.ONNXFile, used []string, err error) {
	if len(im.inputs) > 1 || len(results) > 1 {
		return nil, nil, errors.New("it has several inputs or outputs, and the protocol carries one of each")
	}
	input, output := im.inputs[0], results[0]
	switch {
	case input.dataType != dataTypes[precision] || output.dataType != dataTypes[precision]:
		return nil, nil, fmt.Errorf("it computes in %s, but its input or output is wider", precision)
	case im.overflows != nil:
		return nil, nil, fmt.Errorf("its %v may overflow where the activation that it spells does not", im.overflows)
	case im.rounds != nil:
		return nil, nil, fmt.Errorf("the weights from its %v depend on the order of the engine's sums", im.rounds)
	}
	file = &spec.ONNXFile{Bytes: im.model.data, Input: input.name, Output: output.name, Shape: im.fullShape(input.value)}
	batch := im.batch
	if batch == dynamicBatch {
		file.Shape[0], batch = -1, -1
	}
	nodes, keepsRows := im.model.nodes, len(output.shape) > 1 && output.shape[0] == 1
	if hasTail || len(im.externalFiles) > 0 || !keepsRows {
		nodes = im.model.nodesFor([]string{output.name})
		if len(output.shape) != 2 || !keepsRows {
			if im.isBeforeOpset(6) {
				return nil, nil, errors.New("its output must be reshaped to rows, which needs opset 6")
			}
			file.Output += "/ffcheck_rows"
			nodes = append(nodes, im.rowNodes(output.name, file.Output, len(output.vertices))...)
		}
		declared := (&exporter{dataType: output.dataType}).matrixInfo(file.Output, batch, len(output.vertices))
		file.Bytes = im.rewrite(nodes, input.name, declared)
	}
	used = operatorsOf(nodes)
	slices.Sort(used)
	return file, slices.Compact(used), nil
}

// rowNodes reshape a value to a matrix with r columns.
func (im *importer) rowNodes(from, to string, r int) (nodes []*nodeProto) {
	add := func(operator, output string, fields protoMessage) {
		whole := protoMessage{}.bytes(graphNode, fields.text(nodeOutput, output).text(nodeOpType, operator))
		nodes = append(nodes, &nodeProto{operator: operator, whole: whole})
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

// rewrite returns the model with only these nodes, one output, and no external data.
func (im *importer) rewrite(nodes []*nodeProto, input string, output protoMessage) []byte {
	graph, needed := protoMessage{}.text(graphName, "network"), map[string]bool{input: true}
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
	return protoMessage(slices.Clone(im.model.besideGraph)).bytes(modelGraph, graph.bytes(graphOutput, output))
}
