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
	batch         int // the rows in each call

	node  *nodeProto // being evaluated
	place fmt.Stringer

	drafts       []draft
	edges        int
	bytes, spent int

	computesIn map[int]bool // the types of the variables
	folds      bool
	// overflows names a node that may overflow where the activation that it spells does not.
	overflows *nodeProto
}

func newImporter(model *modelProto, dir fs.FS) *importer {
	im := &importer{
		model: model, dir: dir, bytes: len(model.data), batch: 1, externalFiles: map[string][]byte{},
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

type inputPlace string

func (name inputPlace) String() string { return fmt.Sprintf("input %.80q", string(name)) }

// declareInputs makes the first vertices. Axis 0 is the batch, unless each call is to hold one row.
func (im *importer) declareInputs(oneRow bool) {
	for _, input := range im.model.inputs {
		if im.initializers[input.name] != nil {
			continue
		}
		im.place = inputPlace(input.name)
		if !isReal(input.dataType) {
			im.refuse("its type is %s, and not a tensor of float or double", typeName(input.dataType))
		}
		shape, batch := im.rowOf(input, oneRow)
		if len(im.inputs) > 0 && batch != im.batch {
			im.refuse("%w", errMixesRows)
		}
		im.batch = batch
		v := im.newVariable(input.dataType, shape, 0, func(int) draft { return draft{role: roleInput} })
		im.define(input.name, v)
		im.inputs = append(im.inputs, named{input.name, v})
	}
	im.place = nil
}

func (im *importer) rowOf(input valueInfoProto, oneRow bool) (shape []int, batch int) {
	shape, batch = slices.Clone(input.dims), 1
	isOpen := func(n int) bool { return n <= 0 }
	open := slices.IndexFunc(shape, isOpen)
	switch {
	case !input.hasShape:
		im.refuse("it has no shape, so the length of a row is unknown")
	case open >= 0 && slices.ContainsFunc(shape[open+1:], isOpen):
		im.refuse("only the batch may have an open size, but more than one axis has")
	case open == 0 && !oneRow:
		shape[0], batch = 1, dynamicBatch
	case open >= 0:
		shape[open] = 1
	case len(shape) > 1 && !oneRow:
		im.sizeOf(shape)
		shape[0], batch = 1, shape[0]
	}
	return shape, batch
}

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
	"Sum":                (*importer).sum,
	"PRelu":              (*importer).prelu,
	"BatchNormalization": (*importer).batchNormalization,
	"ai.onnx.ml.Scaler":  (*importer).scaler,
}

var (
	tailStarts    = []string{"Softmax", "LogSoftmax", "ArgMax", "ai.onnx.ml.ZipMap"}
	tailContinues = append([]string{
		"Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "ai.onnx.ml.LabelEncoder",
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
		before := im.operand(0)
		results = append(results, &value{
			tail: &tail{n.operator, named{n.inputs[0], before}},
			err:  im.errorf("the operator is outside the definition, and can be left off only at the end of a model"),
		})
	case n.operator == "Split":
		results = im.split()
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
		case a.tensor != nil && a.tensor.isExternal:
			im.refuse("only an initializer may be stored in another file")
		case a.tensor != nil:
			return im.read(a.tensor)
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
	return &value{err: im.errorf("the constant is not a dense tensor of numbers")}
}

func (im *importer) dropout() *value {
	if slices.Contains(im.list(2, "training_mode"), 1) {
		im.refuseTraining()
	}
	return im.operand(0)
}

func (im *importer) refuseTraining() {
	im.refuse("the node is in training mode: export the model for inference")
}
