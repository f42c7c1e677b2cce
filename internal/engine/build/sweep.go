package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Together, the dense parts of a sweep leave no gap of 0.005 from -20 to 20.
const (
	SweepParts  = 40
	SweepPoints = 251
	SweepStep   = 0.004
	sweepJitter = 0.0009
)

// Neuron returns the least network within the declaration that applies a to its input, and rows that give it those arguments.
func Neuron(info spec.Info, form spec.Form, a spec.Activation, arguments []float64) Sample {
	b := &Builder{Info: info, Form: form, format: arithmetic.Of(info.Precision)}
	width := b.Width(1)
	var rows [][]float64
	for _, x := range arguments {
		if b.isShort() && !b.format.Holds(x) {
			continue
		} else if x = b.round(x); info.Limits.Sum == 0 || math.Abs(x)*max(1, math.Abs(a.Alpha))*1.001 < info.Limits.Sum {
			rows = append(rows, slices.Repeat([]float64{x}, width))
		}
	}
	return Sample{b.passedOn(spec.Layers{edit.PassThrough(width, a)}), rows}
}

// passedOn returns the least network within the declaration that starts with ls, and passes their values on.
func (b *Builder) passedOn(ls spec.Layers) spec.Network {
	l, least := ls[0], b.Info.Limits.MinDepth
	for len(ls) < least || b.Form == spec.FormMLP && !ls.IsMLP() {
		next := b.passThrough(l.Activation)
		if b.Form == spec.FormMLP && len(ls) >= least-1 {
			next = identity
		}
		ls = append(ls, edit.PassThrough(len(l.Biases), next))
	}
	network, _ := edit.InForm(ls, b.Form)
	b.Info.Precision.RoundNetwork(network) // q1.15 has no 1
	return network
}

// DenseArguments returns one part of the sweep. Each part spans the whole range.
func (b *Builder) DenseArguments(part int) []float64 {
	arguments := make([]float64, SweepPoints)
	for i := range arguments {
		arguments[i] = -20 + float64(SweepStep*float64(SweepParts*i+part)) + b.Real(-sweepJitter, 0)
		arguments[i] *= min(b.format.Largest()/20, 1)
	}
	return arguments
}

// landmarks are where formulas change branch, saturate or overflow.
var landmarks = []float64{0, 1, 0.5, 2, 3, 4, 5, 6, 8, 9, 10, 15, 16, 20, 30, 40, 50, 88, 89, 100, 104, 128, 256, 500, 709, 710, 746, 1000}

// SpecialArguments draws the named activation's kinks and their neighbours, tiny numbers, and points from 20 to far beyond.
func (b *Builder) SpecialArguments(name string) []float64 {
	lo, hi := b.format.MinExponent, b.format.MaxExponent
	var sizes []float64
	for range 14 {
		sizes = append(sizes, choice.Pick(b.Source, landmarks...), b.Real(0, 4), b.Real(20, 110), b.Scale(4, 10), b.Scale(-30, 0))
	}
	for range 2 {
		sizes = append(sizes, b.Scale(10, 34), b.Scale(lo, -30))
	}
	sizes = append(sizes, 0, b.Scale(34, min(hi-4, 130)), b.Scale(hi/2-2, hi-4), b.Scale(lo-20, lo+2))
	if end := b.format.Largest(); b.format.Kind == arithmetic.Fixed { // where a formula's first step leaves the range
		sizes = append(sizes, end+b.format.ULP(0), end-float64(b.Int(1, 4))*b.format.ULP(0), end-b.Real(0, 1), end*b.Real(0.5, 1))
	}
	arguments := make([]float64, 0, 2*len(sizes))
	for _, size := range sizes {
		arguments = append(arguments, size, -size)
	}
	for _, kink := range activation.Named(name).Kinks {
		if ulp := math.Ldexp(kink, 1-b.format.Bits); kink != 0 {
			arguments = append(arguments, kink, kink-ulp, kink+ulp)
		}
	}
	return arguments
}

// EdgeArguments lie next to the round numbers at which a table or a formula may end, and just past those at which
// exp(x) or exp(2x) leaves the range of some format. A cut-off beyond the latter leaves a gap too short to draw from.
func (b *Builder) EdgeArguments() (arguments []float64) {
	round := slices.Clone(landmarks)
	for halves := range 41 {
		round = append(round, float64(halves)/2)
	}
	slices.Sort(round)
	var sizes []float64
	for _, x := range slices.Compact(round)[1:] {
		sizes = append(sizes, x-b.format.ULP(x*0.999), x, x+b.format.ULP(x))
	}
	for _, f := range []*arithmetic.Format{arithmetic.Float16, arithmetic.Float32, arithmetic.Float64} {
		for _, power := range []int{math.Ilogb(f.Largest()) + 1, -f.MinExponent, f.Bits - f.MinExponent} {
			for _, past := range []float64{-0.499, 0.001, 0.501, 1.001} { // a range reduction rounds the power
				x := float64((float64(power) + past) * math.Ln2)
				sizes = append(sizes, x, x/2)
			}
		}
	}
	for _, size := range sizes {
		arguments = append(arguments, size, -size)
	}
	return arguments
}
