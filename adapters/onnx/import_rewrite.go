package onnx

import (
	"slices"

	"example.com/ffcheck/spec"
)

// A rewritten file keeps all that it can of the user's, since an engine's bug may hang on any of it.

// inFileOrder puts nodes back in the order that they were written, as far as each then follows its sources.
func (m *modelProto) inFileOrder(nodes []*nodeProto) []*nodeProto {
	var names []string
	for _, n := range slices.SortedFunc(slices.Values(nodes), func(a, b *nodeProto) int { return a.index - b.index }) {
		names = append(names, n.outputs...)
	}
	return m.nodesFor(names)
}

// ownOutput returns the file's declaration of an output, if it has one.
func (m *modelProto) ownOutput(name string) (valueInfoProto, bool) {
	if i := slices.IndexFunc(m.outputs, func(v valueInfoProto) bool { return v.name == name && v.whole != nil }); i >= 0 {
		return m.outputs[i], true
	}
	return valueInfoProto{}, false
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
func (im *importer) rewrite(nodes []*nodeProto, inputs []spec.ONNXTensor, outputs []valueInfoProto) []byte {
	graph, needed := protoMessage{}.text(graphName, "network"), map[string]bool{}
	graph = append(graph, im.model.besideValues...) // a name of its own prevails
	for _, input := range inputs {
		needed[input.Name] = true
	}
	for _, output := range outputs {
		needed[output.name] = true
	}
	for _, n := range nodes {
		graph = append(graph, n.whole...)
		for _, name := range slices.Concat(n.inputs, n.outputs) {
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
	outer := slices.Concat(im.model.inputs, outputs)
	for _, declared := range outer {
		if needed[declared.name] {
			graph = append(graph, declared.whole...)
		}
	}
	for _, end := range outer { // an end may have been an inner value
		delete(needed, end.name)
	}
	for _, declared := range im.model.inner {
		if needed[declared.name] {
			graph = append(graph, declared.whole...)
		}
	}
	return protoMessage(slices.Clone(im.model.besideGraph)).bytes(modelGraph, graph)
}
