package onnx

import (
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/spec"
)

// isActivation reports whether the operator is an activation by itself.
func isActivation(operator string) bool {
	return slices.ContainsFunc(activationSpellings, func(s activationSpelling) bool { return s.isWhole(operator) })
}

func (s activationSpelling) isWhole(operator string) bool {
	return s.operator != "" && (operator == s.operator || operator == "com.microsoft.Gelu" && s.activation == spec.GELU)
}

// activationParts are supported only where an activation's formula uses them.
var activationParts = []string{"Erf", "Exp", "Expm1", "Log", "Log1p", "Abs", "Pow", "Sign", "Greater", "Less", "CastLike"}

var clips = []string{"Clip", "Max", "Min"}

func isElementwise(operator string) bool {
	_, computed := onConstants[operator]
	return computed || isActivation(operator) || slices.Contains(activationParts, operator) || slices.Contains(clips, operator)
}

// elementwise evaluates a node that is arithmetic, an activation, or a step towards one that is spelt out.
func (im *importer) elementwise() *value {
	v := im.expression()
	if result := im.spelledActivation(v); result != nil {
		return v.filledFrom(result)
	}
	for _, operand := range v.operands {
		if operand.err != nil {
			v.err = operand.err
			return v
		}
	}
	x := v.operands[0]
	var result *value
	switch {
	case v.operator == "Cast":
		result = im.cast(x, v.dataType)
	case isActivation(v.operator) && x.variable:
		a := im.wholeActivation(x.dataType)
		result = im.activate(x, func(int) spec.Activation { return a })
	case slices.Contains(clips, v.operator):
		result = im.clipped(v)
	default:
		result = im.arithmetic(v.operator, v.dataType, v.operands...)
	}
	switch {
	case result == nil:
		v.err = im.notInDefinition(v)
	case slices.Contains(v.operands, result): // it changed nothing
		return result
	default:
		v.filledFrom(result)
	}
	return v
}

// expression returns the current node's result, as yet without elements.
func (im *importer) expression() *value {
	v := &value{operator: im.node.operator, operands: []*value{im.anyOperand(0)}}
	for i := 1; i < len(im.node.inputs); i++ {
		if im.has(i) || v.operator != "Clip" {
			v.operands = append(v.operands, im.anyOperand(i))
		} else if i == 1 {
			v.operands = append(v.operands, constant(v.operands[0].dataType, nil, math.Inf(-1)))
		}
	}
	v.dataType = v.operands[len(v.operands)-1].dataType
	switch v.operator {
	case "Pow":
		v.dataType = v.operands[0].dataType
	case "Cast":
		v.dataType = im.whole("to", 0)
	case "IsInf":
		if im.whole("detect_negative", 1) == 0 || im.whole("detect_positive", 1) == 0 {
			im.refuse("a test for one sign is not supported")
		}
	case "CastLike":
		v.operator, v.operands = "Cast", v.operands[:1]
	case "Clip": // its bounds were attributes before opset 11
		if len(im.node.attributes) > 0 && len(v.operands) == 1 {
			v.operands = append(v.operands, constant(v.dataType, nil, im.real("min", -math.MaxFloat32)))
			if most := im.real("max", math.MaxFloat32); most < math.MaxFloat32 {
				v.operands = append(v.operands, constant(v.dataType, nil, most))
			}
		}
	}
	if (v.operator == "Cast" || isActivation(v.operator)) && len(v.operands) > 1 {
		im.refuse("there are %d operands, and not 1", len(v.operands))
	}
	if im.attribute("axis").name != "" && len(v.operands) == 2 { // before opset 7, it said where the second operand starts
		a, b := v.operands[0], im.usable(v.operands[1])
		missing := len(a.shape) - im.axis(im.whole("axis", 0), len(a.shape)) - len(b.shape)
		if missing > 0 {
			v.operands[1] = b.reshaped(slices.Concat(b.shape, slices.Repeat([]int{1}, missing)))
		}
	}
	v.variable, v.shape = slices.ContainsFunc(v.operands, isVariable), im.commonShape(v.operands...)
	im.respell(v)
	return v
}

