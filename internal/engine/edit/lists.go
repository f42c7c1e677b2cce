package edit

import "slices"

// NewRows returns rows that hold x throughout, in one block of memory.
func NewRows(count, width int, x float64) [][]float64 {
	block, rows := slices.Repeat([]float64{x}, count*width), make([][]float64, count)
	for i := range rows {
		rows[i] = block[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

// CloneRows copies rows into one block of memory.
func CloneRows(rows [][]float64) [][]float64 {
	block, clone := slices.Concat(rows...), make([][]float64, len(rows))
	for i, row := range rows {
		clone[i], block = block[:len(row):len(row)], block[len(row):]
	}
	return clone
}

// Cut returns a copy of items without those from lo up to hi, as far as there are any.
func Cut[T any](items []T, lo, hi int) []T {
	return slices.Concat(items[:min(lo, len(items))], items[min(hi, len(items)):])
}

// Cycled returns the first n of items, starting again as often as it takes.
func Cycled[T any](items []T, n int) []T {
	if len(items) == 0 {
		return nil
	}
	cycled := make([]T, n)
	for i := range cycled {
		cycled[i] = items[i%len(items)]
	}
	return cycled
}

// Permuted returns the items at those places.
func Permuted[T any](items []T, places []int) []T {
	permuted := make([]T, len(places))
	for i, place := range places {
		permuted[i] = items[place]
	}
	return permuted
}
