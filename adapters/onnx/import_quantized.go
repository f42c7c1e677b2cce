package onnx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/spec"
)

// unmodelled names the arithmetic of the quantised operators that the definition lacks.
var unmodelled = map[string]string{
	"DynamicQuantizeLinear":               "dynamic quantisation",
	"com.microsoft.DynamicQuantizeMatMul": "dynamic quantisation",
	"com.microsoft.MatMulIntegerToFloat":  "dynamic quantisation",
	"com.microsoft.MatMulNBits":           "block quantisation",
	"com.microsoft.MatMulBnb4":            "block quantisation",
	"com.microsoft.MatMulFpQ4":            "block quantisation",
	"com.microsoft.GemmFloat8":            "float8",
	"QLinearConv":                         "a quantised convolution",
	"ConvInteger":                         "a quantised convolution",
}

// integerOperators only occur in a quantised model.
var integerOperators = []string{"QuantizeLinear", "DequantizeLinear", "QLinearMatMul", "MatMulInteger", "QGemm"}

// keepOrder are the operators that leave the numbers of a row as they are.
var keepOrder = []string{"Identity", "Dropout", "Reshape", "Flatten", "Squeeze", "Unsqueeze"}

// plainOperator drops the domain in which onnxruntime has its own quantised operators.
func (n *nodeProto) plainOperator() string { return strings.TrimPrefix(n.operator, "com.microsoft.") }

func (m *modelProto) isQuantized() bool {
	return slices.ContainsFunc(m.nodesFor(m.outputNames()), func(n *nodeProto) bool {
		return unmodelled[n.operator] != "" || slices.Contains(integerOperators, n.plainOperator())
	})
}

// A quantizedImporter follows the one path from a quantised model's input to its output.
// Its variables have shapes, as the importer's do, and flows in place of vertices.
type quantizedImporter struct {
	*importer
	flows map[string]flow
	// dequantized holds the integers behind each constant that a DequantizeLinear gave.
	dequantized map[*value]integerConstant
	dataType    int // of the integers between layers
}

func (im *importer) notModelled(format string, args ...any) {
	im.refuse("ffcheck does not model "+format, args...)
}

func (im *importer) runQuantized(oneRow bool) *Imported {
	nodes := im.model.nodesFor(im.model.outputNames())
	for _, n := range nodes {
		if im.place = n; unmodelled[n.operator] != "" {
			im.notModelled("%s", unmodelled[n.operator])
		}
	}
	im.quantized = true
	if im.declareInputs(oneRow); len(im.inputs) != 1 {
		im.notModelled("a quantised network with %d inputs", len(im.inputs))
	}
	q, input := &quantizedImporter{importer: im, flows: map[string]flow{}, dequantized: map[*value]integerConstant{}}, im.inputs[0]
	if q.flows[input.name] = (flow{}); isByte(input.dataType) {
		q.flows[input.name], q.dataType = flow{stage: asIntegers, first: input, last: input}, input.dataType
	}
	for _, n := range nodes {
		q.evaluate(n)
	}
	im.checkOpenAxes()
	results, leftOff := im.results()
	if len(results) > 1 {
		im.notModelled("a quantised network with %d outputs", len(results))
	}
	f := q.flows[results[0].name]
	if f.stage != asIntegers && f.stage != asReals || len(f.layers) == 0 {
		im.notModelled("the output %.80q, which is not that of a quantised layer: each layer must end in QuantizeLinear", results[0].name)
	}
	m := q.imported(f)
	if len(leftOff) > 0 {
		m.Notices = append(m.Notices, fmt.Sprintf("left off the final %s: the outputs are the values of %.80q", strings.Join(leftOff, " and "), f.last.name))
	}
	for _, tail := range im.tails(im.ownSender(m.Precision), results) {
		if tail.Together, tail.LeftOff = nil, ""; tail.Head != "" || tail.Labels != nil { // any other says what else is wrong with it
			tail.File = func(spec.Info) (*spec.ONNXFile, error) {
				return nil, errors.New("only the integer logits of a quantised network are judged")
			}
		}
		m.Tails = append(m.Tails, tail)
	}
	m.file = q.integerFile(f)
	im.drafts, im.values = nil, nil // the sender outlives the import
	return m
}

