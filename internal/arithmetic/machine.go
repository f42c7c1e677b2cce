package arithmetic

import (
	"fmt"
	"slices"
	"strings"
)

// The values of a declaration's accumulator, beside float32, and of its rounding.
const (
	Same = "same"

	Nearest    = "nearest"
	Down       = "down"
	TowardZero = "zero"
)

// A Machine is a format, and the way in which an evaluator computes with it.
type Machine struct {
	*Format
	// Accumulator is the format of products and partial sums.
	Accumulator *Format
	Rounding    string
}

// NewMachine reads the fields of a declaration, which may be empty. An error starts with the field's name.
func NewMachine(precision, accumulator, rounding string) (Machine, error) {
	f, err := Parse(precision)
	if err != nil {
		return Machine{}, fmt.Errorf("precision: %w", err)
	}
	m := Machine{f, f, Nearest}
	switch {
	case accumulator == "" || accumulator == Same && f.IsFloat():
	case accumulator != Same && accumulator != Float32.Name:
		return m, fmt.Errorf("accumulator: %.40q is neither %s nor %s", accumulator, Same, Float32.Name)
	case f.Kind != Narrow:
		return m, fmt.Errorf("accumulator: %s takes none: it is for %s, %s and %s", f.Name, Float16.Name, BFloat16.Name, TF32.Name)
	default:
		m.Accumulator = Float32
	}
	switch rounding {
	case "":
	case Nearest, Down, TowardZero:
		m.Rounding = rounding
	default:
		return m, fmt.Errorf("rounding: %.40q is not one of %s, %s, %s", rounding, Nearest, Down, TowardZero)
	}
	return m, nil
}

// Coarser lists the other ways to compute that hold m's answers too, as far as their range goes: the finest first.
// Those that round to either neighbour are all listed as TowardZero.
func (m Machine) Coarser() (list []Machine) {
	formats := []*Format{m.Format}
	if m.IsFloat() {
		formats = Floats[slices.Index(Floats, m.Format):]
	}
	for fraction := -m.MinExponent - 1; m.Kind == Fixed && fraction >= 0; fraction-- {
		if f, err := Parse(m.WithFraction(fraction)); err == nil {
			formats = append(formats, f)
		}
	}
	for _, f := range formats {
		accumulators := []*Format{f}
		if f.Kind == Narrow && m.Accumulator.Kind == Wide {
			accumulators = []*Format{Float32, f}
		}
		for _, accumulator := range accumulators {
			for _, rounding := range []string{Nearest, TowardZero} {
				same := f == m.Format && accumulator == m.Accumulator && (rounding == Nearest || m.Rounding != Nearest)
				if !same && f.Kind != Integer && (rounding != Nearest || m.Rounding == Nearest || f != m.Format) {
					list = append(list, Machine{f, accumulator, rounding})
				}
			}
		}
	}
	return list
}

// AccumulatorName returns the value of the declaration's field, or "" for its default.
func (m Machine) AccumulatorName() string {
	if m.Accumulator == m.Format {
		return ""
	}
	return m.Accumulator.Name
}

// WithFraction names the fixed-point format that has f's range, and so many bits after the point.
func (f *Format) WithFraction(bits int) string {
	whole, _, _ := strings.Cut(f.Name, ".")
	return fmt.Sprintf("%s.%d", whole, bits)
}

// FlushBelow makes an *interval.Judge allow for an evaluator that takes any float below that size for 0.
// Package interval sets it, so that the engine has this without its being public.
var FlushBelow func(judge any, size float64)
