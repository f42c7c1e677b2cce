package gonum

import (
	"math"

	"example.com/ffcheck/spec"
)

// slopes has each activation's slope at x, given its alpha.
var slopes = map[string]func(x, alpha float64) float64{
	spec.Identity:  func(_, _ float64) float64 { return 1 },
	spec.ReLU:      func(x, _ float64) float64 { return step(x) },
	spec.LeakyReLU: func(x, alpha float64) float64 { return step(x) + alpha*(1-step(x)) },
	spec.ELU:       eluSlope,
	spec.Step:      func(_, _ float64) float64 { return 0 },
	spec.Sigmoid:   func(x, _ float64) float64 { return sigmoidSlope(x) },
	spec.Tanh:      func(x, _ float64) float64 { return 4 * sigmoidSlope(2*x) },
	spec.Softplus:  func(x, _ float64) float64 { return sigmoid(x) },
	spec.GELU: func(x, _ float64) float64 {
		return math.Erfc(-x/math.Sqrt2)/2 + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
	},
	spec.SiLU:     func(x, _ float64) float64 { return sigmoid(x) + x*sigmoidSlope(x) },
	spec.Sin:      func(x, _ float64) float64 { return math.Cos(x) },
	spec.Gaussian: func(x, _ float64) float64 { return -2 * (x * math.Exp(-(x * x))) },
	spec.GELUTanh: func(x, _ float64) float64 {
		x = max(-100, min(x, 100)) // the slope is flat by then, and the cube would overflow
		inner := geluScale * x * (1 + geluCubic*x*x)
		return sigmoid(inner) + x*sigmoidSlope(inner)*geluScale*(1+3*geluCubic*x*x)
	},
	spec.ReLU6:       func(x, _ float64) float64 { return step(x) * step(6-x) },
	spec.HardTanh:    func(x, _ float64) float64 { return step(1 - math.Abs(x)) },
	spec.HardSigmoid: func(x, _ float64) float64 { return step(3-math.Abs(x)) / 6 },
	spec.HardSwish:   func(x, _ float64) float64 { return hardSigmoid(x) + x*step(3-math.Abs(x))/6 },
	spec.SELU:        func(x, _ float64) float64 { return seluScale * eluSlope(x, seluAlpha) },
	spec.Mish: func(x, _ float64) float64 {
		return math.Tanh(softplus(x)) + x*(4*sigmoidSlope(2*softplus(x))*sigmoid(x))
	},
	spec.Softsign: func(x, _ float64) float64 { return 1 / ((math.Abs(x) + 1) * (math.Abs(x) + 1)) },
}

func sigmoidSlope(x float64) float64 { return sigmoid(x) * sigmoid(-x) }

func eluSlope(x, alpha float64) float64 {
	if x > 0 {
		return 1
	}
	return alpha * math.Exp(x)
}

// chain turns each adjoint into a delta.
func chain[T float](a *activation, sums, adjoints []T) {
	for i, s := range sums {
		adjoints[i] *= T(a.slope(float64(s), a.alpha))
	}
}
