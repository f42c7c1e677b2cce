package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A wide layer may have a kernel for inputs of one kind, such as bits, or drop numbers that are small in themselves.

// A rowKind gives an input of row r, where the drawn one is x, a whole number from -3 to 3 but 0. Each row has one place that is hot.
type rowKind func(x float64, r int, hot bool) float64

var rowKinds = []rowKind{
	func(x float64, _ int, hot bool) float64 { return keptIf(x > 0 || hot, 1) },                  // bits
	func(x float64, _ int, _ bool) float64 { return math.Copysign(1, x) },                        // signs
	func(_ float64, _ int, hot bool) float64 { return keptIf(hot, 1) },                           // one-hot
	func(x float64, _ int, hot bool) float64 { return keptIf(hot, x) },                           // one input
	func(x float64, _ int, hot bool) float64 { return keptIf(x == 1 || hot, x) },                 // mostly 0
	func(x float64, _ int, _ bool) float64 { return math.Abs(x) },                                // positive
	func(x float64, _ int, _ bool) float64 { return -math.Abs(x) },                               // negative
	func(_ float64, r int, _ bool) float64 { return float64(1 + r%3) },                           // level
	func(x float64, _ int, hot bool) float64 { return keptIf(x > 0 || hot, 1) + keptIf(hot, 1) }, // bits, but for one
}

var rowBlocks = []block{{1, 1100, 9}, {4, 300, 33}, {35, 67, 67}}

func (b *Builder) kindOfRows(entry int) Sample {
	return b.withRows(rowKinds[entry%len(rowKinds)], rowBlocks[entry/len(rowKinds)], func(r int) int { return r })
}

// dataKinds are also rows as data sets have them.
var dataKinds = append(slices.Clip(rowKinds),
	func(_ float64, _ int, hot bool) float64 { return 2 + keptIf(hot, 1) }, // alike, but for one place
	oneOf(0, 3, 127, 128, 200, 255),                                        // pixels
	oneOf(-128, -100, -1, 0, 90, 127),
	oneOf(0, 255, 256, 32768, 40000, 65535),
	oneOf(-32768, -200, -1, 0, 128, 32767), // samples of sound
)

func oneOf(numbers ...float64) rowKind {
	return func(x float64, _ int, _ bool) float64 { return numbers[int(x+3-keptIf(x > 0, 1))] }
}

var dataBlocks = []block{{8, 5, 3}, {12, 300, 9}}

// likeData has batches in which a hot place comes again, both at once and later, as a token does.
func likeData() []Size {
	return eachPair(anyLayers, dataKinds, dataBlocks, func(b *Builder, kind rowKind, size block) Sample {
		return b.withRows(kind, size, func(r int) int { return r / 2 % 3 })
	})
}

// withRows gives a layer rows of one kind. Those with the same token have the same hot place.
func (b *Builder) withRows(kind rowKind, size block, token func(r int) int) Sample {
	if b.Form == spec.FormGraph { // an edge costs far more than a weight
		size.outputs = min(size.outputs, 9)
	}
	f := b.wholeLayers([]int{size.inputs, size.outputs}, func(*matrix) {})
	rows, places := edit.NewRows(b.Batch(size.batch), f.widths[0], 0), b.lastFirst(f.widths[0])
	var c *calibration
	zero := 0.0
	if Quantizes(b.Info) {
		c = b.drawCalibration(f, 1)
		zero = float64(c.input.ZeroPoint)
	}
	for r, row := range rows {
		for k := range row {
			row[k] = b.round(min(zero+kind(b.nonzero(3), r, k == places[token(r)%len(places)]), b.format.Largest()))
		}
	}
	if c != nil {
		c.quantize(f, rows)
	}
	return Sample{f.Network(b.Form), rows}
}

// unitPowers are those of two by which a layer's weights are multiplied, as far as the format allows.
var unitPowers = []int{-60, -24, 24}

// otherUnits has tiny weights and huge inputs, or the reverse, in all of a wide layer or in every fifth column.
func (b *Builder) otherUnits(entry int) Sample {
	power, rest := unitPowers[entry%len(unitPowers)], entry/len(unitPowers)
	size, every := rowBlocks[rest/2], 1+rest%2*4
	exact := b.sometimesExact(1)
	f := b.Shaped(size.inputs, size.outputs)
	if Quantizes(b.Info) || b.format.Kind == arithmetic.Fixed || b.attempt > 0 && !b.keepsSumsSmall() || b.attempt > 2 {
		return b.fillLarge(f, size.batch, exact)
	}
	rows, powers, most := b.Twins(f, b.Batch(size.batch)), make([]int, len(f.units)), b.format.MaxExponent*2/3
	for i := len(f.inputs) - 1; i >= 0; i -= every {
		powers[f.inputs[i]] = -min(max(power, -most), most)
	}
	b.changeUnits(f, rows, powers)
	return Sample{f.Network(b.Form), rows}
}
