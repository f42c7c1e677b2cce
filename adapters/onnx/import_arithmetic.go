package onnx

import (
	"math"
	"slices"
)

// onConstants computes the operators that exporters leave for the engine to fold. Each is correctly rounded.
var onConstants = map[string]struct {
	operands int
	compute  func(x []float64) float64
}{
	"Add":        {2, func(x []float64) float64 { return x[0] + x[1] }},
	"Sub":        {2, func(x []float64) float64 { return x[0] - x[1] }},
	"Mul":        {2, func(x []float64) float64 { return x[0] * x[1] }},
	"Div":        {2, func(x []float64) float64 { return x[0] / x[1] }},
	"Neg":        {1, func(x []float64) float64 { return -x[0] }},
	"Sqrt":       {1, func(x []float64) float64 { return math.Sqrt(x[0]) }},
	"Reciprocal": {1, func(x []float64) float64 { return 1 / x[0] }},
	"Cast":       {1, func(x []float64) float64 { return x[0] }},
	"Equal":      {2, func(x []float64) float64 { return choose(x[0] == x[1], 1, 0) }},
	"Or":         {2, func(x []float64) float64 { return max(x[0], x[1]) }},
	"IsInf":      {1, func(x []float64) float64 { return choose(math.IsInf(x[0], 0), 1, 0) }},
	"Where":      {3, func(x []float64) float64 { return choose(x[0] != 0, x[1], x[2]) }},
}

func choose(condition bool, a, b float64) float64 {
	if condition {
		return a
	}
	return b
}

// arithmetic applies an elementwise operator to values that have elements. It returns nil unless the result is linear in them.
func (im *importer) arithmetic(operator string, dataType int, operands ...*value) *value {
	rule, ok := onConstants[operator]
	if !ok {
		return nil
	}
	if len(operands) != rule.operands {
		im.refuse("there are %d operands, and not %d", len(operands), rule.operands)
	}
	shape, x := im.commonShape(operands...), make([]*value, len(operands))
	im.spend(im.sizeOf(shape)) // for the time, even if the operator changes nothing
	for i, v := range operands {
		x[i] = im.broadcast(v, shape)
	}
	if !slices.ContainsFunc(x, isVariable) {
		result, numbers := im.like(constant(dataType, nil), shape), make([]float64, len(x))
		for i := range result.numbers {
			for k, v := range x {
				numbers[k] = v.numbers[i]
			}
			result.numbers[i] = roundTo(dataType, rule.compute(numbers))
		}
		return result
	}
	switch {
	case operator == "Add":
		return im.join(x[0], x[1], 1, 1)
	case operator == "Sub":
		return im.join(x[0], x[1], 1, -1)
	case operator == "Neg":
		return im.newVariable(dataType, shape, 1, func(i int) draft { return draft{role: roleJoin, terms: []term{{x[0].vertices[i], -1}}} })
	case operator == "Mul" && !x[0].variable:
		return im.scale(x[1], roleScale, x[0].numbers, nil)
	case operator == "Mul" && !x[1].variable:
		return im.scale(x[0], roleScale, x[1].numbers, nil)
	case operator == "Div" && !x[1].variable:
		reciprocals := slices.Clone(x[1].numbers)
		for i, divisor := range reciprocals {
			reciprocals[i] = 1 / divisor
		}
		return im.scale(x[0], roleDerived, reciprocals, nil)
	}
	return nil
}

func (im *importer) binary(operator string, a, b *value) *value {
	return im.arithmetic(operator, a.dataType, a, b)
}

func allEqual(numbers []float64, x float64) bool {
	return !slices.ContainsFunc(numbers, func(y float64) bool { return y != x })
}

// join adds two values of one shape, each with a sign.
func (im *importer) join(a, b *value, signOfA, signOfB float64) *value {
	if !a.variable {
		a, b, signOfA, signOfB = b, a, signOfB, signOfA
	}
	if !b.variable && signOfA == 1 && allEqual(b.numbers, 0) {
		return a
	}
	return im.newVariable(a.dataType, a.shape, 2, func(i int) draft {
		if b.variable {
			return draft{role: roleJoin, terms: []term{{a.vertices[i], signOfA}, {b.vertices[i], signOfB}}}
		}
		return draft{role: roleJoin, terms: []term{{a.vertices[i], signOfA}}, bias: signOfB * b.numbers[i], hasBias: true}
	})
}