func (q *quantizedImporter) imported(f flow) *Imported {
	p := precisionOf(q.dataType)
	m := &Imported{Network: &spec.Quantized{Type: p, Input: f.input, Layers: f.layers}, Precision: p, Widest: p, RealInputs: f.scalings}
	if changesInputs(f.scalings) {
		m.Notices = append(m.Notices, "left off the scales and shifts before the first QuantizeLinear: they are applied to given rows, and not judged")
	}
	if f.stage == asReals {
		m.Notices = append(m.Notices, fmt.Sprintf("the outputs are the last layer's %s values, with the scale %v and zero point %d",
			p, f.current().Scale, f.current().ZeroPoint))
	}
	if f.approximated != nil {
		m.Notices = append(m.Notices, fmt.Sprintf("rounded the bias of %v, and of any like it, to a whole number: the intervals allow for that", f.approximated))
	}
	return m
}

// integerFile is [Imported.File], for the model from its first integers to its last.
func (q *quantizedImporter) integerFile(f flow) func(spec.Info) (*spec.ONNXFile, error) {
	own := q.inputs[0].name
	q.inputs = []named{f.first}
	s := q.ownSender(precisionOf(q.dataType))
	if f.entry != nil {
		q.model.startAt(slices.IndexFunc(q.model.inputs, func(v valueInfoProto) bool { return v.name == own }), f.entry, q.dataType, s.inputs[0].Shape)
		if slices.ContainsFunc(q.model.nodesFor([]string{f.last.name}), func(n *nodeProto) bool { return slices.Contains(n.inputs, own) }) {
			s.err = fmt.Errorf("it cannot be fed integers, since it also takes a shape from its input %.80q", own)
		}
	}
	return s.fileFor(s.outputsOf([]named{f.last})...)
}

func (q *quantizedImporter) evaluate(n *nodeProto) {
	q.node, q.place = n, n
	at := slices.IndexFunc(n.inputs, q.isFlow)
	switch operator := n.plainOperator(); {
	case len(n.outputs) == 0 || n.outputs[0] == "":
		q.refuse("its first output has no name")
	case at >= 0 && slices.ContainsFunc(n.inputs[at+1:], q.isFlow):
		q.notModelled("a quantised network whose layers branch and join")
	case at == 0 && slices.Contains(keepOrder, operator),
		at >= 0 && q.flows[n.inputs[at]].stage == unquantized && (slices.Contains(scalingOperators, operator) || n.castsTo() == dataFloat):
		q.importer.evaluate(n)
		q.flows[n.outputs[0]] = q.flows[n.inputs[at]]
	case at >= 0 && operator != "Shape" && !slices.Contains(tailStarts, n.operator):
		f, result := q.step(q.flows[n.inputs[at]], at)
		if f.stage == asIntegers {
			if f.last = (named{n.outputs[0], result}); f.entry == n {
				f.first = f.last
			}
		}
		q.define(n.outputs[0], result)
		q.flows[n.outputs[0]] = f
	case at == 0 && n.operator == quantizedSoftmax:
		q.dequantize(new(q.flows[n.inputs[0]]), q.quantization(1))
		q.importer.evaluate(n)
	case operator == "DequantizeLinear" && q.anyOperand(0).tail == nil:
		q.define(n.outputs[0], q.dequantizeConstant())
	case operator == "QuantizeLinear" && q.anyOperand(0).tail == nil:
		q.define(n.outputs[0], q.quantizeConstant())
	default:
		q.importer.evaluate(n)
	}
	q.place = nil
}

func (q *quantizedImporter) isFlow(name string) bool {
	_, ok := q.flows[name]
	return ok
}
