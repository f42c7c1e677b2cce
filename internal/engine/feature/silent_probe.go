package feature

import (
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// skipsSilent finds a bug that strikes a silent neuron in any layer, though it gets the same sum right if one source has a signal.
func skipsSilent(x *Probe) (need Need, found bool) {
	need.Feature = zeroSourcesName
	if trial.Fatal(x.Symptom) || !SurveyOf(x.Plan).Has(need) {
		return need, false
	}
	own, input := spec.Vertex{Bias: 1, Activation: edit.Usual(x.Plan.Rules.Info.Activations[0], x.Plan.Rules.Info)}, 1.0 // for a quantised network
	if all := silentSources.in(x.Plan); len(all) > 0 {
		own, input = all[0].vertex, signal
	}
	silenced := neuronOf(own.Activation, own.Bias, 1)
	hidden := func(a spec.Activation) bool {
		return x.Fails(x.layers(spec.Layers{neuronOf(a, 0, 0), silenced}, input))
	}
	found = !x.OutOfTime() && x.Fails(x.layers(spec.Layers{silenced}, 0)) &&
		x.Passes(x.layers(spec.Layers{neuronOf(own.Activation, own.Bias, 1, 0)}, 0, input)) && x.activationsWhere(hidden) > 0
	return need, found && x.Passes(Remove(x.Plan, need))
}

// skipsZeros finds a backward pass that goes wrong at a 0 in any layer, under more than one activation.
func skipsZeros(x *Probe) (need Need, found bool) {
	need.Feature = zeroSumName
	if x.Symptom != result.WrongGradient || !SurveyOf(x.Plan).Has(need) {
		return need, false
	}
	onlyAtZero := func(a spec.Activation) bool {
		alone, deep := spec.Layers{neuronOf(a, 0, 1)}, spec.Layers{neuronOf(a, -signal, 1), neuronOf(a, signal, 1)}
		return x.Fails(x.layers(alone, 0)) && x.Fails(x.layers(deep, signal)) && x.Passes(x.layers(alone, signal)) && x.Passes(x.layers(deep, 1.5*signal))
	}
	return need, x.activationsWhere(onlyAtZero) > 1 && x.Passes(Remove(x.Plan, need))
}

// activationsWhere counts the declared ones that pass the test, while there is time.
func (x *Probe) activationsWhere(test func(spec.Activation) bool) (count int) {
	for _, name := range x.Plan.Rules.Info.Activations {
		if !x.OutOfTime() && test(edit.Usual(name, x.Plan.Rules.Info)) {
			count++
		}
	}
	return count
}

func neuronOf(a spec.Activation, bias float64, weights ...float64) spec.Layer {
	return spec.Layer{Weights: [][]float64{weights}, Biases: []float64{bias}, Activation: a}
}

// layers returns a plan that applies them to one row, as a network of the case's kind, or nil.
func (x *Probe) layers(ls spec.Layers, row ...float64) *trial.Plan {
	c := x.Plan.Case
	if q, quantized := c.Network.(*spec.Quantized); quantized {
		c.Network = edit.Quantize(ls, q.Type)
	} else {
		c.Network, _ = edit.InForm(ls, c.Form)
	}
	return x.Plan.Edited(edit.WithCalls(c, []spec.Call{{Inputs: [][]float64{row}}}))
}
