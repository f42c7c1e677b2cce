package onnx

import (
	"fmt"
	"io/fs"
	"slices"
)

// An importer runs a model on symbols: each node turns values whose elements are vertices into more of them.
type importer struct {
	model         *modelProto
	dir           fs.FS
	externalFiles map[string][]byte
	initializers  map[string]*tensorProto
	values        map[string]*value
	inputs        []named
	inferred      []inferredSize
	openAxes      []*openAxis
	heldAxes      []int        // see [spec.ONNXFile]
	spans         map[int]span // by the place of an output that ends a tail
	batch         int          // the rows in each call

	node  *nodeProto // being evaluated
	place fmt.Stringer

	drafts       []draft
	edges        int
	bytes, spent int

	computesIn map[int]bool // the types of the variables
	folds      bool
	quantized  bool
	// overflows names a node that may overflow where the activation that it spells does not.
	overflows *nodeProto
	// rounds names a product of constants whose result depends on the order of its sums.
	rounds *nodeProto
}

func newImporter(model *modelProto, dir fs.FS, inferred []inferredSize) *importer {
	im := &importer{
		model: model, dir: dir, inferred: inferred, bytes: len(model.data), batch: 1, externalFiles: map[string][]byte{},
		initializers: map[string]*tensorProto{}, values: map[string]*value{}, computesIn: map[int]bool{},
	}
	for _, t := range model.initializers {
		im.initializers[t.name] = t
	}
	return im
}

