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
		Name: "sigmoid", Formula: "1 / (1 + e^-x)", Most: 1, Gain: 4, Centre: 0.5,
		Value: func(x, _ float64) float64 { return sigmoid(x) },
		Slope: func(_, y, _ float64) float64 { return y * (1 - y) },
		Curve: always(Curve{Slope: 0.25, Curvature: 0.1}),
	},
	{
		Name: "tanh", Formula: "tanh x", Least: -1, Most: 1, Gain: 1,
		Value: func(x, _ float64) float64 { return math.Tanh(x) },
		Slope: func(_, y, _ float64) float64 { return 1 - y*y },
		Curve: always(Curve{Slope: 1, Curvature: 0.77}),
	},
	{
		Name: "softplus", Formula: "ln(1 + e^x)", Most: inf, Gain: 1.75, Centre: 0.75,
		Value: func(x, _ float64) float64 { return softplus(x) },
		Slope: func(x, _, _ float64) float64 { return sigmoid(x) },
		Curve: always(Curve{Slope: 1, Curvature: 0.25}),
	},
	{
		Name: "elu", Formula: "x if x > 0, else alpha (e^x - 1)", HasAlpha: true, DefaultAlpha: 1,
		Kinks: []float64{0}, Least: -inf, Most: inf, Gain: 1,
		Value: elu,
		Slope: func(x, _, alpha float64) float64 { return ifPositive(x, 1, alpha*math.Exp(x)) },
		Curve: func(alpha float64) Curve {
			size := math.Abs(alpha)
			return Curve{Slope: max(1, size), Curvature: size, Jump: math.Abs(1 - alpha), EndsStraight: true, LeastScale: size}
		},
	},
	{
		Name: "gelu", Formula: "x (1 + erf(x / sqrt 2)) / 2", Least: -inf, Most: inf, Gain: 1.625, Centre: 0.25,
		Value: func(x, _ float64) float64 { return x * (math.Erfc(-x/math.Sqrt2) / 2) },
		Slope: func(x, _, _ float64) float64 {
			return math.Erfc(-x/math.Sqrt2)/2 + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
		},
		Curve: always(Curve{Slope: 1.13, Curvature: 0.8, ByArgument: true}),
	},
	{
		Name: "silu", Formula: "x / (1 + e^-x)", Least: -inf, Most: inf, Gain: 1.625, Centre: 0.25,
		Value: func(x, _ float64) float64 { return x / (1 + math.Exp(-x)) },
		Slope: func(x, y, _ float64) float64 { gate := sigmoid(x); return gate + y*(1-gate) },
		Curve: always(Curve{Slope: 1.1, Curvature: 0.5, ByArgument: true}),
	},
	{
		Name: "sin", Formula: "sin x", Least: -1, Most: 1, Gain: 1,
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
}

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
