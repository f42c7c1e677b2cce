package build

import (
	"cmp"
	"math/bits"
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// The largest sizes that are covered.
const (
	widest       = 4097
	deepest      = 2049
	largestBatch = 1025
)

// A Size is one entry of a schedule: in most, one dimension is large and the rest are small, which keeps it cheap.
type Size struct {
	*dimension
	n int
}

// A shape says what a dimension's cases ask of a form.
type shape struct {
	// graph says that they need a form that takes any graph, and perNode that ONNX takes a node or a value for each unit of size.
	graph, perNode bool
	// tiled says that its sizes have every remainder of a width.
	tiled bool
	// again says that they are layers in the graph form, for an evaluator that would otherwise get all its layers in another.
	again bool
}

var (
	anyLayers, tiledLayers, deepLayers = shape{}, shape{tiled: true}, shape{perNode: true}
	anyGraph, largeGraph               = shape{graph: true}, shape{graph: true, perNode: true}
	layersAsGraph                      = shape{again: true}
)

func (s shape) suits(info spec.Info) bool {
	if s.again {
		return slices.Contains(GraphForms(info), spec.FormGraph) && !slices.Contains(LayerForms(info), spec.FormGraph)
	}
	return !s.graph || len(GraphForms(info)) > 0
}

type dimension struct {
	shape
	sizes func(limits spec.Limits) []int
	build func(b *Builder, n int) Sample
}

var (
	byProduct = &dimension{anyLayers, numbered(len(products) + 4), (*Builder).product}
	byStack   = &dimension{anyLayers, numbered(len(stacks)), (*Builder).stack}
)

var dimensions = []*dimension{
	{tiledLayers, tiledWidths, func(b *Builder, n int) Sample { return b.wide(n, b.few()) }},
	{tiledLayers, tiledWidths, func(b *Builder, n int) Sample { return b.wide(b.few(), n) }},
	{tiledLayers, tiledWidths, func(b *Builder, n int) Sample { return b.wide(b.few(), n, b.few()) }},
	{anyLayers, func(l spec.Limits) []int { return thresholds(roundWidths(l), 0) }, (*Builder).wideInside},
	{anyLayers, batches, func(b *Builder, n int) Sample { return b.batched(b.Layers, n) }},
	{deepLayers, depths, (*Builder).deep},
	{anyLayers, shallowDepths, (*Builder).deep},
	{anyLayers, squares, (*Builder).square},
	{anyLayers, func(spec.Limits) []int { return slices.Repeat([]int{20, 20, 40, 40, 72}, 40) }, (*Builder).block},
	{anyLayers, numbered(tile * tile), (*Builder).remainders},
	{anyLayers, numbered(16), (*Builder).corners},
	byProduct,
	{anyLayers, numbered(2 * len(structures) * len(structuredSizes)), (*Builder).structureAt},
	{anyLayers, func(spec.Limits) []int { return []int{200, 480} }, (*Builder).pruned},
	{anyLayers, numbered(len(hubWidths)), (*Builder).hub},
	{anyLayers, numbered(len(biasPatterns) * len(biasedWidths)), (*Builder).patternedBiases},
	{anyLayers, numbered(blocks), at(onlyLayer, (*Builder).allDigits)},
	{anyLayers, numbered(blocks), at(firstLayer, (*Builder).allDigits)},
	{anyLayers, numbered(1), at(middleLayer, (*Builder).allDigits)},
	{anyLayers, numbered(1), at(onlyLayer, (*Builder).rangeEnds)},
	{anyLayers, numbered(1), at(firstLayer, (*Builder).rangeEnds)},
	{anyLayers, numbered(len(rowKinds) * len(rowBlocks)), (*Builder).kindOfRows},
	{anyLayers, numbered(len(unitPowers) * 2 * len(rowBlocks)), (*Builder).otherUnits},
	{anyLayers, numbered(blocks), (*Builder).cancellingRows},
	{anyLayers, roundWidths, (*Builder).sparse},
	{anyLayers, numbered(9 * 6), (*Builder).usual},
	byStack,
	{anyLayers, fullSizes, (*Builder).fullSize},
	{anyLayers, fullCounts, (*Builder).fullCount},
	{layersAsGraph, productsOfFewWeights, (*Builder).product},
	{layersAsGraph, numbered(8), (*Builder).corners},
	{layersAsGraph, numbered(len(structures)), (*Builder).Structured},
	{layersAsGraph, numbered(1), at(onlyLayer, (*Builder).allDigits)},
	{layersAsGraph, numbered(1), at(onlyLayer, (*Builder).rangeEnds)},
	{layersAsGraph, numbered(1), (*Builder).cancellingRows},
	{anyGraph, numbered(1), (*Builder).manyEdges},
	{largeGraph, func(spec.Limits) []int { return []int{17, 65, 257} }, (*Builder).ownAlphas},
	{anyGraph, func(spec.Limits) []int { return []int{1, 2, 3, 8, 33} }, (*Builder).nearCopies},
	{largeGraph, graphWidths, (*Builder).fanIn},
	{largeGraph, roundWidths, (*Builder).fanOut},
	{largeGraph, roundWidths, (*Builder).manyLabels},
	{anyGraph, batches, func(b *Builder, n int) Sample { return b.batched(func(int) *Frame { return b.Graph() }, n) }},
	{largeGraph, depths, (*Builder).chain},
	{largeGraph, depths, (*Builder).span},
	{anyGraph, shallowDepths, func(b *Builder, n int) Sample { return choice.Pick(b.Source, b.chain, b.span, b.span, b.diamonds)(n) }},
	{largeGraph, func(l spec.Limits) []int { return boundaries(min(cmp.Or(l.Depth, 257), 257)) }, (*Builder).diamonds},
	{anyGraph, func(spec.Limits) []int { return slices.Repeat([]int{20, 40, 70, 140, 300, 600}, 10) }, (*Builder).evolved},
}

// boundaries returns both sides of each power of two, and some round numbers, up to and with the limit.
func boundaries(limit int) []int {
	sizes := []int{limit, limit - 1, 10, 11, 100, 101, 784, 785, 1000, 1001, 2000, 2001}
	for power := 4; power <= limit+1; power *= 2 {
		sizes = append(sizes, power-1, power, power+1, power*3/2)
	}
	return within(sizes, limit)
}

// tiled adds every residue of every tile up to 64, in one tile and past it, and those up to 32 at the far end.
func tiled(limit int) []int {
	sizes := boundaries(limit)
	for n := range 130 {
		sizes = append(sizes, n, limit-n%32)
	}
	return within(sizes, limit)
}

func within(sizes []int, limit int) []int {
	slices.Sort(sizes)
	return slices.DeleteFunc(slices.Compact(sizes), func(n int) bool { return n < 1 || n > limit })
}

func tiledWidths(l spec.Limits) []int { return tiled(min(cmp.Or(l.Width, widest), widest)) }
func roundWidths(l spec.Limits) []int { return boundaries(min(cmp.Or(l.Width, widest), widest)) }
func depths(l spec.Limits) []int      { return boundaries(min(cmp.Or(l.Depth, deepest), deepest)) }
func squares(l spec.Limits) []int     { return boundaries(min(cmp.Or(l.Width, 257), 257)) }

// graphWidths cover the far residues sooner, since a graph costs a library far more than layers of its size.
func graphWidths(l spec.Limits) []int {
	return within(append(tiled(min(cmp.Or(l.Width, widest), 545)), roundWidths(l)...), widest)
}

// shallowDepths are cheap, so each comes several times, with other activations and widths.
func shallowDepths(l spec.Limits) (sizes []int) {
	for n := 3; n <= min(cmp.Or(l.Depth, 40), 40); n++ {
		sizes = append(sizes, slices.Repeat([]int{n}, 2+64/n)...)
	}
	return sizes
}

func batches(l spec.Limits) []int {
	return tiled(min(cmp.Or(l.Batch, largestBatch), largestBatch))
}

// thresholds keeps, of the sizes above small, only the last and those just past a power of two.
func thresholds(sizes []int, small int) []int {
	last := slices.Max(sizes)
	return slices.DeleteFunc(sizes, func(n int) bool { return n > small && n != last && !pastPowerOfTwo(n) })
}

func pastPowerOfTwo(n int) bool { return (n-1)&(n-2) == 0 }

// Schedule returns the sizes to cover.
func Schedule(info spec.Info) []Size {
	schedule := shuffledSizes(info)
	if !Quantizes(info) && !slices.ContainsFunc(ExactActivations(info), func(name string) bool { return !saturatesEarly(name) }) {
		schedule = append(schedule, unfadingSizes(info)...)
	}
	return slices.Concat(schedule, isolatedSizes(info, false), underflows(info), irregularBlocks(info), alikeQuantizations(info), farPastClamps(info), shortCuts(info), variedLayers(info), speltLayers(info), speltFloats(info))
}

// shortCuts has the patterns for which an evaluator may have a path of its own, forwards or backwards.
func shortCuts(info spec.Info) []Size {
	return slices.Concat(dormancies(info), likeData(), compressible(), pastCheaperArithmetic(info), maskedLayers(), crowdedGraphs(info), codebooks(), prunedNeurons(info))
}

// shuffledSizes has those of the dimensions, in an order in which any stretch has some of each.
func shuffledSizes(info spec.Info) []Size {
	var schedule []Size
	for _, d := range dimensions {
		if d.suits(info) {
			sizes := d.sizes(info.Limits)
			if d.perNode && slices.Equal(info.Forms, []spec.Form{spec.FormONNX}) {
				sizes = thresholds(sizes, 65) // engines do not tile across nodes, so a remainder shows nothing, and each node slows a load
			}
			for _, n := range sizes {
				schedule = append(schedule, Size{d, n})
			}
		}
	}
	choice.Shuffle(choice.Seeded(0, "schedule", 0), schedule)
	return variedFirst(schedule)
}

// variedFirst moves one size of each dimension and power of four to the front, with the dimensions in turn. A slow evaluator gets little more.
func variedFirst(schedule []Size) []Size {
	seen, turns := map[Size]bool{}, map[*dimension]int{}
	var rounds [][]Size
	rest := slices.DeleteFunc(schedule, func(s Size) bool {
		scale := Size{s.dimension, bits.Len(uint(s.n)) / 2}
		if seen[scale] {
			return false
		}
		if turns[s.dimension] == len(rounds) {
			rounds = append(rounds, nil)
		}
		seen[scale], rounds[turns[s.dimension]] = true, append(rounds[turns[s.dimension]], s)
		turns[s.dimension]++
		return true
	})
	return append(slices.Concat(rounds...), rest...)
}

// Large builds entry i of a schedule. Past its end, it starts again with sizes between those listed.
func (b *Builder) Large(schedule []Size, i int) Sample {
	size := schedule[i%len(schedule)]
	if i >= len(schedule) && b.Chance(0.7) { // a combination's number becomes another's
		size.n = b.Int((size.n+1)/2, size.n)
	}
	info := b.Info
	if b.backward {
		info.Forms = GradientForms(info)
	}
	if b.Form = choice.Pick(b.Source, LayerForms(info)...); size.graph {
		b.Form = choice.Pick(b.Source, GraphForms(info)...)
	} else if size.again {
		b.Form = spec.FormGraph
	}
	if size.graph && b.Info.Limits.WidthMultiple > 1 {
		return b.block(8)
	}
	sample := size.build(b, size.n)
	if g, ok := sample.Network.(*spec.Graph); ok && b.Chance(0.1) {
		sample.Network = edit.Reordered(g, b.Order(g))
	}
	return Sample{b.SometimesShuffled(sample.Network), sample.Rows}
}

func (b *Builder) few() int { return choice.Pick(b.Source, 1, 1, 2, 2, 3, 4, 5) }

// sometimesExact chooses exact activations with that probability, if there are any.
func (b *Builder) sometimesExact(p float64) bool {
	if b.isShort() { // a large case's intervals would be too wide
		p = max(p, 0.95)
	}
	return b.Chance(p) && b.UseExact()
}

// fillLarge uses the recipe that is exact for that batch, if the activations are.
func (b *Builder) fillLarge(f *Frame, batch int, exact bool) Sample {
	if Quantizes(b.Info) {
		rows := b.fillQuantized(f, b.Batch(batch), 0.85)
		return Sample{f.quantized, rows}
	}
	if exact && b.isShort() && batch > 8 && b.Chance(0.3) {
		b.endInCurve(f)
	}
	fill := b.Steer
	if blursTerms(f.widths) && b.needsSpotlight() {
		fill = b.spotlight
	} else if exact && batch > 1 && f.widths != nil && (len(f.widths) > 3 || b.Chance(0.3)) {
		fill = b.Twins
	} else if !exact && f.widths != nil && len(f.widths) <= 3 && b.Chance(0.25) {
		fill = b.Fill
	}
	rows := fill(f, b.Batch(batch))
	return Sample{f.Network(b.Form), rows}
}

func (b *Builder) wide(widths ...int) Sample {
	exact := b.sometimesExact(0.55)
	if len(widths) == 2 && b.Chance(0.25) {
		widths = slices.Insert(widths, 2*b.Int(0, 1), b.few())
	}
	return b.fillLarge(b.Shaped(widths...), choice.Pick(b.Source, 1, 1, 2, 3, 5), exact)
}

func (b *Builder) batched(frame func(leastDepth int) *Frame, rows int) Sample {
	if rows > 130 {
		b.attempt = max(b.attempt, 3) // smaller networks
	}
	if b.sometimesExact(0.5) {
		return b.fillLarge(frame(1), rows, true)
	}
	f := frame(1)
	b.weights, b.inputs = style{scale: 1}, style{scale: 1}
	inputs := b.Fill(f, b.Batch(rows))
	return Sample{f.Network(b.Form), inputs}
}

func (b *Builder) deep(depth int) Sample {
	exactShare, widest, batch := 0.9, choice.Pick(b.Source, 1, 2, 3), 1
	if depth <= 40 {
		exactShare, widest, batch = 0.6, choice.Pick(b.Source, 2, 3, 6), choice.Pick(b.Source, 1, 1, 3)
	}
	exact, widths := b.sometimesExact(exactShare), make([]int, depth+1)
	for i := range widths {
		widths[i] = b.Int((widest+1)/2, widest)
	}
	return b.fillLarge(b.Shaped(widths...), batch, exact)
}

func (b *Builder) square(n int) Sample {
	if b.Form == spec.FormGraph {
		n = min(n, 129)
	}
	exact := b.sometimesExact(0.8)
	if n <= 65 && b.Chance(0.5) {
		return b.fillLarge(b.Shaped(n, n), n, exact)
	}
	return b.fillLarge(b.Shaped(n, n), b.few(), exact)
}

// block has several middling sizes at once, which may coincide: kernels tile two or three dimensions together.
func (b *Builder) block(largest int) Sample {
	sizes := make([]int, choice.Pick(b.Source, 3, 3, 4, 5))
	if largest > 40 {
		sizes = sizes[:3]
	}
	for i := range sizes {
		switch sizes[i] = b.Int(1, largest); b.Int(0, 5) {
		case 0:
			sizes[i] = sizes[b.Int(0, i)]
		case 1:
			sizes[i] = max(sizes[i]/8*8, 4)
		}
	}
	exact := b.sometimesExact(0.6)
	return b.fillLarge(b.Shaped(sizes[1:]...), sizes[0], exact)
}
