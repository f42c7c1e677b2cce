package feature

import (
	"testing"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

func TestNetworksStayLoadedTogetherOnceTheirEarlierCallsAreOut(t *testing.T) {
	info := spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity}}
	rules := &trial.Rules{Info: info, Standard: judge.Declared(info)}
	n, row := spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}, [][]float64{{1}}
	p, err := rules.Plan(spec.Case{
		Network: n, Form: spec.FormLayers, Others: []spec.OtherNetwork{{Network: n, Form: spec.FormLayers}},
		Steps: []spec.Call{{Inputs: row}, {Network: 1, Inputs: row}}, Inputs: row,
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range []*Feature{earlierRow, calls} {
		if without := Remove(p, f.anyValue()); without == nil || !SurveyOf(without).Has(live.anyValue()) {
			t.Errorf("without %s: got %+v", f.name, without)
		}
	}
}
