package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// These cases fill what an evaluator declares, as its static buffers must allow.

// An edge costs far more than a weight.
const mostWeights, mostEdges = 1 << 20, 1 << 17

// fullSizes has an entry if the declared width and depth can be afforded together.
func fullSizes(l spec.Limits) []int {
	if l.Width == 0 || l.Depth == 0 || l.Width > widest || l.Depth > deepest || l.Width*l.Width*l.Depth > mostWeights {
		return nil
	}
	return []int{1, 2}
}

// fullSize is at the declared width and depth at once, which a static arena must hold.
func (b *Builder) fullSize(batch int) Sample {
	width, depth := b.Info.Limits.Width, b.Info.Limits.Depth
	for b.Form == spec.FormGraph && width*width*depth > mostEdges {
		width = width * 3 / 4
	}
	exact := b.sometimesExact(1)
	return b.fillLarge(b.Shaped(slices.Repeat([]int{width}, depth+1)...), batch, exact)
}

// fullCounts has an entry if a number of parameters is declared, and can be afforded.
func fullCounts(l spec.Limits) []int {
	if l.Parameters == 0 || l.Parameters > mostWeights {
		return nil
	}
	return []int{l.Parameters}
}

// fullCount has that many parameters, or as nearly as the other limits allow.
func (b *Builder) fullCount(count int) Sample {
	if b.Form == spec.FormGraph {
		count = min(count, mostEdges)
	}
	exact := b.sometimesExact(1)
	return b.fillLarge(b.Shaped(widthsFor(count, b.Info.Limits)...), 1, exact)
}

// widthsFor searches the networks whose hidden layers have one width.
func widthsFor(count int, l spec.Limits) []int {
	const deep = 32
	step, most := max(l.WidthMultiple, 1), min(cmp.Or(l.Width, widest), widest)
	best, bestCount := []int{1, 1}, 0
	for depth := max(l.MinDepth, min(cmp.Or(l.Depth, 2), 2)); depth <= min(cmp.Or(l.Depth, deep), deep); depth++ {
		for hidden := min(most, int(math.Sqrt(float64(count)))) / step * step; hidden > 0; hidden -= step {
			for outputs := step; outputs <= most; outputs += step {
				first, later := outputs, 0
				if depth > 1 {
					first, later = hidden, (depth-2)*hidden*(hidden+1)+outputs*(hidden+1)
				}
				inputs := min((count-later)/first-1, most) / step * step
				if total := later + first*(inputs+1); inputs > 0 && total > bestCount {
					best, bestCount = slices.Concat([]int{inputs}, slices.Repeat([]int{hidden}, depth-1), []int{outputs}), total
				}
				if bestCount == count {
					return best
				}
			}
			if depth == 1 { // there is no hidden width to vary
				break
			}
		}
	}
	return best
}
