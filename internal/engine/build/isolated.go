package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A kernel may be chosen by a layer's size and by its place in the network. These cases isolate one layer: the layers before it
// only give it operands, and those after it only carry its values to the outputs.

// An isolation is a layer's size, and how many layers lie before and after it.
type isolation struct {
	block
	before, after int
	// second gives the layer another activation than the clearest: a curve, if there is one.
	second bool
}

// tallBlock is past a tile of 256 rows.
var tallBlock = block{260, laneCount, laneCount}

// isolations has each size in each place, as far as the limits allow.
func isolations(l spec.Limits) (all []isolation) {
	const wide, far = 1100, 12
	for _, around := range [][2]int{{0, 0}, {0, 1}, {1, 1}, {1, 0}} {
		for _, size := range []block{largeBlock, {1, wide, laneCount}, {1, laneCount, wide}, tallBlock} {
			if !over(around[0]+1+around[1], l.Depth) {
				all = append(all, isolation{block: size, before: around[0], after: around[1]})
			}
		}
	}
	for _, around := range [][2]int{{0, far}, {far, 1}, {far, 0}} {
		if !over(4, l.Depth) {
			all = append(all, isolation{block: block{2, laneCount, laneCount}, before: around[0], after: around[1]})
		}
	}
	return all
}

// cutTo lowers a layer that is large in all three directions.
func (layer isolation) cutTo(most block) isolation {
	if layer.batch == largeBlock.batch {
		layer.block = block{most.batch, min(layer.inputs, most.inputs), min(layer.outputs, most.outputs)}
	}
	return layer
}

func over(n, limit int) bool { return limit > 0 && n > limit }

// within narrows the layer until the declared width and parameters hold it. If one side is the wider, the other gives way first.
func (layer isolation) within(l spec.Limits) isolation {
	step := max(l.WidthMultiple, 1)
	others := max(min(layer.before+layer.after, cmp.Or(l.Depth, math.MaxInt)-1), l.MinDepth-1)
	narrow, wide := &layer.inputs, &layer.outputs
	if *narrow > *wide {
		narrow, wide = wide, narrow
	}
	square := *narrow == *wide
	for _, side := range []*int{narrow, wide} {
		*side = min((*side+step-1)/step*step, cmp.Or(l.Width, math.MaxInt)/step*step)
	}
	for *wide > step && over((*narrow+1)*((*wide+1)*min(1+others, 2)+*narrow*max(others-1, 0)), l.Parameters) {
		least := min(*narrow, max(step, 2)) // a neuron needs a neighbour to be mistaken for
		if square || *narrow == least {
			*wide -= step
		}
		*narrow = min(max(*narrow-step, least), *wide)
	}
	return layer
}

// isolatedSizes has the cases of each isolation.
func isolatedSizes(info spec.Info, backward bool) (sizes []Size) {
	add := func(s shape, layer isolation, fill isolatingFill) {
		if s.suits(info) {
			sizes = append(sizes, Size{&dimension{shape: s, build: func(b *Builder, _ int) Sample { return b.isolated(layer, fill) }}, 1})
		}
	}
	// The identity lets every number through. If sums have room, it also gives large exact cases, which show any lost term.
	mixed, hasIdentity := len(info.Activations) > 1, slices.Contains(info.Activations, spec.Identity)
	roomy := arithmetic.Of(info.Precision).Kind == arithmetic.Wide && info.Limits.Sum == 0
	for _, layer := range isolations(info.Limits) {
		large := layer.block == largeBlock
		if layer = layer.within(info.Limits); Quantizes(info) {
			add(anyLayers, layer, integersFainterBy(0))
			add(anyLayers, layer, integersFainterBy(15))
			continue
		}
		layer.second = mixed && hasIdentity && backward // only a curve has slopes to spoil
		cheaper, other := layer.cutTo(smallerBlock), layer.cutTo(smallerBlock)
		if other.second = !layer.second; backward {
			layer = cheaper
		}
		for first := 0; first < laneCount; first += min(layer.inputs, layer.outputs) {
			lanes := lanesFrom(first)
			if add(anyLayers, layer, lanes); large {
				add(layersAsGraph, layer, lanes)
			}
			if mixed && (large || !hasIdentity) {
				add(anyLayers, other, lanes)
			}
		}
		if !hasIdentity || !roomy {
			add(anyLayers, cheaper, (*Builder).weave)
		}
	}
	return append(sizes, longBatches(info)...)
}

