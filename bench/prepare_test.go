package bench

import (
	"testing"

	"example.com/ffcheck/spec"
)

func TestEvaluatorsShareAGateOnlyIfTheyDeclareTheSameArithmetic(t *testing.T) {
	p, r := newPreparer(Config{}), layered("small", spec.Tanh, 2, 2, 1)
	gateFor := func(change func(*spec.Info)) *gate {
		s := new(session)
		s.Info = spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float32, Activations: spec.ActivationNames()}
		change(&s.Info)
		f := p.fit(t.Context(), r, s)
		if f.err != nil {
			t.Fatal(f.err)
		}
		return f.gate
	}
	plain := gateFor(func(*spec.Info) {})
	if gateFor(func(i *spec.Info) { i.Name = "another" }) != plain {
		t.Error("a name has a gate of its own")
	}
	for name, change := range map[string]func(*spec.Info){
		"folds":            func(i *spec.Info) { i.Folds = true },
		"precision":        func(i *spec.Info) { i.Precision = spec.Float64 },
		"activation_error": func(i *spec.Info) { i.ActivationError = map[string]float64{spec.Tanh: 1e-5} },
		"sum":              func(i *spec.Info) { i.Limits.Sum = 1000 },
	} {
		if gateFor(change) == plain {
			t.Errorf("%s makes no difference", name)
		}
	}
}
