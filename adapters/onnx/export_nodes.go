package onnx

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/ffcheck/spec"
)

// An exporter collects a model's nodes. Its methods take and return the names of values.
type exporter struct {
	spec.Encoding
	operators    []string // empty for all
	dataType     int
	nodes        []exportedNode
	initializers []protoMessage
	names        int
	err          error
}

type exportedNode struct {
	operator        string
	inputs, outputs []string
	attributes      []protoMessage
}

// firstOpset says when an operator, as it is written here, arrived after oldestOpset. Engines lack the float64 Clip of opset 11.
var firstOpset = map[string]int{"Max": 8, "Min": 8, "Erf": 9, "Sign": 9, "Where": 9, "Slice": 10, "Clip": 12, "HardSwish": 14, "Mish": 18, "Gelu": 20, "Swish": 24}

func (e *exporter) has(operator string) bool {
	return e.Opset >= firstOpset[operator] && (len(e.operators) == 0 || slices.Contains(e.operators, operator))
}

func (e *exporter) fresh(prefix string) string {
	e.names++
	return prefix + strconv.Itoa(e.names)
}

// apply adds a node with one output.
func (e *exporter) apply(operator string, inputs ...string) string {
	return e.applyWith(nil, operator, inputs...)
}

// applyWith adds a node with one output, and one attribute unless that is nil.
func (e *exporter) applyWith(attribute protoMessage, operator string, inputs ...string) string {
	if !e.has(operator) && e.err == nil {
		e.err = unspellable("it needs %s, which is not among the declared operators at opset %d", operator, e.Opset)
	}
	n := exportedNode{operator: operator, inputs: inputs, outputs: []string{e.fresh("t")}}
	if attribute != nil {
		n.attributes = []protoMessage{attribute}
	}
	e.nodes = append(e.nodes, n)
	return n.outputs[0]
}

// define gives a name to the value that compute returns, which is that of the last node it adds, if any.
func (e *exporter) define(name string, compute func() string) {
	before := len(e.nodes)
	switch value := compute(); {
	case len(e.nodes) > before:
	case e.has("Identity"):
		e.apply("Identity", value)
	default:
		e.apply("Mul", value, e.perNeuron("w", 1))
	}
	e.nodes[len(e.nodes)-1].outputs[0] = name
}

// store adds a tensor, as an initializer or a Constant node.
func (e *exporter) store(prefix string, tensor protoMessage) string {
	if e.Constants && e.has("Constant") {
		return e.applyWith(newAttribute("value", kindTensor).bytes(attributeTensor, tensor), "Constant")
	}
	name := e.fresh(prefix)
	e.initializers = append(e.initializers, tensor.text(tensorName, name))
	return name
}

func (e *exporter) scalar(x float64) string {
	return e.store("c", realTensor(e.dataType, nil, []float64{x}))
}

// perNeuron stores one number for each neuron, with the rank that the encoding gives biases.
func (e *exporter) perNeuron(prefix string, values ...float64) string {
	dims := []int{len(values)}
	switch {
	case e.ScalarBias && !slices.ContainsFunc(values[1:], func(x float64) bool { return x != values[0] }):
		dims, values = nil, values[:1]
	case e.RowBias:
		dims = []int{1, len(values)}
	}
	return e.store(prefix, realTensor(e.dataType, dims, values))
}

// affine returns x times the weights, which have one row for each neuron, plus the biases.
func (e *exporter) affine(x string, weights [][]float64, biases []float64) string {
	matMul := e.has("MatMul") && (!e.has("Gemm") || e.MatMul && e.has("Add"))
	n, m := len(weights), len(weights[0])
	if !matMul && e.TransB {
		w := e.store("w", realTensor(e.dataType, []int{n, m}, weights...))
		return e.applyWith(intAttribute("transB", 1), "Gemm", x, w, e.perNeuron("b", biases...))
	}
	transposed := make([]float64, m*n)
	for i, row := range weights {
		for j, w := range row {
			transposed[j*n+i] = w
		}
	}
	w := e.store("w", realTensor(e.dataType, []int{m, n}, transposed))
	if matMul {
		return e.apply("Add", e.apply("MatMul", x, w), e.perNeuron("b", biases...))
	}
	return e.apply("Gemm", x, w, e.perNeuron("b", biases...))
}

func (e *exporter) layers(ls spec.Layers) {
	e.define(exportedOutput, func() string {
		value := exportedInput
		for _, l := range ls {
			value = e.activate(l.Activation, e.affine(value, l.Weights, l.Biases))
		}
		return value
	})
}

// activate applies a to x.
func (e *exporter) activate(a spec.Activation, x string) string {
	i := slices.IndexFunc(activationSpellings, func(s activationSpelling) bool { return s.activation == a.Name })
	if a.Custom != nil {
		e.err = unspellable("the activation %q is custom", a.Name)
		return x
	} else if i < 0 { // not a.Name itself, which might be an operator's
		e.nodes = append(e.nodes, exportedNode{operator: "UnknownActivation", inputs: []string{x}, outputs: []string{e.fresh("t")}})
		return e.nodes[len(e.nodes)-1].outputs[0]
	}
	s := &activationSpellings[i]
	if s.speltOut.operator != "" && (!e.hasWhole(s) || e.SpeltOut && e.canWrite(s.speltOut)) {
		return e.write(s.speltOut, x)
	}
	y := e.apply(s.operator, x)
	attributes := &e.nodes[len(e.nodes)-1].attributes
	if a.HasAlpha() {
		*attributes = append(*attributes, floatAttribute("alpha", a.Alpha))
	}
	if s.approximate != "" {
		*attributes = append(*attributes, newAttribute("approximate", kindString).text(attributeString, s.approximate))
	}
	for _, fixed := range s.attributes {
		if fixed.value != fixed.byDefault {
			*attributes = append(*attributes, floatAttribute(fixed.name, float64(fixed.value)))
		}
	}
	return y
}

func (e *exporter) hasWhole(s *activationSpelling) bool {
	return s.operator != "" && e.has(s.operator) && (!s.float32Only || e.dataType == dataFloat)
}

// chooseOpset keeps the encoding's opset, unless an activation of n needs a newer one.
func (e *exporter) chooseOpset(n spec.Network, declared []int) {
	newest := *e
	if len(declared) == 0 {
		e.Opset = cmp.Or(e.Opset, defaultOpset)
	} else if newest.Opset = slices.Max(declared); !slices.Contains(declared, e.Opset) {
		e.Opset = newest.Opset
	}
	for i := range activationSpellings {
		s := &activationSpellings[i]
		if len(declared) == 0 {
			newest.Opset = max(e.Opset, firstOpset[s.operator])
		}
		// If an old opset also spelt an activation out, one bug in that spelling would seem to be two.
		unasked := len(declared) > 0 && !e.SpeltOut && newest.hasWhole(s)
		if e.Opset < newest.Opset && !e.hasWhole(s) && (unasked || !e.canWrite(s.speltOut)) && usesActivation(n, s.activation) {
			e.Opset = newest.Opset
		}
	}
}

func usesActivation(n spec.Network, name string) bool {
	if ls, ok := n.(spec.Layers); ok {
		return slices.ContainsFunc(ls, func(l spec.Layer) bool { return l.Activation.Name == name })
	}
	return slices.ContainsFunc(n.Graph().Vertices, func(v spec.Vertex) bool { return v.Activation.Name == name })
}
