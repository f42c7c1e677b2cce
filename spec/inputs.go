package spec

import (
	"io"
	"regexp"
)

var startsAsJSON = regexp.MustCompile(`^\s*(\{|\[\s*([\[\]\d"{-]|$))`)

// ReadInputs reads an inputs file: a JSON array of rows, or CSV with one row for each input vector.
// There is at least one row, all rows have one length, and every number is finite.
// An error names the place and the cause.
//
// CSV may be separated by commas, semicolons, tabs, bars or spaces, and may have decimal commas, empty rows,
// a header and a title above it. A line such as 1,5 is two numbers.
func ReadInputs(r io.Reader) ([][]float64, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	if startsAsJSON.Match(text) {
		return walk(text, false, (*walker).evenInputs)
	}
	return readTable(string(text))
}

// evenInputs reads rows that all have one length, which is not zero.
func (w *walker) evenInputs() [][]float64 {
	width := 0
	return w.batch(func(w *walker) []float64 {
		at, row := w.next(), w.inputRow()
		if width == 0 {
			width = len(row)
		}
		if len(row) == 0 {
			w.failAt(at, "the row is empty")
		} else if len(row) != width {
			w.failAt(at, "the row has length %d, but the first has length %d", len(row), width)
		}
		return row
	})
}
