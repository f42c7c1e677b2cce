package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// Pair joins two activations directly, as a fusion looks for them. The entries below [Pairs] have every ordered pair.
// With a second reader, the first one's value is needed elsewhere too.
func (b *Builder) Pair(entry int, secondReader bool) Sample {
	names := b.Info.Activations
	first := b.WithAlpha(names[entry%len(names)])
	f := b.pairFrame(first, b.WithAlpha(names[(entry/len(names)+entry)%len(names)]))
	b.inputs = style{scale: choice.Pick(b.Source, 1.0, 2, 4)}
	width := f.widths[0]
	if secondReader {
		f.widths, f.outputs = nil, append(f.outputs, f.add(b.passThrough(first), f.units[len(f.units)-1].sources...))
	}
	f.weighOnes()
	return Sample{f.Network(b.Form), b.Rows(b.Batch(8), width)}
}

// Pairs returns how many ordered pairs of activations a network can have.
func Pairs(info spec.Info) int { return len(info.Activations) * len(info.Activations) }

func (b *Builder) pairFrame(first, second spec.Activation) *Frame {
	if b.Info.OneActivation || b.Form == spec.FormMLP {
		second = first
	}
	f := b.Shaped(1, 1, 1)
	if b.Form == spec.FormMLP {
		f = b.Shaped(1, 1, 1, 1)
	}
	width := f.widths[0]
	for v := width; v < len(f.units) && (b.Form != spec.FormMLP || v < f.outputs[0]); v++ {
		if f.units[v].activation = second; v < 2*width {
			f.units[v].activation = first
		}
	}
	return f
}

func (f *Frame) weighOnes() {
	f.allocate()
	for _, u := range f.units {
		for i := range u.weights {
			u.weights[i] = 1
		}
	}
}

// kinked returns the declared activations that an optimiser could drop, or find dead, if it knew the sign of their argument.
func kinked(info spec.Info) []string {
	return slices.DeleteFunc(slices.Clone(info.Activations), func(name string) bool { return len(activation.Named(name).Kinks) == 0 })
}

// NegatedPairs counts the turns of [Builder.NegatedPair].
func NegatedPairs(info spec.Info) int {
	if Quantizes(info) {
		return 0
	} else if info.OneActivation || slices.Equal(info.Forms, []spec.Form{spec.FormMLP}) {
		return len(info.Activations)
	}
	return len(info.Activations) * len(kinked(info))
}

// NegatedPair has each activation before each one with a kink, and only negative weights between them. An optimiser that
// takes the first for never negative, as relu is, finds the second dead. The rows reach where curves dip below 0.
func (b *Builder) NegatedPair(turn int) Sample {
	names := b.Info.Activations
	first := b.Usual(names[turn%len(names)])
	second := first
	if seconds := kinked(b.Info); len(seconds) > 0 {
		second = b.Usual(seconds[turn/len(names)%len(seconds)])
	}
	f := b.pairFrame(first, second)
	f.weighOnes()
	for _, u := range f.layer(min(1, len(f.widths)-2)) {
		for i := range u.weights {
			u.weights[i] = -1
		}
	}
	rows := b.atFirstInput(f.widths[0], []float64{-0.875, 0.875, -2.5, 2.5, -7, 7}[:b.Batch(6)])
	return Sample{f.Network(b.Form), rows}
}

// atFirstInput returns a row for each number, which it has first, as far as the sums have room. The other inputs are 0.
func (b *Builder) atFirstInput(width int, numbers []float64) (rows [][]float64) {
	for _, x := range numbers {
		row := make([]float64, width)
		row[0] = b.round(math.Copysign(min(math.Abs(x), b.largestSum()/2), x))
		rows = append(rows, row)
	}
	return rows
}