// scale multiplies each element by a weight, and adds a shift if there are any.
func (im *importer) scale(v *value, role role, weights, shifts []float64) *value {
	if shifts == nil && allEqual(weights, 1) {
		return v
	}
	return im.newVariable(v.dataType, v.shape, 1, func(i int) draft {
		d := draft{role: role, terms: []term{{v.vertices[i], weights[i]}}}
		if shifts != nil {
			d.bias, d.hasBias = shifts[i], true
		}
		return d
	})
}

func (im *importer) sum() *value {
	total := im.operand(0)
	for i := 1; i < len(im.node.inputs); i++ {
		total = im.binary("Add", total, im.operand(i))
	}
	return total
}

func (im *importer) cast(v *value, dataType int) *value {
	switch {
	case dataType == v.dataType:
		return v
	case elementBytes[dataType] == 0 || v.variable && !isReal(dataType):
		im.refuse("a conversion to %s is not supported", typeName(dataType))
	case !v.variable:
		im.rowsStayApart(!isReal(dataType) || isReal(v.dataType) || !slices.ContainsFunc(wholeNumbers(v.numbers), isBatchSize))
		return im.arithmetic("Cast", dataType, v)
	}
	v = v.reshaped(v.shape)
	v.dataType, im.computesIn[dataType] = dataType, true
	return v
}

// perChannel spreads one number for each place on axis 1 over the shape of x.
func (im *importer) perChannel(x *value, what string, numbers []float64) *value {
	if !x.variable || len(x.shape) == 0 {
		im.refuse("the first operand must be a tensor that depends on the input")
	}
	axis := min(1, len(x.shape)-1)
	if len(numbers) != 1 && len(numbers) != x.shape[axis] {
		im.rowsStayApart(axis > 0)
		im.needsSize(x, x.shape[axis], len(numbers))
		im.refuse("%s has %d numbers, for a tensor of shape %s", what, len(numbers), im.describe(x))
	}
	shape := slices.Repeat([]int{1}, len(x.shape)-axis)
	shape[0] = len(numbers)
	return im.broadcast(constant(x.dataType, shape, numbers...), x.shape)
}

func (im *importer) scaler() *value {
	x := im.operand(0)
	perFeature := func(what string) *value {
		numbers := im.attribute(what).numbers
		if rank := len(x.shape); x.variable && rank > 2 && len(numbers) > 1 {
			// ONNX defines only a matrix. Engines go along the last axis, but some count the numbers against axis 1.
			if x.shape[1] != len(numbers) || x.shape[rank-1] != len(numbers) {
				im.refuse("%s has %d numbers, and engines disagree on what that means for the shape %s", what, len(numbers), im.describe(x))
			}
			return im.broadcast(constant(x.dataType, []int{len(numbers)}, numbers...), x.shape)
		}
		return im.perChannel(x, what, numbers)
	}
	if len(im.attribute("offset").numbers) > 0 {
		x = im.join(x, perFeature("offset"), 1, -1)
	}
	if len(im.attribute("scale").numbers) > 0 {
		x = im.scale(x, roleScale, perFeature("scale").numbers, nil)
	}
	return im.cast(x, dataFloat)
}

func (im *importer) batchNormalization() *value {
	givesStatistics := slices.ContainsFunc(im.node.outputs[1:], func(name string) bool { return name != "" })
	im.refuseTraining(im.whole("training_mode", 0) != 0 || givesStatistics)
	x := im.operand(0)
	parameter := func(i int, what string) *value { return im.perChannel(x, what, im.constantOperand(i).numbers) }
	weights, variances := slices.Clone(parameter(1, "scale").numbers), parameter(4, "var").numbers
	epsilon := im.real("epsilon", 1e-5)
	for i, variance := range variances {
		weights[i] /= math.Sqrt(variance + epsilon)
	}
	return im.scale(im.join(x, parameter(3, "mean"), 1, -1), roleDerived, weights, parameter(2, "B").numbers)
}
