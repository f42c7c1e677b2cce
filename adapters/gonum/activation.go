package gonum

import (
	"math"

	"example.com/ffcheck/spec"
)

// An activation is a [spec.Activation] resolved at load, so that no call compares names.
type activation struct {
	kind  kind
	alpha float64
	f     func(float64) float64
	slope func(x, alpha float64) float64
}

const (
	geluScale, geluCubic = 2 * math.Sqrt2 / math.SqrtPi, 0.044715
	seluScale, seluAlpha = 1.0507009873554805, 1.6732632423543772
)

type kind uint8

const (
	identity kind = iota + 1 // so that an activation which the table lacks is not taken for it
	relu
	leakyReLU
	elu
	function
)

var activations = map[string]activation{
	spec.Identity:    {kind: identity},
	spec.ReLU:        {kind: relu},
	spec.LeakyReLU:   {kind: leakyReLU},
	spec.ELU:         {kind: elu},
	spec.Step:        {kind: function, f: step},
	spec.Sigmoid:     {kind: function, f: sigmoid},
	spec.Tanh:        {kind: function, f: math.Tanh},
	spec.Softplus:    {kind: function, f: softplus},
	spec.GELU:        {kind: function, f: func(x float64) float64 { return x / 2 * math.Erfc(-x*(math.Sqrt2/2)) }},
	spec.SiLU:        {kind: function, f: func(x float64) float64 { return x * sigmoid(x) }},
	spec.Sin:         {kind: function, f: math.Sin},
	spec.Gaussian:    {kind: function, f: func(x float64) float64 { return math.Exp(-(x * x)) }},
	spec.GELUTanh:    {kind: function, f: func(x float64) float64 { return x * sigmoid(geluScale*x*(1+geluCubic*x*x)) }},
	spec.ReLU6:       {kind: function, f: func(x float64) float64 { return max(0, min(x, 6)) }},
	spec.HardTanh:    {kind: function, f: func(x float64) float64 { return max(-1, min(x, 1)) }},
	spec.HardSigmoid: {kind: function, f: hardSigmoid},
	spec.HardSwish:   {kind: function, f: func(x float64) float64 { return x * hardSigmoid(x) }},
	spec.SELU:        {kind: function, f: func(x float64) float64 { return seluScale * (max(x, 0) + seluAlpha*math.Expm1(min(x, 0))) }},
	spec.Mish:        {kind: function, f: func(x float64) float64 { return x * math.Tanh(softplus(x)) }},
	spec.Softsign:    {kind: function, f: func(x float64) float64 { return x / (math.Abs(x) + 1) }},
}

func compileActivation(a spec.Activation) activation {
	if a.Custom != nil {
		return activation{kind: function, f: a.Custom.Func}
	}
	compiled := activations[a.Name]
	compiled.alpha, compiled.slope = a.Alpha, slopes[a.Name]
	return compiled
}

// activate replaces each sum by its value. Smooth functions are computed in float64 and rounded once.
func activate[T float](a *activation, sums []T) {
	switch a.kind {
	case identity:
	case relu:
		for i, s := range sums {
			sums[i] = max(s, 0)
		}
	case leakyReLU:
		for i, s := range sums {
			sums[i] = max(s, 0) + T(a.alpha)*min(s, 0) // one term is zero, and there is no branch to mispredict
		}
	case elu:
		for i, s := range sums {
			if s < 0 {
				sums[i] = T(a.alpha * math.Expm1(float64(s)))
			}
		}
	default:
		for i, s := range sums {
			sums[i] = T(a.f(float64(s)))
		}
	}
}

func step(x float64) float64 {
	if x <= 0 {
		return 0
	}
	return 1
}

func sigmoid(x float64) float64 {
	if x < 0 {
		e := math.Exp(x)
		return e / (1 + e)
	}
	return 1 / (1 + math.Exp(-x))
}

func hardSigmoid(x float64) float64 { return max(0, min(x/6+0.5, 1)) }

func softplus(x float64) float64 {
	if x > 0 {
		return x + math.Log1p(math.Exp(-x))
	}
	return math.Log1p(math.Exp(x))
}
