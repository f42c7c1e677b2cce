package model

import (
	"fmt"
	"math"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Quantize returns rows of the model's file as its network takes them.
// They differ if the network is quantised and the file takes real numbers.
func (m *Model) Quantize(rows [][]float64) ([][]float64, error) {
	q, quantized := m.Network.(*spec.Quantized)
	if !quantized || len(rows) == 0 {
		return rows, nil
	}
	rows, clamped := edit.CloneRows(rows), 0
	for i, row := range rows {
		for k, x := range row {
			if m.realInputs != nil { // it divides in float32, as QuantizeLinear does
				x = x*m.realInputs[k].Scale + m.realInputs[k].Shift
				x = math.RoundToEven(float64(float32(x)/q.Input.Scale)) + float64(q.Input.ZeroPoint)
				x = min(max(x, -math.MaxInt32), math.MaxInt32)
			}
			switch row[k] = q.Type.Round(x); {
			case row[k] == x:
			case m.realInputs != nil && !math.IsNaN(x):
				clamped++
			default:
				return nil, fmt.Errorf("input %d of row %d is %v, but the network takes integers of the type %s", k+1, i+1, x, q.Type)
			}
		}
	}
	if m.realInputs != nil {
		m.Notices = append(m.Notices, fmt.Sprintf("quantised the inputs to %s, with the scale %v and zero point %d; %d were clamped",
			q.Type, q.Input.Scale, q.Input.ZeroPoint, clamped))
	}
	return rows, nil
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
