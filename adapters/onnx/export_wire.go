package onnx

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"example.com/ffcheck/spec"
)

// A protoMessage is a protobuf message being written. Each method appends a field.
type protoMessage []byte

func (m protoMessage) integer(field protowire.Number, n int) protoMessage {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m protoMessage) bytes(field protowire.Number, b []byte) protoMessage {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m protoMessage) text(field protowire.Number, values ...string) protoMessage {
	for _, s := range values {
		m = protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), s)
	}
	return m
}

func newAttribute(name string, kind int) protoMessage {
	return protoMessage{}.text(attributeName, name).integer(attributeType, kind)
}

func intAttribute(name string, n int) protoMessage {
	return newAttribute(name, kindInt).integer(attributeInt, n)
}

func floatAttribute(name string, x float64) protoMessage {
	m := protowire.AppendTag(newAttribute(name, kindFloat), attributeFloat, protowire.Fixed32Type)
	return protowire.AppendFixed32(m, math.Float32bits(float32(x)))
}

func intsAttribute(name string, values []int) protoMessage {
	m := newAttribute(name, kindInts)
	for _, n := range values {
		m = m.integer(attributeInts, n)
	}
	return m
}

func newTensor(dataType int, dims []int) (m protoMessage) {
	for _, n := range dims {
		m = m.integer(tensorDims, n)
	}
	return m.integer(tensorDataType, dataType)
}

// realTensor holds the rows, one after another.
func realTensor(dataType int, dims []int, rows ...[]float64) protoMessage {
	return newTensor(dataType, dims).bytes(tensorRawData, packed(dataType, rows))
}

// typedTensor is like realTensor, with the numbers in the field of their type.
func typedTensor(dataType int, dims []int, rows ...[]float64) protoMessage {
	switch dataType {
	case dataFloat:
		return newTensor(dataType, dims).bytes(tensorFloatData, packed(dataType, rows))
	case dataDouble:
		return newTensor(dataType, dims).bytes(tensorDoubleData, packed(dataType, rows))
	}
	var data []byte
	for _, x := range slices.Concat(rows...) {
		if isHalf(dataType) {
			x = float64(halfBits(dataType, x))
		}
		data = protowire.AppendVarint(data, uint64(int64(x)))
	}
	return newTensor(dataType, dims).bytes(tensorInt32Data, data)
}

func packed(dataType int, rows [][]float64) []byte {
	raw := make([]byte, 0, elementBytes[dataType]*len(rows)*len(rows[0]))
	for _, row := range rows {
		for _, x := range row {
			switch dataType {
			case dataFloat:
				raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(x)))
			case dataDouble:
				raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(x))
			case dataFloat16, dataBFloat16:
				raw = binary.LittleEndian.AppendUint16(raw, halfBits(dataType, x))
			case dataInt32:
				raw = binary.LittleEndian.AppendUint32(raw, uint32(int32(x)))
			default:
				raw = append(raw, byte(int(x)))
			}
		}
	}
	return raw
}

func integerTensor(values []int, typed bool) protoMessage {
	field, add := protowire.Number(tensorRawData), binary.LittleEndian.AppendUint64
	if typed {
		field, add = tensorInt64Data, protowire.AppendVarint
	}
	var data []byte
	for _, n := range values {
		data = add(data, uint64(n))
	}
	return newTensor(dataInt64, []int{len(values)}).bytes(field, data)
}

// matrixInfo declares a value of shape [batch, width].
func (e *exporter) matrixInfo(name string, batch, width int) protoMessage {
	return e.tensorInfo(name, []int{batch, width})
}

// tensorInfo declares a value. A size that is not positive is the batch.
func (e *exporter) tensorInfo(name string, sizes []int) protoMessage {
	var shape protoMessage
	for _, n := range sizes {
		if n > 0 {
			shape = shape.bytes(shapeDim, protoMessage{}.integer(dimensionValue, n))
		} else {
			shape = shape.bytes(shapeDim, protoMessage{}.text(dimensionParam, "batch"))
		}
	}
	tensor := protoMessage{}.integer(typeTensorElemType, e.dataType).bytes(typeTensorShape, shape)
	return protoMessage{}.text(valueInfoName, name).bytes(valueInfoType, protoMessage{}.bytes(typeTensor, tensor))
}

func (e *exporter) model() []byte {
	var graph, node protoMessage
	for i, n := range e.nodes {
		node = node[:0].text(nodeInput, n.inputs...).text(nodeOutput, n.outputs...).
			text(nodeName, n.operator+"_"+strconv.Itoa(i)).text(nodeOpType, n.operator)
		for _, attribute := range n.attributes {
			node = node.bytes(nodeAttribute, attribute)
		}
		graph = graph.bytes(graphNode, node)
	}
	graph = graph.text(graphName, "network")
	for _, tensor := range e.initializers {
		graph = graph.bytes(graphInitializer, tensor)
	}
	for _, input := range e.inputs {
		graph = graph.bytes(graphInput, e.tensorInfo(input.Name, input.Shape))
	}
	for _, initializer := range e.listed {
		graph = graph.bytes(graphInput, initializer)
	}
	for _, output := range e.outputs {
		graph = graph.bytes(graphOutput, e.tensorInfo(output.Name, output.Shape))
	}
	for _, n := range e.nodes {
		if n.width > 0 && !slices.ContainsFunc(e.outputs, func(t spec.ONNXTensor) bool { return t.Name == n.outputs[0] }) {
			graph = graph.bytes(graphValueInfo, e.tensorInfo(n.outputs[0], e.shape(e.batch, n.width)))
		}
	}
	return protoMessage{}.integer(modelIRVersion, irVersionFor(e.Opset)).text(modelProducerName, "ffcheck").
		bytes(modelOpsetImport, protoMessage{}.text(opsetDomain, "").integer(opsetVersion, e.Opset)).bytes(modelGraph, graph)
}

// irVersionFor returns the version of the format that came with an opset: engines refuse any newer than they know.
func irVersionFor(opset int) int {
	version := 4 // the first in which initializers need not be inputs
	for _, first := range []int{10, 11, 12, 15, 19, 21, 23, 24, 25} {
		if opset >= first {
			version++
		}
	}
	return version
}
