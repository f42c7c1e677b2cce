package props_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

func TestAnAutoencoderHasTiedWeights(t *testing.T) {
	open := hooked{info: &layersOnly, load: func(m spec.Model) error {
		ls := m.Network.(spec.Layers)
		widths := ls.Widths()
		tied := len(ls) == 2 && widths[0] == widths[2] && widths[0] > widths[1] && widths[1] > 4
		for i := 0; tied && i < widths[0]*widths[1]; i++ {
			tied = ls[0].Weights[i%widths[1]][i/widths[1]] == ls[1].Weights[i/widths[1]][i%widths[1]]
		}
		if tied {
			return errors.New("tied")
		}
		return nil
	}}.open
	if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
		t.Error("not found")
	}
}

func TestShortCutsAtLoadAreTriedInWideLayers(t *testing.T) {
	t.Parallel()
	nonzeros := func(rows ...[]float64) (count int) {
		return len(slices.DeleteFunc(slices.Concat(rows...), func(x float64) bool { return x == 0 }))
	}
	unmet := map[string]func(l spec.Layer, inputs, n int) bool{
		"many weights of a pruned layer": func(l spec.Layer, inputs, n int) bool {
			kept := nonzeros(l.Weights...)
			return kept > math.MaxUint16 && 5*kept < inputs*n
		},
		"a long row of a sparse layer": func(l spec.Layer, inputs, n int) bool {
			return 20*nonzeros(l.Weights...) < inputs*n && slices.ContainsFunc(l.Weights, func(row []float64) bool { return nonzeros(row) > 255 })
		},
		"an empty tile": func(l spec.Layer, _, n int) bool {
			return n >= 32 && n%16 == 0 && nonzeros(l.Weights[16:32]...) == 0 && nonzeros(l.Biases[16:32]) > 0
		},
		"a bias in the tail": func(l spec.Layer, _, n int) bool { return n > 128 && nonzeros(l.Biases) == 1 && l.Biases[n-1] != 0 },
		"equal biases": func(l spec.Layer, _, n int) bool {
			return n >= 32 && slices.Min(l.Biases) == slices.Max(l.Biases) && l.Biases[0] != 0
		},
	}
	check(t, props.Config{Run: []string{"value/large"}, Jobs: 1}, hooked{info: &layersOnly, load: func(m spec.Model) error {
		for _, l := range m.Network.(spec.Layers) {
			maps.DeleteFunc(unmet, func(_ string, takesShortCut func(spec.Layer, int, int) bool) bool {
				return takesShortCut(l, len(l.Weights[0]), len(l.Weights))
			})
		}
		return nil
	}}.open)
	for name := range unmet {
		t.Errorf("%s: not met", name)
	}
}

func TestAGraphHasManyAlphas(t *testing.T) {
	open := spec.GraphFunc(spec.Info{Activations: []string{spec.LeakyReLU}}, func(g *spec.Graph, x []float64) ([]float64, error) {
		const tableSize = 64
		g, table := g.Clone().Graph(), []float64{}
		for v := range g.Vertices {
			alpha := &g.Vertices[v].Activation.Alpha
			if !slices.Contains(table, *alpha) {
				table = append(table, *alpha)
			}
			*alpha = table[slices.Index(table, *alpha)%tableSize]
		}
		return reference.Eval(g, x)
	})
	if !finds(t, props.Config{Run: []string{"value/large"}, Cases: 150}, open) {
		t.Error("not found")
	}
}

func TestVerticesThatDifferOnlyInAlphaAreTried(t *testing.T) {
	info := spec.Info{Forms: []spec.Form{spec.FormGraph}, Precision: spec.Float64, Activations: []string{spec.LeakyReLU}}
	open := hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) (err error) {
		g, keys, first := m.Network.Clone().Graph(), map[string]string{}, map[string]spec.Activation{}
		slices.SortFunc(g.Edges, func(a, b spec.Edge) int { return strings.Compare(a.From, b.From) }) // they may come in any order
		for _, e := range g.Edges[:min(len(g.Edges), 100)] {
			keys[e.To] += fmt.Sprint(e.From, e.Weight, ";")
		}
		for v, vertex := range g.Vertices {
			if key := fmt.Sprint(keys[vertex.ID], vertex.Bias); strings.Count(key, ";") == 8 {
				first[key] = cmp.Or(first[key], vertex.Activation)
				g.Vertices[v].Activation = first[key]
			}
		}
		y[0], err = reference.Eval(g, x[0])
		return err
	}}.open
	if !finds(t, props.Config{Run: []string{"value/large"}, Cases: 150}, open) {
		t.Error("not found")
	}
}

