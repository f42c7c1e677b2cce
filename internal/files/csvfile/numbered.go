package csvfile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// numbering holds the evidence on a first line of 0,1,2,...: pandas's default header, or else a row.
type numbering struct {
	found bool
	// indexed says that the header starts with an empty cell, above a column of labels.
	indexed bool
	// integers says that a later cell has no decimal mark and no exponent. pandas gives every float one.
	integers bool
}

func (r record) countsUp() bool {
	for i, cell := range r.cells[r.start:r.end] {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// belowNumbering notes a record below a numbered line, and returns it without its label.
func (t *table) belowNumbering(r record) record {
	n := &t.numbering
	if len(t.rows) == 1 && t.first.start == 1 && r.start == 0 {
		n.indexed = true
	}
	if n.indexed {
		r.start, r.end = 1, max(r.end, min(len(r.cells), t.first.end))
	}
	n.integers = n.integers || slices.ContainsFunc(r.cells[r.start:r.end], func(cell string) bool { return !strings.ContainsAny(cell, ".,eE") })
	return r
}

// withoutNumbering returns the rows, and says what became of a numbered line.
func (t *table) withoutNumbering() (rows [][]float64, notice string) {
	n, width := t.numbering, len(t.rows[0])
	if !n.found || len(t.rows) == 1 {
		return t.rows, ""
	}
	isWhole := func(x float64) bool { return x == math.Trunc(x) }
	taken := fmt.Sprintf("line %d numbers the columns, and is taken for ", t.first.line)
	switch next := t.rows[1]; {
	case n.indexed:
		return t.rows[1:], taken + "pandas's header, and the first column for its index"
	// The longer it is, the less likely it is a row, unless the next goes on counting.
	case width >= 2 && !n.integers, width >= 4 && !slices.ContainsFunc(next, isWhole), width >= 8 && next[0] != float64(width):
		return t.rows[1:], taken + "a header: if it is a row, write its first cell as +0"
	case width >= 2 || !n.integers:
		return t.rows, taken + "a row: if it is a header, remove it"
	}
	return t.rows, ""
}
