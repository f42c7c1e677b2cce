package build

import (
	"math"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A kernel for large products packs its operands and applies the activation by code of its own.
// So whatever small cases try, some case also tries in a layer that is large in every direction.

// A block is the size of one layer's product.
type block struct{ batch, inputs, outputs int }

// largeBlock is past tiles of 64 rows and 128 columns, and past 2^20 multiplications. smallerBlock is past half those tiles.
var largeBlock, smallerBlock = block{67, 131, 131}, block{35, 67, 67}

// blocked is that, or as much as the form can afford.
func (b *Builder) blocked() block {
	if b.Form == spec.FormGraph { // an edge costs far more than a weight
		return smallerBlock
	}
	return largeBlock
}

// longBlocks are large in two directions.
var longBlocks = []block{{9, 1100, 33}, {33, 520, 17}, {9, 4096, 33}, {1, 300, 260}, {260, 40, 40}}

// blocks counts those, and the one that is large in all three.
var blocks = len(longBlocks) + 1

func (b *Builder) blockAt(entry int) block {
	if entry == 0 {
		return b.blocked()
	}
	size := longBlocks[(entry-1)%len(longBlocks)]
	if b.Form == spec.FormGraph {
		size.outputs = min(size.outputs, 5)
	}
	return size
}

// A position is that of a block among layers that only pass values on. Each may have a kernel, or a precision, of its own.
type position int

const (
	onlyLayer position = iota
	firstLayer
	middleLayer
)

func at(p position, build func(*Builder, int, position) Sample) func(*Builder, int) Sample {
	return func(b *Builder, entry int) Sample { return build(b, entry, p) }
}

// blockFrame returns the layers, as far as the declaration allows them, and the index of the block's.
func (b *Builder) blockFrame(size block, p position) (f *Frame, layer int) {
	widths := [][]int{
		onlyLayer:   {size.inputs, size.outputs},
		firstLayer:  {size.inputs, size.outputs, size.outputs},
		middleLayer: {size.inputs, size.inputs, size.outputs, size.outputs},
	}[p]
	if f = b.Shaped(widths...); p == middleLayer && len(f.widths) > 2 {
		return f, 1
	}
	return f, 0
}

// passOn makes every layer but one hand on what it is given, the next with a gain. It returns the units of that one.
func (f *Frame) passOn(kept int, gain float64) (block []unit) {
	for layer, fanIn := range f.widths[:len(f.widths)-1] {
		if layer == kept {
			continue
		}
		for i, u := range f.layer(layer) {
			clear(u.weights)
			if u.weights[i%fanIn] = 1; layer == kept+1 {
				u.weights[i%fanIn] = gain
			}
		}
	}
	return f.layer(kept)
}

// allDigits has numbers that use every digit, and some of the range. Each row has one input other than 0, so its intervals stay narrow.
func (b *Builder) allDigits(entry int, p position) Sample {
	size := b.blockAt(entry)
	exact := b.sometimesExact(1)
	f, kept := b.blockFrame(size, p)
	if Quantizes(b.Info) || len(f.widths) > 2 && b.attempt > 0 {
		return b.fillLarge(f, size.batch, exact)
	}
	most, gain, powers, fixed := 2.0, 1.0, make([]int, len(f.inputs)), b.format.Kind == arithmetic.Fixed
	if fixed && len(f.widths) > kept+2 && b.format.Largest() > 4 { // or else the next layer's own rounding would hide a lost step
		gain = 4
	}
	if fixed {
		most = min(most, math.Sqrt(b.quarterRange()/gain))
	}
	if limit := b.Info.Limits.Sum; limit > 0 {
		most = min(most, limit/(3*gain))
	}
	limitsInputs := kept > 0 && b.Info.Limits.Sum > 0 // they are the sums of the layer before
	f.allocate()
	layer := f.passOn(kept, gain)
	for i := range powers {
		if far := b.attempt == 0 && gain == 1 && !limitsInputs && b.Chance(0.25); far && fixed {
			powers[i] = max(b.format.MaxExponent-2, 0)
		} else if far {
			powers[i] = b.Int(-b.format.MaxExponent/2, b.format.MaxExponent/2)
		}
	}
	long := func(power int) float64 { return b.round(math.Ldexp(b.Sign()*b.Real(most/2, most), power)) }
	for v := range layer {
		u := &layer[v]
		for i := range u.weights {
			u.weights[i] = long(powers[i])
		}
		if b.Chance(0.3) {
			u.bias = long(0)
		}
	}
	rows, places := edit.NewRows(b.Batch(size.batch), len(f.inputs), 0), b.lastFirst(len(f.inputs))
	for r, row := range rows {
		i := places[r%len(places)]
		if row[i] = long(-powers[i]); fixed && powers[i] > 0 { // a smaller input would shift the weight's last digits out
			row[i] = 1
		} else if r%2 == 1 { // the weight alone then decides
			row[i] = b.round(math.Ldexp(1, -powers[i]))
		}
	}
	return Sample{f.Network(b.Form), rows}
}

// rangeEnds has the ends of the format as weights and as inputs, each with a factor that brings it into view, and rows of zeros.
func (b *Builder) rangeEnds(_ int, p position) Sample {
	size := b.blocked()
	exact := b.sometimesExact(1)
	f, kept := b.blockFrame(size, p)
	if Quantizes(b.Info) || b.attempt > 0 {
		return b.fillLarge(f, size.batch, exact)
	}
	f.allocate()
	layer := f.passOn(kept, 1)
	rows, places := edit.NewRows(b.Batch(size.batch), len(f.inputs), 0), b.lastFirst(len(f.inputs))
	for r, row := range rows[:min(len(rows), len(places))] {
		x, w := b.rangeEnd()
		if b.Chance(0.5) {
			x, w = w, x
		}
		if b.Chance(0.9) {
			row[places[r]] = x
		}
		for _, u := range layer {
			u.weights[places[r]] = b.round(b.Sign() * w)
		}
	}
	return Sample{f.Network(b.Form), rows}
}

// rangeEnd draws one of the largest or smallest numbers, and a factor with which the product is an everyday one.
func (b *Builder) rangeEnd() (end, factor float64) {
	if b.format.Kind == arithmetic.Fixed {
		least, most := b.format.Ends()
		return choice.Pick(b.Source, least, most), b.round(b.Sign() * choice.Pick(b.Source, 0.25, 0.75))
	}
	power := b.format.MinExponent - b.Int(0, b.format.Bits-1)
	if b.Chance(0.25) {
		power = b.format.MaxExponent - 4
	}
	end = b.round(math.Ldexp(b.Sign()*b.Real(1, 2), power))
	return end, b.round(math.Ldexp(1, min(-power, b.format.MaxExponent-4)))
}

// cancellingRows takes the recipe for one row, which shows a narrow partial sum, to a batch of that row and its negative.
func (b *Builder) cancellingRows(entry int) Sample {
	size := b.blockAt(entry)
	exact := b.sometimesExact(1)
	f := b.Shaped(size.inputs, size.outputs)
	if b.Form == spec.FormQuantized && b.attempt == 0 { // an engine may sum the onnx form in float32
		return b.saturating(f, b.Batch(size.batch), arithmetic.LargestWeight)
	} else if !b.hasWideAccumulator() {
		return b.fillLarge(f, size.batch, exact)
	}
	row := b.fillCancelling(f)[0]
	rows := edit.NewRows(b.Batch(size.batch), len(row), 0)
	for r := range rows {
		for i, x := range row {
			rows[r][i] = x * float64(1-r%2*2)
		}
	}
	return Sample{f.Network(b.Form), rows}
}

// Block is a large layer, which is exact if it can be.
func (b *Builder) Block() Sample { return b.exactBlock(onlyLayer) }

// Blocks is three such layers.
func (b *Builder) Blocks() Sample { return b.exactBlock(middleLayer) }

func (b *Builder) exactBlock(p position) Sample {
	size := b.blocked()
	exact := b.sometimesExact(1)
	f, _ := b.blockFrame(size, p)
	return b.fillLarge(f, size.batch, exact)
}
