package spec

import (
	"fmt"
	"math"

	"example.com/ffcheck/internal/activation"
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

	GELUTanh    = "gelu_tanh"
	ReLU6       = "relu6"
	HardTanh    = "hard_tanh"
	HardSigmoid = "hard_sigmoid"
	HardSwish   = "hard_swish"
	SELU        = "selu"
	Mish        = "mish"
	Softsign    = "softsign"
)

// ActivationNames returns the first twelve names, from Identity to Gaussian. They are what an [Info] without activations means.
func ActivationNames() []string { return activation.Names()[:activation.Original] }

// AllActivationNames returns the name of every built-in activation. Later releases may add more.
func AllActivationNames() []string { return activation.Names() }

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
	if builtIn := activation.Named(name); builtIn != nil {
		return Activation{Name: name, Alpha: builtIn.DefaultAlpha}
	}
	return Activation{Name: name}
}

// HasAlpha reports whether the activation depends on Alpha.
func (a Activation) HasAlpha() bool {
	builtIn := activation.Named(a.Name)
	return a.Custom == nil && builtIn != nil && builtIn.HasAlpha
}

// Apply returns the activation's value at x, or NaN if the activation is unknown.
func (a Activation) Apply(x float64) float64 {
	if a.Custom != nil {
		return a.Custom.Func(x)
	}
	if builtIn := activation.Named(a.Name); builtIn != nil {
		return builtIn.Value(x, a.Alpha)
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
	return activation.Named(a.Name) != nil
}

// same ignores an Alpha that has no effect.
func (a Activation) same(b Activation) bool {
	return a.Name == b.Name && a.Custom == b.Custom && (a.Alpha == b.Alpha || !a.HasAlpha())
}

func (a Activation) finite() bool { return finite(a.Alpha) || !a.HasAlpha() }

func (a Activation) isIdentity() bool { return a.Custom == nil && a.Name == Identity }
