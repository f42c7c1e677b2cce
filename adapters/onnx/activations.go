package onnx

import (
	"math"

	"example.com/ffcheck/spec"
)

// An activationSpelling is how one activation is written and read.
type activationSpelling struct {
	activation string
	// operator, if there is one, computes it whole, given these attributes. An alpha is passed on.
	operator    string
	approximate string
	attributes  []fixedAttribute
	// float32Only says that the operator's constants are float32, which is too coarse for float64.
	float32Only bool
	// speltOut is its formula in simpler operators, if any. Together they keep to its allowance, and give no NaN at a bounded argument.
	speltOut formula
	// These are only read. The second may overflow where the activation does not, and the third is no finer than float32.
	alsoRead, overflowing, approximation formula
}

type fixedAttribute struct {
	name             string
	value, byDefault float32
}

var activationSpellings = func() []activationSpelling {
	var (
		x, alpha       = formula{operator: isArgument}, formula{operator: isAlpha}
		zero, one, two = number(0), number(1), number(2)
		half           = number(0.5)
		positive       = op("Greater", x, zero)
		square         = either(op("Mul", x, x), op("Pow", x, two))
		minus          = func(f formula) formula { return either(op("Neg", f), op("Mul", f, number(-1))) }
		over           = func(f formula, n float64) formula { return either(op("Div", f, number(n)), op("Mul", f, number(1/n))) }
		halved         = func(f formula) formula { return either(op("Mul", f, half), op("Div", f, two)) }
		onePlusExp     = func(f formula) formula { return op("Add", op("Exp", f), one) }
		expm1          = func(f formula) formula { return op("Sub", op("Exp", f), one) }
		// gated is x (1 + odd) / 2, first as PyTorch writes it, which optimisers look for.
		gated = func(odd, onePlusOdd formula) formula {
			return either(halved(op("Mul", x, onePlusOdd)), op("Mul", halved(x), onePlusOdd), op("Mul", x, either(halved(onePlusOdd), op("Add", halved(odd), half))))
		}
		erf      = op("Erf", over(x, math.Sqrt2))
		minusErf = op("Erf", either(over(minus(x), math.Sqrt2), minus(over(x, math.Sqrt2))))
		sigmoid  = either(op("Div", one, onePlusExp(minus(x))), op("Reciprocal", onePlusExp(minus(x))))
		relu     = either(op("Max", x, zero), op("Clip", x, zero), op("Where", positive, x, zero))
		softplus = op("Add", either(op("Relu", x), relu), op("Log", onePlusExp(minus(op("Abs", x)))))
	)
	return []activationSpelling{
		{activation: spec.Identity, speltOut: x},
		{activation: spec.ReLU, operator: "Relu", alsoRead: relu},
		{activation: spec.LeakyReLU, operator: "LeakyRelu", alsoRead: op("Where", positive, x, op("Mul", x, alpha))},
		{activation: spec.Step, speltOut: either(op("Cast", positive), op("Relu", op("Sign", x))), alsoRead: op("Where", positive, one, zero)},
		{activation: spec.Sigmoid, operator: "Sigmoid", alsoRead: sigmoid},
		{activation: spec.Tanh, operator: "Tanh"},
		{activation: spec.Softplus, operator: "Softplus", alsoRead: softplus, overflowing: op("Log", onePlusExp(x)),
			approximation: op("Where", op("Greater", x, number(20)), x, op("Softplus", x))},
		{activation: spec.ELU, operator: "Elu", alsoRead: op("Where", positive, x, either(expm1(x), op("Mul", expm1(x), alpha)))},
		{activation: spec.GELU, operator: "Gelu", speltOut: gated(erf, either(op("Add", erf, one), op("Sub", one, minusErf)))},
		{activation: spec.SiLU, operator: "Swish", attributes: []fixedAttribute{{"alpha", 1, 1}}, speltOut: op("Mul", x, op("Sigmoid", x)),
			alsoRead: either(op("Mul", x, sigmoid), op("Div", x, onePlusExp(minus(x))))},
		{activation: spec.Sin, operator: "Sin"},
		// A square that overflows gives e^-Inf, which is the right 0.
		{activation: spec.Gaussian, speltOut: op("Exp", either(minus(square), op("Mul", minus(x), x)))},
	}
}()
