package build

import (
	"math"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A style is how one role's numbers are drawn throughout a case.
type style struct {
	kind  int
	scale float64
	// zeros and repeats are the shares of numbers that are 0, and that equal the one before.
	zeros, repeats float64
	previous       float64
}

const (
	uniform = iota
	positive
	quarters
	whole
	octaves // of many magnitudes
	special
	nearly // next to 1, -1 or 0, which an optimiser may take them for
)

var specials = []float64{0, 1, -1, 1, -1, 2, 0.5, -0.5, -2, 3, 0.1, 10, 6, 127, 128, -128, 255, 256, 1e-3, 1e-7, math.Copysign(0, -1)}

// round is called through a pointer, which also keeps the compiler from fusing a product before it with a sum after it.
func (b *Builder) round(x float64) float64 {
	if b.format.Kind == arithmetic.Narrow {
		x = min(max(x, -b.format.Largest()), b.format.Largest())
	}
	return b.format.Round(x)
}

func (b *Builder) drawStyles() {
	b.weights, b.biases, b.inputs = b.drawStyle(), b.drawStyle(), b.drawStyle()
	switch {
	case b.attempt > 0 && b.Info.Limits.Sum > 0:
		scale := min(1, b.Info.Limits.Sum) / float64(b.attempt)
		b.weights, b.biases, b.inputs = style{scale: scale}, style{scale: scale}, style{scale: scale}
	case b.format.Kind == arithmetic.Fixed: // sums must stay within its range
		b.weights.scale = min(1, b.format.Largest()/2) / float64(b.Int(1, 2))
		b.inputs.scale = min(1, b.format.Largest()/8) * math.Ldexp(1, -b.Int(0, b.format.Bits/4))
		b.biases.scale = b.inputs.scale
	case b.Chance(0.06): // plain sums, as in a residual block, which an optimiser may rewrite
		b.weights, b.biases = style{scale: 1, repeats: 1, previous: 1}, style{scale: 1, zeros: choice.Pick(b.Source, 1, 0.7)}
	case b.Chance(0.05):
		b.weights, b.biases = style{kind: nearly, scale: 1}, style{kind: nearly, scale: 1, zeros: choice.Pick(b.Source, 1, 0.5)}
	case b.Chance(0.12):
		hi := b.format.MaxExponent
		b.rescaling = min(choice.Pick(b.Source, 20, 40, 100, hi), max(hi-30, hi/3))
	case b.Chance(0.08): // everything small or everything large
		scale := math.Ldexp(1, b.Int(max(-60, b.format.MinExponent-4), min(30, b.format.MaxExponent-6)))
		b.biases.scale, b.inputs.scale = scale, scale
	}
}

func (b *Builder) drawStyle() style {
	s := style{kind: choice.Pick(b.Source, uniform, uniform, uniform, uniform, positive, quarters, whole, octaves, special), scale: 1}
	switch b.Int(0, 15) {
	case 0, 1:
		s.zeros = 0.4
	case 2:
		s.repeats = 0.5
	case 3:
		s.repeats = 1
	case 4:
		s.scale = 4
	}
	return s
}

// rescale gives the inputs other units, alike or each its own, and their weights the inverse.
// So numbers of any size meet in one sum, and every product still counts.
func (b *Builder) rescale(f *Frame, rows [][]float64) {
	powers, alike := make([]int, len(f.units)), b.Chance(0.5)
	power := b.Int(-b.rescaling, b.rescaling)
	for _, v := range f.inputs {
		if powers[v] = power; !alike {
			power = b.Int(-b.rescaling, b.rescaling)
		}
	}
	b.changeUnits(f, rows, powers)
}

// changeUnits multiplies each input by 2 to the power that its unit has, and divides its weights by that.
func (b *Builder) changeUnits(f *Frame, rows [][]float64, powers []int) {
	for i, v := range f.inputs {
		for _, row := range rows {
			row[i] = b.round(math.Ldexp(row[i], powers[v]))
		}
	}
	for _, u := range f.units {
		for i, source := range u.sources {
			u.weights[i] = b.round(math.Ldexp(u.weights[i], -powers[source]))
		}
	}
}

// extreme reports whether the style's numbers are far from 1 throughout.
func (s *style) extreme() bool { return s.scale < 0.25 || s.scale > 4 }

func (b *Builder) number(s *style) float64 {
	if s.zeros > 0 && b.Chance(s.zeros) {
		return 0
	}
	if s.repeats > 0 && s.previous != 0 && b.Chance(s.repeats) {
		return s.previous
	}
	var x float64
	switch s.kind {
	case uniform:
		x = b.Real(-2, 2)
	case positive:
		x = b.Real(0, 2)
	case quarters:
		x = float64(b.Int(-8, 8)) / 4
	case whole:
		x = float64(b.Int(-3, 3))
	case octaves:
		x = b.Sign() * b.Scale(choice.Pick(b.Source, -3, -8, -24), choice.Pick(b.Source, 1, 2, 4, 9))
	case nearly:
		x = choice.Pick(b.Source, 1.0, 1, 1, -1, 0) + float64(choice.Pick(b.Source, 0.0, 1, -1)*b.Scale(3-b.format.Bits, -8))
	default:
		x = choice.Pick(b.Source, specials...)
	}
	s.previous = b.round(x * s.scale)
	return s.previous
}

// Rows draws a batch of inputs in the profile's style. Now and then a row repeats, or is all zeros.
func (b *Builder) Rows(count, d int) [][]float64 {
	rows := edit.NewRows(count, d, 0)
	for i, row := range rows {
		switch b.Int(0, 24) {
		case 0:
		case 1:
			copy(row, rows[b.Int(0, i)])
		default:
			for j := range row {
				row[j] = b.number(&b.inputs)
			}
		}
	}
	return rows
}

// OverflowingRow draws a row whose numbers are near the largest there is.
func (b *Builder) OverflowingRow(d int) []float64 {
	row, sign := make([]float64, d), b.Sign()
	for i := range row {
		if b.Chance(0.3) {
			sign = -sign
		}
		row[i] = b.round(sign * math.Ldexp(b.Real(1.5, 1.99), b.format.MaxExponent))
	}
	return row
}

// Theta draws a fresh initialisation of n, by one of the usual schemes or in the profile's style.
func (b *Builder) Theta(n spec.Network) []float64 {
	theta := n.Theta()
	d, r := n.Dims()
	s := choice.Pick(b.Source, b.weights, style{scale: math.Sqrt(1.5 / float64(d+r+1))}, style{scale: math.Sqrt(1.5 / float64(d+1))})
	for i := range theta {
		theta[i] = b.number(&s)
	}
	return theta
}
