package onnx

import (
	"math"

	"example.com/ffcheck/spec"
)

// A spelling is an activation written with several operators.
type spelling struct {
	activation  string
	pattern     pattern
	overflows   bool // at an argument where the activation does not
	float32Only bool // it is an approximation, finer than float32
}

var spellings = func() (all []spelling) {
	add := func(activation string, patterns ...pattern) {
		for _, p := range patterns {
			all = append(all, spelling{activation: activation, pattern: p})
		}
	}
	var (
		x              pattern = matchArgument
		alpha          pattern = matchAlpha
		zero, one, two         = number(0), number(1), number(2)
		half                   = number(0.5)
		positive               = op("Greater", x, zero)
		square                 = either(op("Mul", x, x), op("Pow", x, two))
		minus                  = func(p pattern) pattern { return either(op("Neg", p), op("Mul", p, number(-1))) }
		overRoot2              = func(p pattern) pattern {
			return either(op("Div", p, number(math.Sqrt2)), op("Mul", p, number(1/math.Sqrt2)))
		}
		erf        = op("Erf", overRoot2(x))
		gate       = either(op("Add", erf, one), op("Sub", one, op("Erf", either(overRoot2(minus(x)), minus(overRoot2(x))))))
		halved     = func(p pattern) pattern { return either(op("Mul", p, half), op("Div", p, two)) }
		onePlusExp = func(p pattern) pattern { return op("Add", op("Exp", p), one) }
		expm1      = op("Sub", op("Exp", x), one)
		sigmoid    = either(op("Div", one, onePlusExp(minus(x))), op("Reciprocal", onePlusExp(minus(x))))
		relu       = either(op("Max", x, zero), op("Clip", x, zero), op("Where", positive, x, zero))
	)
	add(spec.ReLU, relu)
	add(spec.LeakyReLU, op("Where", positive, x, op("Mul", x, alpha)))
	add(spec.Step, op("Cast", positive), op("Relu", op("Sign", x)), op("Where", positive, one, zero))
	add(spec.Sigmoid, sigmoid)
	add(spec.Softplus, op("Add", either(op("Relu", x), relu), op("Log", onePlusExp(minus(op("Abs", x))))))
	add(spec.ELU, op("Where", positive, x, either(expm1, op("Mul", expm1, alpha))))
	add(spec.GELU, halved(op("Mul", x, gate)), op("Mul", halved(x), gate), op("Mul", x, either(halved(gate), op("Add", halved(erf), half))))
	add(spec.SiLU, op("Mul", x, either(op("Sigmoid", x), sigmoid)), op("Div", x, onePlusExp(minus(x))))
	add(spec.Gaussian, op("Exp", either(minus(square), op("Mul", minus(x), x))))
	return append(all,
		spelling{activation: spec.Softplus, pattern: op("Log", onePlusExp(x)), overflows: true},
		spelling{activation: spec.Softplus, pattern: op("Where", op("Greater", x, number(20)), x, op("Softplus", x)), float32Only: true})
}()

// A pattern reports whether a value was made in a certain way. It changes the match only if so.
type pattern func(*value, *match) bool

type match struct {
	x     *value
	alpha float64
}

func matchArgument(v *value, m *match) bool {
	if m.x == nil && v.variable && v.err == nil {
		m.x = v
	}
	return m.x == v
}

func matchAlpha(v *value, m *match) bool {
	if len(v.numbers) == 1 {
		m.alpha = v.numbers[0]
	}
	return len(v.numbers) == 1
}

// number allows for the last bit of an irrational constant, which the activation's allowance covers.
func number(want float64) pattern {
	return func(v *value, _ *match) bool {
		if len(v.numbers) != 1 {
			return false
		}
		irrational := want != float64(float32(want))
		return v.numbers[0] == roundTo(v.dataType, want) && (isReal(v.dataType) || v.numbers[0] == want) ||
			irrational && math.Abs(v.numbers[0]-want) <= 0x1p-52
	}
}

func either(patterns ...pattern) pattern {
	return func(v *value, m *match) bool {
		for _, p := range patterns {
			if p(v, m) {
				return true
			}
		}
		return false
	}
}

func op(operator string, operands ...pattern) pattern {
	if operator == "Add" || operator == "Mul" || operator == "Max" {
		return either(ordered(operator, operands...), ordered(operator, operands[1], operands[0]))
	}
	return ordered(operator, operands...)
}

func ordered(operator string, operands ...pattern) pattern {
	return func(v *value, m *match) bool {
		if v.operator != operator || len(v.operands) != len(operands) {
			return false
		}
		before := *m
		for i, p := range operands {
			if !p(v.operands[i], m) {
				*m = before
				return false
			}
		}
		return true
	}
}
