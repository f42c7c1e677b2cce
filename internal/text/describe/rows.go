package describe

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Elide spells the first and last few of n items, and those that are wanted, with gap in place of each stretch between.
func Elide(n, ends int, item func(i int) string, gap func(from, to int) string, wanted ...int) []string {
	var parts []string
	kept := func(i int) bool { return i < ends || i >= n-ends || slices.Contains(wanted, i) }
	for i, end := 0, 0; i < n; i = end {
		for end = i + 1; !kept(i) && !kept(end); end++ {
		}
		if end == i+1 {
			parts = append(parts, item(i))
		} else {
			parts = append(parts, gap(i, end))
		}
	}
	return parts
}

// List joins the first and last few of n items with commas.
func List(n, ends int, item func(i int) string) string {
	return strings.Join(Elide(n, ends, item, more), ", ")
}

func more(from, to int) string { return fmt.Sprintf("... %s more ...", Integer(to-from)) }

// runs splits n items into stretches, and returns where each starts, then n.
// A stretch is one item, or at least four that each continue the one before.
func runs(n int, continues func(i int) bool) []int {
	var starts []int
	for i, end := 0, 0; i < n; i = end {
		for end = i + 1; end < n && continues(end); end++ {
		}
		if starts = append(starts, i); end-i < 4 {
			end = i + 1
		}
	}
	return append(starts, n)
}

// elideRuns is Elide over the stretches from runs. It keeps the one that holds item focus.
func elideRuns(starts []int, ends, focus int, run, gap func(from, to int) string) []string {
	after, _ := slices.BinarySearch(starts, focus+1)
	return Elide(len(starts)-1, ends,
		func(i int) string { return run(starts[i], starts[i+1]) },
		func(from, to int) string { return gap(starts[from], starts[to]) }, after-1)
}

func same(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

// Row spells a vector. Repeats are counted, and a long one keeps only its ends and the number at focus.
func Row(row []float64, focus int) string {
	starts := runs(len(row), func(i int) bool { return same(row[i], row[i-1]) })
	return "[" + strings.Join(elideRuns(starts, 4, focus, func(from, to int) string {
		if to-from > 1 {
			return fmt.Sprintf("%s (%s times)", Number(row[from]), Integer(to-from))
		}
		return Number(row[from])
	}, more), ", ") + "]"
}

// Rows spells a batch or a matrix, a row to a line. A long one keeps only its ends and the row at focus.
func Rows(rows [][]float64, focus int) []string {
	switch len(rows) {
	case 0:
		return []string{"no rows"}
	case 1:
		return []string{Row(rows[0], -1)}
	}
	starts := runs(len(rows), func(i int) bool { return slices.EqualFunc(rows[i], rows[i-1], same) })
	return elideRuns(starts, 2, focus, func(from, to int) string {
		if to-from > 1 {
			return fmt.Sprintf("rows %d to %d: %s", from+1, to, Row(rows[from], -1))
		}
		return fmt.Sprintf("row %d: %s", to, Row(rows[from], -1))
	}, more)
}
