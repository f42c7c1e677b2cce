package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// Between two hidden layers an engine reads and writes only memory of its own, and may keep packed weights. These cases are large there.

// wideInside has hidden layers of that width which feed others: an odd and an even one, since two buffers may take turns.
func (b *Builder) wideInside(width int) Sample {
	narrow := func() int { return b.Int(2, 5) } // one neuron would be written only once it is all read
	exact := b.sometimesExact(0.9)
	return b.fillLarge(b.Shaped(b.few(), width, narrow(), narrow(), width, narrow(), b.few()), choice.Pick(b.Source, 1, 1, 3), exact)
}

// stacks are hidden widths as people train them: wide twice over, a funnel, and deep at the width of one vector or several.
var stacks = [][]int{
	cheapStack: slices.Repeat([]int{16}, 34),
	{128, 128, 128},
	{256, 256},
	{512, 512},
	{530, 270, 70},
	slices.Repeat([]int{64}, 10),
	slices.Repeat([]int{32}, 18),
	slices.Repeat([]int{8}, 66),
}

// cheapStack has few enough weights for its gradient to be judged too.
const cheapStack = 0

func (b *Builder) stack(entry int) Sample {
	hidden := slices.Clone(stacks[entry])
	for b.Form == spec.FormGraph && hidden[0]*hidden[1] > mostEdges/2 {
		hidden[0], hidden[1] = hidden[0]/2, hidden[1]/2
	}
	exact := b.sometimesExact(1)
	return b.fillLarge(b.Shaped(slices.Concat([]int{b.Int(5, 20)}, hidden, []int{b.Int(2, 10)})...), choice.Pick(b.Source, 1, 2, 8), exact)
}
