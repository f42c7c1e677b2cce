package model

import (
	"path/filepath"
	"slices"
	"testing"

	"example.com/ffcheck/spec"
)

// mixed casts a float input to double, multiplies it by 0.1, and casts the product back.
const mixed = "testdata/mixed.onnx"

func TestAMixedModelKeepsItsFloat64Weights(t *testing.T) {
	weightIn := func(path string, judgedAt spec.Precision) float64 {
		m, err := Read(path)
		if err != nil {
			t.Fatal(err)
		}
		rows := [][]float64{{0.3}}
		if err := m.Round(judgedAt, rows); err != nil || !slices.Equal(rows[0], []float64{judgedAt.Round(0.3)}) {
			t.Fatal(rows, err)
		}
		return m.Network.Theta()[0]
	}
	if got := weightIn(mixed, spec.Float32); got != 0.1 {
		t.Errorf("it is judged with the weight %v", got)
	}
	for p, want := range map[spec.Precision]float64{"": 0.1, spec.Float32: spec.Float32.Round(0.1)} {
		out := filepath.Join(t.TempDir(), "out.onnx")
		if _, err := Convert(mixed, out, p); err != nil {
			t.Fatal(err)
		}
		if got := weightIn(out, spec.Float64); got != want {
			t.Errorf("converted at %q, it has the weight %v", p, got)
		}
	}
}
