package fuzz_test

import (
	"cmp"
	"math"
	"os"
	"strconv"
	"testing"
	"time"

	"example.com/ffcheck/fuzz"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// hidden are faults behind comparisons with constants. compare.sh compares two ways of finding them.
var hidden = map[string]func(ls spec.Layers, x []float64) bool{
	"one-width": func(ls spec.Layers, _ []float64) bool { return len(ls[0].Biases) == 19 },
	"four-widths": func(ls spec.Layers, x []float64) bool {
		return len(ls) == 3 && len(x) == 7 && len(ls[0].Biases) == 11 && len(ls[1].Biases) == 5 && len(ls[2].Biases) == 9
	},
	"five-activations": func(ls spec.Layers, _ []float64) bool {
		return len(ls) >= 5 && ls[0].Activation.Name == spec.Tanh && ls[1].Activation.Name == spec.ReLU &&
			ls[2].Activation.Name == spec.GELU && ls[3].Activation.Name == spec.Sin && ls[4].Activation.Name == spec.ELU
	},
	"six-mixed": func(ls spec.Layers, x []float64) bool {
		return len(ls) == 4 && len(x) == 13 && ls[0].Activation.Name == spec.SiLU && len(ls[1].Biases) == 24 &&
			ls[2].Activation.Name == spec.Softplus && len(ls[3].Biases) == 6
	},
	"six-widths": func(ls spec.Layers, x []float64) bool {
		return len(ls) == 5 && len(x) == 3 && len(ls[0].Biases) == 32 && len(ls[1].Biases) == 14 && len(ls[2].Biases) == 21 && len(ls[3].Biases) == 10
	},
	"four-inputs": func(_ spec.Layers, x []float64) bool {
		return len(x) >= 4 && math.Round(16*x[0]) == 21 && math.Round(16*x[1]) == -7 && math.Round(16*x[2]) == 13 && math.Round(16*x[3]) == -29
	},
	"one-weight": func(ls spec.Layers, _ []float64) bool { return ls[0].Weights[0][0] == 0.7316 },
}

func withHiddenFault() spec.Factory {
	triggered := hidden[os.Getenv("HIDDEN")]
	return spec.LayersFunc(spec.Info{}, func(ls spec.Layers, x []float64) ([]float64, error) {
		y, err := reference.Layers(ls, x)
		if err == nil && triggered != nil && triggered(ls, x) {
			y[0] = math.NaN()
		}
		return y, err
	})
}

func FuzzHidden(f *testing.F) { fuzz.Run(f, withHiddenFault(), "value/layers") }

func TestHidden(t *testing.T) {
	cases, err := strconv.Atoi(cmp.Or(os.Getenv("CASES"), "100"))
	if err != nil {
		t.Fatal(err)
	}
	c := props.Config{Run: []string{"value/layers"}, Cases: cases, FailFast: true, ShrinkTime: time.Nanosecond}
	if r, err := c.Check(t.Context(), withHiddenFault()); err != nil {
		t.Fatal(err)
	} else if len(r.Findings) > 0 {
		t.Errorf("case %d fails: %v", r.Properties[0].FirstFailure, r.Findings)
	}
}
