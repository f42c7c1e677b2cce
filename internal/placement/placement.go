// Package placement lays out the rows of an argument as callers in process do, who cut them from larger tables.
package placement

import "slices"

// Foreign fills the memory that is not an evaluator's to use. A NaN could be lost in a comparison.
const Foreign = -77

// A Layout puts rows in one table, and leaves each the rest of it as its capacity.
type Layout struct {
	Name, Text string
	// slot returns the place of a row among so many, up to one past that number.
	slot func(row, rows int) int
}

// Layouts tempt an evaluator to take the rows for one block without a copy. Only the first is one.
var Layouts = []Layout{
	{"block", "follow one another", func(row, _ int) int { return row }},
	{"last-apart", "follow one another but for the last", apart(func(rows int) int { return rows - 1 })},
	{"middle-apart", "follow one another but for the middle one", apart(func(rows int) int { return rows / 2 })},
	{"backwards", "lie in reverse order", func(row, rows int) int { return rows - 1 - row }},
}

func apart(which func(rows int) int) func(row, rows int) int {
	return func(row, rows int) int {
		if row == which(rows) {
			return rows + 1
		}
		return row
	}
}

// Names returns those of the [Layouts].
func Names() (names []string) {
	for _, l := range Layouts {
		names = append(names, l.Name)
	}
	return names
}

// Named looks a layout up.
func Named(name string) (Layout, bool) {
	if i := slices.Index(Names(), name); i >= 0 {
		return Layouts[i], true
	}
	return Layout{}, false
}

// Copy returns the rows in a new table, which is long enough for a whole block from any of them.
func (l Layout) Copy(rows [][]float64) [][]float64 {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	table, placed := slices.Repeat([]float64{Foreign}, (2*len(rows)+2)*width+1), make([][]float64, len(rows))
	for i, row := range rows {
		rest := table[l.slot(i, len(rows))*width:]
		placed[i] = rest[:copy(rest, row)]
	}
	return placed
}

// Spaced copies rows so that each has the capacity for one more number, which is not its own.
func Spaced(rows [][]float64) [][]float64 {
	var block []float64
	for _, row := range rows {
		block = append(append(block, row...), Foreign)
	}
	spaced := make([][]float64, len(rows))
	for i, row := range rows {
		spaced[i], block = block[:len(row):len(row)+1], block[len(row)+1:]
	}
	return spaced
}

// Watch returns a function that reports whether a foreign number that follows one of the rows has changed.
func Watch(rows [][]float64) (overran func() bool) {
	var ends []*float64
	for _, row := range rows {
		if spare := row[len(row):cap(row)]; len(spare) > 0 && spare[0] == Foreign {
			ends = append(ends, &spare[0])
		}
	}
	return func() bool { return slices.ContainsFunc(ends, func(end *float64) bool { return *end != Foreign }) }
}
