package onnx

import "slices"

// A harness feeds and reads tensors of its own precision. So a model that is narrower inside than at its ends loses those ends.

// trimCasts takes off the Casts that a float16 converter leaves when it keeps the types of the inputs and outputs.
func (m *modelProto) trimCasts() {
	casts, half := map[int]*nodeProto{}, 0
	for i, input := range m.inputs {
		if slices.ContainsFunc(m.initializers, func(t *tensorProto) bool { return t.name == input.name }) {
			continue
		}
		readers := m.readersOf(input.name)
		if input.dataType != dataFloat || len(readers) != 1 || !isHalf(readers[0].castsTo()) || half != 0 && readers[0].castsTo() != half {
			return
		}
		casts[i], half = readers[0], readers[0].castsTo()
	}
	if half == 0 {
		return
	}
	for i, cast := range casts {
		m.startAt(i, cast, half, m.inputs[i].dims)
	}
	widened := map[string]string{}
	for _, n := range m.nodes {
		if n.castsTo() == dataFloat {
			widened[n.outputs[0]] = n.inputs[0]
		}
	}
	for i, output := range m.outputs {
		if source, ok := widened[output.name]; ok {
			m.outputs[i].name, m.outputs[i].dataType, m.outputs[i].whole = source, half, nil
		}
	}
}

// castsTo returns 0 for any node but a Cast.
func (n *nodeProto) castsTo() int {
	for _, a := range n.attributes {
		if n.operator == "Cast" && a.name == "to" && len(a.numbers) == 1 && len(n.inputs) == 1 && len(n.outputs) == 1 {
			return wholeNumbers(a.numbers)[0]
		}
	}
	return 0
}

func (m *modelProto) readersOf(name string) (readers []*nodeProto) {
	for _, n := range m.nodes {
		if slices.Contains(n.inputs, name) {
			readers = append(readers, n)
		}
	}
	return readers
}

// startAt makes the node's result an input, in place of the i-th.
func (m *modelProto) startAt(i int, n *nodeProto, dataType int, dims []int) {
	name := n.outputs[0]
	declared := (&exporter{dataType: dataType}).tensorInfo(name, dims)
	m.inputs[i] = valueInfoProto{name, dataType, m.inputs[i].hasShape, dims, protoMessage{}.bytes(graphInput, declared)}
	n.outputs, m.trimmed = nil, true // so that no output depends on it
}

// beforeWidening returns the half that v is a Cast of, or else v. A converter puts such a Cast before each operator that lacks halves.
func (im *importer) beforeWidening(v named) named {
	if v.operator != "Cast" || !isHalf(v.operands[0].dataType) || isHalf(v.dataType) {
		return v
	}
	im.spend(len(im.model.nodes))
	for _, n := range im.model.nodes {
		if n.castsTo() != 0 && n.outputs[0] == v.name {
			return named{n.inputs[0], v.operands[0]}
		}
	}
	return v
}
