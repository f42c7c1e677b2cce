package onnx

import (
	"math"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// An activationSpelling is how one activation is written and read.
type activationSpelling struct {
	activation string
	// operator, if there is one, computes it whole, given these attributes. An alpha is passed on.
	operator     string
	approximate  string
	attributes   []fixedAttribute
	defaultAlpha float32
	// float32Only says that the operator's constants are float32, which is too coarse for float64.
	float32Only bool
	// speltOut is its formula in simpler operators, if any. Together they keep to its allowance, and give no NaN at a bounded argument.
	speltOut formula
	// otherwise lists exact formulas, each written where a node takes its spelling.
	otherwise []otherFormula
	// These are read. The second may overflow where the activation does not, and the third is no finer than float32.
	alsoRead, overflowing, approximation formula
}

type otherFormula struct {
	spelling *spelling.Spelling
	formula  formula
}

type fixedAttribute struct {
	name             string
	value, byDefault float32
}

var activationSpellings = func() []activationSpelling {
	var (
		x, alpha             = formula{operator: isArgument}, formula{operator: isAlpha}
		zero, one, two       = number(0), number(1), number(2)
		seluAlpha, seluScale = number(activation.SELUAlpha), number(activation.SELUScale)
		half, empty          = number(0.5), formula{operator: isEmpty}
		lowest               = number(math.Inf(-1)) // as which an empty lower bound is read
		positive             = op("Greater", x, zero)
		negative             = op("Greater", zero, x)
		square               = either(op("Mul", x, x), op("Pow", x, two))
		minus                = func(f formula) formula { return either(op("Neg", f), op("Mul", f, number(-1))) }
		over                 = func(f formula, n, inverse float64) formula {
			return either(op("Div", f, number(n)), op("Mul", f, number(inverse)))
		}
		halved     = func(f formula) formula { return either(op("Mul", f, half), op("Div", f, two)) }
		onePlusExp = func(f formula) formula { return op("Add", op("Exp", f), one) }
		expm1      = func(f formula) formula { return op("Sub", op("Exp", f), one) }
		// bySign is x above 0, and f below.
		bySign = func(f formula) formula { return either(op("Where", positive, x, f), op("Where", negative, f, x)) }
		// gated is x (1 + odd) / 2, first as PyTorch writes it, which optimisers look for.
		gated = func(odd, onePlusOdd formula) formula {
			return either(halved(op("Mul", x, onePlusOdd)), op("Mul", halved(x), onePlusOdd), op("Mul", x, either(halved(onePlusOdd), op("Add", halved(odd), half))))
		}
		erf      = op("Erf", over(x, math.Sqrt2, 1/math.Sqrt2))
		minusErf = op("Erf", either(over(minus(x), math.Sqrt2, 1/math.Sqrt2), minus(over(x, math.Sqrt2, 1/math.Sqrt2))))
		sigmoid  = either(op("Div", one, onePlusExp(minus(x))), op("Reciprocal", onePlusExp(minus(x))))
		relu     = either(op("Max", x, zero), op("Clip", x, zero), op("Where", positive, x, zero))
		softplus = op("Add", either(op("Relu", x), relu), op("Log", onePlusExp(minus(op("Abs", x)))))
		cubic    = op("Add", x, op("Mul", either(op("Mul", x, square), op("Pow", x, number(3))), number(0.044715)))
		tanh     = op("Tanh", op("Mul", cubic, number(math.Sqrt2/math.SqrtPi)))
		// ONNX's own expansion takes the root in float32, which misses by one bit.
		roughTanh = op("Tanh", op("Mul", cubic, number(float64(float32(math.Sqrt(float64(float32(2/math.Pi))))))))
		minMax    = func(f formula, lo, hi float64) formula { return op("Min", op("Max", f, number(lo)), number(hi)) }
		clip      = func(f formula, lo, hi float64) formula {
			return either(op("Clip", f, number(lo), number(hi)), minMax(f, lo, hi), op("Max", op("Min", f, number(hi)), number(lo)))
		}
		relu6       = func(f formula) formula { return either(clip(f, 0, 6), op("Min", op("Relu", f), number(6))) }
		hardSigmoid = either(clip(op("Add", over(x, 6, 1.0/6), half), 0, 1), over(relu6(op("Add", x, number(3))), 6, 1.0/6))
	)
	return []activationSpelling{
		{activation: spec.Identity, speltOut: x},
		{activation: spec.ReLU, operator: "Relu", alsoRead: relu, otherwise: []otherFormula{
			{spelling.EmptyInput, op("Clip", x, zero, empty)}, {spelling.Clip, op("Clip", x, zero)}, {spelling.Max, op("Max", x, zero)}, {spelling.Where, op("Where", positive, x, zero)}}},
		{activation: spec.LeakyReLU, operator: "LeakyRelu", defaultAlpha: 0.01, alsoRead: bySign(either(op("Mul", x, alpha), x)), otherwise: []otherFormula{
			{spelling.PRelu, op("PRelu", x, alpha)}, {spelling.Where, bySign(op("Mul", x, alpha))}}},
		{activation: spec.Step, speltOut: either(op("Cast", positive), op("Relu", op("Sign", x))), alsoRead: op("Where", positive, one, zero),
			otherwise: []otherFormula{{spelling.Where, op("Where", positive, one, zero)}}},
		{activation: spec.Sigmoid, operator: "Sigmoid", alsoRead: sigmoid},
		{activation: spec.Tanh, operator: "Tanh"},
		{activation: spec.Softplus, operator: "Softplus", alsoRead: softplus, overflowing: op("Log", onePlusExp(x)),
			approximation: op("Where", op("Greater", x, number(20)), x, op("Softplus", x))},
		{activation: spec.ELU, operator: "Elu", defaultAlpha: 1, alsoRead: bySign(either(expm1(x), op("Mul", expm1(x), alpha)))},
		{activation: spec.GELU, operator: "Gelu", speltOut: gated(erf, either(op("Add", erf, one), op("Sub", one, minusErf)))},
		{activation: spec.SiLU, operator: "Swish", attributes: []fixedAttribute{{"alpha", 1, 1}}, speltOut: op("Mul", x, op("Sigmoid", x)),
			alsoRead: either(op("Mul", x, sigmoid), op("Div", x, onePlusExp(minus(x))))},
		{activation: spec.Sin, operator: "Sin"},
		// A square that overflows gives e^-Inf, which is the right 0.
		{activation: spec.Gaussian, speltOut: op("Exp", either(minus(square), op("Mul", minus(x), x)))},
		{activation: spec.GELUTanh, operator: "Gelu", approximate: "tanh", float32Only: true, speltOut: gated(tanh, op("Add", tanh, one)),
			approximation: gated(roughTanh, op("Add", roughTanh, one))},
		{activation: spec.ReLU6, speltOut: relu6(x), alsoRead: op("Clip", op("Relu", x), lowest, number(6)),
			otherwise: []otherFormula{{spelling.EmptyInput, op("Clip", op("Relu", x), empty, number(6))}, {spelling.Max, minMax(x, 0, 6)}}},
		{activation: spec.HardTanh, speltOut: clip(x, -1, 1), alsoRead: op("Clip", op("Clip", x, number(-1)), lowest, one),
			otherwise: []otherFormula{{spelling.EmptyInput, op("Clip", op("Clip", x, number(-1), empty), empty, one)}, {spelling.Max, minMax(x, -1, 1)}}},
		{activation: spec.HardSigmoid, operator: "HardSigmoid", float32Only: true, speltOut: hardSigmoid,
			attributes: []fixedAttribute{{"alpha", 1.0 / 6, 0.2}, {"beta", 0.5, 0.5}}},
		{activation: spec.HardSwish, operator: "HardSwish", float32Only: true, speltOut: op("Mul", x, hardSigmoid),
			alsoRead: either(op("Mul", x, op("HardSigmoid", x)), over(op("Mul", x, relu6(op("Add", x, number(3)))), 6, 1.0/6))},
		{activation: spec.SELU, operator: "Selu", float32Only: true,
			attributes: []fixedAttribute{{"alpha", activation.SELUAlpha, activation.SELUAlpha}, {"gamma", activation.SELUScale, activation.SELUScale}},
			speltOut: op("Add", op("Mul", op("Relu", x), number(activation.SELUScale)),
				op("Mul", expm1(op("Min", x, zero)), number(activation.SELUScale*activation.SELUAlpha))),
			alsoRead: op("Where", negative, op("Mul", op("Sub", op("Mul", op("Exp", x), seluAlpha), seluAlpha), seluScale), op("Mul", x, seluScale))},
		{activation: spec.Mish, operator: "Mish", speltOut: op("Mul", x, op("Tanh", either(op("Softplus", x), softplus)))},
		{activation: spec.Softsign, operator: "Softsign", speltOut: op("Div", x, op("Add", op("Abs", x), one))},
	}
}()
