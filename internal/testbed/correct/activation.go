package correct

import (
	"math"

	"example.com/ffcheck/spec"
)

// formulas is a school of writing activations.
type formulas int

const (
	rounded   formulas = iota // computed in float64, and rounded once
	branching                 // a branch for each sign, to avoid overflow and cancellation
	algebraic                 // each from another by an identity, as in vectorised code
	sloppy                    // rounded, then off by half of what is allowed
)

func (a *arithmetic[F]) activate(f *spec.Activation, x F) F {
	x = a.flushed(operands, x)
	if f.Custom != nil {
		return F(f.Custom.Func(float64(x)))
	}
	alpha := F(f.Alpha)
	switch {
	case f.Name == spec.Identity:
		return x
	case f.Name == spec.ReLU && a.formulas == algebraic:
		return (x + abs(x)) / 2
	case f.Name == spec.ReLU:
		return max(x, 0)
	case f.Name == spec.LeakyReLU && a.formulas == algebraic:
		return a.add(max(x, 0), a.multiply(alpha, min(x, 0)))
	case f.Name == spec.LeakyReLU && a.formulas == branching: // both branches, then a mask
		return above0(x)*x + (1-above0(x))*a.multiply(alpha, x)
	case f.Name == spec.LeakyReLU && x < 0:
		return a.multiply(alpha, x)
	case f.Name == spec.LeakyReLU:
		return x
	case f.Name == spec.Step:
		return above0(x)
	case f.Name == spec.ReLU6:
		return min(max(x, 0), 6)
	case f.Name == spec.HardTanh:
		return min(max(x, -1), 1)
	}
	return a.flushed(results, a.smooth(f.Name, a.flushed(operands, alpha), x))
}

func (a *arithmetic[F]) smooth(name string, alpha, x F) F {
	switch a.formulas {
	case branching:
		return withBranches(name, alpha, x)
	case algebraic:
		return byIdentities(name, alpha, x)
	}
	y := F(withBranches(name, float64(alpha), float64(x)))
	if a.formulas == sloppy {
		y *= 1 - 8*a.roundoff
	}
	return y
}

func withBranches[F float](name string, alpha, x F) F {
	switch name {
	case spec.Sigmoid:
		e := in(math.Exp, -abs(x))
		if x < 0 {
			return e / (1 + e)
		}
		return 1 / (1 + e)
	case spec.Tanh:
		e := in(math.Expm1, -2*abs(x))
		return F(math.Copysign(float64(e/(e+2)), float64(x)))
	case spec.Softplus:
		if x > 0 {
			return x + in(math.Log1p, in(math.Exp, -x))
		}
		return in(math.Log1p, in(math.Exp, x))
	case spec.ELU:
		if x < 0 {
			return alpha * in(math.Expm1, x)
		}
		return x
	case spec.GELU:
		tail := in(math.Erfc, abs(x)/math.Sqrt2) / 2
		if x < 0 {
			return x * tail
		}
		return x * (1 - tail)
	case spec.SiLU:
		return x * withBranches(spec.Sigmoid, 0, x)
	case spec.Sin:
		return in(math.Sin, x)
	case spec.Gaussian:
		return in(math.Exp, -(x * x))
	case spec.GELUTanh:
		return x * withBranches(spec.Sigmoid, 0, 2*math.Sqrt2/math.SqrtPi*(x+0.044715*x*x*x))
	case spec.HardSigmoid:
		return min(max(x+3, 0), 6) / 6
	case spec.HardSwish:
		return x * min(max(x+3, 0), 6) / 6
	case spec.SELU:
		return 1.0507009873554805 * withBranches(spec.ELU, 1.6732632423543772, x)
	case spec.Mish:
		return x * withBranches(spec.Tanh, 0, withBranches(spec.Softplus, 0, x))
	case spec.Softsign:
		return x / (1 + abs(x))
	}
	panic("no formula for " + name)
}

func byIdentities[F float](name string, alpha, x F) F {
	switch name {
	case spec.Sigmoid:
		return in(math.Tanh, x/2)/2 + 0.5
	case spec.Tanh:
		return 2/(1+in(math.Exp, -2*x)) - 1
	case spec.Softplus:
		return max(x, 0) + in(math.Log, 1+in(math.Exp, -abs(x)))
	case spec.ELU:
		return max(x, 0) + (alpha*in(math.Exp, min(x, 0)) - alpha)
	case spec.GELU:
		return x / 2 * (1 + in(math.Erf, x*(math.Sqrt2/2)))
	case spec.SiLU:
		return x/2*in(math.Tanh, x/2) + x/2
	case spec.Sin:
		return in(math.Cos, x-math.Pi/2)
	case spec.Gaussian:
		return in(math.Exp2, max(-x*x*math.Log2E, -2000))
	case spec.GELUTanh:
		return x / 2 * (1 + in(math.Tanh, x*(math.Sqrt2/math.SqrtPi+math.Sqrt2/math.SqrtPi*0.044715*x*x)))
	case spec.HardSigmoid:
		return min(max(x*(1.0/6)+0.5, 0), 1)
	case spec.HardSwish:
		return x * byIdentities(spec.HardSigmoid, 0, x)
	case spec.SELU:
		return 1.0507009873554805*max(x, 0) + byIdentities(spec.ELU, 1.0507009873554805*1.6732632423543772, min(x, 0))
	case spec.Mish: // tanh(ln(1 + e)) is 1 - 2 / ((1 + e)^2 + 1)
		e := 1 + in(math.Exp, x)
		return x * (1 - 2/(e*e+1))
	case spec.Softsign:
		return F(math.Copysign(float64(1-1/(1+abs(x))), float64(x)))
	}
	panic("no formula for " + name)
}

// coarsen rounds y to a grid, as a table would, unless rounding to F then takes it further than leeway.
func coarsen[F float](y F, leeway float64) F {
	if coarse := y - F(math.Remainder(float64(y), 2*leeway)); math.Abs(float64(coarse)-float64(y)) <= leeway {
		return coarse
	}
	return y
}

// in applies f as a library for F would.
func in[F float](f func(float64) float64, x F) F { return F(f(float64(x))) }

func abs[F float](x F) F { return in(math.Abs, x) }

func above0[F float](x F) F {
	if x > 0 {
		return 1
	}
	return 0
}