// errorf returns an error that names the place being read.
func (im *importer) errorf(format string, args ...any) error {
	if im.place == nil {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%v: %w", im.place, fmt.Errorf(format, args...))
}

func (im *importer) refuse(format string, args ...any) { panic(refusal{im.errorf(format, args...)}) }

func (im *importer) define(name string, v *value) {
	if im.values[name] != nil || im.initializers[name] != nil {
		im.refuse("%.80q is defined twice", name)
	}
	im.values[name] = v
}

func (im *importer) lookUp(name string) *value {
	if im.values[name] == nil {
		t := im.initializers[name]
		if t == nil {
			im.refuse("%.80q is not an input, an initializer or the result of a supported node", name)
		}
		im.values[name] = im.read(t)
	}
	return im.values[name]
}

func (im *importer) usable(v *value) *value {
	if v.err != nil {
		panic(refusal{v.err})
	}
	return v
}

// operators have one output, and need operands that have elements.
var operators = map[string]func(*importer) *value{
	"Constant":           (*importer).constantNode,
	"ConstantOfShape":    (*importer).constantOfShape,
	"Shape":              (*importer).shapeNode,
	"Reshape":            (*importer).reshape,
	"Flatten":            (*importer).flatten,
	"Squeeze":            (*importer).squeeze,
	"Unsqueeze":          (*importer).unsqueeze,
	"Expand":             (*importer).expand,
	"Transpose":          (*importer).transposeNode,
	"Concat":             (*importer).concat,
	"Slice":              (*importer).slice,
	"Gather":             (*importer).gather,
	"Dropout":            (*importer).dropout,
	"Gemm":               (*importer).gemm,
	"MatMul":             func(im *importer) *value { return im.matMul(im.operand(0), im.operand(1)) },
	"Conv":               (*importer).conv,
	"Sum":                (*importer).sum,
	"PRelu":              (*importer).prelu,
	"BatchNormalization": (*importer).batchNormalization,
	"ai.onnx.ml.Scaler":  (*importer).scaler,
}

var (
	tailStarts    = []string{"Softmax", "LogSoftmax", "ArgMax", "ai.onnx.ml.ZipMap", quantizedSoftmax}
	tailContinues = append([]string{
		"Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "ai.onnx.ml.LabelEncoder", "QuantizeLinear", "DequantizeLinear",
	}, tailStarts...)
	// labelLookUps take a tail's indices as their second operand.
	labelLookUps = []string{"Gather", "ai.onnx.ml.ArrayFeatureExtractor"}
)

func (im *importer) evaluate(n *nodeProto) {
	im.node, im.place = n, n
	var results []*value
	switch operator := operators[n.operator]; {
	case slices.Contains(tailContinues, n.operator) && im.anyOperand(0).tail != nil, n.operator == "Identity":
		results = append(results, im.anyOperand(0))
	case slices.Contains(labelLookUps, n.operator) && im.anyOperand(1).tail != nil:
		results = append(results, im.anyOperand(1))
	case slices.Contains(tailStarts, n.operator):
		operand := im.operand(0)
		results = append(results, &value{
			tail: &tail{n.plainOperator(), im.beforeWidening(named{n.inputs[0], operand})},
			err:  im.errorf("the operator is outside the definition, and can be left off only at the end of a model"),
		})
	case n.operator == "Split":
		results = im.split()
	case n.operator == "If":
		results = im.takeBranch()
	case n.operator == "Sum" && len(n.inputs) == 2: // it may be part of an activation
		results = append(results, im.elementwise())
	case operator != nil:
		results = append(results, operator(im))
	case isElementwise(n.operator):
		results = append(results, im.elementwise())
	default:
		im.refuse("the operator is not supported: a network has only weighted sums and activations")
	}
	for i, v := range results[:min(len(results), len(n.outputs))] {
		if n.outputs[i] != "" {
			im.define(n.outputs[i], v)
		}
	}
	im.place = nil
}

func (im *importer) has(operand int) bool {
	return operand < len(im.node.inputs) && im.node.inputs[operand] != ""
}

// anyOperand may return a value without elements.
func (im *importer) anyOperand(i int) *value {
	if !im.has(i) {
		im.refuse("operand %d is missing", i+1)
	}
	return im.lookUp(im.node.inputs[i])
}

func (im *importer) operand(i int) *value { return im.usable(im.anyOperand(i)) }

func (im *importer) constantOperand(i int) *value {
	v := im.operand(i)
	if v.variable {
		im.refuse("the operand %.80q depends on the input, and must be a constant", im.node.inputs[i])
	}
	return v
}

// attribute returns the zero attributeProto if the node has none of that name.
func (im *importer) attribute(name string) attributeProto {
	for _, a := range im.node.attributes {
		if a.name == name {
			return a
		}
	}
	return attributeProto{}
}

func (im *importer) real(attribute string, otherwise float32) float64 {
	if numbers := im.attribute(attribute).numbers; len(numbers) > 0 {
		return numbers[0]
	}
	return float64(otherwise)
}

func (im *importer) whole(attribute string, otherwise int) int {
	return wholeNumbers([]float64{im.real(attribute, float32(otherwise))})[0]
}

// list returns whole numbers that are an operand in new opsets, and an attribute in old ones.
func (im *importer) list(operand int, attribute string) []int {
	numbers := im.attribute(attribute).numbers
	if im.has(operand) {
		numbers = im.constantOperand(operand).numbers
	}
	im.spend(len(numbers))
	return wholeNumbers(numbers)
}

func (im *importer) constantNode() *value {
	for _, a := range im.node.attributes {
		switch {
		case a.tensor != nil:
			return im.readInline(a.tensor)
		case a.name == "value_float" && len(a.numbers) == 1:
			return constant(dataFloat, nil, a.numbers...)
		case a.name == "value_int" && len(a.numbers) == 1:
			return constant(dataInt64, nil, a.numbers...)
		case a.name == "value_floats":
			return constant(dataFloat, []int{len(a.numbers)}, a.numbers...)
		case a.name == "value_ints":
			return constant(dataInt64, []int{len(a.numbers)}, a.numbers...)
		}
	}
	return &value{err: im.errorf("the constant is not a tensor of numbers")}
}

func (im *importer) dropout() *value {
	im.refuseTraining(slices.ContainsFunc(im.list(2, ""), func(mode int) bool { return mode != 0 }))
	return im.operand(0)
}

// refuseTraining also knows that training was the default before opset 7.
func (im *importer) refuseTraining(training bool) {
	if training || im.isBeforeOpset(7) && im.whole("is_test", 0) == 0 {
		im.refuse("the node is in training mode: export the model for inference")
	}
}

func (im *importer) isBeforeOpset(opset int) bool { return im.model.opsets[""] < opset }
