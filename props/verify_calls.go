package props

import (
	"maps"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// caseOf evaluates the rows in batches, in order, and then some of them again. A call that has room left goes round to the first rows.
func (v *verification) caseOf(rows [][]float64, batch int) spec.Case {
	var calls []spec.Call
	isFirst := len(v.wanted) == 0
	if v.modelRules.FileBatch > 0 {
		rows = edit.Cycled(rows, (len(rows)+batch-1)/batch*batch)
		if calls = inChunks(rows, batch); len(calls) == 1 { // a program that is called only once could keep its first answer
			calls = append(calls, spec.Call{Inputs: slices.Concat(rows[1:], rows[:1])})
		}
		if isFirst {
			calls = thenAfresh(calls, rows, batch)
		}
		return edit.WithCalls(v.template, calls)
	}
	// Engines have other code for a single row, and for a few. The first rows are of every kind that is generated.
	sizes, alone := []int{1, 1, 1, 1, 1, 1, 2, 3}, 0
	if isFirst && batch > 1 { // the first case also fills whole tiles, with a remainder and without, and has a buffer grow twice
		sizes, alone = slices.Concat(sizes, squareBatches(v.template.Network, batch), []int{min(batch, 32), min((batch-1)|1, 39), batch}), 1
	}
	calls = append(inChunks(rows[:alone], batch), inChunks(rows[alone:], batch)...)
	next := 0
	for _, size := range sizes {
		if size <= batch {
			calls, next = append(calls, spec.Call{Inputs: edit.Cycled(rows, next+size)[next:]}), next+size
		}
	}
	if isFirst {
		if calls = thenAfresh(calls, rows, 1); batch > 1 {
			calls = thenAfresh(calls, rows, min(batch, 5))
		}
	}
	return edit.WithCalls(v.template, calls)
}

// thenAfresh loads the model again, and makes one call twice, and then two of that size with other rows, as a captured graph would get.
// It skips the first row, whose zeros would hide a buffer that was never filled.
func thenAfresh(calls []spec.Call, rows [][]float64, batch int) []spec.Call {
	calls[len(calls)-1].Close = true
	for _, first := range []int{1, 1, 2, 3} {
		calls = append(calls, spec.Call{Inputs: edit.Cycled(rows, first+batch)[first:]})
	}
	return calls
}

// squareBatches returns a few of a network's widths, its ends first. With as many rows, a guess at the layout of a matrix goes wrong.
func squareBatches(n spec.Network, most int) []int {
	const few = 4
	d, r := n.Dims()
	var hidden []int
	if ls, ok := edit.LayersOf(n); ok {
		for _, l := range ls {
			hidden = append(hidden, len(l.Biases))
		}
	} else {
		fanIns := map[string]int{}
		for _, e := range n.Graph().Edges {
			fanIns[e.To]++
		}
		hidden = slices.Collect(maps.Values(fanIns))
	}
	slices.Sort(hidden)
	var sizes []int
	for _, width := range append([]int{d, r}, hidden...) {
		if width > 3 && width < most && len(sizes) < few && !slices.Contains(sizes, width) {
			sizes = append(sizes, width)
		}
	}
	return sizes
}

func inChunks(rows [][]float64, batch int) (calls []spec.Call) {
	for inputs := range slices.Chunk(rows, batch) {
		calls = append(calls, spec.Call{Inputs: inputs})
	}
	return calls
}
