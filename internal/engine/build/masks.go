package build

// Each sparse format has a kernel of its own, which a layer only gets if it fills that format well.
// The structures are regular and square, which hides a mix-up of rows and columns. These masks are neither.

// A mask says which weights of a matrix are kept. It is asked about each in turn, row by row.
type mask func(m *matrix) (kept func(i, k int) bool)

var masks = []mask{
	someOfEach(1, 2), someOfEach(1, 4), someOfEach(2, 4), someOfEach(4, 8), withFullTail(someOfEach(2, 4), 4),
	someTiles(1, 4), someTiles(4, 1), someTiles(2, 2), someTiles(4, 4), someTiles(8, 8), someTiles(16, 16),
	inGroups(2), inGroups(4), inGroups(8),
	banded(2, 0, 1), banded(0, 3, 1), banded(1, 4, 1), banded(0, 2, 2),
}

var maskedWidths = [][]int{{32, 32}, {128, 32}, {32, 64}, {67, 19}}

// someOfEach keeps any so many of each run of weights in a row.
func someOfEach(kept, run int) mask {
	return func(m *matrix) func(i, k int) bool {
		var order []int
		return func(_, k int) bool {
			if k%run == 0 {
				order = m.Perm(run)
			}
			return order[k%run] < kept
		}
	}
}

// withFullTail keeps all the weights after a row's last whole run.
func withFullTail(format mask, run int) mask {
	return func(m *matrix) func(i, k int) bool {
		kept := format(m)
		return func(i, k int) bool { return k >= len(m.w[0])/run*run || kept(i, k) }
	}
}

// someTiles keeps about a third of the tiles. Their first row has only the last, and the second is longer.
func someTiles(rows, columns int) mask {
	return func(m *matrix) func(i, k int) bool {
		last := (len(m.w[0]) - 1) / columns
		drawn := map[[2]int]bool{{0, last}: true, {1, 0}: true, {1, last}: true}
		return func(i, k int) bool {
			tile := [2]int{i / rows, k / columns}
			if _, ok := drawn[tile]; !ok {
				drawn[tile] = i >= rows && m.Chance(0.3)
			}
			return drawn[tile]
		}
	}
}

func inGroups(groups int) mask {
	return func(m *matrix) func(i, k int) bool {
		return func(i, k int) bool { return i*groups/len(m.w) == k*groups/len(m.w[0]) }
	}
}

// banded keeps so many weights before and after a diagonal, which moves on by the stride.
func banded(before, after, stride int) mask {
	return func(*matrix) func(i, k int) bool {
		return func(i, k int) bool { return i*stride-before <= k && k <= i*stride+after }
	}
}

var spacedWidths = [][]int{{1100, 35}, {35, 1100}}

// spaced gives each row, or each column of a tall layer, weights at one distance from each other, within 2 of a power of two from 8 to 512.
// A format that stores the distance in a few bits has to bridge a longer one.
func spaced(m *matrix) func(i, k int) bool {
	return func(i, k int) bool {
		if len(m.w) > len(m.w[0]) {
			i, k = k, i
		}
		return (k+1)%(8<<(i/5%7)+i%5-2) == 0
	}
}

func maskedLayers() []Size {
	return append(eachPair(anyLayers, masks, maskedWidths, (*Builder).masked), eachPair(anyLayers, []mask{spaced}, spacedWidths, (*Builder).masked)...)
}

func (b *Builder) masked(format mask, widths []int) Sample {
	return b.withWeights(widths, func(m *matrix) {
		kept := format(m)
		for i, row := range m.w {
			for k, w := range row {
				row[k] = keptIf(kept(i, k), w)
			}
		}
	})
}
