package props

import (
	"testing"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestDepartureComparesWhatTheIntegersStandFor(t *testing.T) {
	layer := func(a, b float64) spec.Layer {
		return spec.Layer{Weights: [][]float64{{a}, {b}}, Biases: []float64{0, 0}, Activation: spec.Named(spec.Identity)}
	}
	half := spec.Quantization{Scale: 0.5, ZeroPoint: 3}
	narrow := &spec.Quantized{Type: spec.Int8, Input: half, Layers: []spec.QuantizedLayer{{Layer: layer(1, 1), WeightScales: []float32{1}, Output: half}}}
	original, rows := Original{Network: spec.Layers{layer(1, 1.25)}}, [][]float64{{1}, {7}}
	// The rows stand for -1 and 2. At 2 the original prefers the second class, and the narrow network ties.
	want := result.Departure{Largest: 0.5, Row: 2, Output: 2, Rows: 2, Labels: 2, LabelsAgree: 1}
	if got, err := departure(original, narrow, rows); err != nil || *got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	original.Inputs, want.Largest = [][]float64{{-1}, {2.125}}, 0.65625
	if got, err := departure(original, narrow, rows); err != nil || *got != want {
		t.Errorf("with the rows before quantising: got %+v, %v", got, err)
	}
}
