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
	func(n, row int) int { return []int{2, 0, n, 1}[row%4] },
}

// dormantBlocks are the shapes of the layer that reads those neurons.
var dormantBlocks = append([]block{{2, 19, 5}}, rowBlocks...)

// gates returns the declared activations that are 0 for every negative sum.
func gates(info spec.Info) []string {
	return slices.DeleteFunc(slices.Clone(info.Activations), func(name string) bool {
		a := activation.Named(name)
		return a.HasAlpha || a.Value(-1, 0) != 0
	})
}

func dormancies(info spec.Info) []Size {
	if len(gates(info)) == 0 || info.Limits.Depth == 1 || arithmetic.Of(info.Precision).Largest() < 8 {
		return nil
	}
	return (&dimension{shape: anyLayers, build: (*Builder).dormant}).entries(len(liveCounts) * len(dormantBlocks))
}

// dormant has a wide hidden layer in which each row wakes a few neurons. No input and no sum is 0.
func (b *Builder) dormant(entry int) Sample {
	const mostPatterns = 5
	live, size := liveCounts[entry%len(liveCounts)], dormantBlocks[entry/len(liveCounts)]
	gate := b.Usual(preferred(gates(b.Info), func(name string) bool { return name == spec.ReLU })[0])
	b.Use(gate)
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
			if hidden[j].weights[k] = -1; rank < live(len(hidden), k) {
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
		if u.bias = 3 * b.unit; u.activation == gate {
			u.activation = b.passThrough(gate)
		}
	}
	if Quantizes(b.Info) {
		b.quantizeWhole(f)
	}
	return Sample{f.Network(b.Form), rows}
}

// quantizeWhole keeps the values of whole layers, around zero points near the middle of the type. Each sum gains a quarter, so that no rounding is in doubt.
func (b *Builder) quantizeWhole(f *Frame) {
	least, _ := b.format.Ends()
	f.quantized = edit.Quantize(f.Network(spec.FormLayers).(spec.Layers), b.Info.Precision)
	for i := range f.quantized.Layers {
		l := &f.quantized.Layers[i]
		l.WeightScales[0], l.Output.ZeroPoint = 0.25, int(least+128+b.nonzero(5))
		for j, row := range l.Weights {
			l.Biases[j] = 4*l.Biases[j] + 1
			for k := range row {
				row[k] *= 4
			}
		}
	}
}
