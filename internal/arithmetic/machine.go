package arithmetic

import "fmt"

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
