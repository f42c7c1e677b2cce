package model

import (
	"fmt"
	"math"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/spec"
)

// Quantize returns rows of the model's file as its network takes them.
// They differ if the network is quantised and the file takes real numbers.
func (m *Model) Quantize(rows [][]float64) [][]float64 {
	q, quantized := m.Network.(*spec.Quantized)
	if !quantized || m.realInputs == nil || len(rows) == 0 {
		return rows
	}
	rows, clamped := edit.CloneRows(rows), 0
	least, most := arithmetic.Of(q.Type).Ends()
	for _, row := range rows {
		for k, x := range row {
			scaled := float32(x*m.realInputs[k].Scale + m.realInputs[k].Shift)
			steps := math.RoundToEven(float64(scaled/q.Input.Scale)) + float64(q.Input.ZeroPoint) // QuantizeLinear divides in float32
			if row[k] = min(max(steps, least), most); row[k] != steps {
				clamped++
			}
		}
	}
	notice := fmt.Sprintf("quantised the inputs to %s, with the scale %v and zero point %d", q.Type, q.Input.Scale, q.Input.ZeroPoint)
	if clamped > 0 {
		notice += ", which clamped " + describe.Count(clamped, "number")
	}
	m.Notices = append(m.Notices, notice)
	return rows
}

// Dequantize returns the row of the model's file that a row of its network stands for.
func (m *Model) Dequantize(row []float64) []float64 {
	q, quantized := m.Network.(*spec.Quantized)
	if !quantized || m.realInputs == nil {
		return row
	}
	row = q.Input.Reals(row)
	for k, s := range m.realInputs {
		row[k] = (row[k] - s.Shift) / s.Scale
	}
	return row
}
