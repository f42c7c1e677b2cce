package activation

import "math"

var inf = math.Inf(1)

// All lists the activations in the order of their clauses. Shrinking prefers the earlier.
var All = []*Activation{
	{
		Name: "identity", Formula: "x", Least: -inf, Most: inf, Gain: 1,
		Value: func(x, _ float64) float64 { return x },
		Slope: func(_, _, _ float64) float64 { return 1 },
	},
	{
		Name: "relu", Formula: "max(x, 0)", Kinks: []float64{0}, Most: inf, Gain: 1.5, Centre: 0.25,
		Value: func(x, _ float64) float64 { return max(x, 0) },
		Slope: func(x, _, _ float64) float64 { return ifPositive(x, 1, 0) },
	},
	{
		Name: "leaky_relu", Formula: "x if x > 0, else alpha x", HasAlpha: true, DefaultAlpha: 0.01,
		Kinks: []float64{0}, Least: -inf, Most: inf, Gain: 1.5, Centre: 0.25,
		Value: func(x, alpha float64) float64 { return ifPositive(x, x, alpha*x) },
		Slope: func(x, _, alpha float64) float64 { return ifPositive(x, 1, alpha) },
	},
	{
		Name: "step", Formula: "1 if x > 0, else 0", Kinks: []float64{0}, Most: 1, Gain: 2, Centre: 0.5,
		Value: func(x, _ float64) float64 { return ifPositive(x, 1, 0) },
		Slope: func(_, _, _ float64) float64 { return 0 },
	},
	{
		Name: "sigmoid", Formula: "1 / (1 + e^-x)", Most: 1, Gain: 4, Centre: 0.5, AlwaysWhole: true,
		Value: func(x, _ float64) float64 { return sigmoid(x) },
		Slope: func(_, y, _ float64) float64 { return y * (1 - y) },
		Curve: always(Curve{Slope: 0.25, Curvature: 0.1}),
	},
	{
		Name: "tanh", Formula: "tanh x", Least: -1, Most: 1, Gain: 1, AlwaysWhole: true,
		Value: func(x, _ float64) float64 { return math.Tanh(x) },
		Slope: func(_, y, _ float64) float64 { return 1 - y*y },
		Curve: always(Curve{Slope: 1, Curvature: 0.77}),
	},
	{
		Name: "softplus", Formula: "ln(1 + e^x)", Most: inf, Gain: 1.75, Centre: 0.75, AlwaysWhole: true,
		Value: func(x, _ float64) float64 { return softplus(x) },
		Slope: func(x, _, _ float64) float64 { return sigmoid(x) },
		Curve: always(Curve{Slope: 1, Curvature: 0.25}),
	},
	{
		Name: "elu", Formula: "x if x > 0, else alpha (e^x - 1)", HasAlpha: true, DefaultAlpha: 1, AlwaysWhole: true,
		Kinks: []float64{0}, Least: -inf, Most: inf, Gain: 1,
		Value: elu,
		Slope: func(x, _, alpha float64) float64 { return ifPositive(x, 1, alpha*math.Exp(x)) },
		Curve: func(alpha float64) Curve {
			size := math.Abs(alpha)
			return Curve{Slope: max(1, size), Curvature: size, Jump: math.Abs(1 - alpha), EndsStraight: true, LeastScale: size}
		},
	},
	{
		Name: "gelu", Formula: "x (1 + erf(x / sqrt 2)) / 2", Least: -inf, Most: inf, Gain: 1.625, Centre: 0.25, WholeFrom: 20,
		Value: func(x, _ float64) float64 { return x * (math.Erfc(-x/math.Sqrt2) / 2) },
		Slope: func(x, _, _ float64) float64 {
			return math.Erfc(-x/math.Sqrt2)/2 + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
		},
		Curve: always(Curve{Slope: 1.13, Curvature: 0.8, ByArgument: true}),
	},
	{
		Name: "silu", Formula: "x / (1 + e^-x)", Least: -inf, Most: inf, Gain: 1.625, Centre: 0.25, WholeFrom: 24,
		Value: func(x, _ float64) float64 { return x / (1 + math.Exp(-x)) },
		Slope: func(x, y, _ float64) float64 { gate := sigmoid(x); return gate + y*(1-gate) },
		Curve: always(Curve{Slope: 1.1, Curvature: 0.5, ByArgument: true}),
	},
	{
		Name: "sin", Formula: "sin x", Least: -1, Most: 1, Gain: 1, AlwaysWhole: true,
		Value: func(x, _ float64) float64 { return math.Sin(x) },
		Slope: func(x, _, _ float64) float64 { return math.Cos(x) },
		Curve: always(Curve{Slope: 1, Curvature: 1, ByArgument: true}),
	},
	{
		Name: "gaussian", Formula: "e^(-x^2)", Most: 1, Gain: 1.75, Centre: 0.75,
		Value: func(x, _ float64) float64 { return math.Exp(-x * x) },
		Slope: func(x, y, _ float64) float64 { return -2 * (x * y) },
		Curve: always(Curve{Slope: 0.86, Curvature: 2}),
	},
	{
		Name: "gelu_tanh", Formula: "x (1 + tanh(sqrt(2/pi) (x + 0.044715 x^3))) / 2", Least: -inf, Most: inf, Gain: 1.625, Centre: 0.25,
		Value: func(x, _ float64) float64 { return x * geluGate(x) },
		Slope: func(x, y, _ float64) float64 {
			gate, square := geluGate(x), min(x*x, 900) // the gate is 0 or 1 long before
			return gate + y*(1-gate)*geluScale*(1+3*geluCubic*square)
		},
		Curve: always(Curve{Slope: 1.13, Curvature: 0.8, ByArgument: true}),
	},
	{
		Name: "relu6", Formula: "x clipped to [0, 6]", Kinks: []float64{0, 6}, Most: 6, Gain: 1.5, Centre: 0.25,
		Value: func(x, _ float64) float64 { return min(max(x, 0), 6) },
		Slope: func(x, _, _ float64) float64 { return ifPositive(min(x, 6-x), 1, 0) },
	},
	{
		Name: "hard_tanh", Formula: "x clipped to [-1, 1]", Kinks: []float64{-1, 1}, Least: -1, Most: 1, Gain: 1,
		Value: func(x, _ float64) float64 { return min(max(x, -1), 1) },
		Slope: func(x, _, _ float64) float64 { return ifPositive(1-math.Abs(x), 1, 0) },
	},
	{
		Name: "hard_sigmoid", Formula: "x / 6 + 1/2, clipped to [0, 1]", Kinks: []float64{-3, 3}, Most: 1, Gain: 6, Centre: 0.5,
		Value: func(x, _ float64) float64 { return hardSigmoid(x) },
		Slope: func(x, _, _ float64) float64 { return ifPositive(3-math.Abs(x), 1.0/6, 0) },
		Curve: always(Curve{Slope: 0.167, Jump: 0.167, EndsStraight: true}),
	},
	{
		Name: "hard_swish", Formula: "x hard_sigmoid(x)", Kinks: []float64{-3, 3}, Least: -inf, Most: inf, Gain: 1.75, Centre: 0.125,
		Value: func(x, _ float64) float64 { return x * hardSigmoid(x) },
		Slope: func(x, _, _ float64) float64 { return ifPositive(3-math.Abs(x), x/3+0.5, ifPositive(x, 1, 0)) },
		Curve: always(Curve{Slope: 1.5, Curvature: 0.334, Jump: 0.5, EndsStraight: true, ByArgument: true}),
	},
	{
		Name: "selu", Formula: "1.0507009873554805 elu(x), at alpha 1.6732632423543772", Kinks: []float64{0}, Least: -inf, Most: inf, Gain: 0.875,
		Value: func(x, _ float64) float64 { return SELUScale * elu(x, SELUAlpha) },
		Slope: func(x, _, _ float64) float64 { return SELUScale * ifPositive(x, 1, SELUAlpha*math.Exp(x)) },
		Curve: always(Curve{Slope: 1.76, Curvature: 1.76, Jump: 0.71, EndsStraight: true, LeastScale: 1.76}),
	},
	{
		Name: "mish", Formula: "x tanh(softplus(x))", Least: -inf, Most: inf, Gain: 1.5, Centre: 0.25, WholeFrom: 18,
		Value: func(x, _ float64) float64 { return x * math.Tanh(softplus(x)) },
		Slope: func(x, _, _ float64) float64 {
			gate := math.Tanh(softplus(x))
			return gate + x*sigmoid(x)*(1-gate*gate)
		},
		Curve: always(Curve{Slope: 1.09, Curvature: 0.65, ByArgument: true}),
	},
	{
		Name: "softsign", Formula: "x / (1 + abs(x))", Least: -1, Most: 1, Gain: 1.5, WholeFrom: 1,
		Value: func(x, _ float64) float64 { return x / (1 + math.Abs(x)) },
		Slope: func(x, _, _ float64) float64 { return 1 / ((1 + math.Abs(x)) * (1 + math.Abs(x))) },
		Curve: always(Curve{Slope: 1, Curvature: 2}),
	},
}

// SELUScale and SELUAlpha are the constants of selu.
const SELUScale, SELUAlpha = 1.0507009873554805, 1.6732632423543772

// (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel in the lower tail.
const geluScale, geluCubic = 2 * math.Sqrt2 / math.SqrtPi, 0.044715

func geluGate(x float64) float64 { return sigmoid(geluScale * (x + geluCubic*x*x*x)) }

func hardSigmoid(x float64) float64 { return min(max(x+3, 0), 6) / 6 }

func always(c Curve) func(float64) Curve { return func(float64) Curve { return c } }

func ifPositive(x, then, otherwise float64) float64 {
	if x > 0 {
		return then
	}
	return otherwise
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// softplus is arranged so that e^x cannot overflow.
func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

func elu(x, alpha float64) float64 { return ifPositive(x, x, alpha*math.Expm1(min(x, 0))) }
