package onnx

import (
	"encoding/binary"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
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

// realTensor holds the rows, one after another.
func realTensor(dataType int, dims []int, rows ...[]float64) (m protoMessage) {
	for _, n := range dims {
		m = m.integer(tensorDims, n)
	}
	raw := make([]byte, 0, 8*len(rows)*len(rows[0]))
	for _, row := range rows {
		for _, x := range row {
			if dataType == dataFloat {
				raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(x)))
			} else {
				raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(x))
			}
		}
	}
	return m.integer(tensorDataType, dataType).bytes(tensorRawData, raw)
}

func indexTensor(i int) protoMessage {
	raw := binary.LittleEndian.AppendUint64(nil, uint64(i))
	return protoMessage{}.integer(tensorDims, 1).integer(tensorDataType, dataInt64).bytes(tensorRawData, raw)
}

// matrixInfo declares a value of shape [batch, width].
func (e *exporter) matrixInfo(name string, batch, width int) protoMessage {
	rows := protoMessage{}.text(dimensionParam, "batch")
	if batch > 0 {
		rows = protoMessage{}.integer(dimensionValue, batch)
	}
	shape := protoMessage{}.bytes(shapeDim, rows).bytes(shapeDim, protoMessage{}.integer(dimensionValue, width))
	tensor := protoMessage{}.integer(typeTensorElemType, e.dataType).bytes(typeTensorShape, shape)
	return protoMessage{}.text(valueInfoName, name).bytes(valueInfoType, protoMessage{}.bytes(typeTensor, tensor))
}

func (e *exporter) model(batch, d, r int) []byte {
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
	graph = graph.bytes(graphInput, e.matrixInfo(exportedInput, batch, d)).bytes(graphOutput, e.matrixInfo(exportedOutput, batch, r))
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
