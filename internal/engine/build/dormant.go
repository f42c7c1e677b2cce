package build

import (
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// In a trained network most relus are dead, so a kernel may visit only the others. Random weights leave half of them live.

// liveCounts say how many of n neurons are live at a row.
var liveCounts = []func(n, row int) int{
	func(_, _ int) int { return 1 },
	func(_, _ int) int { return 3 },
	func(n, _ int) int { return n/20 + 2 },
	func(n, _ int) int { return n / 5 },
	liveByRow,
}

func liveByRow(n, row int) int { return []int{2, 0, n, 1}[row%4] }

// dormantBlocks are the shapes of the layer that reads those neurons.
var dormantBlocks = append([]block{{2, 19, 5}}, rowBlocks...)

// gates returns the declared activations that are 0 for every negative sum.
func gates(info spec.Info) []string {
	return slices.DeleteFunc(slices.Clone(info.Activations), func(name string) bool {
		a := activation.Named(name)
		return a.HasAlpha || a.Value(-1, 0) != 0
	})
}

func dormancies(info spec.Info) (sizes []Size) {
	if info.Limits.Depth == 1 || arithmetic.Of(info.Precision).Largest() < 8 {
		return nil
	}
	if len(gates(info)) > 0 {
		sizes = eachPair(anyLayers, liveCounts, dormantBlocks, (*Builder).dormant)
	}
	if Quantizes(info) {
		sizes = append(sizes, eachPair(anyLayers, levels, dormantBlocks, (*Builder).atLevel)...)
	}
	return sizes
}

// dormant has a wide hidden layer in which each row wakes a few neurons. No input and no sum is 0.
func (b *Builder) dormant(live func(n, row int) int, size block) Sample {
	gate := b.Usual(preferred(gates(b.Info), func(name string) bool { return name == spec.ReLU })[0])
	f, rows := b.waking(gate, live, size)
	if Quantizes(b.Info) {
		b.quantizeWhole(f, b.nonzero(5))
	}
	return Sample{f.Network(b.Form), rows}
}

// prunedNeurons are for an engine that takes idle neurons out of a wide hidden layer. One without weights still has a value.
func prunedNeurons(info spec.Info) []Size {
	if info.Limits.Depth == 1 {
		return nil
	}
	return each(anyLayers, info.Activations, func(b *Builder, name string) Sample {
		a := b.Usual(name)
		b.Use(a)
		f := b.fillWhole(b.Shaped(3, 131, 3))
		hidden := f.layer(0)
		for j := range hidden {
			if j%8 < 6 {
				clear(hidden[j].weights)
				hidden[j].bias = b.unit * float64(j%8/2-1)
			}
		}
		for v := f.firstOf(2); v < f.firstOf(min(3, len(f.widths))); v++ {
			u := &f.units[v]
			for j := range u.weights { // each output reads one kind of idle neuron, with one sign, and half the busy ones
				u.weights[j] = keptIf(j%8/2 == v%3 || j%8 == 7, 1)
			}
			if u.activation == a {
				u.activation = b.passThrough(a)
			}
		}
		return b.withFewRows(f)
	})
}

// levels are the integers that a kernel may take for a zero point, counted from the middle of the type.
var levels = []float64{-128, 0, 127}

// atLevel is like dormant, but the hidden values rest at a level that is not their zero point.
func (b *Builder) atLevel(level float64, size block) Sample {
	a, zeroPoint := b.clearest(), -float64(b.Int(2, 5))
	f, rows := b.waking(a, liveByRow, size)
	resting := level - zeroPoint
	for j := range f.layer(0) {
		f.layer(0)[j].bias += resting - asleep
	}
	for v := f.firstOf(2); v < f.firstOf(min(3, len(f.widths))); v++ { // the next layer then only sees those that are awake
		for _, weight := range f.units[v].weights {
			f.units[v].bias -= float64(weight * a.Apply(resting))
		}
	}
	b.quantizeWhole(f, zeroPoint)
	return Sample{f.Network(b.Form), rows}
}

// asleep is the sum of a hidden neuron that a row does not wake.
const asleep = -1

// waking returns whole layers, and rows that each wake so many neurons of the first, which has that activation.
func (b *Builder) waking(a spec.Activation, live func(n, row int) int, size block) (*Frame, [][]float64) {
	const mostPatterns = 5
	b.Use(a)
	f := b.Shaped(min(size.batch, mostPatterns), size.inputs, size.outputs)
	f.allocate()
	rows := edit.NewRows(b.Batch(size.batch), f.widths[0], b.unit)
	for r, row := range rows {
		row[r%len(row)] *= 2
	}
	// The bias cancels what the rows have in common, which leaves the weight of the one input that is doubled.
	hidden := f.layer(0)
	for k := range f.widths[0] {
		for rank, j := range b.lastFirst(len(hidden)) {
			if hidden[j].weights[k] = asleep; rank < live(len(hidden), k) {
				hidden[j].weights[k] = float64(2 * b.Int(1, 2))
			}
			hidden[j].bias -= b.unit * hidden[j].weights[k]
		}
	}
	for v := f.firstOf(2); v < len(f.units); v++ {
		u := &f.units[v]
		for i := range u.weights {
			u.weights[i] = b.nonzero(3)
		}
		if u.bias = 3 * b.unit; u.activation == a {
			u.activation = b.passThrough(a)
		}
	}
	return f, rows
}

// quantizeWhole keeps the values of whole layers, around a zero point that is so far from the middle of the type.
// Each sum gains a quarter, so that no rounding is in doubt.
func (b *Builder) quantizeWhole(f *Frame, zeroPoint float64) {
	least, _ := b.format.Ends()
	f.quantized = edit.Quantize(f.Network(spec.FormLayers).(spec.Layers), b.Info.Precision)
	for i := range f.quantized.Layers {
		l := &f.quantized.Layers[i]
		l.WeightScales[0], l.Output.ZeroPoint = 0.25, int(least+128+zeroPoint)
		for j, row := range l.Weights {
			l.Biases[j] = 4*l.Biases[j] + 1
			for k := range row {
				row[k] *= 4
			}
		}
	}
}
