package inputs

import (
	"math"

	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/files/limit"
)

// ReadBatch reads a case's rows. One of the wrong length is part of some cases.
func ReadBatch(r *jsonfile.Reader) [][]float64 { return readRows(r, readRow) }

// readEvenRows reads rows that all have one length, which is not zero.
func readEvenRows(r *jsonfile.Reader) [][]float64 {
	width := 0
	return readRows(r, func(r *jsonfile.Reader) []float64 {
		at, row := r.Position(), readRow(r)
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

func readRows(r *jsonfile.Reader, row func(*jsonfile.Reader) []float64) [][]float64 {
	start, rows := r.Position(), jsonfile.List(r, limit.Vertices, row)
	if len(rows) == 0 {
		r.FailAt(start, "there are no rows")
	}
	return rows
}

func readRow(r *jsonfile.Reader) []float64 {
	return jsonfile.List(r, limit.Edges, func(r *jsonfile.Reader) float64 {
		at, x := r.Position(), r.Real()
		if math.IsNaN(x) || math.IsInf(x, 0) {
			r.FailAt(at, "an input must be a real number")
		}
		return x
	})
}
