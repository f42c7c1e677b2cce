package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

var identity = spec.Named(spec.Identity)

// drawPalette chooses the few activations that a case may use.
func (b *Builder) drawPalette(names []string) {
	b.palette = b.palette[:0]
	if len(names) == 0 { // only an MLP of one layer is left
		b.palette = append(b.palette, identity)
		return
	}
	count := choice.Pick(b.Source, 1, 1, 2, 2, 3, 6)
	if b.Info.OneActivation {
		count = 1
	}
	for range count {
		b.palette = append(b.palette, b.WithAlpha(choice.Pick(b.Source, names...)))
	}
	if last := b.palette[count-1]; count > 1 && last.HasAlpha() && b.Chance(0.5) {
		b.palette[0] = b.WithAlpha(last.Name) // one name with two alphas
	}
}

// Use makes a the only activation.
func (b *Builder) Use(a spec.Activation) { b.palette = append(b.palette[:0], a) }

// UseExact keeps to activations that can be exact, and reports whether any is declared. If none is, nothing changes.
func (b *Builder) UseExact() bool {
	names := ExactActivations(b.Info)
	if len(names) == 0 {
		return false
	}
	if unsaturated := slices.DeleteFunc(slices.Clone(names), saturatesEarly); len(unsaturated) > 0 && len(names) > 1 && (b.backward || b.Chance(0.75)) {
		names = unsaturated
	}
	b.drawPalette(names)
	for i, a := range b.palette {
		if a.HasAlpha() {
			b.palette[i].Alpha = choice.Pick(b.Source, shortAlphas(b.Info, a.Name)...)
		}
	}
	return true
}

// preferred narrows the names by each wish in turn, unless none would be left.
func preferred(names []string, wishes ...func(name string) bool) []string {
	for _, wish := range wishes {
		if fit := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !wish(name) }); len(fit) > 0 {
			names = fit
		}
	}
	return names
}

func (b *Builder) hasNoDeclaredError(name string) bool { return b.Info.ActivationError[name] == 0 }

// slopeAt is for the default alpha.
func slopeAt(name string, sum float64) float64 {
	a := activation.Named(name)
	return a.Slope(sum, a.Value(sum, a.DefaultAlpha), a.DefaultAlpha)
}

// saturatesEarly reports whether an activation is flat at most small whole sums, and so hides what feeds it.
func saturatesEarly(name string) bool { return activation.Named(name).Most < 3 }

func canBeExact(a spec.Activation) bool { return activation.Named(a.Name).Exact() }

// ExactActivations returns those declared that can be exact.
func ExactActivations(info spec.Info) []string {
	return slices.DeleteFunc(slices.Clone(info.Activations), func(name string) bool {
		a := activation.Named(name)
		return info.ActivationError[name] > 0 || !a.Exact() || a.HasAlpha && len(shortAlphas(info, name)) == 0
	})
}

// curves returns the declared activations that an evaluator may round.
func curves(info spec.Info) []string {
	return slices.DeleteFunc(slices.Clone(info.Activations), func(name string) bool { return activation.Named(name).Exact() })
}

// shortAlphas are the slopes that keep a multiple of 4 whole.
func shortAlphas(info spec.Info, name string) []float64 {
	declared := info.Alphas[name]
	if len(declared) == 0 {
		return []float64{0.25, 0.5, 2, -1, 0, 0.75}
	}
	return slices.DeleteFunc(slices.Clone(declared), func(alpha float64) bool {
		return 4*alpha != math.Trunc(4*alpha) || math.Abs(alpha) > 4
	})
}

// WithAlpha returns the named activation, with any alpha that it may have.
func (b *Builder) WithAlpha(name string) spec.Activation {
	a := spec.Named(name)
	switch declared := b.Info.Alphas[name]; {
	case !a.HasAlpha():
		return a
	case len(declared) > 0:
		a.Alpha = choice.Pick(b.Source, declared...)
	case b.Chance(0.4):
		a.Alpha = choice.Pick(b.Source, 0, 1, -1, 0.5, 2, 0.25, 0.1, 0.2, 0.3, 0.01, 1.5, -0.5, 3,
			activation.SELUAlpha, 0.01000008, 1.000008) // an optimiser may take these for another operator, or for the default
	case b.Chance(0.5):
		a.Alpha = b.Real(-2, 3)
	case b.Chance(0.4):
		a.Alpha = b.Sign() * b.Scale(-24, 8)
	}
	return b.rounded(a)
}

// Usual returns the named activation with its default alpha, or else the first that is declared.
func (b *Builder) Usual(name string) spec.Activation { return b.rounded(edit.Usual(name, b.Info)) }

func (b *Builder) rounded(a spec.Activation) spec.Activation {
	if a.Alpha = b.round(a.Alpha); b.Form == spec.FormONNX {
		a.Alpha = spec.Float32.Round(a.Alpha)
	}
	return a
}

func (b *Builder) activation() spec.Activation { return choice.Pick(b.Source, b.palette...) }

// passThrough returns the declared activation that best lets a value through, where a is the one in use.
func (b *Builder) passThrough(a spec.Activation) spec.Activation {
	if !b.Info.OneActivation && b.Form != spec.FormMLP && slices.Contains(b.Info.Activations, spec.Identity) {
		return identity
	}
	return a
}

// WithFreeAlpha returns the declared activations that take any alpha.
func WithFreeAlpha(info spec.Info) []string {
	return slices.DeleteFunc(slices.Clone(info.Activations), func(name string) bool {
		return !activation.Named(name).HasAlpha || len(info.Alphas[name]) > 0
	})
}
