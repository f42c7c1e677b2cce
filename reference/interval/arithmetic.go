package interval

import (
	"math"
	"math/bits"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// Arithmetic is what an evaluator is held to.
type Arithmetic struct {
	// Precision is float64 if it is empty.
	Precision spec.Precision
	// Accumulator and Rounding are as in [spec.Info].
	Accumulator, Rounding string
	// ActivationError is the absolute error of each deliberate approximation, as in [spec.Info].
	ActivationError map[string]float64
	// Bits, if set, replaces the precision's 24 or 53 significant bits,
	// to learn whether a case is exact with fewer, or an answer right for fewer.
	Bits int
	// Folds is for an engine that is given a model file, and may rewrite it. A vertex with one source is then
	// a scale and shift, which the engine may derive from other numbers, and merge into the sum before or after it.
	// No case is exact.
	Folds bool
	// Merges is for an engine that may multiply out consecutive linear maps, as [spec.Info.Folds] declares.
	Merges bool
	// Rescaled is for a model that spells a sum with scales and shifts which cancel: powers of two
	// from 1/4 to 4, and shifts no larger than 1 plus the bias. It implies Merges. No case is exact.
	Rescaled bool
}

// Declared returns the arithmetic that info declares.
func Declared(info spec.Info) Arithmetic {
	return Arithmetic{Precision: info.Precision, Accumulator: info.Accumulator, Rounding: info.Rounding, ActivationError: info.ActivationError, Merges: info.Folds}
}

const (
	ownRoundoff = 0x1p-53
	// inflate covers the rounding in computing a radius.
	inflate = 1 + 0x1p-30
)

// format holds the constants of a number format, as an evaluator computes with it.
type format struct {
	kind      arithmetic.Kind
	bits      int
	roundoff  float64
	directed  bool    // it rounds to either neighbour, and not only to the nearest
	minExp    int     // of the smallest normal number, or of a fixed-point step
	tiny      float64 // the smallest normal number
	big       float64 // where a value may overflow: an eighth of the largest float
	underflow float64 // bounds what one operation loses to underflow
	grain     float64 // bounds one rounding to fixed point
	allowance float64 // a curved activation's error, in roundoffs of its scale
	least     float64 // of fixed point
}

// newFormat keeps only that many of a float's bits, if bits is set.
func newFormat(of *arithmetic.Format, rounding string, bits int) format {
	if bits <= 0 || bits > of.Bits {
		bits = of.Bits
	}
	f := format{
		kind: of.Kind, bits: bits, roundoff: math.Ldexp(1, -bits), directed: rounding != arithmetic.Nearest, allowance: wideAllowance,
		minExp: of.MinExponent, tiny: math.Ldexp(1, of.MinExponent), big: of.Largest() / 8, underflow: of.Underflow,
	}
	switch of.Kind {
	case arithmetic.Narrow:
		f.allowance = narrowAllowance
	case arithmetic.Fixed: // an activation may be computed in float32, and then rounded
		f.bits, f.roundoff, f.tiny = arithmetic.Float64.Bits, math.Ldexp(1, -arithmetic.Float32.Bits), arithmetic.Float64.Underflow
		f.grain = of.ULP(0) / 2
		f.big = of.Largest() + f.grain
		f.least, _ = of.Ends()
	}
	if f.directed {
		f.roundoff, f.grain = 2*f.roundoff, 2*f.grain
	}
	return f
}

// gamma bounds the relative error of n roundings.
func gamma(n int, roundoff float64) float64 {
	return float64(n) * roundoff / (1 - float64(n)*roundoff)
}

func (f *format) subnormal(x float64) bool { return x != 0 && math.Abs(x) < f.tiny }

// input returns the value of an input, which may be flushed to zero if it is subnormal.
func (f *format) input(x float64) Interval {
	if f.subnormal(x) {
		return Interval{x, math.Abs(x)}
	}
	return Interval{x, 0}
}

// lowestBit returns the exponent of the lowest set bit of x, which is normal.
func lowestBit(x float64) int {
	b := math.Float64bits(x)
	return int(b>>52&0x7ff) - 1075 + bits.TrailingZeros64(b|1<<52)
}

// onGrid reports whether every multiple of 2^q up to size is representable, and normal or zero.
func (f *format) onGrid(q int, size float64) bool {
	exponent := int(math.Float64bits(size)>>52) - 1023
	return q >= f.minExp && exponent < q+f.bits && size < f.big
}

// exactProduct reports whether a, b and their product are all representable, and normal or zero.
func (f *format) exactProduct(a, b float64) bool {
	if f.subnormal(a) || f.subnormal(b) {
		return false
	}
	return a == 0 || b == 0 || f.onGrid(lowestBit(a)+lowestBit(b), math.Abs(a*b))
}
