package props

import (
	"math"
	"slices"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// An Original is the network that a converter made a narrower one of.
type Original struct {
	Network spec.Network
	// Inputs are the Model's, before they were rounded or quantised.
	Inputs [][]float64
	// InputFor returns its row for a generated one. If it is nil, that is what the generated row stands for.
	InputFor func(row []float64) []float64
}

// departure compares the definition's values of two networks. It says what the conversion cost, and judges nothing.
func departure(original Original, narrow spec.Network, rows [][]float64) (*result.Departure, error) {
	d := &result.Departure{Rows: len(rows), Row: 1, Output: 1}
	q, quantized := narrow.(*spec.Quantized)
	for i, x := range rows {
		got, err := reference.Eval(narrow, x)
		if err != nil {
			return nil, err
		}
		if quantized {
			got = q.InputOf(q.Depth()).Reals(got)
		}
		switch {
		case i < len(original.Inputs):
			x = original.Inputs[i]
		case original.InputFor != nil:
			x = original.InputFor(x)
		case quantized:
			x = q.Input.Reals(x)
		}
		want, err := reference.Eval(original.Network, x)
		if err != nil {
			return nil, err
		}
		for k := range want {
			if size := math.Abs(got[k] - want[k]); size > d.Largest {
				d.Largest, d.Row, d.Output = min(size, math.MaxFloat64), i+1, k+1
			}
		}
		if len(want) > 1 {
			if d.Labels++; slices.Index(got, slices.Max(got)) == slices.Index(want, slices.Max(want)) {
				d.LabelsAgree++
			}
		}
	}
	return d, nil
}
