// Package arithmetic defines each number format as one value.
package arithmetic

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Format is a kind of floating-point number. The tests check every field against Round.
type Format struct {
	Name string
	// Round returns the nearest number of the format.
	Round func(x float64) float64
	// Bits counts the significant bits, and BitSize is the size that package strconv knows it by.
	Bits, BitSize int
	// MinExponent and MaxExponent are those of the normal numbers.
	MinExponent, MaxExponent int
	// Underflow bounds what one operation loses to underflow.
	Underflow float64
}

// The formats. Float64's Underflow is far more than it loses, which keeps the judge clear of slow subnormals.
var (
	Float64 = &Format{"float64", func(x float64) float64 { return x }, 53, 64, -1022, 1023, 0x1p-500}
	Float32 = &Format{"float32", func(x float64) float64 { return float64(float32(x)) }, 24, 32, -126, 127, 0x1p-126}
)

// All lists the formats, the widest first.
var All = []*Format{Float64, Float32}

// Names returns the names of [All].
func Names() (names []string) {
	for _, f := range All {
		names = append(names, f.Name)
	}
	return names
}

// Parse returns the format with that name. No name means float64.
func Parse[Name ~string](name Name) (*Format, error) {
	for _, f := range All {
		if f.Name == cmp.Or(string(name), Float64.Name) {
			return f, nil
		}
	}
	return nil, fmt.Errorf("%q is neither %s", name, strings.Join(Names(), " nor "))
}

// Of is like Parse, for a name that has been validated.
func Of[Name ~string](name Name) *Format {
	f, err := Parse(name)
	if err != nil {
		panic(err)
	}
	return f
}

// Narrowest returns the narrowest format that has at least that many bits, or else the widest.
func Narrowest(bits int) *Format {
	narrowest := All[0]
	for _, f := range All {
		if f.Bits >= bits {
			narrowest = f
		}
	}
	return narrowest
}

// Largest returns the largest finite number.
func (f *Format) Largest() float64 { return math.Ldexp(2-math.Ldexp(2, -f.Bits), f.MaxExponent) }

// Text returns the fewest digits that identify x in the format.
func (f *Format) Text(x float64) string { return strconv.FormatFloat(x, 'g', -1, f.BitSize) }
