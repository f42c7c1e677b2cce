package build

import (
	"cmp"
	"slices"

	"example.com/ffcheck/spec"
)

// A factor is the place of a size of the first layer among a product's.
type factor int

const (
	byRows factor = iota
	byInputs
	byOutputs
)

var (
	multiplications = []factor{byRows, byInputs, byOutputs}
	layerWeights    = []factor{byInputs, byOutputs}
	layerOperands   = []factor{byRows, byInputs}
	layerValues     = []factor{byRows, byOutputs}
)

// A product is a batch and widths whose product passes 2^20, or whose weights pass 2^16, or whose values in one layer pass 2^18.
type product struct {
	sizes []int
	// fewWeights says that it stays cheap as a graph.
	fewWeights bool
	// count, if set, is what it is there for: the others of these sizes make up for one that is held down.
	count []factor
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
	{sizes: []int{165, 165, 165}, fewWeights: true, count: multiplications},
	{sizes: []int{1, 2100, 34}},
	{sizes: []int{1, 34, 2100}},
	{sizes: []int{2, 150, 150, 150, 150, 9}},
	{sizes: []int{1, 560, 560}, count: layerWeights},
	{sizes: []int{34, 1100, 30}},
	{sizes: []int{34, 30, 1100}},
	{sizes: []int{260, 600, 7}, fewWeights: true},
	{sizes: []int{70, 2100, 8}, count: layerOperands},
	{sizes: []int{1024, 3, 260, 2}, count: layerValues},
	{sizes: []int{1024, 3, 260}, count: layerValues},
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

// A Ceiling holds a layer's sizes down, beyond what is declared. 0 is no limit.
type Ceiling struct{ Batch, FanIn, Width, Weights int }

// And returns the lower of each limit.
func (c Ceiling) And(d Ceiling) Ceiling {
	lower := func(m, n int) int { return min(cmp.Or(m, n), cmp.Or(n, m)) }
	return Ceiling{lower(c.Batch, d.Batch), lower(c.FanIn, d.FanIn), lower(c.Width, d.Width), lower(c.Weights, d.Weights)}
}

// CountsUnder reaches each count again, with sizes that stay under a ceiling.
func CountsUnder(c Ceiling) (sizes []Size) {
	under := &dimension{shape: anyLayers, build: func(b *Builder, entry int) Sample { return b.productUnder(c, entry) }}
	for entry, p := range products {
		if p.count != nil {
			sizes = append(sizes, Size{under, entry})
		}
	}
	return sizes
}

func (b *Builder) product(entry int) Sample { return b.productUnder(Ceiling{}, entry) }

// productUnder makes the sizes odd in the first round of the products, and any in what follows.
func (b *Builder) productUnder(c Ceiling, entry int) Sample {
	p := productAt(entry)
	var sizes []int
	for _, least := range p.sizes {
		size := least + b.Int(0, least/8)
		if entry < len(products) && least > 1 {
			size |= 1
		}
		sizes = append(sizes, size)
	}
	if b.Form == spec.FormGraph {
		c = c.And(Ceiling{Weights: mostEdges})
	}
	if l := b.Info.Limits; p.count != nil { // half the parameters are left for biases and other layers
		c = c.And(Ceiling{l.Batch, l.Width, l.Width, l.Parameters / 2}).And(Ceiling{Weights: mostWeights / 2})
	}
	c.fit(sizes, p.count)
	exact := b.sometimesExact(1)
	if slices.Equal(p.count, layerValues) && slices.Contains(b.Info.Activations, spec.ReLU) { // the identity would not show a pass that stops early
		b.Use(spec.Named(spec.ReLU))
	}
	return b.fillLarge(b.Shaped(sizes[1:]...), sizes[0], exact)
}

// fit cuts the sizes down to the ceiling, and then grows the factors of a count, the largest first, to reach it again.
func (c Ceiling) fit(sizes []int, count []factor) {
	reached := func() int {
		n := 1
		for _, k := range count {
			n *= sizes[k]
		}
		return n
	}
	wanted, largestFirst := reached(), slices.Clone(count)
	slices.SortStableFunc(largestFirst, func(j, k factor) int { return sizes[k] - sizes[j] })
	if len(sizes) > 3 { // a hidden layer's width is the next one's fan-in
		c = c.And(Ceiling{Width: c.FanIn})
	}
	c = c.And(Ceiling{Batch: 2 * largestBatch, FanIn: widest, Width: widest})
	most := []int{c.Batch, c.FanIn, c.Width}
	for k := range most {
		sizes[k] = min(sizes[k], most[k])
	}
	for over(sizes[byInputs]*sizes[byOutputs], c.Weights) {
		for _, k := range layerWeights {
			sizes[k] = max(min(sizes[k]*3/4|1, sizes[k]-1), 1)
		}
	}
	for _, k := range largestFirst {
		room, others := most[k], reached()/sizes[k]
		if k != byRows {
			room = min(room, c.Weights/sizes[byInputs+byOutputs-k])
		}
		sizes[k] = max(sizes[k], min((wanted+others-1)/others, room))
	}
}
