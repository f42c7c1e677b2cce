package props_test

import (
	"sync/atomic"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestEntriesWithOppositeNeedsLeaveTheNextItsTurn(t *testing.T) {
	const rareWeight = 12345
	info := spec.Info{Activations: []string{spec.Identity, spec.Sin}, Limits: spec.Limits{Width: 4, Depth: 1, Batch: 2}}
	var calls atomic.Int64
	open := spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		calls.Add(1)
		y, err := reference.Layers(ls, x)
		if err == nil && (ls[0].Activation.Name == spec.Sin || ls[0].Weights[0][0] == rareWeight) {
			y[0] = 1e9
		}
		return y, err
	})
	entry := func(need, activation string, bias float64) result.Known {
		network := spec.Layers{{Weights: [][]float64{{rareWeight}}, Biases: []float64{bias}, Activation: spec.Named(activation)}}
		return result.Known{
			Name: need, Symptom: result.WrongValue, Needs: []result.Need{{Feature: need}},
			Case: spec.Case{Property: "value/layers", Network: network, Inputs: [][]float64{{1}}},
		}
	}
	effort := func(known ...result.Known) int64 {
		calls.Store(0)
		if r := check(t, props.Config{Run: []string{"value/activation/sin"}, Cases: 20, Known: known, Jobs: 1}, open); r.ExitStatus() != 0 {
			t.Errorf("the status is %d, with %v", r.ExitStatus(), r.Findings)
		}
		return calls.Load()
	}
	bias, noBias, sin := entry("bias", spec.Identity, 1), entry("zero-bias", spec.Identity, 0), entry("sin", spec.Sin, 1)
	// Without its turn, each case is investigated afresh, for which a slow evaluator has no time.
	if first, last := effort(sin, bias, noBias), effort(bias, noBias, sin); last > 2*first {
		t.Errorf("%d calls if the right entry is the last, and %d if it is the first", last, first)
	}
}
