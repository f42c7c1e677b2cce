package model

import (
	"testing"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/spec"
)

func TestANarrowConversionKeepsItsTails(t *testing.T) {
	softmax, log := onnx.Tail{Operator: "Softmax", Head: spec.Softmax}, onnx.Tail{Operator: "LogSoftmax", Head: spec.LogSoftmax}
	labels := func(table ...float64) onnx.Tail { return onnx.Tail{Operator: "ArgMax", Labels: table} }
	for name, c := range map[string]struct {
		source, narrow []onnx.Tail
		same           bool
	}{
		"in another order":         {[]onnx.Tail{softmax, labels(1, 2)}, []onnx.Tail{labels(1, 2), softmax}, true},
		"quantised":                {[]onnx.Tail{softmax}, []onnx.Tail{{Operator: "QLinearSoftmax", Head: spec.Softmax}}, true},
		"only the logits of two":   {[]onnx.Tail{{Operator: "Softmax", Head: spec.Softmax, BesideLogits: true}}, nil, true},
		"labels that are left off": {[]onnx.Tail{labels(1, 2)}, []onnx.Tail{labels()}, true},
		"lost":                     {[]onnx.Tail{softmax}, nil, false},
		"gained":                   {nil, []onnx.Tail{softmax}, false},
		"another head":             {[]onnx.Tail{softmax}, []onnx.Tail{log}, false},
		"along another axis":       {[]onnx.Tail{softmax}, []onnx.Tail{{Operator: "Softmax"}}, false},
		"other labels":             {[]onnx.Tail{labels(1, 2)}, []onnx.Tail{labels(2, 1)}, false},
	} {
		if err := (&Model{Tails: c.source}).wantSameTails(&onnx.Imported{Tails: c.narrow}); (err == nil) != c.same {
			t.Errorf("%s: %v", name, err)
		}
	}
}
