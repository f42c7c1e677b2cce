package interval_test

import (
	"math"
	"testing"

	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func TestShortFormatsAcceptWhatIsDeclaredAndNoMore(t *testing.T) {
	single := interval.Arithmetic{Precision: spec.BFloat16, Accumulator: "float32"}
	truncating := interval.Arithmetic{Precision: spec.BFloat16, Accumulator: "float32", Rounding: "zero"}
	for name, c := range map[string]struct {
		interval.Arithmetic
		weights, x   []float64
		bias         float64
		right, wrong []float64
	}{
		"a store rounds to the nearest":  {single, []float64{5}, []float64{103}, 0, []float64{515, 516}, []float64{512, 520}},
		"or either way":                  {truncating, []float64{5}, []float64{103}, 0, []float64{512, 516}, []float64{508, 520}},
		"a tie goes either way":          {single, []float64{1, 1}, []float64{256, 1}, 0, []float64{256, 258}, []float64{254, 260}},
		"a store may come before a bias": {single, []float64{1, 1}, []float64{256, 1}, -256, []float64{0, 1, 2}, []float64{3}},
		"a wide accumulator is exact":    {single, []float64{255, -254}, []float64{7, 7}, 1, []float64{8}, []float64{8.0625, 9}},
		"a narrow one is not":            {interval.Arithmetic{Precision: spec.BFloat16}, []float64{255, -254}, []float64{7, 7}, 1, []float64{8, 9}, []float64{99}},
		"a subnormal may be flushed":     {interval.Arithmetic{Precision: spec.Float16, Accumulator: "float32"}, []float64{0x1p-10}, []float64{0x1p-10}, 0, []float64{0, 0x1p-20}, []float64{0x1p-13}},
		"a product on the steps":         {interval.Arithmetic{Precision: "q8.8"}, []float64{0.5, 3}, []float64{0x1p-7, 1}, 1, []float64{4 + 0x1p-8}, []float64{4}},
		"a product between them":         {interval.Arithmetic{Precision: "q8.8"}, []float64{0.75}, []float64{0x1p-8}, 0, []float64{0x1p-8}, []float64{0}},
		"every product floored":          {interval.Arithmetic{Precision: "q8.8", Rounding: "down"}, []float64{0.75, 0.75}, []float64{0x1p-8, 0x1p-8}, 0, []float64{0, 0x1p-8}, []float64{-0x1p-8}},
		"terms of one sign overflow":     {interval.Arithmetic{Precision: "q1.7"}, []float64{-1, -1, -1}, []float64{0.75, 0.75, -0.75}, 0, []float64{0.5, math.NaN()}, nil},
	} {
		j, err := interval.New(spec.Layers{{Weights: [][]float64{c.weights}, Biases: []float64{c.bias}, Activation: spec.Named(spec.Identity)}}, c.Arithmetic)
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range [...]interval.Interval{j.Forward(c.x)[0], j.Tight(c.x)[0]} {
			for i, y := range append(c.right, c.wrong...) {
				if v.Contains(y) != (i < len(c.right)) {
					t.Errorf("%s: %+v is wrong about %v", name, v, y)
				}
			}
		}
	}
}
