package props_test

import (
	"slices"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// withTape stops the backward pass after so many layers.
func withTape(info spec.Info, layers int) spec.Factory {
	return losingInputGradients(info, func(widths []int) bool { return len(widths)-1 > layers })
}

func losingInputGradients(info spec.Info, when func(widths []int) bool) spec.Factory {
	return spec.GradientFunc(info, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
		theta, inputs, err := referenceGradient(ls, x, cotangent)
		if when(ls.Widths()) {
			clear(inputs)
		}
		return theta, inputs, err
	})
}

func TestAGradientGetsThroughADeepNetworkOfAnyActivation(t *testing.T) {
	t.Parallel()
	for _, name := range slices.DeleteFunc(spec.AllActivationNames(), func(name string) bool { return name == spec.Step }) {
		info := spec.Info{Forms: []spec.Form{spec.FormMLP}, Precision: spec.Float32, Activations: []string{name}, Limits: spec.Limits{Width: 2, Batch: 1, Depth: 300}}
		for layers, want := range map[int]bool{64: true, 256: true, 300: false} {
			if finds(t, props.Config{Run: []string{"gradient/large"}}, withTape(info, layers)) != want {
				t.Errorf("%s, with a tape of %d layers: found is not %v", name, layers, want)
			}
		}
	}
}

func TestAGradientGetsThroughTheDeepestNetwork(t *testing.T) {
	t.Parallel()
	info := spec.Info{Precision: spec.Float32, Activations: []string{spec.Identity, spec.Tanh}, Limits: spec.Limits{Width: 3, Batch: 1}}
	for seed := range uint64(4) {
		if !finds(t, props.Config{Run: []string{"gradient/large"}, Seed: seed}, withTape(info, 2048)) {
			t.Errorf("seed %d: not found", seed)
		}
	}
}

func TestAWrongValueGetsThroughADeepGraphOfSaturatingActivations(t *testing.T) {
	t.Parallel()
	for _, name := range []string{spec.Sigmoid, spec.Tanh, spec.Step} {
		for levels, want := range map[int]bool{100: true, 1000: true, 1 << 20: false} {
			info := spec.Info{Precision: spec.Float32, Activations: []string{name}, Limits: spec.Limits{Width: 2, Batch: 1}}
			open := spec.GraphFunc(info, func(g *spec.Graph, x []float64) ([]float64, error) {
				if g.Validate() == nil { // a guard against recursion gives 0 for what lies deeper
					g = g.Clone().(*spec.Graph)
					index := edit.NewIndex(g)
					level, edges := index.Levels(), g.Edges
					cut := slices.Max(level) - levels
					for i, e := range edges {
						if cut > 0 && level[index.Position[e.From]] == cut {
							edges[i].Weight = 0
						}
					}
				}
				y, err := reference.Graph(g, x)
				spec.Float32.RoundRows([][]float64{y})
				return y, err
			})
			if finds(t, props.Config{Run: []string{"value/large"}}, open) != want {
				t.Errorf("%s, past %d levels: found is not %v", name, levels, want)
			}
		}
	}
}

func TestAnMLPWithoutAHiddenActivationGetsNoChain(t *testing.T) {
	info := spec.Info{Forms: []spec.Form{spec.FormMLP}, Activations: []string{spec.Tanh}, Limits: spec.Limits{Width: 2, Batch: 1}}
	if finds(t, props.Config{Run: []string{"value/large", "gradient/large"}, Without: []string{spec.Tanh}}, withTape(info, 1)) {
		t.Error("a network has a hidden layer")
	}
}
