package interval_test

import (
	"math"
	"math/big"
	"slices"

	"example.com/ffcheck/spec"
)

// This file evaluates the definition with math/big, and uses no function of package math for a value.

const truthBits = 320

func bigOf(x float64) *big.Float        { return new(big.Float).SetPrec(truthBits).SetFloat64(x) }
func bigAdd(x, y *big.Float) *big.Float { return bigOf(0).Add(x, y) }
func bigSub(x, y *big.Float) *big.Float { return bigOf(0).Sub(x, y) }
func bigMul(x, y *big.Float) *big.Float { return bigOf(0).Mul(x, y) }
func bigDiv(x, y *big.Float) *big.Float { return bigOf(0).Quo(x, y) }
func bigNeg(x *big.Float) *big.Float    { return bigOf(0).Neg(x) }
func bigAbs(x *big.Float) *big.Float    { return bigOf(0).Abs(x) }

func beyond(x *big.Float, size float64) bool { return bigAbs(x).Cmp(bigOf(size)) > 0 }

// series adds up terms until they no longer matter. Term n is term n-1 times x times a(n) / b(n).
func series(first, x *big.Float, ratio func(n float64) (a, b float64)) *big.Float {
	sum, term := first, first
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > min(first.MantExp(nil), sum.MantExp(nil))-150; n++ {
		a, b := ratio(n)
		term = bigDiv(bigMul(term, bigMul(x, bigOf(a))), bigOf(b))
		sum = bigAdd(sum, term)
	}
	return sum
}

// bigExp takes x <= 0.
func bigExp(x *big.Float) *big.Float {
	if beyond(x, 2048) {
		return bigOf(0)
	}
	const halvings = 20
	e := series(bigOf(1), bigMul(x, bigOf(1.0/(1<<halvings))), func(n float64) (a, b float64) { return 1, n })
	for range halvings {
		e = bigMul(e, e)
	}
	return e
}

// oddPowers returns atan x for sign -1, and atanh x for sign 1.
func oddPowers(x *big.Float, sign float64) *big.Float {
	return series(x, bigMul(x, x), func(n float64) (a, b float64) { return sign * (2*n - 1), 2*n + 1 })
}

var bigPi = bigMul(bigOf(4), bigAdd(oddPowers(bigOf(0.5), -1), oddPowers(bigDiv(bigOf(1), bigOf(3)), -1)))

func bigSin(x *big.Float) *big.Float {
	turn := bigMul(bigPi, bigOf(2))
	turns, _ := bigDiv(x, turn).Int(nil)
	if x = bigSub(x, bigMul(turn, bigOf(0).SetInt(turns))); beyond(x, 7) {
		return bigOf(0) // the phase is lost, long after the interval has grown to hold every sine
	}
	return series(x, bigMul(x, x), func(n float64) (a, b float64) { return -1, 2 * n * (2*n + 1) })
}

// bigPhi is the normal distribution function, to within 2^-100.
func bigPhi(x *big.Float) *big.Float {
	if beyond(x, 12) {
		return bigOf(float64(max(x.Sign(), 0)))
	}
	square := bigMul(x, x)
	density := bigDiv(bigExp(bigMul(square, bigOf(-0.5))), bigOf(0).Sqrt(bigMul(bigPi, bigOf(2))))
	return bigAdd(bigOf(0.5), bigMul(density, series(x, square, func(n float64) (a, b float64) { return 1, 2*n + 1 })))
}

func bigSigmoid(x *big.Float) *big.Float {
	e := bigExp(bigNeg(bigAbs(x)))
	if x.Sign() < 0 {
		return bigDiv(e, bigAdd(e, bigOf(1)))
	}
	return bigDiv(bigOf(1), bigAdd(e, bigOf(1)))
}

