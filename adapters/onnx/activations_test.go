package onnx

import (
	"slices"
	"testing"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

func TestEveryActivationAndPrecisionHasASpelling(t *testing.T) {
	var names []string
	for _, s := range activationSpellings {
		if names = append(names, s.activation); s.operator == "" && s.speltOut.operator == "" || s.float32Only && s.speltOut.operator == "" {
			t.Errorf("%s cannot be written at every precision", s.activation)
		}
	}
	if !slices.Equal(names, spec.AllActivationNames()) {
		t.Errorf("got spellings of %v, want %v", names, spec.AllActivationNames())
	}
	for _, name := range arithmetic.Names() {
		if dataTypes[spec.Precision(name)] == 0 {
			t.Errorf("%s has no type", name)
		}
	}
}
