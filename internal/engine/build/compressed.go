package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
)

// A kernel may pack weights that have few sizes or are shared, or share a sum among neurons that are alike.

// A sizeRule gives the size of the weight at row i and column k, where the drawn one is w.
type sizeRule func(i, k int, w float64) float64

var sizeRules = []sizeRule{
	func(_, _ int, _ float64) float64 { return 3 },                          // binary, with one scale
	func(i, _ int, _ float64) float64 { return float64(2 + i%5) },           // and with one for each neuron
	func(_, k int, _ float64) float64 { return float64(2 + k%5) },           // for each source
	func(i, k int, _ float64) float64 { return float64(2 + (i+k/8)%5) },     // for each group of weights
	func(_, _ int, w float64) float64 { return keptIf(math.Abs(w) > 1, 3) }, // ternary
	func(i, _ int, w float64) float64 { return keptIf(math.Abs(w) > 1, float64(2+i%5)) },
	func(_, _ int, w float64) float64 { return keptIf(w > 0, 2) + keptIf(w < 0, 3) }, // a scale for each sign
	func(i, _ int, w float64) float64 { return math.Ldexp(1, int(math.Abs(w))+i%2) }, // shifts
}

// A likeness makes a neuron's weights like another's, so that a kernel may take one sum for both. The biases still differ.
type likeness func(m *matrix, own, other []float64)

var likenesses = []likeness{
	func(_ *matrix, own, other []float64) { copy(own, other) },
	func(_ *matrix, own, other []float64) { copy(own[1:], other[1:]) },
	func(_ *matrix, own, other []float64) { copy(own[:len(own)-1], other) },
	func(_ *matrix, own, other []float64) { copy(own, other); own[len(own)/2] *= -1 },
	scaledBy(func(*matrix) float64 { return -1 }),
	scaledBy(func(*matrix) float64 { return 2 }),
	scaledBy(func(m *matrix) float64 { return 1 + math.Ldexp(1, -m.format.Bits/2) }),
}

func scaledBy(factor func(*matrix) float64) likeness {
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

func compressible() []Size {
	return slices.Concat(
		eachPair(anyLayers, sizeRules, compressedWidths, (*Builder).fewSizes),
		eachTriple(anyLayers, []bool{true, false}, likenesses, compressedWidths, (*Builder).pairedNeurons),
		eachPair(anyLayers, packedEnds, packedBits, (*Builder).fewBits),
		eachPair(anyLayers, sharings, sharingWidths, (*Builder).sharedWeights),
	)
}

func (b *Builder) fewSizes(size sizeRule, widths []int) Sample {
	return b.withWeights(widths, func(m *matrix) {
		for i, row := range m.w {
			for k, w := range row {
				row[k] = math.Copysign(size(i, k, w), w) + 0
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
func (b *Builder) fewBits(ends func(half float64) (least, most float64), bits int) Sample {
	least, most := ends(math.Ldexp(1, bits-1))
	least, most = b.heldAsWeight(least), b.heldAsWeight(most)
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

// codebooks have as many different weights as an index of so many bits can tell apart, and one more.
func codebooks() []Size {
	return each(anyLayers, []int{4, 5, 8, 9, 16, 17, 64, 65, 256, 257}, func(b *Builder, count int) Sample {
		b.Use(b.clearest()) // few weights have the last code, and a flat activation would hide them
		return b.withFewRows(b.changedWhole([]int{67, 18}, func(m *matrix) {
			d := len(m.w[0])
			for code, place := range b.Perm(len(m.w) * d) {
				m.w[place/d][place%d] = b.heldAsWeight(float64(code%count - count/2))
			}
		}))
	})
}

// heldAsWeight returns the nearest to a whole number that is in a weight's range.
func (b *Builder) heldAsWeight(w float64) float64 {
	largest := b.format.Largest()
	if Quantizes(b.Info) {
		largest = arithmetic.LargestWeight
	}
	return min(max(w, -largest), largest)
}

// pairedNeurons makes every other neuron like its neighbour, or the second half like the first.
func (b *Builder) pairedNeurons(neighbours bool, like likeness, widths []int) Sample {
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

// A sharing says which number of a list is the weight at row i and column k of a layer with n neurons and d sources.
type sharing func(i, k, n, d int) int

var sharings = []sharing{
	func(i, k, n, _ int) int { return n + k - i },     // a convolution that does not wrap round
	func(i, k, n, _ int) int { return 2*n + k - 2*i }, // with a stride
	func(i, k, _, _ int) int { return k + i },         // flipped
	func(i, k, _, d int) int { return i*d + k },       // the whole list, in another shape
	func(i, k, n, _ int) int { return k*n + i },       // by columns
}

var sharingWidths = [][]int{{6, 4, 6}, {32, 32, 32}, {16, 48, 16}}

// sharedWeights takes the list from the layer before.
func (b *Builder) sharedWeights(place sharing, widths []int) Sample {
	return b.withWeights(widths, func(m *matrix) {
		list := slices.Concat(m.before...)
		for i, row := range m.w {
			for k := range row {
				row[k] = list[place(i, k, len(m.w), len(row))%len(list)]
			}
		}
	})
}
