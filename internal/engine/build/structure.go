package build

import (
	"math"
	"math/bits"
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A matrix is a layer's weights, on their way to having a structure.
type matrix struct {
	*Builder
	// w has a row for each neuron, and before is the layer before, or else w itself.
	w, before [][]float64
	biases    []float64
	// shuffle is a permutation of the columns, and band a small number.
	shuffle []int
	band    int
}

// structures give the weight at row i and column k, where the drawn one is w. Optimisers and sparse formats look for them.
var structures = []func(m *matrix, i, k int, w float64) float64{
	func(_ *matrix, i, k int, _ float64) float64 { return keptIf(i == k, 1) },                             // identity
	func(_ *matrix, i, k int, w float64) float64 { return keptIf(i == k, w) },                             // diagonal
	func(m *matrix, i, k int, _ float64) float64 { return keptIf(m.shuffle[k] == i, 1) },                  // permutation
	func(m *matrix, i, k int, w float64) float64 { return keptIf(m.shuffle[k] == i, w) },                  // scaled permutation
	func(m *matrix, i, k int, _ float64) float64 { return keptIf(m.shuffle[i%len(m.shuffle)]/2 == k, 1) }, // selection, with repeats
	func(_ *matrix, i, k int, w float64) float64 { return keptIf(i >= k, w) },                             // lower triangle
	func(_ *matrix, i, k int, w float64) float64 { return keptIf(i <= k, w) },                             // upper triangle
	func(m *matrix, i, k int, w float64) float64 { return keptIf(max(i-k, k-i) <= m.band, w) },            // band
	func(m *matrix, i, k int, w float64) float64 { return keptIf(i>>m.band == k>>m.band, w) },             // blocks
	func(m *matrix, _, k int, w float64) float64 { return keptIf(m.shuffle[k]%3 > 0, w) },                 // pruned columns
	func(m *matrix, i, _ int, w float64) float64 { return keptIf(m.shuffle[i%len(m.shuffle)]%3 > 0, w) },  // pruned rows
	func(m *matrix, i, k int, w float64) float64 {
		return keptIf(m.tile(i)%3 != 1 && m.tile(i) != m.tile(k), w)
	}, // pruned tiles
	func(_ *matrix, i, k int, w float64) float64 { return keptIf((i+k)%4 < 2, w) },                           // two in four
	func(m *matrix, i, k int, _ float64) float64 { return m.at(m.before, min(i, k), max(i, k)) },             // symmetric
	func(m *matrix, i, k int, _ float64) float64 { return m.at(m.before, 0, k-i+len(m.w)*len(m.before[0])) }, // convolution
	func(m *matrix, i, k int, _ float64) float64 { return m.at(m.before, i, 0) * m.at(m.before, 0, k) },      // rank one
	func(m *matrix, i, k int, _ float64) float64 { return m.at(m.before, i, k) },                             // tied
	func(m *matrix, i, k int, _ float64) float64 { return m.at(m.before, k, i) },                             // tied and transposed
	func(_ *matrix, _, _ int, w float64) float64 { return math.Copysign(1, w) },                              // binary
	func(*matrix, int, int, float64) float64 { return 0 },                                                    // zero, as some layers start
}

func keptIf(kept bool, w float64) float64 {
	if kept {
		return w
	}
	return 0
}

func (*matrix) at(w [][]float64, i, k int) float64 { return w[i%len(w)][k%len(w[0])] }

// tile numbers the rows or columns by tiles, whose side is the power of two that gives the matrix two to four.
func (m *matrix) tile(i int) int { return i >> max(bits.Len(uint(len(m.w)-1))-2, 0) }

// structuredSizes are those at which each structure comes, as it is and as a near miss. With a waist, it is an autoencoder's second layer.
var structuredSizes = []struct{ least, most, waist int }{{2, 3, 0}, {4, 7, 0}, {9, 17, 0}, {33, 65, 0}, {64, 64, 0}, {17, 24, 16}}

// structureAt gives the last of one or two layers a structure.
func (b *Builder) structureAt(entry int) Sample {
	structure, rest := structures[entry%len(structures)], entry/len(structures)
	size := structuredSizes[rest/2]
	n := b.Int(size.least, size.most)
	widths := slices.Repeat([]int{n}, choice.Pick(b.Source, 2, 3, 3))
	if size.waist > 0 {
		widths = []int{n, size.waist, n}
	}
	return b.withWeights(widths, func(m *matrix) {
		for i, row := range m.w {
			for k, w := range row {
				row[k] = structure(m, i, k, w)
			}
		}
		if rest%2 == 1 {
			m.nearMiss()
		} else if n > 32 { // a neuron without weights has nothing else to show
			for i := range m.biases {
				m.biases[i] = b.unit * b.nonzero(3)
			}
		}
	})
}

// Structured has each structure in turn as it is, first at a middling size. A quantised network then has no biases, so it may look like a no-op.
func (b *Builder) Structured(turn int) Sample {
	size := []int{2, 3, 1, 0}[turn/len(structures)%4]
	b.noBiases = Quantizes(b.Info)
	return b.structureAt(2*size*len(structures) + turn%len(structures))
}

// nearMiss changes one weight, by a little or by a lot. It prefers the far corners, which a hasty test does not reach.
func (m *matrix) nearMiss() {
	place := func(n int) int { return choice.Pick(m.Source, 0, n-1, n-1, m.Int(0, n-1), m.Int(0, n-1)) }
	row := m.w[place(len(m.w))]
	w := &row[place(len(row))]
	*w = m.round(*w + choice.Pick(m.Source, m.nonzero(2), m.nonzero(2), m.Sign()*m.Scale(8-m.format.Bits, -4)))
}

// sparse is a wide layer with a few weights in each row, or none, at any distance from one another.
func (b *Builder) sparse(n int) Sample {
	widths := []int{n, b.Int(2, max(2, min(n, 40_000/n)))}
	if b.Chance(0.3) {
		slices.Reverse(widths)
	}
	return b.withWeights(widths, func(m *matrix) {
		most := choice.Pick(b.Source, 1, 2, 4, 1+len(m.w[0])/20)
		for _, row := range m.w {
			clear(row)
			for range b.Int(0, most) {
				k := choice.Pick(b.Source, len(row)-1, b.Int(0, len(row)-1), b.Int(0, len(row)-1), b.Int(0, len(row)-1))
				row[k] = b.nonzero(3)
			}
		}
	})
}

var hubWidths = [][]int{{70, 70}, {300, 64}, {1100, 36}, {64, 300}, {36, 1100}}

// hub is a very sparse layer with one full row, or one full column, along its longer side.
func (b *Builder) hub(entry int) Sample {
	return b.withWeights(hubWidths[entry], func(m *matrix) {
		n, d := len(m.w), len(m.w[0])
		full := b.Int(0, min(n, d)-1)
		for i, row := range m.w {
			for k, w := range row {
				row[k] = keptIf(d >= n && (i == full || k == m.shuffle[i]) || d < n && (k == full || i == m.shuffle[k]), w)
			}
		}
	})
}

// pruned has lost most of its weights, yet in a form without edges it keeps over 2^16.
func (b *Builder) pruned(outputs int) Sample {
	const inputs, kept = 784, 70_000
	density := float64(kept) / float64(inputs*outputs)
	if b.Form == spec.FormGraph { // an edge costs far more than a weight
		outputs /= 16
	}
	return b.withWeights([]int{inputs, outputs}, func(m *matrix) {
		for _, row := range m.w {
			for k, w := range row {
				row[k] = keptIf(b.Chance(density), w)
			}
		}
	})
}

var (
	// biasPatterns choose which of n biases have one value, where the rest are 0. A kernel may look whether there are any to add.
	biasPatterns = []func(i, n int) bool{
		func(_, _ int) bool { return true },
		func(i, _ int) bool { return i == 0 },
		func(i, n int) bool { return i == n/2 },
		func(i, n int) bool { return i == n-1 },
		func(i, n int) bool { return i < n-1 },
	}
	biasedWidths = []int{7, 23, 64, 131, 259}
)

func (b *Builder) patternedBiases(entry int) Sample {
	kept, n := biasPatterns[entry%len(biasPatterns)], biasedWidths[entry/len(biasPatterns)]
	return b.withWeights([]int{choice.Pick(b.Source, b.few(), min(n, 33)), n}, func(m *matrix) {
		bias := b.unit * b.nonzero(3)
		for i := range m.biases {
			m.biases[i] = keptIf(kept(i, len(m.biases)), bias)
		}
	})
}

// fillWhole fills layers with small whole numbers. No weight is 0.
func (b *Builder) fillWhole(f *Frame) *Frame {
	f.allocate()
	zeroBiases := b.Chance(0.3)
	for v := f.widths[0]; v < len(f.units); v++ {
		for i := range f.units[v].weights {
			f.units[v].weights[i] = b.nonzero(3)
		}
		f.units[v].bias = keptIf(!zeroBiases, b.unit*b.nonzero(3))
	}
	return f
}

// wholeLayers returns layers from [Builder.fillWhole], once change has rewritten the last one's weights and biases.
func (b *Builder) wholeLayers(widths []int, change func(*matrix)) *Frame {
	b.sometimesExact(0.7)
	return b.changedWhole(widths, change)
}

// changedWhole is like [Builder.wholeLayers], with the activations that are in use.
func (b *Builder) changedWhole(widths []int, change func(*matrix)) *Frame {
	f := b.fillWhole(b.Shaped(widths...))
	ls := f.Network(spec.FormLayers).(spec.Layers) // it shares the frame's weights
	last := ls[len(ls)-1]
	change(&matrix{b, last.Weights, edit.CloneRows(ls[max(len(ls)-2, 0)].Weights), last.Biases, b.Perm(len(last.Weights[0])), b.Int(1, 3)})
	for i, v := range f.outputs {
		f.units[v].bias = last.Biases[i]
	}
	return f
}

func (b *Builder) withWeights(widths []int, change func(*matrix)) Sample {
	return b.withFewRows(b.wholeLayers(widths, change))
}

// withFewRows gives whole layers their rows, and their quantisation.
func (b *Builder) withFewRows(f *Frame) Sample {
	if Quantizes(b.Info) {
		c := b.drawCalibration(f, 1)
		c.unbiased = b.noBiases
		rows := c.quantize(f, b.integerRows(b.Batch(b.Int(2, 4)), f.widths[0], c))
		return Sample{f.quantized, rows}
	}
	return Sample{f.Network(b.Form), b.wholeRows(b.Batch(b.Int(2, 4)), f.widths[0])}
}
