package build

import (
	"math"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// A kernel may pack weights that have few sizes, share a sum among neurons that are alike, or keep a small sum in 16 bits.

// sizeRules give the size of the weight at row i and column k, where the drawn one is w.
var sizeRules = []func(i, k int, w float64) float64{
	func(_, _ int, _ float64) float64 { return 3 },                          // binary, with one scale
	func(i, _ int, _ float64) float64 { return float64(2 + i%5) },           // and with one for each neuron
	func(_, k int, _ float64) float64 { return float64(2 + k%5) },           // for each source
	func(i, k int, _ float64) float64 { return float64(2 + (i+k/8)%5) },     // for each group of weights
	func(_, _ int, w float64) float64 { return keptIf(math.Abs(w) > 1, 3) }, // ternary
	func(i, _ int, w float64) float64 { return keptIf(math.Abs(w) > 1, float64(2+i%5)) },
	func(_, _ int, w float64) float64 { return keptIf(w > 0, 2) + keptIf(w < 0, 3) }, // a scale for each sign
	func(i, _ int, w float64) float64 { return math.Ldexp(1, int(math.Abs(w))+i%2) }, // shifts
}

// likenesses make a neuron's weights like another's, so that a kernel may take one sum for both. The biases still differ.
var likenesses = []func(m *matrix, own, other []float64){
	func(_ *matrix, own, other []float64) { copy(own, other) },
	func(_ *matrix, own, other []float64) { copy(own[1:], other[1:]) },
	func(_ *matrix, own, other []float64) { copy(own[:len(own)-1], other) },
	func(_ *matrix, own, other []float64) { copy(own, other); own[len(own)/2] *= -1 },
	scaledBy(func(*matrix) float64 { return -1 }),
	scaledBy(func(*matrix) float64 { return 2 }),
	scaledBy(func(m *matrix) float64 { return 1 + math.Ldexp(1, -m.format.Bits/2) }),
}

func scaledBy(factor func(*matrix) float64) func(m *matrix, own, other []float64) {
	return func(m *matrix, own, other []float64) {
		for k, w := range other {
			if own[k] = w * factor(m); Quantizes(m.Info) { // weights are signed, whatever the type
				own[k] = math.Round(own[k])
			} else {
				own[k] = m.round(own[k])
			}
		}
	}
}

var compressedWidths = [][]int{{11, 6}, {128, 18}}

func compressible(info spec.Info) []Size {
	sizes := (&dimension{shape: anyLayers, build: (*Builder).fewSizes}).entries(len(sizeRules) * len(compressedWidths))
	sizes = append(sizes, (&dimension{shape: anyLayers, build: (*Builder).pairedNeurons}).entries(2*len(likenesses)*len(compressedWidths))...)
	sizes = append(sizes, (&dimension{shape: anyLayers, build: (*Builder).fewBits}).entries(len(packedBits)*len(packedEnds))...)
	if Quantizes(info) {
		sizes = append(sizes, (&dimension{shape: anyLayers, build: (*Builder).pastShortSum}).entries(2*len(levels)*len(shortSumWidths))...)
	}
	return sizes
}

func (b *Builder) fewSizes(entry int) Sample {
	return b.withWeights(compressedWidths[entry/len(sizeRules)], func(m *matrix) {
		for i, row := range m.w {
			for k, w := range row {
				row[k] = math.Copysign(sizeRules[entry%len(sizeRules)](i, k, w), w) + 0
			}
		}
	})
}

var (
	packedBits = []int{2, 3, 4, 6, 8, 16}
	// packedEnds give the ends of whole numbers that fill 2 * half codes, signed or not, and of those that need one more.
	packedEnds = []func(half float64) (least, most float64){
		func(half float64) (_, _ float64) { return -half, half - 1 },
		func(half float64) (_, _ float64) { return -half, half },
		func(half float64) (_, _ float64) { return -half - 1, half - 1 },
		func(half float64) (_, _ float64) { return 0, 2*half - 1 },
		func(half float64) (_, _ float64) { return 0, 2 * half },
	}
)

// fewBits has whole weights that only just fit so many bits, or only just do not. Each neuron has both ends.
func (b *Builder) fewBits(entry int) Sample {
	least, most := packedEnds[entry%len(packedEnds)](math.Ldexp(1, packedBits[entry/len(packedEnds)]-1))
	largest := b.format.Largest()
	if Quantizes(b.Info) {
		largest = arithmetic.LargestWeight
	}
	least, most = max(least, -largest), min(most, largest)
	return b.withWeights([]int{67, 9}, func(m *matrix) {
		for _, row := range m.w {
			for k, w := range row {
				row[k] = min(max(w, least), most)
			}
			row[b.Int(0, len(row)-1)] = least
			row[b.Int(0, len(row)-1)] = most
		}
	})
}

// pairedNeurons makes every other neuron like its neighbour, or the second half like the first.
func (b *Builder) pairedNeurons(entry int) Sample {
	neighbours, like, widths := entry%2 == 0, likenesses[entry/2%len(likenesses)], compressedWidths[entry/2/len(likenesses)]
	return b.withWeights(widths, func(m *matrix) {
		for i := range len(m.w) / 2 {
			own, other := i+len(m.w)/2, i
			if neighbours {
				own, other = 2*i+1, 2*i
			}
			like(m, m.w[own], m.w[other])
			m.biases[own], m.biases[other] = 2*b.unit, b.unit
		}
	})
}

var shortSumWidths = []int{4, 8, 16, 32, 64, 128}

// pastShortSum has no biases, and the smallest weights with which a row takes the sum past 16 bits. So any bound on it that is too low shows.
// The zero point is at each level in turn, and the weights have one sign, or both.
func (b *Builder) pastShortSum(entry int) Sample {
	bothSigns, level, n := entry%2 == 1, levels[entry/2%len(levels)], shortSumWidths[entry/2/len(levels)]
	b.Use(b.clearest())
	f := b.Shaped(n, 2)
	f.allocate()
	least, most := b.format.Ends()
	zero, layer := least+128+level, f.passOn(0, 1)
	far, near := most, least
	if zero-least > most-zero {
		far, near = least, most
	}
	row, signs := make([]float64, len(f.inputs)), make([]float64, len(f.inputs))
	for k := range row {
		if row[k], signs[k] = far, math.Copysign(1, far-zero); bothSigns && k%2 == 1 {
			row[k], signs[k] = near, -signs[k]
		}
	}
	for sum, added := 0.0, 0; sum <= 1<<15 && added < arithmetic.LargestWeight*len(row); added++ {
		k := added % len(row)
		sum += math.Abs(row[k] - zero)
		for j, u := range layer {
			u.weights[k] += signs[k] * float64(1-j%2*2)
		}
	}
	c := b.drawCalibration(f, 1)
	c.input.ZeroPoint, c.unbiased = int(zero), true
	rows := c.quantize(f, [][]float64{row})
	return Sample{f.quantized, rows}
}
