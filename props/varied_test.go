package props_test

import (
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

var ofLargeValues = props.Config{Run: []string{"value/large"}, FailFast: true}

func TestAPassOverTheLayersMeetsManyKindsAndIdleNeurons(t *testing.T) {
	t.Parallel()
	idle := func(bias float64) func(spec.Layers) {
		return func(ls spec.Layers) {
			for i, l := range ls[:len(ls)-1] {
				for j, row := range l.Weights {
					if len(l.Weights) >= 64 && len(row) > 1 && l.Activation.Name == spec.Softplus && l.Biases[j] == bias && every(row, func(w float64) bool { return w == 0 }) {
						for _, reader := range ls[i+1].Weights {
							reader[j] = 0
						}
					}
				}
			}
		}
	}
	for name, pass := range map[string]func(ls spec.Layers){
		"a table of 16 activations": func(ls spec.Layers) {
			var table []spec.Activation
			for i, l := range ls {
				if slices.ContainsFunc(table, func(a spec.Activation) bool { return a.Name == l.Activation.Name }) {
					continue
				}
				ls[i].Activation = append(table, l.Activation)[len(table)%16]
				table = append(table, l.Activation)
			}
		},
		"a table of 64 shapes": func(ls spec.Layers) {
			shapes := map[[2]int]bool{}
			for _, l := range ls {
				if shapes[[2]int{len(l.Weights), len(l.Weights[0])}] = true; len(shapes) > 64 {
					clear(l.Weights[0])
				}
			}
		},
		"a buffer shrinks for good at a bottleneck": func(ls spec.Layers) {
			for i := 1; i < len(ls)-2; i++ {
				if before := len(ls[i-1].Weights); before > 32 && 4*len(ls[i].Weights) <= before && len(ls[i+1].Weights) > 32 {
					clear(ls[i+1].Weights[32])
				}
			}
		},
		"a buffer is sized by the first 64 layers": func(ls spec.Layers) {
			widest := 16
			for i, l := range ls[:len(ls)-1] {
				if i < 64 {
					widest = max(widest, len(l.Weights))
				} else if len(l.Weights) > widest {
					clear(l.Weights[widest])
				}
			}
		},
		"a codebook of 256 takes one more": func(ls spec.Layers) {
			all := slices.Concat(ls[0].Weights...)
			if codes := slices.Compact(slices.Sorted(slices.Values(all))); len(codes) == 257 && len(all) > 1024 {
				last := slices.Index(all, codes[256])
				ls[0].Weights[last/len(ls[0].Weights[0])][last%len(ls[0].Weights[0])] = codes[0]
			}
		},
		"an idle neuron is taken for 0": idle(0),
		"so is one with a bias below 0": idle(-1),
	} {
		open := spec.LayersFunc(spec.Info{Activations: spec.AllActivationNames(), Limits: spec.Limits{Width: 140, Depth: 80, Batch: 4}}, func(ls spec.Layers, x []float64) ([]float64, error) {
			ls = ls.Clone().(spec.Layers)
			pass(ls)
			return reference.Layers(ls, x)
		})
		if !finds(t, ofLargeValues, open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestNearlyEqualScalesAreNotEqual(t *testing.T) {
	for name, pair := range map[string]func(q *spec.Quantized) (own *float32, other float32){
		"input and output": func(q *spec.Quantized) (*float32, float32) { return &q.Layers[0].Output.Scale, q.Input.Scale },
		"two channels": func(q *spec.Quantized) (*float32, float32) {
			scales := q.Layers[0].WeightScales
			return &scales[min(1, len(scales)-1)], scales[0]
		},
	} {
		for _, tolerance := range []float64{1e-4, 1e-5} {
			open := spec.QuantizedFunc(spec.Info{Limits: oneLayer, PerChannel: true}, func(q *spec.Quantized, x []float64) ([]float64, error) {
				q = q.Clone().(*spec.Quantized)
				if own, other := pair(q); math.Abs(float64(other / *own)-1) < tolerance {
					*own = other
				}
				return reference.Quantized(q, x)
			})
			if !finds(t, ofLargeValues, open) {
				t.Errorf("%s, within %v: not found", name, tolerance)
			}
		}
	}
}

func TestAMultiplierOfFewBitsShowsUnderEachRounding(t *testing.T) {
	for rounding, round := range map[string]func(float64) float64{"nearest": math.Round, "down": math.Floor, "zero": math.Trunc} {
		for bits, wrong := range map[int]bool{17: true, 31: false} {
			info := spec.Info{Limits: spec.Limits{Width: 19, Depth: 1, Batch: 1}, Activations: []string{spec.ReLU}, Rounding: rounding}
			open := spec.QuantizedFunc(info, func(q *spec.Quantized, x []float64) (y []float64, _ error) {
				l := q.Layers[0]
				fraction, exponent := math.Frexp(float64(q.Input.Scale) * float64(l.WeightScale(0)) / float64(l.Output.Scale))
				multiplier := math.Ldexp(math.Round(math.Ldexp(fraction, bits)), exponent-bits)
				for j, sum := range l.Biases {
					for k, w := range l.Weights[j] {
						sum += w * (x[k] - float64(q.Input.ZeroPoint))
					}
					y = append(y, min(max(round(sum*multiplier), 0)+float64(l.Output.ZeroPoint), 127))
				}
				return y, nil
			})
			if found := finds(t, ofLargeValues, open); found != wrong {
				t.Errorf("rounding %s, with %d bits: a finding: %v", rounding, bits, found)
			}
		}
	}
}

func TestEdgesAreToldApartUnderEachSeparator(t *testing.T) {
	for _, separator := range []string{"", "-", ",", "|", ".", "::", " -> "} {
		open := spec.GraphFunc(spec.Info{Activations: []string{spec.Tanh}, Limits: spec.Limits{Width: 4, Batch: 1}}, func(g *spec.Graph, x []float64) ([]float64, error) {
			g, seen := g.Clone().Graph(), map[string]bool{}
			g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) (again bool) {
				again, seen[e.From+separator+e.To] = seen[e.From+separator+e.To], true
				return again
			})
			return reference.Graph(g, x)
		})
		if !finds(t, props.Config{Run: []string{"order/labels"}}, open) {
			t.Errorf("%q: not found", separator)
		}
	}
}
