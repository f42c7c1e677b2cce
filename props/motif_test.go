package props_test

import (
	"slices"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// onlyAdds reports whether a vertex has no bias, and so many sources, all of weight 1.
func onlyAdds(g *spec.Graph, v spec.Vertex, sources int) bool {
	for _, e := range g.Edges {
		if e.To == v.ID && e.Weight != 1 {
			return false
		} else if e.To == v.ID {
			sources--
		}
	}
	return v.Bias == 0 && sources == 0
}

func TestAnOptimiserMustKeepAnOutputThatItFusesInto(t *testing.T) {
	for name, sources := range map[string]int{"an activation": 1, "a residual sum": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			info := spec.Info{Activations: spec.AllActivationNames(), Limits: spec.Limits{Width: 24, Depth: 3, Batch: 6}}
			open := spec.GraphFunc(info, func(g *spec.Graph, row []float64) ([]float64, error) {
				g, x := g.Clone().(*spec.Graph), edit.NewIndex(g)
				for place, v := range x.Outputs {
					readers := slices.DeleteFunc(slices.Clone(g.Edges), func(e spec.Edge) bool { return e.From != g.Vertices[v].ID })
					if len(readers) != 1 || g.Vertices[v].Activation.Name != spec.Identity || len(x.Sources[v]) < 2 {
						continue
					}
					reader := slices.IndexFunc(g.Vertices, func(u spec.Vertex) bool { return u.ID == readers[0].To })
					if g.Vertices[reader].Activation.Name == spec.ReLU && onlyAdds(g, g.Vertices[reader], sources) {
						y, err := reference.Graph(g, row)
						y[place] = max(y[place], 0)
						return y, err
					}
				}
				return reference.Graph(g, row)
			})
			if !finds(t, props.Config{Run: []string{"value/graph"}}, open) {
				t.Error("not found")
			}
		})
	}
}

func isDiagonal(l spec.Layer, scale float64) bool {
	for j, row := range l.Weights {
		if len(row) != len(l.Weights) || l.Biases[j] != 0 || row[j] != scale || slices.ContainsFunc(edit.Cut(row, j, j+1), func(w float64) bool { return w != 0 }) {
			return false
		}
	}
	return true
}

func TestAnOptimiserMeetsEachShortChainOfLayers(t *testing.T) {
	for name, rewrite := range map[string]func(ls spec.Layers){
		"a second activation takes the place of the first": func(ls spec.Layers) {
			if len(ls) == 3 && ls[0].Activation.Name == spec.Identity && isDiagonal(ls[1], 1) && isDiagonal(ls[2], 1) {
				ls[1].Activation = ls[0].Activation
			}
		},
		"a negation moves back through a selu": func(ls spec.Layers) {
			if len(ls) == 2 && len(ls[0].Biases) > 1 && ls[0].Activation.Name == spec.SELU && isDiagonal(ls[1], -1) {
				ls[0].Activation, ls[1].Activation = ls[1].Activation, ls[0].Activation
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			open := spec.LayersFunc(spec.Info{Activations: spec.AllActivationNames()}, func(ls spec.Layers, x []float64) ([]float64, error) {
				ls = ls.Clone().(spec.Layers)
				rewrite(ls)
				return reference.Layers(ls, x)
			})
			if !finds(t, props.Config{Run: []string{"value/layers"}}, open) {
				t.Error("not found")
			}
		})
	}
}
