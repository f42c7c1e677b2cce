// Package activation defines each activation of clause 4 as one value. Generators, features, the judge and
// reports read these values, so none of them changes when an activation is added.
package activation

import (
	"math"
	"strconv"
)

// An Activation is all that ffcheck knows of one function. The tests check every field against Value.
type Activation struct {
	Name string
	// Formula is its value, in the words of its clause.
	Formula string
	// HasAlpha says that it has a parameter, which scales its value below 0.
	HasAlpha     bool
	DefaultAlpha float64
	Value        func(x, alpha float64) float64
	// Slope is the derivative at x, where the value is y. At a kink it is that of either side.
	Slope func(x, y, alpha float64) float64
	// Kinks are the arguments at which the slope or the value jumps, in ascending order. Sweeps visit them.
	Kinks []float64
	// Least and Most are the limits that the value tends to, where it never passes them, and otherwise infinite.
	Least, Most float64
	// Curve is nil if each piece between kinks is a constant, x or alpha x. Such an activation can be exact.
	Curve func(alpha float64) Curve
	// WholeFrom is the first ONNX opset in which a curve travels as one operator at either precision, or 0 if there is none.
	// AlwaysWhole says that it is never spelt out.
	WholeFrom   int
	AlwaysWhole bool
	// Gain and Centre keep a deep benchmark network from fading or saturating:
	// the weights after it are multiplied by Gain, and the biases cancel a value of Centre.
	Gain, Centre float64

	// Index is its place in [All].
	Index int
}

// A Curve bounds an activation that evaluators may round.
type Curve struct {
	// Slope bounds |f'|, Curvature |f''| between kinks, and Jump the change of slope at a kink.
	Slope, Curvature, Jump float64
	// EndsStraight says that the curvature is 0 past the last kink.
	EndsStraight bool
	// The rounding that is allowed is relative to the value, or with ByArgument to the argument, and at least to LeastScale.
	ByArgument bool
	LeastScale float64
}

// Original is how many activations the first release had. A declaration that names none means those.
const Original = 12

// byLength finds a name faster than a map does, which matters since that is done for every vertex.
var byLength = func() (index [16][]*Activation) {
	for i, a := range All {
		a.Index, index[len(a.Name)%16] = i, append(index[len(a.Name)%16], a)
	}
	return index
}()

// Named returns the activation with that name, or nil.
func Named(name string) *Activation {
	for _, a := range byLength[len(name)%16] {
		if a.Name == name {
			return a
		}
	}
	return nil
}

// Names returns the names of [All].
func Names() (names []string) {
	for _, a := range All {
		names = append(names, a.Name)
	}
	return names
}

// Clause returns the number of its clause.
func (a *Activation) Clause() string { return "4." + strconv.Itoa(a.Index+1) }

// Exact reports whether an evaluator can compute it without rounding.
func (a *Activation) Exact() bool { return a.Curve == nil }

// KinksWithin counts the kinks that lie within radius of x.
func (a *Activation) KinksWithin(x, radius float64) (count int) {
	for _, kink := range a.Kinks {
		if math.Abs(x-kink) <= radius {
			count++
		}
	}
	return count
}
