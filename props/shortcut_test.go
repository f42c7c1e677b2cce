package props_test

import (
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

var oneLayer = spec.Limits{Width: 300, Depth: 1, Batch: 12}

func every(numbers []float64, test func(float64) bool) bool {
	return !slices.ContainsFunc(numbers, func(x float64) bool { return !test(x) })
}

func TestAShortCutForOneKindOfNumbersIsChecked(t *testing.T) {
	wraps := func(bits int) func(spec.Layer, []float64) {
		end := math.Ldexp(1, bits)
		return func(_ spec.Layer, x []float64) {
			if len(x) >= 256 && every(x, func(x float64) bool { return x == math.Trunc(x) && 0 <= x && x < end }) && slices.Max(x) == end-1 {
				x[slices.Index(x, end-1)] = -1
			}
		}
	}
	for name, shortCut := range map[string]func(l spec.Layer, x []float64){
		"bytes are read as signed": wraps(8),
		"words are read as signed": wraps(16),
		"the least of four bits loses its sign": func(l spec.Layer, x []float64) {
			if all := slices.Concat(l.Weights...); len(x) >= 64 && slices.Min(all) == -8 && slices.Max(all) == 7 {
				for _, row := range l.Weights {
					if k := slices.Index(row, -8); k >= 0 {
						row[k] = 8
					}
				}
			}
		},
		"a neuron is taken for one that starts alike": func(l spec.Layer, x []float64) {
			if len(x) >= 64 && len(l.Weights) > 1 && !slices.Contains(l.Weights[0], 0) && slices.Equal(l.Weights[0][:48], l.Weights[1][:48]) && slices.Min(l.Weights[0]) < 0 && slices.Max(l.Weights[0]) > 0 {
				l.Weights[1] = l.Weights[0]
			}
		},
		"binary neurons share the first one's scale": func(l spec.Layer, x []float64) {
			for _, row := range l.Weights {
				if len(x) < 64 || row[0] == 0 || !every(row, func(w float64) bool { return math.Abs(w) == math.Abs(row[0]) }) {
					return
				}
			}
			for _, row := range l.Weights {
				for k, w := range row {
					row[k] = math.Copysign(l.Weights[0][0], w)
				}
			}
		},
	} {
		open := spec.LayersFunc(spec.Info{Limits: oneLayer}, func(ls spec.Layers, x []float64) ([]float64, error) {
			ls, x = ls.Clone().(spec.Layers), slices.Clone(x)
			shortCut(ls[0], x)
			return reference.Layers(ls, x)
		})
		if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestABoundThatAllowsSixteenBitsMustHold(t *testing.T) {
	for name, bound := range map[string]func(sum, sizes, zeroPoint float64) float64{
		"no zero point": func(_, sizes, _ float64) float64 { return 128 * sizes },
		"signed":        func(sum, _, _ float64) float64 { return 255 * math.Abs(sum) },
		"one short":     func(_, sizes, zeroPoint float64) float64 { return (127 + math.Abs(zeroPoint)) * sizes },
	} {
		open := spec.QuantizedFunc(spec.Info{Limits: oneLayer}, func(q *spec.Quantized, x []float64) ([]float64, error) {
			q = q.Clone().(*spec.Quantized)
			l, zeroPoint := q.Layers[0], float64(q.Input.ZeroPoint)
			for j, row := range l.Weights {
				sum, sizes, total := 0.0, 0.0, l.Biases[j]
				for k, w := range row {
					sum, sizes, total = sum+w, sizes+math.Abs(w), total+w*(x[k]-zeroPoint)
				}
				if len(row) >= 32 && bound(sum, sizes, zeroPoint)+math.Abs(l.Biases[j]) <= math.MaxInt16 {
					l.Biases[j] += float64(int16(int64(total))) - total
				}
			}
			return reference.Quantized(q, x)
		})
		if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestAFormulaForAWholeVectorIsChecked(t *testing.T) {
	for _, band := range [][2]float64{{0.0005, 0.001}, {-0.1, -0.05}, {3, 6}} {
		open := spec.LayersFunc(spec.Info{Limits: oneLayer}, func(ls spec.Layers, x []float64) ([]float64, error) {
			y, err := reference.Layers(ls, x)
			sums, _ := reference.Layers(spec.Layers{{Weights: ls[0].Weights, Biases: ls[0].Biases, Activation: spec.Named(spec.Identity)}}, x)
			if len(y) >= 32 && slices.Min(sums) < slices.Max(sums) && every(sums, func(sum float64) bool { return band[0] < sum && sum < band[1] }) {
				y[0] *= 1.001
			}
			return y, err
		})
		if !finds(t, props.Config{Run: []string{"value/activation/tanh"}}, open) {
			t.Errorf("from %v to %v: not found", band[0], band[1])
		}
	}
}

func TestAShiftMustSuitEveryChannel(t *testing.T) {
	for name, tested := range map[string]func(n int) int{"first": func(int) int { return 0 }, "last": func(n int) int { return n - 1 }} {
		open := spec.QuantizedFunc(spec.Info{Limits: oneLayer, PerChannel: true}, func(q *spec.Quantized, x []float64) ([]float64, error) {
			q = q.Clone().(*spec.Quantized)
			scales, rest := q.Layers[0].WeightScales, float64(q.Input.Scale)/float64(q.Layers[0].Output.Scale)
			if fraction, _ := math.Frexp(rest * float64(scales[tested(len(scales))])); fraction == 0.5 {
				for j, scale := range scales {
					scales[j] = float32(math.Ldexp(1/rest, math.Ilogb(rest*float64(scale))))
				}
			}
			return reference.Quantized(q, x)
		})
		if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
			t.Errorf("the %s: not found", name)
		}
	}
}

func TestEachSparseFormatMeetsAnIrregularLayer(t *testing.T) {
	// fills reports whether a layer is worth a kernel, and has weights exactly where the format does.
	fills := func(w [][]float64, format func(i, k int) bool) bool {
		for i, row := range w {
			for k := range row {
				if (row[k] != 0) != format(i, k) {
					return false
				}
			}
		}
		return len(w) >= 16 && len(w[0]) >= 16
	}
	for name, takes := range map[string]func(w [][]float64) bool{
		"wide groups": func(w [][]float64) bool {
			return len(w[0]) > len(w) && fills(w, func(i, k int) bool { return 4*i/len(w) == 4*k/len(w[0]) })
		},
		"two of four, with a full tail": func(w [][]float64) bool {
			whole := len(w[0]) / 4 * 4
			return len(w) >= 16 && whole >= 16 && !slices.ContainsFunc(w, func(row []float64) bool {
				return len(liveOf(row[:whole], 0)) != whole/2 || len(liveOf(row[whole:], 0)) != 3
			})
		},
		"a causal band": func(w [][]float64) bool { return fills(w, func(i, k int) bool { return i-2 <= k && k <= i }) },
		"wide, in tiles": func(w [][]float64) bool {
			return len(w[0]) > len(w) && slices.Contains(w[0], 0) && w[0][len(w[0])-1] != 0 && fills(w, func(i, k int) bool { return w[i/4*4][k/4*4] != 0 })
		},
		"the second and fourth of four": func(w [][]float64) bool {
			apart := false
			for four := range slices.Chunk(slices.Concat(w...), 4) {
				if len(liveOf(four, 0)) != 2 {
					return false
				}
				apart = apart || slices.Equal(liveOf(four, 0), []int{1, 3})
			}
			return apart && len(w) >= 16 && len(w[0])%16 == 0
		},
	} {
		met := false
		info := spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float32, Activations: []string{spec.Identity}, Limits: spec.Limits{Width: 128, Depth: 1, Batch: 4}}
		check(t, props.Config{Run: []string{"value/large"}, Jobs: 1}, hooked{info: &info, load: func(m spec.Model) error {
			met = met || takes(m.Network.(spec.Layers)[0].Weights)
			return nil
		}}.open)
		if !met {
			t.Errorf("no layer is %s", name)
		}
	}
}

func TestASparseLayerHasEachDistanceNearAnIndexsLimit(t *testing.T) {
	met := map[int]bool{}
	info := spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float32, Activations: []string{spec.Identity}, Limits: spec.Limits{Width: 1100, Depth: 1, Batch: 2}}
	check(t, props.Config{Run: []string{"value/large"}, Jobs: 1}, hooked{info: &info, load: func(m spec.Model) error {
		for _, row := range m.Network.(spec.Layers)[0].Weights {
			if live := liveOf(row, 0); len(live) > 2 && live[1]-live[0] == live[2]-live[1] {
				met[live[1]-live[0]] = true
			}
		}
		return nil
	}}.open)
	for _, distance := range []int{15, 16, 17, 127, 128, 129, 255, 256, 257} {
		if !met[distance] {
			t.Errorf("no row has weights %d apart", distance)
		}
	}
}

func TestSharedWeightsKeepTheirPlaces(t *testing.T) {
	for name, shortCut := range map[string]func(first, last [][]float64){
		"a convolution wraps round": func(_, w [][]float64) {
			for i := 1; i < len(w); i++ {
				if len(w) < 16 || len(w[0]) != len(w) || slices.Contains(w[i], 0) || !slices.Equal(w[i][1:], w[i-1][:len(w[0])-1]) {
					return
				}
			}
			for i := 1; i < len(w); i++ {
				w[i] = slices.Concat(w[i-1][len(w[0])-1:], w[i-1][:len(w[0])-1])
			}
		},
		"packed weights are pooled without their shape": func(first, w [][]float64) {
			if len(w) < 16 || len(w) == len(first) || !slices.Equal(slices.Concat(first...), slices.Concat(w...)) {
				return
			}
			for i, row := range w {
				for k := range row {
					at := k*len(w) + i
					row[k] = first[at%len(first)][at/len(first)]
				}
			}
		},
	} {
		open := spec.LayersFunc(spec.Info{Limits: spec.Limits{Width: 64, Depth: 2, Batch: 4}}, func(ls spec.Layers, x []float64) ([]float64, error) {
			ls = ls.Clone().(spec.Layers)
			shortCut(ls[0].Weights, ls[len(ls)-1].Weights)
			return reference.Layers(ls, x)
		})
		for seed := range uint64(10) {
			if !finds(t, props.Config{Run: []string{"value/large"}, Seed: seed}, open) {
				t.Errorf("%s: not found on seed %d", name, seed)
			}
		}
	}
}
