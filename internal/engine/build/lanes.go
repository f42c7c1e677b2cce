package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/spec"
)

// A lone neuron only meets a kernel's scalar tail. These cases take the sweep to its vector body, with an argument in each bias.

// Lanes returns a wide layer of the named activation. In turn, its shape reaches the kernel for one row, for a tile of rows,
// for a hidden layer, and for a large product.
func (b *Builder) Lanes(name string, turn int) Sample {
	const rowStep = 0.0097 // a tile's rows fill the gaps between the dense arguments
	shapes := []struct {
		block
		dense, hidden bool
	}{{block: b.oneRow()}, {block: block{33, 17, 131}, dense: true}, {block: block{16, 64, 128}, hidden: true}, {block: b.blocked()}}
	shape, a, arguments := shapes[turn%len(shapes)], b.WithAlpha(name), b.SpecialArguments(name)
	for try := 0; try < 8 && a == b.Usual(name); try++ { // a kernel that ignores alpha has the usual one
		a = b.WithAlpha(name)
	}
	if choice.Shuffle(b.Source, arguments); shape.dense {
		arguments = b.DenseArguments(b.Int(0, SweepParts-1))
		arguments = edit.Permuted(arguments, evenPlaces(len(arguments)))
	}
	biases := b.boundedArguments(a, arguments)
	if len(biases) == 0 {
		return Sample{}
	} else if b.Form == spec.FormMLP || b.Info.Limits.MinDepth > 1 { // the layers after it are square
		shape.outputs = min(shape.outputs, 131)
	}
	width, inputs := b.Width(shape.outputs), b.Width(shape.inputs)
	ls := spec.Layers{{Weights: edit.NewRows(width, inputs, 1), Biases: edit.Cycled(biases, width), Activation: a}}
	for i, bias := range ls[0].Biases {
		// The gradient by an input sums every neuron's slope, and one that is in doubt would leave it unjudged.
		if b.backward && !shape.dense && (math.Abs(bias) > 100 || activation.Named(name).KinksWithin(bias, 0.001) > 0) {
			clear(ls[0].Weights[i])
		}
	}
	if shape.hidden && b.Depth(2) > 1 && b.Form != spec.FormMLP && b.Form != spec.FormGraph {
		ls = append(ls, edit.PassThrough(width, b.passThrough(a)))
	}
	rows := edit.NewRows(b.Batch(shape.batch), inputs, 0)
	for i := 0; i < len(rows) && shape.dense; i++ {
		rows[i][0] = b.round(-rowStep * float64(i))
	}
	return Sample{b.passedOn(ls), rows}
}

// otherAlpha draws a with an alpha that is plainly another, if the declaration has one.
func (b *Builder) otherAlpha(a spec.Activation) spec.Activation {
	other := a
	for try := 0; try < 16 && a.HasAlpha() && (math.Abs(other.Alpha-a.Alpha) < 0.05 || math.Abs(other.Alpha) < 0.05); try++ {
		other = b.WithAlpha(a.Name)
	}
	return other
}

// oneRow has a fan-in that is worth a matrix-vector kernel, which may bring its own activations.
func (b *Builder) oneRow() block {
	if b.backward { // each weight is also a number to judge
		return block{1, 67, 131}
	}
	return block{1, b.blocked().inputs, 259}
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

// ThinShapes counts the turns of [Builder.Thin].
const ThinShapes = 4

// Thin has the named activation where a model's ends and its fused middle have kernels of their own: in a layer of one output,
// of a few, and of a few inputs, and in layers of one width that differ in alpha. Each row has one argument.
func (b *Builder) Thin(name string, turn int) Sample {
	const batch = 35
	widths := [ThinShapes][]int{{67, 1}, {67, 3}, {2, 131}, {8, 64, 64, 64}}[turn]
	widths = widths[:min(len(widths), b.Depth(len(widths)-1)+1)]
	if b.Form == spec.FormGraph { // an edge costs far more than a weight
		widths = slices.Concat(widths[:1], edit.Cycled([]int{min(widths[1], 32)}, len(widths)-1))
	} else if b.Form == spec.FormMLP && b.Depth(len(widths)) < len(widths) { // its last layer has no activation
		widths = widths[:max(len(widths)-1, 2)]
	}
	var ls spec.Layers
	a := b.Usual(name)
	for i, width := range widths[1:] {
		l := spec.Layer{Weights: edit.NewRows(b.Width(width), b.Width(widths[i]), 0), Biases: make([]float64, b.Width(width)), Activation: a}
		for j, row := range l.Weights {
			if i == 0 {
				l.Weights[j] = slices.Repeat([]float64{1}, len(row))
			} else { // every other value changes sides once, for the next alpha
				row[(len(row)-1+j)%len(row)] = float64(1 - i%2*2*(j%2))
			}
		}
		ls = append(ls, l)
		if b.Form != spec.FormMLP && !b.Info.OneActivation {
			a = b.otherAlpha(a)
		}
	}
	rows := edit.NewRows(b.Batch(batch), len(ls[0].Weights[0]), 0)
	for i, row := range rows {
		row[b.Int(0, len(row)-1)] = b.round(float64(i%2*2-1) * b.withinSum(b.Real(0.25, 8)) * min(b.format.Largest()/20, 1))
	}
	return Sample{b.passedOn(ls), rows}
}

// Bands returns a wide layer of the named activation, and a batch for each power of two. All the arguments of a row have nearly one size,
// with either sign or with both, since a kernel may choose a cheaper formula for a whole vector or batch.
func (b *Builder) Bands(name string) (spec.Network, [][][]float64) {
	const leastPower, mostPower = -14, 7
	width, inputs := b.Width(67), b.Width(2)
	l := spec.Layer{Weights: edit.NewRows(width, inputs, 0), Biases: make([]float64, width), Activation: b.Usual(name)}
	for j, row := range l.Weights {
		size := b.round(b.Real(0.8, 0.99))
		row[inputs-1] = size * float64(1-j%2*2)
		row[0] = size
	}
	var batches [][][]float64
	for power := max(leastPower, b.format.MinExponent+1); power <= mostPower && math.Ldexp(1.5, power) <= b.largestSum(); power++ {
		size := math.Ldexp(1, power)
		batch := b.atFirstInput(inputs, []float64{size, -size, 1.5 * size, -1.5 * size, 0})
		batch[len(batch)-1][inputs-1] = size
		batches = append(batches, batch)
	}
	return b.passedOn(spec.Layers{l}), batches
}