func bigActivation(a spec.Activation, x *big.Float) *big.Float {
	one, two := bigOf(1), bigOf(2)
	if a.Name == spec.Identity || x.Sign() > 0 && (a.Name == spec.ReLU || a.HasAlpha()) {
		return x
	}
	switch a.Name {
	case spec.ReLU, spec.LeakyReLU:
		return bigMul(bigOf(a.Alpha), x)
	case spec.Step:
		return bigOf(float64(max(x.Sign(), 0)))
	case spec.Sigmoid:
		return bigSigmoid(x)
	case spec.Tanh:
		return bigSub(bigMul(two, bigSigmoid(bigMul(two, x))), one)
	case spec.Softplus:
		e := bigExp(bigNeg(bigAbs(x)))
		return bigAdd(bigActivation(spec.Named(spec.ReLU), x), bigMul(two, oddPowers(bigDiv(e, bigAdd(e, two)), 1)))
	case spec.ELU:
		return bigMul(bigOf(a.Alpha), bigSub(bigExp(x), one))
	case spec.GELU:
		return bigMul(x, bigPhi(x))
	case spec.SiLU:
		return bigMul(x, bigSigmoid(x))
	case spec.Sin:
		return bigSin(x)
	case spec.Gaussian:
		return bigExp(bigNeg(bigMul(x, x)))
	case spec.GELUTanh:
		cubic := bigAdd(x, bigMul(bigDiv(bigOf(44715), bigOf(1e6)), bigMul(x, bigMul(x, x))))
		return bigMul(x, bigSigmoid(bigMul(bigOf(0).Sqrt(bigDiv(bigOf(8), bigPi)), cubic)))
	case spec.ReLU6:
		return bigClip(x, 0, 6)
	case spec.HardTanh:
		return bigClip(x, -1, 1)
	case spec.HardSigmoid:
		return bigClip(bigAdd(bigDiv(x, bigOf(6)), bigOf(0.5)), 0, 1)
	case spec.HardSwish:
		return bigMul(x, bigActivation(spec.Named(spec.HardSigmoid), x))
	case spec.SELU:
		return bigMul(bigOf(1.0507009873554805), bigActivation(spec.Activation{Name: spec.ELU, Alpha: 1.6732632423543772}, x))
	case spec.Mish:
		return bigMul(x, bigActivation(spec.Named(spec.Tanh), bigActivation(spec.Named(spec.Softplus), x)))
	case spec.Softsign:
		return bigDiv(x, bigAdd(one, bigAbs(x)))
	}
	panic("no true value of " + a.Name)
}

func bigClip(x *big.Float, lo, hi float64) *big.Float {
	return slices.MinFunc([]*big.Float{slices.MaxFunc([]*big.Float{x, bigOf(lo)}, (*big.Float).Cmp), bigOf(hi)}, (*big.Float).Cmp)
}

// truth returns the real outputs of g at x, and whether that is an exact case at the precision.
func truth(g *spec.Graph, x []float64, p spec.Precision) (outputs []*big.Float, exact bool) {
	bits, tiny := 53, 0x1p-1022
	if p == spec.Float32 {
		bits, tiny = 24, 0x1p-126
	}
	fits := func(x *big.Float) bool {
		return x.Sign() == 0 || int(x.MinPrec()) <= bits && bigAbs(x).Cmp(bigOf(tiny)) >= 0
	}
	z, exact := map[string]*big.Float{}, true
	for i, id := range g.Inputs {
		z[id], exact = bigOf(x[i]), exact && fits(bigOf(x[i]))
	}
	for _, v := range g.Vertices[len(g.Inputs):] {
		terms := []*big.Float{bigOf(v.Bias)}
		for _, e := range g.Edges {
			if e.To == v.ID && z[e.From].Sign() != 0 {
				terms, exact = append(terms, bigMul(bigOf(e.Weight), z[e.From])), exact && fits(bigOf(e.Weight))
			}
		}
		sum, size, q := bigOf(0), bigOf(0), math.MaxInt16
		for _, term := range terms {
			if term.Sign() != 0 {
				sum, size, q = bigAdd(sum, term), bigAdd(size, bigAbs(term)), min(q, term.MantExp(nil)-int(term.MinPrec()))
			}
		}
		z[v.ID] = bigActivation(v.Activation, sum)
		alpha := bigOf(v.Activation.Alpha)
		exact = exact && slices.Contains(piecewiseLinear, v.Activation.Name) &&
			size.MantExp(nil) <= q+bits && fits(bigOf(0).SetMantExp(bigOf(1), q)) && fits(alpha) && fits(bigMul(alpha, sum))
	}
	for _, id := range g.Outputs {
		outputs = append(outputs, z[id])
	}
	return outputs, exact
}
