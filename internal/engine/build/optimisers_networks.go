package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// branches has so many vertices of one shape read one source, as the projections of attention do.
func branches(count int) func(*Builder) Sample {
	return func(b *Builder) Sample {
		f := &Frame{}
		source, a := f.addInputs(1), b.activation()
		for range count {
			v := f.add(a, source...)
			f.units[v].weights, f.units[v].bias, f.outputs = []float64{b.fraction()}, b.fraction(), append(f.outputs, v)
		}
		return Sample{f.Graph(), b.Rows(b.SmallBatch(), 1)}
	}
}

func (b *Builder) fraction() float64 { return b.format.Round(b.Real(-1, 1)) }

// sideBySide has one source feed every activation, so that their spellings have nodes in common, and each is an output.
func (b *Builder) sideBySide() Sample {
	return b.eachOf(spec.AllActivationNames()...) // in which each comes after those that it is spelt with
}

// eachOnBothSides has rows at which every activation's attributes show.
func (b *Builder) eachOnBothSides() Sample {
	return Sample{b.sideBySide().Network, [][]float64{{-2}, {2}, {-0.5}, {0.5}}[:b.Batch(4)]}
}

// oneProduct hides no error behind an activation, and has a channel for each of BatchNormalization's variances.
func (b *Builder) oneProduct() Sample {
	width := b.Width(6)
	return Sample{spec.Layers{b.squareLayer(width, b.preferred(spec.Identity))}, b.Rows(b.Batch(b.Int(2, 6)), width)}
}

// twoProducts has nothing between them but what their spellings add.
func (b *Builder) twoProducts() Sample {
	width, a := b.Width(3), b.preferred(spec.Identity)
	return Sample{spec.Layers{b.squareLayer(width, a), b.squareLayer(width, a)}, b.Rows(b.Batch(3), width)}
}

// nearTwins has vertices on one source that differ in just one of weight, bias and alpha, also with a bias of 0.
func (b *Builder) nearTwins() Sample {
	f := &Frame{}
	source, weight, bias := f.addInputs(1), b.format.Round(b.Real(0.5, 1)), b.fraction()
	add := func(a spec.Activation, weight, bias float64) {
		v := f.add(a, source...)
		f.units[v].weights, f.units[v].bias, f.outputs = []float64{weight}, bias, append(f.outputs, v)
	}
	for _, a := range []spec.Activation{b.preferred(spec.Identity), b.preferred(spec.ReLU)} {
		add(a, weight, bias)
		add(a, weight, b.fraction())
		add(a, weight, 0)
		add(a, -weight, bias)
	}
	for _, name := range b.Info.Activations {
		if usual := b.Usual(name); usual.HasAlpha() {
			add(usual, weight, bias)
			add(b.otherAlpha(usual), weight, bias)
		}
	}
	return Sample{f.Graph(), [][]float64{{-4}, {4}, {0.25}}[:b.Batch(3)]}
}

// oldClips has the activations that Clip can be, at the oldest opset, since the operator has changed.
func (b *Builder) oldClips() Sample {
	if len(b.Info.Opsets) > 0 {
		b.respellings = append(b.respellings, func(e *spec.Encoding) { e.Opset = slices.Min(b.Info.Opsets) })
	}
	b.inputs.scale = 16
	return b.eachOf(b.preferred(spec.ReLU).Name, spec.ReLU6, spec.HardTanh)
}

// preferred returns that activation if it is declared, and otherwise one that is.
func (b *Builder) preferred(name string) spec.Activation {
	if slices.Contains(b.Info.Activations, name) {
		return b.Usual(name)
	}
	return b.activation()
}

func (b *Builder) eachOf(names ...string) Sample {
	f := &Frame{}
	source := f.addInputs(1)
	for _, name := range names {
		if slices.Contains(b.Info.Activations, name) {
			f.outputs = append(f.outputs, f.add(b.Usual(name), source...))
		}
	}
	f.allocate()
	for _, v := range f.outputs {
		f.units[v].weights[0] = 1
	}
	return Sample{f.Graph(), b.Rows(b.Batch(4), 1)}
}

// nearlyIdle has vertices whose weight and bias miss those of a copy, or of zero, by each order of magnitude.
// The kinds of miss have cases of their own, so that a finding of one does not account for the other.
func nearlyIdle(steps int, misses ...func(slight float64) (weight, bias float64)) func(*Builder) Sample {
	return func(b *Builder) Sample {
		f := &Frame{}
		source, a := f.addInputs(1), b.passThrough(b.activation())
		for step := 1; step <= steps; step++ {
			slight := b.Sign() * math.Ldexp(b.Real(1, 2), -step*(b.format.Bits-4)/steps)
			for _, miss := range misses {
				v := f.add(a, source...)
				weight, bias := miss(slight)
				f.units[v].weights, f.units[v].bias, f.outputs = []float64{b.format.Round(weight)}, b.format.Round(bias), append(f.outputs, v)
			}
		}
		return Sample{f.Graph(), append([][]float64{{1}, {0}}, b.Rows(2, 1)...)[:b.Batch(4)]}
	}
}

