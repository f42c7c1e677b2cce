package props_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestLimitsThatLeaveRoomKeepAPropertyApplicable(t *testing.T) {
	for _, limits := range []spec.Limits{{WidthMultiple: 4}, {WidthMultiple: 3, Width: 3}, {MinDepth: 2, Depth: 4}, {MinDepth: 5}} {
		open := spec.GraphFunc(spec.Info{Limits: limits}, reference.Graph)
		for _, p := range check(t, props.Config{Run: []string{"reject", "compose"}, Cases: 10}, open).Properties {
			if p.Status != result.Pass && p.Name != "reject/malformed/shape" {
				t.Errorf("%+v: %s is %s: %s", limits, p.Name, p.Status, p.Reason)
			}
		}
	}
}

func TestTheFrontOfAnMLPMayBeOneLayerShortOfTheLeastDepth(t *testing.T) {
	open := spec.LayersFunc(spec.Info{Forms: []spec.Form{spec.FormMLP}, Limits: spec.Limits{MinDepth: 2, Depth: 3}}, reference.Layers)
	if p := check(t, props.Config{Run: []string{"compose/layers"}, Cases: 10}, open).Properties[0]; p.Status != result.Pass {
		t.Errorf("%s: %s", p.Status, p.Reason)
	}
}

func TestAnAcceptedCycleIsFoundUnderAWidthMultiple(t *testing.T) {
	open := spec.GraphFunc(spec.Info{Limits: spec.Limits{WidthMultiple: 4}}, func(g *spec.Graph, x []float64) ([]float64, error) {
		if invalid, ok := errors.AsType[*spec.InvalidError](g.Validate()); ok && invalid.Has(spec.Cycle) {
			return make([]float64, len(g.Outputs)), nil
		}
		return reference.Graph(g, x)
	})
	f := only(t, check(t, props.Config{Run: []string{"reject/cycle"}, Cases: 40}, open))
	if f.Symptom != result.Accepted || len(f.Needs) != 1 || f.Needs[0].Text != "a cycle" {
		t.Errorf("got:\n%s", f)
	}
}

func TestLargeLogitsGetPastAnyHiddenLayer(t *testing.T) {
	t.Parallel()
	for name, strains := range map[string]func([]float64) bool{
		"all far below 0":     func(y []float64) bool { return len(y) > 8 && slices.Max(y) < -750 },
		"the last far ahead":  func(y []float64) bool { return len(y) > 8 && y[len(y)-1] > slices.Max(y[:len(y)-1])+710 },
		"the first far ahead": func(y []float64) bool { return len(y) > 64 && y[0] > slices.Max(y[1:])+710 },
	} {
		for _, hidden := range []string{spec.Sigmoid, spec.ReLU, spec.Softplus, spec.ELU} {
			info := spec.Info{Forms: []spec.Form{spec.FormMLP}, Precision: spec.Float64, Activations: []string{hidden}, Heads: []spec.Head{spec.Softmax}, Limits: spec.Limits{MinDepth: 2}}
			if !finds(t, props.Config{Run: []string{"value/head"}}, wrongAtLogits(info, strains)) {
				t.Errorf("%s, after %s: not found", name, hidden)
			}
		}
	}
}

func wrongAtLogits(info spec.Info, strains func([]float64) bool) spec.Factory {
	return hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
		for i := range x {
			if logits, _ := reference.Layers(m.Network.(spec.Layers), x[i]); m.Head != "" && strains(logits) {
				y[i][0] = math.NaN()
			}
		}
		return nil
	}}.open
}

func TestADeepGraphComesInAWrongOrder(t *testing.T) {
	open := spec.GraphFunc(spec.Info{}, func(g *spec.Graph, x []float64) ([]float64, error) {
		index, sweeps := edit.NewIndex(g), make([]int, len(g.Vertices)) // in the given order, until a vertex has its value
		for _, v := range index.Sorted(func([]int) int { return 0 }) {
			for _, u := range index.Sources[v] {
				if sweeps[v] = max(sweeps[v], sweeps[u]); u > v {
					sweeps[v] = max(sweeps[v], sweeps[u]+1)
				}
			}
		}
		if slices.Max(sweeps) > 100 {
			return make([]float64, len(g.Outputs)), nil
		}
		return reference.Graph(g, x)
	})
	if !finds(t, props.Config{Run: []string{"reject/order"}}, open) {
		t.Error("not found")
	}
}

func TestLogitsTakeTheWholeOfALimitOnSums(t *testing.T) {
	t.Parallel()
	for name, strains := range map[string]func([]float64) bool{
		"all near the least": func(y []float64) bool { return len(y) > 8 && slices.Max(y) < -84 },
		"all near the most":  func(y []float64) bool { return len(y) > 8 && slices.Min(y) > 84 },
		"the last far ahead": func(y []float64) bool { return len(y) > 8 && y[len(y)-1] > slices.Max(y[:len(y)-1])+160 },
		"none":               func(y []float64) bool { return max(slices.Max(y), -slices.Min(y)) > 88 },
	} {
		for _, depth := range []int{1, 3} {
			info := spec.Info{Forms: []spec.Form{spec.FormMLP}, Precision: spec.Float64, Activations: []string{spec.Sigmoid, spec.ReLU}, Heads: []spec.Head{spec.Softmax}, Limits: spec.Limits{MinDepth: depth, Sum: 88}}
			if finds(t, props.Config{Run: []string{"value/head"}, Cases: 60}, wrongAtLogits(info, strains)) == (name == "none") {
				t.Errorf("%s, at depth %d: the verdict is wrong", name, depth)
			}
		}
	}
}

func TestAMiddleLayerHasEveryDigitUnderALimitOnSums(t *testing.T) {
	t.Parallel()
	for _, sum := range []float64{4, 60} {
		info := spec.Info{Forms: []spec.Form{spec.FormMLP}, Precision: spec.Float32, Activations: []string{spec.ReLU}, Limits: spec.Limits{Sum: sum, Width: 140, Depth: 4, Batch: 8}}
		open := spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
			if ls = ls.Clone().(spec.Layers); slices.Equal(ls.Widths(), []int{131, 131, 131, 131}) {
				spec.Float16.RoundRows(ls[1].Weights)
			}
			y, err := reference.Layers(ls, x)
			spec.Float32.RoundRows([][]float64{y})
			return y, err
		})
		for seed := range uint64(3) {
			if !finds(t, props.Config{Run: []string{"value/large"}, Seed: seed}, open) {
				t.Errorf("under %v, seed %d: not found", sum, seed)
			}
		}
	}
}
