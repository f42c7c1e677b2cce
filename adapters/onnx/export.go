package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

const (
	exportedInput  = "x"
	exportedOutput = "y"
	// Operators broadcast in another way before oldestOpset.
	oldestOpset  = 7
	defaultOpset = 17
)

// Export returns m.File if it is set, and otherwise m.Network as a model with the input "x", of
// shape [batch, d], and the output "y", of shape [batch, r]. Numbers are rounded to info.Precision
// (float64 if it is empty), and alphas to float32. Where m.Encoding asks for an opset or an
// operator that info leaves out, another spelling is used. If info declares Tensors, the encoding may
// ask for other inputs and outputs, which the file lists. With m.Head there is one output, which has been through it.
// A [*spec.Quantized] becomes a model from integers to integers. tf32 and qM.N become the first float that holds them.
//
// An invalid network keeps its fault: a cycle is a cycle of nodes, and a wrong order a wrong order
// of nodes. The error wraps [errors.ErrUnsupported] if ONNX has no such fault, if an activation
// is custom, if a weight or bias is too large for the precision, or if info leaves out an operator that every spelling needs.
func Export(m spec.Model, info spec.Info) (*spec.ONNXFile, error) {
	if m.File != nil {
		return m.File, nil
	}
	if m.Network == nil || m.Network == (*spec.Graph)(nil) || m.Network == (*spec.Quantized)(nil) {
		return nil, errors.New("the model has neither a network nor a file")
	}
	if err := spelling.Check(m.Encoding); err != nil {
		return nil, err
	}
	if invalid, ok := errors.AsType[*spec.InvalidError](m.Network.Validate()); ok {
		if err := spellable(m.Network, invalid); err != nil {
			return nil, err
		}
		m.Encoding = spelling.Basic(m.Encoding) // the others might hide the fault
	}
	q, quantized := m.Network.(*spec.Quantized)
	if quantized {
		info.Precision = cmp.Or(info.Precision, q.Type)
	}
	format, err := arithmetic.Parse(info.Precision)
	if err != nil {
		return nil, unspellable("it has no type for the precision %q", info.Precision)
	}
	if quantized && (q.Type != info.Precision || m.Head != "") {
		return nil, unspellable("a network that is quantised to %s takes no other precision, and no head", q.Type)
	} else if !quantized && format.Kind == arithmetic.Integer {
		return nil, unspellable("%s needs a quantised network", format.Name)
	}
	m.Encoding = spelling.Fit(m.Encoding, info)
	e := &exporter{
		Encoding: m.Encoding, Picker: spelling.NewPicker(m.Encoding), head: m.Head, batch: -1,
		operators: info.Operators, tensors: info.Tensors, heads: info.Heads, format: format, dataType: carrierOf(format),
		stored: map[string]string{}, computed: map[string]int{},
	}
	if m.Head != "" && headOperators[m.Head] == "" {
		return nil, unspellable("it has no operator for the head %q", m.Head)
	}
	for _, x := range m.Network.Theta() {
		if math.IsInf(e.format.Round(x), 0) && !math.IsInf(x, 0) {
			return nil, unspellable("the weight or bias %v is too large for %s", x, e.format.Name)
		}
	}
	if e.chooseOpset(m.Network, info.Opsets); e.Opset < oldestOpset {
		return nil, unspellable("opset %d is older than %d", e.Opset, oldestOpset)
	}
	if m.Encoding.FixedBatch && m.Batch > 0 {
		e.batch = m.Batch
	}
	e.chooseRank()
	switch n := m.Network.(type) {
	case spec.Layers:
		e.layers(n)
	case *spec.Quantized:
		e.raiseOpset(n, info.Opsets)
		e.quantized(n)
	default:
		e.graph(n.Graph())
	}
	if e.err != nil {
		return nil, e.err
	}
	file := &spec.ONNXFile{Bytes: e.model(), Input: e.inputs[0].Name, Output: e.outputs[0].Name, Shape: e.inputs[0].Shape}
	if info.Tensors {
		file.Inputs, file.Outputs = e.inputs, e.outputs
	}
	return file, nil
}

func unspellable(format string, args ...any) error {
	return fmt.Errorf("%w: cannot write the network as ONNX: %s", errors.ErrUnsupported, fmt.Sprintf(format, args...))
}

// spellable refuses the invalid networks whose nearest model is valid, or does not exist.
func spellable(n spec.Network, invalid *spec.InvalidError) error {
	if q, ok := n.(*spec.Quantized); ok {
		return spellableQuantized(q, invalid)
	}
	for _, p := range invalid.Problems {
		switch p.Reason {
		case spec.Cycle, spec.Order, spec.DuplicateVertex, spec.UnknownActivation, spec.NonFinite:
			continue
		case spec.UnknownVertex:
			if labelsAndHeadsExist(n.Graph()) {
				continue
			}
		case spec.Shape:
			if ls := n.(spec.Layers); len(ls) > 0 && !slices.ContainsFunc(ls, misshapen) {
				continue
			}
		}
		return unspellable("%v", p)
	}
	return nil
}

// labelsAndHeadsExist reports whether only tails are unknown, which become names that no node gives.
func labelsAndHeadsExist(g *spec.Graph) bool {
	exists := make(map[string]bool, len(g.Vertices))
	for _, v := range g.Vertices {
		exists[v.ID] = true
	}
	return !slices.ContainsFunc(slices.Concat(g.Inputs, g.Outputs), func(id string) bool { return !exists[id] }) &&
		!slices.ContainsFunc(g.Edges, func(e spec.Edge) bool { return !exists[e.To] })
}

// misshapen reports whether l is wrong in itself, whatever its neighbours are.
func misshapen(l spec.Layer) bool {
	return len(l.Weights) == 0 || len(l.Biases) != len(l.Weights) ||
		slices.ContainsFunc(l.Weights, func(row []float64) bool { return len(row) == 0 || len(row) != len(l.Weights[0]) })
}
