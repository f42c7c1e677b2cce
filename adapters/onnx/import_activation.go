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
var activationParts = []string{"Erf", "Exp", "Log", "Abs", "Pow", "Sign", "Greater", "Max", "Min", "Clip", "CastLike"}

func isElementwise(operator string) bool {
	_, computed := onConstants[operator]
	return computed || isActivation(operator) || slices.Contains(activationParts, operator)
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
	default:
		result = im.arithmetic(v.operator, v.dataType, v.operands...)
	}
	switch {
	case result == nil && v.variable:
		v.err = im.errorf("the result is neither a weighted sum nor part of an activation that the definition has")
	case result == nil:
		v.err = im.errorf("the operator is not supported on constants")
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
		if im.has(i) || v.operator != "Clip" || i == 1 {
			v.operands = append(v.operands, im.anyOperand(i))
		}
	}
	v.dataType = v.operands[len(v.operands)-1].dataType
	switch v.operator {
	case "Pow":
		v.dataType = v.operands[0].dataType
	case "Cast":
		v.dataType = im.whole("to", 0)
	case "CastLike":
		v.operator, v.operands = "Cast", v.operands[:1]
	case "Clip": // its bounds were attributes before opset 11
		if least := im.attribute("min").numbers; len(least) == 1 {
			v.operands = append(v.operands, constant(v.dataType, nil, least...))
			if most := im.real("max", math.MaxFloat32); most < math.MaxFloat32 {
				v.operands = append(v.operands, constant(v.dataType, nil, most))
			}
		}
	}
	if (v.operator == "Cast" || isActivation(v.operator)) && len(v.operands) > 1 {
		im.refuse("there are %d operands, and not 1", len(v.operands))
	}
	if im.attribute("axis").name != "" {
		im.refuse("broadcasting along an axis, as before opset 7, is not supported")
	}
	v.variable, v.shape = slices.ContainsFunc(v.operands, isVariable), im.commonShape(v.operands...)
	return v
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
	if s.float32Only && dataType != dataFloat {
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
	for _, s := range activationSpellings[1:] { // any value would match the identity
		found := match{alpha: 1}
		if s.overflowing.matches(v, &found) {
			im.overflows = im.node
		} else if !s.speltOut.matches(v, &found) && !s.alsoRead.matches(v, &found) && !(v.dataType == dataFloat && s.approximation.matches(v, &found)) {
			continue
		}
		a := spec.Activation{Name: s.activation}
		if a.HasAlpha() {
			a.Alpha = found.alpha
		}
		im.computesIn[v.dataType] = true
		return im.activate(found.x, func(int) spec.Activation { return a })
	}
	return nil
}
