package edit

import (
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// Usual returns the named activation with its default alpha, or else the first that info declares.
func Usual(name string, info spec.Info) spec.Activation {
	a := spec.Named(name)
	if alphas := info.Alphas[name]; len(alphas) > 0 && !slices.Contains(alphas, a.Alpha) {
		a.Alpha = alphas[0]
	}
	return a
}

// UnusualAlpha reports whether a has an alpha other than its default, at any precision.
func UnusualAlpha(a spec.Activation) bool {
	usual := spec.Named(a.Name).Alpha
	return a.HasAlpha() && !slices.ContainsFunc(arithmetic.Floats, func(f *arithmetic.Format) bool { return f.Round(usual) == a.Alpha })
}

// Replaced returns c with to in place of each activation that passes the test.
func Replaced(c spec.Case, test func(spec.Activation) bool, to spec.Activation) spec.Case {
	return Nets(c, Every, func(n *Net) { n.Replace(test, to) })
}

// Replace puts to in place of each activation that passes the test.
func (n *Net) Replace(test func(spec.Activation) bool, to spec.Activation) {
	n.Activations(func(a *spec.Activation) {
		if test(*a) {
			*a = to
		}
	})
}

// AppendActivations appends those of n that the list lacks.
func (n *Net) AppendActivations(list []spec.Activation) []spec.Activation {
	n.Activations(func(a *spec.Activation) {
		if !slices.Contains(list, *a) {
			list = append(list, *a)
		}
	})
	return list
}
