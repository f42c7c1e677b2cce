package spec

import (
	"io"
	"regexp"

	"example.com/ffcheck/internal/files/csvfile"
	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/files/limit"
)

var startsAsJSON = regexp.MustCompile(`^\s*(\{|\[\s*([\[\]\d"{-]|$))`)

// ReadInputs reads an inputs file: a JSON array of rows, or CSV with one row for each input vector.
// There is at least one row, all rows have one length, and every number is finite.
// An error names the place and the cause.
//
// CSV may be separated by commas, semicolons, tabs, bars or spaces, and may have decimal commas, empty rows,
// a header and a title above it. A line such as 1,5 is two numbers.
func ReadInputs(r io.Reader) ([][]float64, error) {
	text, err := limit.ReadText(r, limit.FileBytes)
	if err != nil {
		return nil, err
	}
	if startsAsJSON.Match(text) {
		return jsonfile.Parse(text, false, readEvenInputs)
	}
	return csvfile.Rows(string(text))
}

// readEvenInputs reads rows that all have one length, which is not zero.
func readEvenInputs(r *jsonfile.Reader) [][]float64 {
	width := 0
	return readBatch(r, func(r *jsonfile.Reader) []float64 {
		at, row := r.Position(), readInputRow(r)
		if width == 0 {
			width = len(row)
		}
		if len(row) == 0 {
			r.FailAt(at, "the row is empty")
		} else if len(row) != width {
			r.FailAt(at, "the row has length %d, but the first has length %d", len(row), width)
		}
		return row
	})
}
