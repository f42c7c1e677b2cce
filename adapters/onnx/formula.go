package onnx

import (
	"math"
	"slices"
)

// A formula is a tree of operators, which the exporter writes and the importer recognises. The zero formula is neither.
type formula struct {
	operator string
	operands []formula
	number   float64
}

// These stand where an operator's name would.
const isArgument, isAlpha, isNumber, isEither, isEmpty = "<argument>", "<alpha>", "<number>", "<either>", "<empty>"

// clipHasInputs is the opset from which its bounds are not attributes.
const clipHasInputs = 11

func number(x float64) formula { return formula{operator: isNumber, number: x} }

// either is read as any of the ways, and written as the first that the evaluator's operators allow.
func either(ways ...formula) formula { return formula{operator: isEither, operands: ways} }

func op(operator string, operands ...formula) formula {
	f := formula{operator: operator, operands: operands}
	if commutes(operator) {
		return either(f, formula{operator: operator, operands: []formula{operands[1], operands[0]}})
	}
	return f
}

func commutes(operator string) bool {
	return slices.Contains([]string{"Add", "Mul", "Max", "Min"}, operator)
}

func (e *exporter) canWrite(f formula) bool {
	switch f.operator {
	case "":
		return false
	case isArgument, isAlpha, isNumber:
		return true
	case isEmpty:
		return e.Opset >= clipHasInputs
	case isEither:
		return slices.ContainsFunc(f.operands, e.canWrite)
	}
	return e.has(f.operator) && !slices.ContainsFunc(f.operands, func(operand formula) bool { return !e.canWrite(operand) })
}

// write adds the nodes of f at the argument x, which has an alpha for each neuron.
func (e *exporter) write(f formula, x string, alphas []float64) string {
	switch f.operator {
	case isArgument:
		return x
	case isAlpha:
		return e.perNeuron("a", alphas...)
	case isNumber:
		return e.scalar(f.number)
	case isEmpty:
		return ""
	case isEither:
		return e.write(f.operands[max(slices.IndexFunc(f.operands, e.canWrite), 0)], x, alphas)
	case "Clip":
		if e.Opset < clipHasInputs {
			var bounds []protoMessage
			for i, bound := range f.operands[1:] {
				bounds = append(bounds, floatAttribute([]string{"min", "max"}[i], bound.number))
			}
			return e.node("Clip", []string{e.write(f.operands[0], x, alphas)}, bounds...)
		}
	}
	var inputs []string
	for _, operand := range f.operands {
		inputs = append(inputs, e.write(operand, x, alphas))
	}
	if f.operator == "Cast" {
		return e.applyWith(intAttribute("to", e.dataType), "Cast", inputs...)
	}
	return e.apply(f.operator, inputs...)
}

type match struct {
	x, alpha *value
}

// matches reports whether v was made by f. It changes the match only if so.
func (f formula) matches(v *value, m *match) bool {
	switch f.operator {
	case isArgument:
		if m.x == nil && v.variable && v.err == nil {
			m.x = v
		}
		return m.x == v || v.operator == "Cast" && v.dataType == dataDouble && v.operands[0] == m.x // widening changes no number
	case isAlpha:
		if len(v.numbers) > 0 {
			m.alpha = v
		}
		return len(v.numbers) > 0
	case isNumber: // the activation's allowance covers the last bit of an irrational constant
		irrational := f.number != float64(float32(f.number))
		return len(v.numbers) == 1 && (v.numbers[0] == roundTo(v.dataType, f.number) && (isReal(v.dataType) || v.numbers[0] == f.number) ||
			irrational && math.Abs(v.numbers[0]-f.number) <= 0x1p-52)
	case isEither:
		return slices.ContainsFunc(f.operands, func(way formula) bool { return way.matches(v, m) })
	}
	before := *m
	if f.operator != "" && f.operator == v.operator && slices.EqualFunc(f.operands, v.operands, func(f formula, v *value) bool { return f.matches(v, m) }) {
		return true
	}
	*m = before
	return false
}
