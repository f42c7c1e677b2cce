package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// These cases are large in several directions at once, as kernels that tile, and thresholds on a product, need.

// numbered lists the entries of a dimension that are not sizes, but each a combination.
func numbered(count int) func(spec.Limits) []int {
	return func(spec.Limits) (entries []int) {
		for i := range count {
			entries = append(entries, i)
		}
		return entries
	}
}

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

// A product is a batch and widths whose product passes 2^20, or whose weights pass 2^16, or whose values in one layer pass 2^18.
type product struct {
	sizes []int
	// fewWeights says that it stays cheap as a graph, and manyValues that it is there for the values of its first layer.
	fewWeights, manyValues bool
}

// products have each way of getting there.
var products = []product{
	{sizes: []int{104, 104, 104}, fewWeights: true},
	{sizes: []int{104, 104, 104}, fewWeights: true},
	{sizes: []int{1024, 34, 34}, fewWeights: true},
	{sizes: []int{300, 30, 120}, fewWeights: true},
	{sizes: []int{40, 300, 90}},
	{sizes: []int{6, 430, 430}},
	{sizes: []int{34, 40, 800}},
	{sizes: []int{165, 165, 165}, fewWeights: true},
	{sizes: []int{1, 2100, 34}},
	{sizes: []int{1, 34, 2100}},
	{sizes: []int{2, 150, 150, 150, 150, 9}},
	{sizes: []int{1, 560, 560}},
	{sizes: []int{34, 1100, 30}},
	{sizes: []int{34, 30, 1100}},
	{sizes: []int{260, 600, 7}, fewWeights: true},
	{sizes: []int{70, 2100, 8}},
	{sizes: []int{1024, 3, 260, 2}, manyValues: true},
	{sizes: []int{1024, 3, 260}, manyValues: true},
}

func productAt(entry int) product { return products[entry%len(products)] }

func (p product) hasHiddenLayers() bool { return len(p.sizes) > 3 }

func productsOfFewWeights(spec.Limits) (entries []int) {
	for i, p := range products {
		if p.fewWeights {
			entries = append(entries, i)
		}
	}
	return entries
}

// product makes the sizes odd in the first round of the products, and any in what follows.
func (b *Builder) product(entry int) Sample {
	var sizes []int
	for _, least := range productAt(entry).sizes {
		size := least + b.Int(0, least/8)
		if entry < len(products) && least > 1 {
			size |= 1
		}
		sizes = append(sizes, size)
	}
	manyValues := productAt(entry).manyValues
	if manyValues { // width makes up for a declared batch
		sizes[2] = min(sizes[2]*(sizes[0]/b.Batch(sizes[0])), widest)
	}
	for b.Form == spec.FormGraph && sizes[1]*sizes[2] > mostEdges {
		sizes[1], sizes[2] = sizes[1]*3/4|1, sizes[2]*3/4|1
	}
	exact := b.sometimesExact(1)
	if manyValues && slices.Contains(b.Info.Activations, spec.ReLU) { // the identity would not show a pass that stops early
		b.Use(spec.Named(spec.ReLU))
	}
	return b.fillLarge(b.Shaped(sizes[1:]...), sizes[0], exact)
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

// Pair joins two activations directly, as a fusion looks for them. The entries below [Pairs] have every ordered pair.
// With a second reader, the first one's value is needed elsewhere too.
func (b *Builder) Pair(entry int, secondReader bool) Sample {
	names := b.Info.Activations
	first := b.WithAlpha(names[entry%len(names)])
	second := b.WithAlpha(names[(entry/len(names)+entry)%len(names)])
	if b.Info.OneActivation || b.Form == spec.FormMLP {
		second = first
	}
	f := b.Shaped(1, 1, 1)
	if b.Form == spec.FormMLP {
		f = b.Shaped(1, 1, 1, 1)
	}
	b.inputs = style{scale: choice.Pick(b.Source, 1.0, 2, 4)}
	width := f.widths[0]
	for v := width; v < len(f.units) && (b.Form != spec.FormMLP || v < f.outputs[0]); v++ {
		if f.units[v].activation = second; v < 2*width {
			f.units[v].activation = first
		}
	}
	if secondReader {
		f.widths, f.outputs = nil, append(f.outputs, f.add(b.passThrough(first), f.units[len(f.units)-1].sources...))
	}
	f.allocate()
	for _, u := range f.units {
		for i := range u.weights {
			u.weights[i] = 1
		}
	}
	return Sample{f.Network(b.Form), b.Rows(b.Batch(8), width)}
}

// Pairs returns how many ordered pairs of activations a network can have.
func Pairs(info spec.Info) int { return len(info.Activations) * len(info.Activations) }

// Sizable returns a maker of networks of one shape, which is in turn wide at little cost, and middling in every direction.
func (b *Builder) Sizable(turn int) func() Sample {
	wide := []int{1026, 258, 4096, 258}[turn/2%4] // at a threshold, a short format would cover it with many rows
	if b.Form == spec.FormGraph {                 // a vertex costs far more than a neuron
		wide = min(wide, 514)
	}
	widths, batch := []int{wide, 2, wide, 1}, 2
	if turn%2 == 1 {
		widths, batch = []int{b.Int(33, 70), b.Int(33, 70)}, b.Int(33, 70)
	}
	exact := b.sometimesExact(1)
	return func() Sample { return b.fillLarge(b.Shaped(widths...), batch, exact) }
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
