package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// These cases are large in several directions at once, as kernels that tile, and thresholds on a product, need.

const tile = 16

// remainders has, past one whole tile, each pair of remainders of inputs and outputs. With the two calls
// that each case makes, every remainder of the batch by half a tile meets each such pair by half a tile.
func (b *Builder) remainders(entry int) Sample {
	const half = tile / 2
	inputs, outputs := entry%tile, entry/tile
	first := 2*(inputs/half+2*(outputs/half)) + half*((inputs+outputs)%2) + inputs%half + outputs%half
	b.FirstCall = b.Batch(tile + first%tile)
	exact := b.sometimesExact(0.8)
	s := b.fillLarge(b.Shaped(tile+inputs, tile+outputs), 2*tile+first%tile+(first+1)%tile, exact)
	if b.FirstCall >= len(s.Rows) {
		b.FirstCall = 0
	}
	return s
}

// corners has a batch, inputs and outputs that are each whole large tiles, or not: every way, for tiles of 32 and 64.
func (b *Builder) corners(entry int) Sample {
	size := func(bit int) int { return 32<<(entry>>3) + entry>>bit&1*(1+2*b.Int(0, 15)) }
	exact := b.sometimesExact(0.8)
	return b.fillLarge(b.Shaped(size(0), size(1)), size(2), exact)
}

// usual has hidden layers of one round width, as people train them and fused kernels expect, between ends of any size.
func (b *Builder) usual(entry int) Sample {
	end := func(kind int) int { return []int{b.Int(1, 4), b.Int(5, 16), b.Int(17, 70)}[kind%3] }
	width := 8 << (entry / 9)
	widths := slices.Concat([]int{end(entry)}, slices.Repeat([]int{width}, b.Int(1, max(min(256/width, 4), 1))), []int{end(entry / 3)})
	exact := b.sometimesExact(0.8)
	return b.fillLarge(b.Shaped(widths...), choice.Pick(b.Source, 1, 2, 8, 17), exact)
}

// manyEdges is a sparse graph with over 2^16 edges, which are not layers.
func (b *Builder) manyEdges(int) Sample {
	inputs, fanIn, edges := 330, 220, 1<<16
	if b.Form == spec.FormONNX { // it has no edges to count, and correct engines take minutes to load so many inputs of Concat
		inputs, fanIn, edges = 66, 44, 1<<10
	}
	b.sometimesExact(1)
	f := &Frame{}
	all := f.addInputs(b.Width(inputs))
	var outputs []int
	for range b.Width(edges/fanIn + b.Int(2, 20)) {
		skipped := b.Int(0, len(all)-b.Width(min(fanIn, len(all))))
		outputs = append(outputs, f.add(b.activation(), all[skipped:][:b.Width(min(fanIn, len(all)))]...))
	}
	choice.Shuffle(b.Source, outputs)
	return b.finish(f, 1, outputs...)
}

// Stream is a wide layer whose rows each differ from the one before in one input, as a search that makes one move at a time has them.
func (b *Builder) Stream(turn int) Sample {
	const moves = 8
	s := b.withWeights([]int{[]int{300, 70, 1100, 4096}[turn%4], 3}, func(*matrix) {})
	row := s.Rows[0]
	if b.isShort() { // a long sum would not be exact
		clear(row)
	}
	s.Rows = [][]float64{row}
	for _, place := range b.lastFirst(len(row))[:min(moves, len(row))] {
		if row = slices.Clone(row); !Quantizes(b.Info) {
			row[place] += b.unit * b.nonzero(3)
		} else if least, most := b.format.Ends(); row[place] > (least+most)/2 {
			row[place] = least
		} else {
			row[place] = most
		}
		s.Rows = append(s.Rows, row)
	}
	return s
}
