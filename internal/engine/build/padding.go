package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A kernel that works in whole tiles multiplies whatever lies past a layer, or past a batch, by 0. That is harmless until an overflow
// has been there. A wider layer must have come later than the narrow one, or else the next call would overwrite what it left.
var paddedShapes = []struct {
	widths     []int
	full, part int // a batch that fills its tiles, and one that does not
}{
	{[]int{3, 5, 11, 21, 37}, 40, 35},
	{[]int{17, 19, 35, 37, 67}, 16, 9},
	{[]int{65, 67, 69, 83, 131}, 8, 5},
}

// Paddings counts the turns of [Builder.Padded].
func Paddings(info spec.Info) int {
	if !arithmetic.Of(info.Precision).IsFloat() || info.Limits.Sum > 0 {
		return 0
	}
	return 2 * len(paddedShapes)
}

// Padded returns layers that widen, or for a backward pass narrow, and the batches to call them with. Plain rows
// follow each that leaves every value infinite, or NaN, or every delta infinite. In one batch, they take turns with the former.
func (b *Builder) Padded(turn int) (spec.Network, [][][]float64) {
	shape := paddedShapes[turn/2%len(paddedShapes)]
	widths, full, part := slices.Clone(shape.widths), b.Batch(shape.full), b.Batch(shape.part)
	if turn%2 == 1 {
		slices.Reverse(widths)
	}
	if part == full {
		part = max(full-1, 1)
	}
	b.Use(b.clearest())
	f := b.Shaped(widths...)
	f.allocate()
	for _, u := range f.units {
		for i := range u.weights { // positive, so that infinity stays so, and together above 2
			u.weights[i] = math.Ldexp(float64(b.Int(2, 3)), -math.Ilogb(float64(len(u.weights))))
		}
	}
	for _, u := range f.layer(0) {
		copy(u.weights, []float64{2, -2})
	}
	d, huge := len(f.inputs), math.Ldexp(1.5, b.format.MaxExponent)
	plain, infinite, undefined := edit.NewRows(full, d, 0), make([]float64, d), make([]float64, d)
	for _, row := range plain {
		row[0], row[d-1] = float64(b.Int(1, 8))/16, float64(b.Int(1, 8))/256
	}
	infinite[0] = huge
	copy(undefined, []float64{huge, huge})
	mixed := slices.Clone(plain)
	for i := 1; i < full; i += 2 {
		mixed[i] = infinite
	}
	batches := [][][]float64{slices.Repeat([][]float64{infinite}, full), plain[:part], slices.Repeat([][]float64{undefined}, full), plain[:part], mixed, plain[:1]}
	if b.backward && part < full {
		b.cotangents = append(edit.NewRows(part, 1, 1), edit.NewRows(full-part, 1, huge)...)
		batches = append(batches, plain, plain[:part])
	}
	return f.Network(b.Form), batches
}
