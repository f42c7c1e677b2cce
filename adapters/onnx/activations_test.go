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
	for name, want := range map[string]int{"tf32": dataFloat, "q8.16": dataFloat, "q9.16": dataDouble, "bfloat16": dataBFloat16, "uint8": dataUint8} {
		if got := carrierOf(arithmetic.Of(name)); got != want {
			t.Errorf("%s travels as %s", name, typeName(got))
		}
	}
}