// An isolatingFill gives a frame its numbers for the sake of one layer, and returns a batch for it.
type isolatingFill func(b *Builder, f *Frame, layer, batch int) [][]float64

func repeated(row []float64, batch int) [][]float64 {
	return edit.CloneRows(edit.Cycled([][]float64{row}, batch))
}

func (b *Builder) isolated(layer isolation, fill isolatingFill) Sample {
	layer = layer.cutTo(b.blocked())
	f, index := b.isolatingFrame(layer)
	return b.isolate(f, index, layer.batch, fill)
}

func (b *Builder) isolate(f *Frame, layer, batch int, fill isolatingFill) Sample {
	f.allocate()
	rows := fill(b, f, layer, b.Batch(batch))
	if b.backward {
		b.cotangents = b.cotangentsAtEnds(len(rows), len(f.outputs))
	}
	return Sample{f.Network(b.Form), rows}
}

// isolatingFrame returns the layers, as far as the declaration allows them, and the index of the isolated one.
func (b *Builder) isolatingFrame(layer isolation) (f *Frame, index int) {
	depth := b.Depth(layer.before + 1 + layer.after)
	if len(b.Info.Activations) == 0 {
		depth = 1
	}
	if layer.before > 0 {
		index = max(depth-1-layer.after, 0)
	}
	widths := slices.Repeat([]int{b.Width(min(layer.inputs, layer.outputs, laneCount))}, depth+1)
	widths[index], widths[index+1] = b.Width(layer.inputs), b.Width(layer.outputs)
	own := b.clearest()
	if b.Use(own); layer.second {
		own = b.Usual(choice.Pick(b.Source, preferred(b.Info.Activations,
			func(name string) bool { return !b.backward || slopeAt(name, unfadingSum) != 0 },
			func(name string) bool { return name != own.Name },
			func(name string) bool { return !activation.Named(name).Exact() },
			b.hasNoDeclaredError,
			func(name string) bool { return spec.Named(name).Apply(-1) < 0 },
		)...))
	}
	if b.Form == spec.FormMLP || b.Info.OneActivation || b.palette[0] != identity {
		b.Use(own)
		return b.Dense(widths...), index
	}
	f = b.Dense(widths...)
	for j := range f.layer(index) {
		f.layer(index)[j].activation = own
	}
	return f, index
}

// clearest draws a declared activation that hides the least of its argument.
func (b *Builder) clearest() spec.Activation {
	if len(b.Info.Activations) == 0 {
		return identity
	}
	return b.Usual(choice.Pick(b.Source, preferred(b.Info.Activations,
		func(name string) bool { return name == spec.Identity },
		func(name string) bool { return slopeAt(name, unfadingSum) != 0 },
		b.hasNoDeclaredError,
		func(name string) bool { return math.IsInf(activation.Named(name).Most, 1) },
		func(name string) bool { return activation.Named(name).Exact() },
	)...))
}

// cotangentsAtEnds use every digit, at any size. Only the first and last row have any, so that a sum over the batch blurs none.
func (b *Builder) cotangentsAtEnds(rows, outputs int) [][]float64 {
	cotangents := edit.NewRows(rows, outputs, 0)
	for i := range outputs {
		cotangents[0][i] = b.round(math.Ldexp(b.Sign()*b.Real(1, 2), choice.Pick(b.Source, 0, 0, -30, 30)))
	}
	copy(cotangents[rows-1], cotangents[0])
	return cotangents
}
