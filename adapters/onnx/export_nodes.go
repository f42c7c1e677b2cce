package onnx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// An exporter collects a model's nodes. Its methods take and return the names of values.
type exporter struct {
	spec.Encoding
	spelling.Picker
	operators   []string // empty for all
	tensors     bool     // the evaluator declares them
	heads       []spec.Head
	format      *arithmetic.Format
	dataType    int
	head        spec.Head
	batch, rank int // of every value; the batch is -1 unless it is fixed

	nodes           []exportedNode
	initializers    []protoMessage
	listed          []protoMessage // the initializers that are inputs too
	inputs, outputs []spec.ONNXTensor
	stored          map[string]string // the name of each tensor that may be shared, by its bytes
	computed        map[string]int    // the index of each node that may be shared, by what it computes
	names           int
	err             error
}

type exportedNode struct {
	operator        string
	inputs, outputs []string
	attributes      []protoMessage
	width           int // of its value, if value_info declares that
}

// firstOpset says when an operator, as it is written here, arrived after oldestOpset. Engines lack the float64 Clip of opset 11.
var firstOpset = map[string]int{
	"Max": 8, "Min": 8, "Erf": 9, "Sign": 9, "Where": 9, "Slice": 10,
	"QuantizeLinear": 10, "DequantizeLinear": 10, "QLinearMatMul": 10, "MatMulInteger": 10,
	"Clip": 12, "HardSwish": 14, "Mish": 18, "Gelu": 20, "Swish": 24,
}

// firstBFloat16Opset says when an operator got that type, if it was after the rest.
var firstBFloat16Opset = map[string]int{
	"LeakyRelu": 16, "PRelu": 16, "Where": 16,
	"Softplus": 22, "Elu": 22, "Sin": 22, "HardSigmoid": 22, "HardSwish": 22, "Selu": 22, "Mish": 22, "Softsign": 22,
}

// since returns the first opset that has the operator, in the model's type.
func (e *exporter) since(operator string) int {
	if operator == "Clip" && e.dataType == dataFloat && e.Uses(spelling.Clip) { // its bounds were float32 attributes
		return oldestOpset
	} else if e.dataType == dataBFloat16 {
		return max(13, firstOpset[operator], firstBFloat16Opset[operator])
	}
	return firstOpset[operator]
}

func (e *exporter) has(operator string) bool {
	return e.Opset >= e.since(operator) && (len(e.operators) == 0 || slices.Contains(e.operators, operator))
}

func (e *exporter) hasAll(operators ...string) bool {
	return !slices.ContainsFunc(operators, func(operator string) bool { return !e.has(operator) })
}

func (e *exporter) fresh(prefix string) string {
	e.names++
	return e.scoped(prefix + strconv.Itoa(e.names))
}

// scope is longer than a buffer of 256 bytes, and has the characters that exporters put in names.
var scope = strings.Repeat("StatefulPartitionedCall/model.layers.0/dense_1;", 6)

func (e *exporter) scoped(name string) string {
	if e.Uses(spelling.LongNames) {
		return scope + name + ":0"
	}
	return name
}

// apply adds a node with one output.
func (e *exporter) apply(operator string, inputs ...string) string {
	return e.applyWith(nil, operator, inputs...)
}

// applyWith adds a node with one output, and one attribute unless that is nil.
func (e *exporter) applyWith(attribute protoMessage, operator string, inputs ...string) string {
	return e.node(operator, inputs, attribute)
}

// node adds a node with one output, and the attributes that are not nil.
func (e *exporter) node(operator string, inputs []string, attributes ...protoMessage) string {
	if !e.has(operator) && e.err == nil {
		e.err = unspellable("it needs %s, which is not among the declared operators at opset %d", operator, e.Opset)
	}
	if e.Takes(spelling.Swapped) && commutes(operator) {
		inputs = []string{inputs[1], inputs[0]}
	}
	n := exportedNode{operator: operator, inputs: inputs}
	for _, attribute := range attributes {
		if attribute != nil {
			n.attributes = append(n.attributes, attribute)
		}
	}
	if e.Uses(spelling.SharedNodes) {
		key := fmt.Sprint(n)
		if i, ok := e.computed[key]; ok {
			return e.nodes[i].outputs[0]
		}
		e.computed[key] = len(e.nodes)
	}
	n.outputs = []string{e.fresh("t")}
	e.nodes = append(e.nodes, n)
	return n.outputs[0]
}

// unlessDefault is for an attribute that the plain spelling leaves out at its default.
func (e *exporter) unlessDefault(isDefault bool, attribute protoMessage) protoMessage {
	if isDefault && !e.Takes(spelling.WrittenDefaults) {
		return nil
	}
	return attribute
}

// unlessOmitted is for an attribute that the plain spelling writes even at its default.
func (e *exporter) unlessOmitted(isDefault bool, attribute protoMessage) protoMessage {
	if isDefault && e.Takes(spelling.OmittedDefaults) {
		return nil
	}
	return attribute
}

func (e *exporter) flagAttribute(name string, set bool) protoMessage {
	if set {
		return intAttribute(name, 1)
	}
	return e.unlessDefault(true, intAttribute(name, 0))
}

// define gives a name to the value that compute returns. One that has a name of its own is copied.
func (e *exporter) define(name string, compute func() string) {
	before := len(e.nodes)
	value := compute()
	if last := len(e.nodes) - 1; last < before || e.nodes[last].outputs[0] != value {
		e.copy(value)
	}
	e.nodes[len(e.nodes)-1].outputs[0] = name
}

// copy adds a node that gives x, and is never a shared one.
func (e *exporter) copy(x string) {
	shared := e.computed
	if e.computed = map[string]int{}; e.has("Identity") {
		e.apply("Identity", x)
	} else {
		e.apply("Mul", x, e.perNeuron("w", 1))
	}
	e.computed = shared
}

// neurons returns the values of a layer, or of one vertex, whose sources are side by side in x.
func (e *exporter) neurons(x string, weights [][]float64, biases []float64, a spec.Activation) string {
	x, weights = e.reversed(x, weights)
	sum := e.rescaledAffine(e.detour(x, len(weights[0]), beforeSum), weightedSum{weights, biases, 1})
	return e.activate(a, e.detour(sum, len(weights), afterSum), len(weights))
}

func (e *exporter) layers(ls spec.Layers) {
	d, r := ls.Dims()
	value := e.wholeInput(d)
	e.wholeOutput(r, func() string {
		for i, l := range ls {
			e.Node = i
			value = e.neurons(value, l.Weights, l.Biases, l.Activation)
		}
		return value
	})
}
