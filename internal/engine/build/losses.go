package build

import "example.com/ffcheck/internal/engine/edit"

// A backward pass may have a path of its own for the cotangents of a usual loss, or for a whole Jacobian in one call.

// A loss gives the cotangent of output i of n at row r.
type loss func(r, i, n int) float64

var losses = []loss{
	func(r, i, _ int) float64 { return keptIf(r == i, 1) },                       // a Jacobian
	func(r, i, _ int) float64 { return keptIf(r == i, float64(1+r%3)) },          // with weights
	func(r, i, n int) float64 { return keptIf(r == n-1-i, 1) },                   // in another order
	func(r, i, n int) float64 { return keptIf(r == i || r == n-1 && i == 0, 1) }, // or nearly
	func(_, _, _ int) float64 { return 1 },                                       // a sum
	func(_, _, _ int) float64 { return 0.25 },                                    // a mean
	func(r, _, _ int) float64 { return float64(1 + r%3) },                        // weighted rows
	func(_, i, _ int) float64 { return float64(1 + i%3) },                        // weighted outputs
	func(r, i, n int) float64 { return 1 + keptIf(r == n/2 && i == n/2, 1) },     // a sum, but for one
	func(r, i, n int) float64 { return 1 - keptIf(r == i, float64(n)) },          // cross-entropy, which adds up to 0
}

// usualLosses have as many rows as outputs. The rows are all one, as for a Jacobian, or they differ.
func usualLosses() []Size {
	return eachTriple(anyLayers, losses, []bool{false, true}, []int{4, 19}, func(b *Builder, cotangent loss, oneRow bool, n int) Sample {
		b.Use(b.clearest())
		f := b.Shaped(n+1, n+2, n)
		n = len(f.outputs)
		rows := b.Steer(f, b.Batch(n))
		if oneRow {
			rows = repeated(rows[0], len(rows))
		}
		b.cotangents = edit.NewRows(len(rows), n, 0)
		for r, row := range b.cotangents {
			for i := range row {
				row[i] = cotangent(r, i, n)
			}
		}
		return Sample{f.Network(b.Form), rows}
	})
}
