// Package arithmetic defines each number format as one value.
package arithmetic

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Kind is a family of formats, which are judged and generated alike.
type Kind int

// The kinds.
const (
	// Wide floats have bits to spare for a sum of thousands of terms, and Narrow ones do not.
	Wide Kind = iota + 1
	Narrow
	// Fixed is qM.N.
	Fixed
	// Integer is the type of a quantised network's values.
	Integer
)

// A Format is a kind of number. The tests check every field against Round.
type Format struct {
	Name string
	Kind Kind
	// Round returns the nearest number of the format. Past its ends, a float is infinite, and any other saturates.
	Round func(x float64) float64
	// Bits counts the significant bits, and BitSize is the size by which package strconv reads it without loss.
	Bits, BitSize int
	// MinExponent and MaxExponent are those of the normal numbers, or of the step and the highest bit.
	MinExponent, MaxExponent int
	// Underflow bounds what one floating-point operation loses to underflow.
	Underflow float64
}

// The formats that have a fixed name. Float64's Underflow is far more than it loses, which keeps the judge clear of slow subnormals.
var (
	Float64  = &Format{"float64", Wide, func(x float64) float64 { return x }, 53, 64, -1022, 1023, 0x1p-500}
	Float32  = &Format{"float32", Wide, func(x float64) float64 { return float64(float32(x)) }, 24, 32, -126, 127, 0x1p-126}
	TF32     = narrow("tf32", 11, 127)
	Float16  = narrow("float16", 11, 15)
	BFloat16 = narrow("bfloat16", 8, 127)
	Int8     = &Format{"int8", Integer, onSteps(0, math.MinInt8, math.MaxInt8), 7, 64, 0, 6, 0}
	Uint8    = &Format{"uint8", Integer, onSteps(0, 0, math.MaxUint8), 8, 64, 0, 7, 0}
)

// Floats lists the floating-point formats, the widest first.
var Floats = []*Format{Float64, Float32, TF32, Float16, BFloat16}

var named = append(slices.Clip(Floats), Int8, Uint8)

func narrow(name string, bits, maxExponent int) *Format {
	f := &Format{name, Narrow, nil, bits, 32, 1 - maxExponent, maxExponent, math.Ldexp(1, 1-maxExponent)}
	largest := f.Largest()
	f.Round = func(x float64) float64 {
		lift := f.ULP(x) * 0x1p52 // beside this, a float64 has no digit below that ulp
		size := math.Abs(x) + lift - lift
		if size > largest {
			size = math.Inf(1)
		}
		return math.Copysign(size, x)
	}
	return f
}

// Names returns the names of the formats, with the pattern of the fixed-point ones.
func Names() (names []string) {
	for _, f := range named {
		names = append(names, f.Name)
	}
	return append(names, fixedPattern)
}

// Parse returns the format with that name. No name means float64.
func Parse[Name ~string](name Name) (*Format, error) {
	for _, f := range named {
		if f.Name == cmp.Or(string(name), Float64.Name) {
			return f, nil
		}
	}
	if f, err := parseFixed(string(name)); f != nil || err != nil {
		return f, err
	}
	return nil, fmt.Errorf("%.40q is not one of %s", name, strings.Join(Names(), ", "))
}

// Of is like Parse, for a name that has been validated.
func Of[Name ~string](name Name) *Format {
	f, err := Parse(name)
	if err != nil {
		panic(err)
	}
	return f
}

// WithBits returns the format whose range goes with only so many of f's bits: what has few has no more range than float32.
func (f *Format) WithBits(bits int) *Format {
	if f == Float64 && bits <= Float32.Bits {
		return Float32
	}
	return f
}

// IsFloat reports whether f is among the [Floats].
func (f *Format) IsFloat() bool { return f.Kind == Wide || f.Kind == Narrow }

// Largest returns the largest finite number.
func (f *Format) Largest() float64 { return (2 - powerOfTwo(1-f.Bits)) * powerOfTwo(f.MaxExponent) }

// Holds reports whether x lies within f's range, give or take a rounding.
func (f *Format) Holds(x float64) bool { return math.Abs(f.Round(x)-x) <= f.ULP(x) }

// ULP returns the distance between the numbers of f around x.
func (f *Format) ULP(x float64) float64 {
	if !f.IsFloat() {
		return powerOfTwo(f.MinExponent)
	}
	exponent := int(math.Float64bits(x)>>52&0x7ff) - 1023
	return powerOfTwo(min(max(exponent, f.MinExponent), f.MaxExponent)) * powerOfTwo(1-f.Bits)
}

// powerOfTwo is for the exponents of normal float64s. Every number of a case meets it, and math.Ldexp takes far longer.
func powerOfTwo(exponent int) float64 { return math.Float64frombits(uint64(exponent+1023) << 52) }

// Text returns the fewest digits that identify x in the format, or all of them if it is not a wide one: its roundings are large.
func (f *Format) Text(x float64) string { return strconv.FormatFloat(x, 'g', -1, f.BitSize) }

// Answer returns an output as it is judged. An integer is not rounded, which would mend a missing clamp: if it is none of the type's, it is NaN.
func (f *Format) Answer(x float64) float64 {
	if rounded := f.Round(x); f.Kind != Integer || rounded == x {
		return rounded
	}
	return math.NaN()
}
