package build

import (
	"slices"

	"example.com/ffcheck/spec"
)

// A kernel may keep a workspace for hidden values only past some width, batch or depth, or only for single rows.

type workload struct {
	batch  int
	widths []int
}

var workloads = []workload{
	{1, []int{20, 131, 131, 10}},
	{1, []int{5, 1100, 3}},
	{67, []int{35, 131, 35}},
	{35, []int{9, 67, 67, 9}},
	{260, []int{5, 70, 3}},
	{1025, []int{3, 19, 3}},
	{9, slices.Repeat([]int{9}, 19)},
	{1, slices.Repeat([]int{4}, 41)},
}

// Workloads counts the turns of [Builder.Workload].
var Workloads = len(workloads)

// Workload returns a maker of networks of one shape, which has hidden layers and is in turn large in each way.
func (b *Builder) Workload(turn int) func() Sample {
	w := workloads[turn]
	if b.Form == spec.FormGraph && len(w.widths) < 5 { // an edge costs far more than a weight
		w.widths = slices.Clone(w.widths)
		w.widths[0], w.widths[len(w.widths)-1] = 5, 3
	}
	return b.makerOf(w.widths, w.batch)
}

// Sizable is like [Builder.Workload], for shapes that are in turn wide at little cost, and middling in every direction.
func (b *Builder) Sizable(turn int) func() Sample {
	if turn%2 == 1 {
		return b.makerOf([]int{b.Int(33, 70), b.Int(33, 70)}, b.Int(33, 70))
	}
	wide := []int{1026, 258, 4096, 258}[turn/2%4] // at a threshold, a short format would cover it with many rows
	if b.Form == spec.FormGraph {                 // a vertex costs far more than a neuron
		wide = min(wide, 514)
	}
	return b.makerOf([]int{wide, 2, wide, 1}, 2)
}

// pastOneTile has a tile and a remainder in every direction, and is cheap enough for a thousand calls.
var pastOneTile = workload{11, []int{5, 35, 19}}

// Cheap is like [Builder.Workload], for a shape that is just past one tile.
func (b *Builder) Cheap() func() Sample { return b.makerOf(pastOneTile.widths, pastOneTile.batch) }

// CheapWith has that shape and an activation.
func (b *Builder) CheapWith(name string) func() Sample {
	b.Use(b.Usual(name))
	return func() Sample { return b.fillLarge(b.Shaped(pastOneTile.widths...), pastOneTile.batch, false) }
}

func (b *Builder) makerOf(widths []int, batch int) func() Sample {
	exact := b.sometimesExact(1)
	return func() Sample { return b.fillLarge(b.Shaped(widths...), batch, exact) }
}