func TestWideLayersMeetEachKindOfRowAndUnit(t *testing.T) {
	t.Parallel()
	only := func(row []float64, values ...float64) bool {
		return slices.Equal(slices.Compact(slices.Sorted(slices.Values(row))), values)
	}
	largest := func(row []float64) float64 { return max(slices.Max(row), -slices.Min(row)) }
	for name, takesShortCut := range map[string]func(x, weights []float64) bool{
		"bits":         func(x, _ []float64) bool { return only(x, 0, 1) },
		"signs":        func(x, _ []float64) bool { return only(x, -1, 1) },
		"level":        func(x, _ []float64) bool { return only(x, 1) },
		"tiny weights": func(x, weights []float64) bool { return largest(weights) < 1e-12 && largest(x) > 1e12 },
	} {
		open := hooked{info: &layersOnly, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
			if len(x[0]) > 256 && len(y[0]) > 32 && takesShortCut(x[0], m.Network.(spec.Layers)[0].Weights[0]) {
				y[0][0]++
			}
			return nil
		}}.open
		if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestAWeakKeyOrAShortCutIsTriedInGradientsAndInt8(t *testing.T) {
	t.Parallel()
	// confusing meets a network that differs from the one before only in what forget takes out.
	confusing := func(forget func(spec.Network)) func(spec.Model) bool {
		var last, lastKey spec.Network
		return func(m spec.Model) bool {
			key := m.Network.Clone()
			forget(key)
			defer func() { last, lastKey = m.Network.Clone(), key }()
			return reflect.DeepEqual(key, lastKey) && !reflect.DeepEqual(m.Network, last)
		}
	}
	for _, c := range []struct {
		property string
		open     spec.Factory
		meets    func(spec.Model) bool
	}{
		{"gradient/state", gonum.Open, confusing(func(n spec.Network) {
			slices.SortFunc(n.Graph().Edges, func(a, b spec.Edge) int { return cmp.Compare(a.From+" "+a.To, b.From+" "+b.To) })
		})},
		{"state/interleave", reference.OpenQuantized(spec.Int8), confusing(func(n spec.Network) { n.(*spec.Quantized).Input.Scale = 0 })},
		{"gradient/layers", gonum.Open, func(m spec.Model) bool {
			ls := m.Network.(spec.Layers)
			weights := slices.Concat(ls[len(ls)-1].Weights...)
			return len(weights) > 1000 && slices.Min(weights) == 0 && slices.Max(weights) == 0
		}},
		{"value/layers", reference.OpenQuantized(spec.Int8), func(m spec.Model) bool {
			ls := m.Network.(*spec.Quantized).Integers()
			l := ls[len(ls)-1]
			return len(l.Biases) > 8 && reflect.DeepEqual(l, edit.PassThrough(len(l.Biases), l.Activation))
		}},
	} {
		met := false
		check(t, props.Config{Run: []string{c.property}, Jobs: 1}, func(ctx context.Context) (spec.Evaluator, error) {
			e, err := c.open(ctx)
			return watched{e, func(m spec.Model) { met = met || m.Network.Validate() == nil && c.meets(m) }}, err
		})
		if !met {
			t.Errorf("%s has no such case", c.property)
		}
	}
}

type watched struct {
	spec.Evaluator
	see func(spec.Model)
}

func (w watched) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	w.see(m)
	return w.Evaluator.Load(ctx, m)
}

func TestLongListsOfAGraphAreReadWhole(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(g *spec.Graph){
		"an alpha's index has a byte": func(g *spec.Graph) {
			var table []spec.Activation
			for i, v := range g.Vertices {
				if v.Activation.HasAlpha() && !slices.ContainsFunc(table, func(a spec.Activation) bool { return a.Alpha == v.Activation.Alpha }) {
					table = append(table, v.Activation)
					g.Vertices[i].Activation = table[uint8(len(table)-1)]
				}
			}
		},
		"a run of sources is told by its ends": func(g *spec.Graph) {
			x, into := edit.NewIndex(g), map[string][]*spec.Edge{}
			for i, e := range g.Edges {
				into[e.To] = append(into[e.To], &g.Edges[i])
			}
			for _, edges := range into {
				if first := x.Position[edges[0].From]; len(edges) >= 64 && x.Position[edges[len(edges)-1].From] == first+len(edges)-1 {
					for k, e := range edges {
						e.From = g.Vertices[first+k].ID
					}
				}
			}
		},
	} {
		info := spec.Info{Activations: []string{spec.Identity, spec.LeakyReLU}, Limits: spec.Limits{Width: 260, Depth: 1, Batch: 1}}
		open := spec.GraphFunc(info, func(g *spec.Graph, x []float64) ([]float64, error) {
			g = g.Clone().Graph()
			spoil(g)
			return reference.Graph(g, x)
		})
		for seed := range uint64(3) {
			if !finds(t, props.Config{Run: []string{"value/large"}, Seed: seed}, open) {
				t.Errorf("%s: not found on seed %d", name, seed)
			}
		}
	}
}
