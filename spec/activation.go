package spec

import (
	"fmt"
	"math"
	"slices"
)

// The names of the built-in activations (clause 4).
const (
	Identity  = "identity"
	ReLU      = "relu"
	LeakyReLU = "leaky_relu"
	Step      = "step"
	Sigmoid   = "sigmoid"
	Tanh      = "tanh"
	Softplus  = "softplus"
	ELU       = "elu"
	GELU      = "gelu"
	SiLU      = "silu"
	Sin       = "sin"
	Gaussian  = "gaussian"
)

var builtIn = []string{Identity, ReLU, LeakyReLU, Step, Sigmoid, Tanh, Softplus, ELU, GELU, SiLU, Sin, Gaussian}

// ActivationNames returns the names of the built-in activations.
func ActivationNames() []string { return slices.Clone(builtIn) }

// An Activation is the function that a vertex or layer applies to its sum.
// An input has the zero Activation.
type Activation struct {
	Name string
	// Alpha is the parameter of leaky_relu and elu. Zero means zero: [Named] gives the defaults.
	Alpha float64
	// Custom, if set, is the function, and Name only describes it.
	Custom *Custom
}

// Custom is a caller's own activation. It cannot be written to a file.
type Custom struct {
	Func func(x float64) float64
	// Slope bounds |f'| everywhere. Without it, answers cannot be judged.
	Slope float64
	// Curvature bounds |f''| everywhere. It is optional, and narrows the intervals.
	Curvature float64
}

// Named returns the built-in activation with that name and its default alpha.
func Named(name string) Activation {
	switch name {
	case LeakyReLU:
		return Activation{Name: name, Alpha: 0.01}
	case ELU:
		return Activation{Name: name, Alpha: 1}
	}
	return Activation{Name: name}
}

// HasAlpha reports whether the activation depends on Alpha.
func (a Activation) HasAlpha() bool {
	return a.Custom == nil && (a.Name == LeakyReLU || a.Name == ELU)
}

// Apply returns the activation's value at x, or NaN if the activation is unknown.
func (a Activation) Apply(x float64) float64 {
	if a.Custom != nil {
		return a.Custom.Func(x)
	}
	switch a.Name {
	case Identity:
		return x
	case ReLU:
		return max(x, 0)
	case LeakyReLU:
		if x > 0 {
			return x
		}
		return a.Alpha * x
	case Step:
		if x > 0 {
			return 1
		}
		return 0
	case Sigmoid:
		return 1 / (1 + math.Exp(-x))
	case Tanh:
		return math.Tanh(x)
	case Softplus: // ln(1 + e^x), arranged so that e^x cannot overflow
		return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x)))
	case ELU:
		if x > 0 {
			return x
		}
		return a.Alpha * math.Expm1(x)
	case GELU:
		return x * (math.Erfc(-x/math.Sqrt2) / 2)
	case SiLU:
		return x / (1 + math.Exp(-x))
	case Sin:
		return math.Sin(x)
	case Gaussian:
		return math.Exp(-x * x)
	}
	return math.NaN()
}

// String returns the name, followed by alpha where there is one.
func (a Activation) String() string {
	if a.HasAlpha() {
		return fmt.Sprintf("%s[alpha %v]", a.Name, a.Alpha)
	}
	return a.Name
}

func (a Activation) known() bool {
	if a.Custom != nil {
		return a.Custom.Func != nil
	}
	return slices.Contains(builtIn, a.Name)
}

// same ignores an Alpha that has no effect.
func (a Activation) same(b Activation) bool {
	return a.Name == b.Name && a.Custom == b.Custom && (a.Alpha == b.Alpha || !a.HasAlpha())
}

func (a Activation) finite() bool { return finite(a.Alpha) || !a.HasAlpha() }

func (a Activation) isIdentity() bool { return a.Custom == nil && a.Name == Identity }
