package onnx

import (
	"math"

	"example.com/ffcheck/spec"
)

// activate applies a to x. Where it takes several operators, their roundings together
// stay within the activation's allowance, and none can give NaN at a bounded argument.
func (e *exporter) activate(a spec.Activation, x string) string {
	if a.Custom != nil {
		e.err = unspellable("the activation %q is custom", a.Name)
		return x
	}
	switch a.Name {
	case spec.Identity:
		return x
	case spec.ReLU:
		return e.apply("Relu", x)
	case spec.LeakyReLU:
		return e.applyWith(floatAttribute("alpha", a.Alpha), "LeakyRelu", x)
	case spec.Step:
		return e.step(x)
	case spec.Sigmoid:
		return e.apply("Sigmoid", x)
	case spec.Tanh:
		return e.apply("Tanh", x)
	case spec.Softplus:
		return e.apply("Softplus", x)
	case spec.ELU:
		return e.applyWith(floatAttribute("alpha", a.Alpha), "Elu", x)
	case spec.GELU:
		return e.gelu(x)
	case spec.SiLU:
		if e.whole("Swish", "Sigmoid", "Mul") {
			return e.apply("Swish", x)
		}
		return e.apply("Mul", x, e.apply("Sigmoid", x))
	case spec.Sin:
		return e.apply("Sin", x)
	case spec.Gaussian: // a square that overflows gives e^-Inf, which is the right 0
		return e.apply("Exp", e.negate(e.apply("Mul", x, x)))
	}
	// Not a.Name itself, which might be an operator's.
	unknown := exportedNode{operator: "UnknownActivation", inputs: []string{x}, outputs: []string{e.fresh("t")}}
	e.nodes = append(e.nodes, unknown)
	return unknown.outputs[0]
}

// whole reports whether to use an operator in place of the parts that spell it out.
func (e *exporter) whole(operator string, parts ...string) bool {
	spell := e.SpeltOut
	for _, part := range parts {
		spell = spell && e.has(part)
	}
	return !spell && e.has(operator)
}

func (e *exporter) step(x string) string {
	if e.has("Greater") && e.has("Cast") {
		return e.applyWith(intAttribute("to", e.dataType), "Cast", e.apply("Greater", x, e.scalar(0)))
	}
	return e.apply("Relu", e.apply("Sign", x))
}

// gelu follows PyTorch's spelling, which optimisers look for.
func (e *exporter) gelu(x string) string {
	if e.whole("Gelu", "Erf", "Add", "Mul") {
		return e.apply("Gelu", x)
	}
	operator, scale := "Div", math.Sqrt2
	if !e.has(operator) {
		operator, scale = "Mul", 1/math.Sqrt2
	}
	gate := e.apply("Add", e.apply("Erf", e.apply(operator, x, e.scalar(scale))), e.scalar(1))
	return e.apply("Mul", e.apply("Mul", x, gate), e.scalar(0.5))
}

func (e *exporter) negate(x string) string {
	if e.has("Neg") {
		return e.apply("Neg", x)
	}
	return e.apply("Mul", x, e.scalar(-1))
}
