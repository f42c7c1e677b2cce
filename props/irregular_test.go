package props_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// denseBlocks returns the groups of 16 or more vertices that have the same 16 or more sources.
func denseBlocks(x *edit.Index) (blocks [][]int) {
	groups := map[string][]int{}
	for v, sources := range x.Sources {
		if len(sources) >= 16 && len(sources) < 100 {
			key := fmt.Sprint(slices.Sorted(slices.Values(sources)))
			groups[key] = append(groups[key], v)
		}
	}
	for _, group := range groups {
		if len(group) >= 16 {
			blocks = append(blocks, group)
		}
	}
	return blocks
}

func TestADenseBlockOfAGraphHasAVertexOutOfLine(t *testing.T) {
	for name, spoil := range map[string]func(g *spec.Graph, x *edit.Index, first, v int){
		"activation": func(g *spec.Graph, _ *edit.Index, first, v int) {
			if g.Vertices[v].Activation.Name != g.Vertices[first].Activation.Name {
				g.Vertices[v].Activation = g.Vertices[first].Activation
			}
		},
		"alpha": func(g *spec.Graph, _ *edit.Index, first, v int) {
			if g.Vertices[v].Activation.Name == g.Vertices[first].Activation.Name {
				g.Vertices[v].Activation = g.Vertices[first].Activation
			}
		},
		"output": func(g *spec.Graph, x *edit.Index, first, v int) {
			if x.IsOutput[v] && !x.IsOutput[first] {
				g.Vertices[v].Bias++
			}
		},
		"skip edges": func(g *spec.Graph, x *edit.Index, _, v int) {
			if isInput := func(u int) bool { return x.IsInput[u] }; slices.ContainsFunc(x.Sources[v], isInput) && !isInput(slices.Max(x.Sources[v])) {
				g.Vertices[v].Bias++
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			info := spec.Info{Activations: []string{spec.ReLU, spec.LeakyReLU, spec.Tanh}, Limits: spec.Limits{Width: 80, Depth: 5, Batch: 9}}
			open := spec.GraphFunc(info, func(g *spec.Graph, row []float64) ([]float64, error) {
				g = g.Clone().(*spec.Graph)
				x := edit.NewIndex(g)
				for _, block := range denseBlocks(x) {
					for _, v := range block {
						spoil(g, x, block[0], v)
					}
				}
				return reference.Graph(g, row)
			})
			if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
				t.Error("not found")
			}
		})
	}
}

func TestQuantizedLayersInARowAreAlike(t *testing.T) {
	for name, reuse := range map[string]func(q *spec.Quantized){
		"multiplier": func(q *spec.Quantized) { q.Layers[1].WeightScales[0] *= q.Input.Scale / q.Layers[0].Output.Scale },
		"clamps":     func(q *spec.Quantized) { q.Layers[1].Activation = q.Layers[0].Activation },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			open := spec.QuantizedFunc(spec.Info{Limits: spec.Limits{Width: 8, Depth: 3, Batch: 4}}, func(q *spec.Quantized, x []float64) ([]float64, error) {
				if q = q.Clone().(*spec.Quantized); len(q.Layers) > 1 && q.Layers[0].Output == q.Layers[1].Output && q.Layers[0].WeightScales[0] == q.Layers[1].WeightScales[0] {
					reuse(q)
				}
				return reference.Quantized(q, x)
			})
			if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
				t.Error("not found")
			}
		})
	}
}

func TestQuantizedValuesLieAtEachPowerOfTwoPastTheClamps(t *testing.T) {
	t.Parallel()
	for _, power := range []int{9, 23, 29} {
		for _, sign := range []float64{1, -1} {
			open := spec.QuantizedFunc(spec.Info{Limits: spec.Limits{Width: 5, Depth: 1, Batch: 2}}, func(q *spec.Quantized, x []float64) ([]float64, error) {
				y, err := reference.Quantized(q, x)
				for j := range y {
					l := q.Layers[0]
					if value := sign * l.Biases[j] * float64(q.Input.Scale*l.WeightScales[0]/l.Output.Scale); value > 0 && math.Ilogb(value) == power {
						y[j] = -1 - y[j]
					}
				}
				return y, err
			})
			if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
				t.Errorf("%v times 2^%d was not found", sign, power)
			}
		}
	}
}

func TestAQuantizedSumUsesEveryBitOfAnInt32(t *testing.T) {
	open := spec.QuantizedFunc(spec.Info{Limits: spec.Limits{Width: 5, Depth: 1, Batch: 2}}, func(q *spec.Quantized, x []float64) ([]float64, error) {
		n := edit.Net{Network: q.Clone()}
		n.Numbers(edit.Bias, func(bias *float64) { *bias = min(*bias, 0x1p30) })
		return reference.Quantized(n.Network.(*spec.Quantized), x)
	})
	if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
		t.Error("not found")
	}
}

func TestHalfAStepIsAddedToTheLargestQuantizedSums(t *testing.T) {
	open := spec.QuantizedFunc(spec.Info{Limits: spec.Limits{Width: 5, Depth: 1, Batch: 2}}, func(q *spec.Quantized, x []float64) ([]float64, error) {
		y, err := reference.Quantized(q, x)
		for j := range y {
			l := q.Layers[0]
			mantissa, shift := math.Frexp(float64(q.Input.Scale * l.WeightScales[0] / l.Output.Scale))
			if l.Biases[j]*mantissa+math.Ldexp(0.5, -shift) > math.MaxInt32 {
				y[j] = -1 - y[j]
			}
		}
		return y, err
	})
	if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
		t.Error("not found")
	}
}

func TestAGraphHasCrowdsOfEachOddity(t *testing.T) {
	most := map[string]int{}
	info := spec.Info{Forms: []spec.Form{spec.FormGraph}, Precision: spec.Float64, Activations: []string{spec.Identity}, Limits: spec.Limits{Width: 300, Depth: 2, Batch: 2}}
	check(t, props.Config{Run: []string{"value/large"}, Jobs: 1}, hooked{info: &info, load: func(m spec.Model) error {
		g, sources, readers, counts := m.Network.Graph(), map[string]int{}, map[string]int{}, map[string]int{}
		for _, e := range g.Edges {
			sources[e.To]++
			readers[e.From]++
		}
		for _, v := range g.Vertices {
			switch input := v.Activation.Name == ""; {
			case input && readers[v.ID] == 0:
				counts["unused inputs"]++
			case !input && sources[v.ID] == 0 && readers[v.ID] == 0:
				counts["outputs without sources"]++
			case !input && sources[v.ID] == 0:
				counts["constants"]++
				counts["readers of a constant"] = max(counts["readers of a constant"], readers[v.ID])
			}
		}
		for oddity, count := range counts {
			most[oddity] = max(most[oddity], count)
		}
		return nil
	}}.open)
	for _, oddity := range []string{"unused inputs", "outputs without sources", "constants", "readers of a constant"} {
		if most[oddity] <= 256 {
			t.Errorf("no graph has over %d %s", most[oddity], oddity)
		}
	}
}
