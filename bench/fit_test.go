package bench

import (
	"errors"
	"testing"

	"example.com/ffcheck/spec"
)

func TestAMixedFileKeepsItsWideWeights(t *testing.T) {
	info := spec.Info{Forms: []spec.Form{spec.FormONNX}, Precision: spec.Float32, Activations: spec.ActivationNames()}
	for want, heldBack := range map[float64]error{0.1: nil, spec.Float32.Round(0.1): errors.New("it has another opset")} {
		r := &recipe{
			own: spec.Layers{{Weights: [][]float64{{0.1}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}, folds: true,
			file: func(spec.Info) (*spec.ONNXFile, error) { return &spec.ONNXFile{}, heldBack },
		}
		if m, _, err := r.fit(info); err != nil || m.Network.Theta()[0] != want {
			t.Errorf("%+v, %v: want the weight %v", m, err, want)
		}
	}
}