// respell puts v in the operators that formulas use, where ONNX has others that mean the same.
func (im *importer) respell(v *value) {
	x, one := v.operands, constant(v.dataType, nil, 1)
	step := func(operator string, operands ...*value) *value {
		return &value{operator: operator, operands: operands, shape: v.shape, dataType: v.dataType, variable: v.variable, err: im.notInDefinition(v)}
	}
	switch {
	case v.operator == "Sum":
		v.operator = "Add"
	case v.operator == "Less":
		v.operator = "Greater"
		slices.Reverse(x)
	case v.operator == "Expm1":
		v.operator, v.operands = "Sub", []*value{step("Exp", x...), one}
	case v.operator == "Log1p":
		v.operator, v.operands = "Log", []*value{step("Add", append(x, one)...)}
	case v.operator == "Where" && len(x) == 3 && x[0].operator == "Greater":
		if slices.Equal(x[0].operands, x[1:]) {
			v.operator, v.operands = "Max", x[1:]
		} else if slices.Equal(x[0].operands, []*value{x[2], x[1]}) {
			v.operator, v.operands = "Min", x[1:]
		}
	}
}

func (im *importer) notInDefinition(v *value) error {
	if v.variable {
		return im.errorf("the result is neither a weighted sum nor part of an activation that the definition has")
	}
	return im.errorf("the operator is not supported on constants")
}

func (v *value) filledFrom(result *value) *value {
	v.numbers, v.vertices = result.numbers, result.vertices
	return v
}

// wholeActivation returns the activation that the current node computes by itself.
func (im *importer) wholeActivation(dataType int) spec.Activation {
	approximate := strings.TrimPrefix(im.attribute("approximate").text, "none")
	i := slices.IndexFunc(activationSpellings, func(s activationSpelling) bool { return s.isWhole(im.node.operator) && s.approximate == approximate })
	if i < 0 {
		im.refuse("approximate=%.20q is a function that the definition lacks", approximate)
	}
	s := activationSpellings[i]
	for _, fixed := range s.attributes {
		if got := im.real(fixed.name, fixed.byDefault); got != float64(fixed.value) {
			im.refuse("with %s %v in place of %v, it is another function than %s", fixed.name, float32(got), fixed.value, s.activation)
		}
	}
	if s.float32Only && dataType == dataDouble {
		im.refuse("its constants are float32, so in %s it is another function than %s", typeName(dataType), s.activation)
	}
	a := spec.Named(s.activation)
	if a.HasAlpha() {
		a.Alpha = im.real("alpha", float32(a.Alpha))
	}
	return a
}

func (im *importer) activate(x *value, activation func(i int) spec.Activation) *value {
	return im.newVariable(x.dataType, x.shape, 1, func(i int) draft {
		return draft{role: roleJoin, terms: []term{{x.vertices[i], 1}}, activation: activation(i)}
	})
}

func (im *importer) prelu() *value {
	x, slopes := im.operand(0), im.constantOperand(1)
	if !x.variable || !slices.Equal(im.commonShape(x, slopes), x.shape) {
		im.refuse("the slopes, of shape %s, do not fit the operand", im.describe(slopes))
	}
	slopes = im.broadcast(slopes, x.shape)
	return im.activate(x, func(i int) spec.Activation { return spec.Activation{Name: spec.LeakyReLU, Alpha: slopes.numbers[i]} })
}

// spelledActivation returns the activation that v completes, or nil.
func (im *importer) spelledActivation(v *value) *value {
	if !v.variable || !isReal(v.dataType) {
		return nil
	}
	// Any value would match the identity, and one spelling of relu6 matches relu too.
	for _, s := range slices.Backward(activationSpellings[1:]) {
		found := match{alpha: constant(v.dataType, nil, 1)}
		if s.overflowing.matches(v, &found) {
			im.overflows = im.node
		} else if !s.speltOut.matches(v, &found) && !s.alsoRead.matches(v, &found) && !(v.dataType != dataDouble && s.approximation.matches(v, &found)) {
			continue
		}
		im.computesIn[v.dataType] = true
		x := im.broadcast(found.x, v.shape)
		if !spec.Named(s.activation).HasAlpha() {
			return im.activate(x, func(int) spec.Activation { return spec.Activation{Name: s.activation} })
		}
		alphas := im.broadcast(found.alpha, v.shape).numbers
		return im.activate(x, func(i int) spec.Activation { return spec.Activation{Name: s.activation, Alpha: alphas[i]} })
	}
	return nil
}
