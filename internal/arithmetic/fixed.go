package arithmetic

import (
	"fmt"
	"math"
	"sync"
)

const (
	fixedPattern = "qM.N"
	// MostFixedBits keeps an exact product within a float64.
	MostFixedBits = 32
)

// fixedFormats makes each name one value, as the other formats are.
var fixedFormats sync.Map

// parseFixed returns neither a format nor an error for a name that is not of the pattern.
func parseFixed(name string) (*Format, error) {
	if f, ok := fixedFormats.Load(name); ok {
		return f.(*Format), nil
	}
	var whole, fraction uint8
	if _, _ = fmt.Sscanf(name, "q%d.%d", &whole, &fraction); name != fmt.Sprintf("q%d.%d", whole, fraction) {
		return nil, nil
	}
	m, n := int(whole), int(fraction)
	if m < 1 || m+n < 4 || m+n > MostFixedBits {
		return nil, fmt.Errorf("%q: M counts the sign, so want 1 or more, and from 4 to %d bits in all, as in q1.15", name, MostFixedBits)
	}
	limit := math.Ldexp(1, m-1)
	f, _ := fixedFormats.LoadOrStore(name, &Format{name, Fixed, onSteps(-n, -limit, limit-math.Ldexp(1, -n)), m + n - 1, 64, -n, m - 2, 0})
	return f.(*Format), nil
}

// onSteps rounds to multiples of a power of two. What is not a real number stays so, since that makes a network invalid.
func onSteps(exponent int, least, most float64) func(float64) float64 {
	step := math.Ldexp(1, exponent)
	return func(x float64) float64 {
		if math.IsInf(x, 0) {
			return x
		}
		return min(max(math.RoundToEven(x/step)*step, least), most) + 0 // not -0
	}
}