func weightNearOne(slight float64) (weight, bias float64)  { return 1 + slight, 0 }
func weightNearZero(slight float64) (weight, bias float64) { return slight * slight, 0 }
func biasNearZero(slight float64) (weight, bias float64)   { return 1, slight * slight }

// tied has layers with the same numbers, which an optimiser must not change for one of them only.
func (b *Builder) tied() Sample {
	width := b.Int(2, 4)
	l := b.squareLayer(width, b.activation())
	return Sample{spec.Layers{l, l}.Clone(), b.Rows(b.Batch(b.Int(2, 4)), width)}
}

// tiedByTransposes is an autoencoder. Under the mix, its layers read one tensor in both layouts.
func (b *Builder) tiedByTransposes() Sample {
	b.respellings = append(b.respellings, func(e *spec.Encoding) { e.Mix = mixOfBothLayouts() })
	width, a := b.Int(2, 4), b.passThrough(b.activation())
	there, back := b.squareLayer(width, a), b.squareLayer(width, a)
	for i, row := range there.Weights {
		for k, w := range row {
			back.Weights[k][i] = w
		}
	}
	return Sample{spec.Layers{there, back}, b.Rows(b.SmallBatch(), width)}
}

// mixOfBothLayouts gives transB to one of the first two layers.
func mixOfBothLayouts() int {
	for mix := 1; ; mix++ {
		p := spelling.NewPicker(spec.Encoding{TransB: true, Mix: mix})
		first := p.Takes(spelling.TransB)
		if p.Node++; p.Takes(spelling.TransB) != first {
			return mix
		}
	}
}

// exposedSums has each activation's sum as an output too, so that the two must not be fused.
func (b *Builder) exposedSums() Sample {
	f := &Frame{}
	source := f.addInputs(1)
	for _, name := range b.Info.Activations {
		weight, bias := b.fraction(), b.fraction()
		for _, a := range []spec.Activation{b.preferred(spec.Identity), b.Usual(name)} {
			v := f.add(a, source...)
			f.units[v].weights, f.units[v].bias, f.outputs = []float64{weight}, bias, append(f.outputs, v)
		}
	}
	return Sample{f.Graph(), [][]float64{{-4}, {4}, {0.25}}[:b.Batch(3)]}
}

// readProduct has a product that further ones read, so that nothing may be folded back into it. If only one reads it, it is an output too.
func readProduct(readers int) func(*Builder) Sample {
	return func(b *Builder) Sample {
		f := &Frame{}
		product := func(source int) int {
			v := f.add(b.preferred(spec.Identity), source)
			f.units[v].weights, f.units[v].bias = []float64{b.fraction()}, b.fraction()
			return v
		}
		inner := product(f.addInputs(1)[0])
		if readers == 1 {
			f.outputs = []int{inner}
		}
		for range readers {
			f.outputs = append(f.outputs, product(inner))
		}
		return Sample{f.Graph(), b.Rows(b.SmallBatch(), 1)}
	}
}

// pastTile has a layer that is wider than a tile of any vector unit, with some channels left over.
func pastTile(name string, batch int) func(*Builder) Sample {
	return func(b *Builder) Sample {
		width := b.Width(b.Int(67, 79))
		return Sample{spec.Layers{b.squareLayer(width, b.preferred(name))}, b.Rows(b.Batch(batch), width)}
	}
}

var (
	manyChannels = pastTile(spec.LeakyReLU, 3)
	// fullTiles has an activation that more spellings change, and a batch that fills a tile too.
	fullTiles = pastTile(spec.ReLU, 19)
)

func (b *Builder) squareLayer(width int, a spec.Activation) spec.Layer {
	numbers := func() (row []float64) {
		for range width {
			row = append(row, b.fraction())
		}
		return row
	}
	l := spec.Layer{Biases: numbers(), Activation: a}
	for range width {
		l.Weights = append(l.Weights, numbers())
	}
	return l
}

// residualBlocks adds the input to a neuron's value, before its activation in one block and after it in the other.
func (b *Builder) residualBlocks() Sample {
	f, a := &Frame{}, b.preferred(spec.ReLU)
	x := f.addInputs(1)[0]
	for _, block := range [][2]spec.Activation{{a, b.passThrough(a)}, {b.passThrough(a), a}} {
		inner := f.add(block[0], x)
		outer := f.add(block[1], x, inner)
		f.units[inner].weights, f.units[inner].bias = []float64{b.fraction()}, b.fraction()
		f.units[outer].weights, f.outputs = []float64{1, 1}, append(f.outputs, outer)
	}
	return Sample{f.Graph(), [][]float64{{-2}, {2}, {0.25}}[:b.Batch(3)]}
}
