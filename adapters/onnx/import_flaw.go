package onnx

import (
	"cmp"
	"fmt"
	"slices"
)

// An engine gets a conversion without its ends, its tail and its unused nodes. So what would keep it from loading those is looked for here.

// flaw returns the first such thing, or nil. The model must not have been trimmed.
func (m *modelProto) flaw() error {
	types, named := map[string]int{"": 0}, map[string]*nodeProto{}
	for _, t := range m.initializers {
		types[t.name] = t.dataType
	}
	for _, input := range m.inputs {
		types[input.name] = input.dataType
	}
	mayBeCut := func(n *nodeProto) bool { return n.operator != "Identity" && slices.Contains(keepShape, n.operator) }
	for _, n := range m.nodes {
		if first := named[n.name]; first != nil && n.name != "" && (mayBeCut(n) || mayBeCut(first)) {
			return fmt.Errorf("two nodes have the name %.80q", n.name)
		}
		named[n.name] = n
		for _, name := range n.outputs {
			types[name] = 0
		}
	}
	for _, n := range m.nodes {
		for _, name := range n.inputs {
			if _, defined := types[name]; !defined {
				return fmt.Errorf("%v reads %.80q, which nothing gives", n, name)
			}
		}
	}
	return m.mistyped(types)
}

// mistyped works out the types that it can, from those of the inputs and initializers, and compares them with what is declared.
func (m *modelProto) mistyped(types map[string]int) error {
	var all []string
	var sorted []*nodeProto
	for _, n := range m.nodes {
		all = append(all, n.outputs...)
	}
	if err := catch(func() { sorted = m.nodesFor(all) }); err != nil {
		return err
	}
	for _, n := range sorted {
		operand := func(i int) int {
			if i >= len(n.inputs) {
				return 0
			}
			return types[n.inputs[i]]
		}
		if wanted := n.firstOperandType(operand); conflict(operand(0), wanted) {
			return fmt.Errorf("%v reads %s, but needs %s", n, typeName(operand(0)), typeName(wanted))
		} else if n.outputs[0] != "" {
			types[n.outputs[0]] = n.resultType(operand)
		}
	}
	for _, v := range slices.Concat(m.outputs, m.inner) {
		if conflict(v.dataType, types[v.name]) {
			return fmt.Errorf("it declares %.80q as %s, but that is %s", v.name, typeName(v.dataType), typeName(types[v.name]))
		}
	}
	return nil
}

func conflict(a, b int) bool { return a != b && a != 0 && b != 0 }

// firstOperandType returns the type that the operator or its other operands ask for, or 0.
func (n *nodeProto) firstOperandType(operand func(i int) int) int {
	switch n.plainOperator() {
	case "DequantizeLinear":
		return operand(2)
	case "Add", "Sub", "Mul", "Div", "Sum", "MatMul", "Gemm", "Concat":
		return operand(1)
	case "ai.onnx.ml.ZipMap":
		return dataFloat
	}
	return 0
}

// resultType returns 0 where the type is not certain.
func (n *nodeProto) resultType(operand func(i int) int) int {
	switch operator := n.operator; n.plainOperator() {
	case "Cast":
		return n.castsTo()
	case "ArgMax", "Shape":
		return dataInt64
	case "Equal", "Greater", "Less", "IsInf":
		return dataBool
	case "Where", "CastLike", "DequantizeLinear":
		return operand(1)
	case "QuantizeLinear":
		return operand(2)
	case "QLinearMatMul", "QLinearAdd":
		return operand(7)
	case "QGemm":
		return operand(8)
	case "Constant":
		if len(n.attributes) == 1 {
			return cmp.Or(n.attributes[0].tensor, &tensorProto{}).dataType
		}
	case "ConstantOfShape", "ai.onnx.ml.Scaler", "ai.onnx.ml.ZipMap", "ai.onnx.ml.LabelEncoder":
	default:
		if operators[operator] != nil || isElementwise(operator) || slices.Contains(tailContinues, operator) || slices.Contains(labelLookUps, operator) {
			return operand(0)
		}
	}
	return 0
}
