package build

import (
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/spec"
)

// A lone neuron only meets a kernel's scalar tail. These cases take the sweep to its vector body, with an argument in each bias.

// laneShapes reach the kernels for one row, for a tile of rows, and for a hidden layer.
var laneShapes = []struct {
	inputs, width, batch int
	dense, hidden        bool
}{
	{inputs: 1, width: 259, batch: 1},
	{inputs: 17, width: 131, batch: 33, dense: true},
	{inputs: 1, width: 131, batch: 1, hidden: true},
	{inputs: 17, width: 131, batch: 17},
}

// Lanes returns a wide layer of a, in each shape in turn.
func (b *Builder) Lanes(a spec.Activation, turn int) Sample {
	const rowStep = 0.0097 // a tile's rows fill the gaps between the dense arguments
	shape, arguments := laneShapes[turn%len(laneShapes)], b.SpecialArguments(a.Name)
	if choice.Shuffle(b.Source, arguments); shape.dense {
		arguments = b.DenseArguments(b.Int(0, SweepParts-1))
		arguments = edit.Permuted(arguments, evenPlaces(len(arguments)))
	}
	biases := b.boundedArguments(a, arguments)
	if len(biases) == 0 {
		return Sample{}
	} else if b.Form == spec.FormMLP || b.Info.Limits.MinDepth > 1 { // the layers after it are square
		shape.width = min(shape.width, 131)
	}
	width, inputs := b.Width(shape.width), b.Width(shape.inputs)
	ls := spec.Layers{{Weights: edit.NewRows(width, inputs, 1), Biases: edit.Cycled(biases, width), Activation: a}}
	if shape.hidden && b.Depth(2) > 1 && b.Form != spec.FormMLP && b.Form != spec.FormGraph {
		ls = append(ls, edit.PassThrough(width, b.passThrough(a)))
	}
	rows := edit.NewRows(b.Batch(shape.batch), inputs, 0)
	for i := 0; i < len(rows) && shape.dense; i++ {
		rows[i][0] = b.round(-rowStep * float64(i))
	}
	return Sample{b.passedOn(ls), rows}
}

func evenPlaces(n int) (places []int) {
	for i := 0; i < n; i += 2 {
		places = append(places, i)
	}
	return places
}

// boundedArguments leaves out those at which a may overflow: one would leave its whole row unjudged.
func (b *Builder) boundedArguments(a spec.Activation, arguments []float64) (kept []float64) {
	lone := Neuron(b.Info, b.Form, a, arguments)
	j, err := judge.Declared(b.Info).For(lone.Network)
	for _, row := range lone.Rows {
		if err == nil && j.Outputs(row)[0].Bounded() {
			kept = append(kept, row[0])
		}
	}
	return kept
}
