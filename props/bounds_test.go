package props_test

import (
	"math"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

type bounds struct{ least, most float64 }

// droppingKinks follows the range of a chain of single neurons. It takes a relu6 for a relu where it finds no sum past the
// ceiling, and a relu for the identity where it finds none below 0.
func droppingKinks(ls spec.Layers, image func(a spec.Activation, sums bounds) bounds, ceiling float64) spec.Layers {
	ls, values := ls.Clone().(spec.Layers), bounds{-1e6, 1e6}
	for i, l := range ls {
		if len(l.Weights) > 1 || len(l.Weights[0]) > 1 {
			break
		}
		one, other := l.Weights[0][0]*values.least+l.Biases[0], l.Weights[0][0]*values.most+l.Biases[0]
		sums := bounds{min(one, other), max(one, other)}
		if i > 0 && l.Activation.Name == spec.ReLU && sums.least > 0 {
			ls[i].Activation = spec.Named(spec.Identity)
		} else if i > 0 && l.Activation.Name == spec.ReLU6 && sums.most < ceiling {
			ls[i].Activation = spec.Named(spec.ReLU)
		}
		values = image(l.Activation, sums)
	}
	return ls
}

// rangeOf knows the ranges of tanh and of one other activation.
func rangeOf(name string, image func(a spec.Activation, sums bounds) bounds) func(spec.Activation, bounds) bounds {
	return func(a spec.Activation, sums bounds) bounds {
		switch a.Name {
		case spec.Tanh:
			return bounds{-1, 1}
		case name:
			return image(a, sums)
		}
		return bounds{math.Inf(-1), math.Inf(1)}
	}
}

func TestAnOptimiserMustNotTakeARangeForSmallerThanItIs(t *testing.T) {
	byEnds := func(a spec.Activation, sums bounds) bounds {
		if sums.most-sums.least > 100 {
			return bounds{math.Inf(-1), math.Inf(1)}
		}
		return bounds{min(a.Apply(sums.least), a.Apply(sums.most)), max(a.Apply(sums.least), a.Apply(sums.most))}
	}
	from := func(least float64) func(spec.Activation, bounds) bounds {
		return func(spec.Activation, bounds) bounds { return bounds{least, math.Inf(1)} }
	}
	for name, test := range map[string]struct {
		activation string
		image      func(spec.Activation, bounds) bounds
		ceiling    float64
		wrong      bool
	}{
		"silu by its ends":       {spec.SiLU, byEnds, 6, true},
		"hard_swish by its ends": {spec.HardSwish, byEnds, 6, true},
		"leaky_relu by its ends": {spec.LeakyReLU, byEnds, 6, true},
		"sigmoid by its ends":    {spec.Sigmoid, byEnds, 6, false},
		"mish above -0.3":        {spec.Mish, from(-0.3), 6, true},
		"mish above -0.31":       {spec.Mish, from(-0.31), 6, false},
		"a ceiling too high":     {spec.Softplus, byEnds, 6.01, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			info := spec.Info{Activations: []string{spec.ReLU, spec.Tanh, spec.ReLU6, test.activation}, Limits: spec.Limits{Width: 4, Depth: 3}}
			open := spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
				return reference.Layers(droppingKinks(ls, rangeOf(test.activation, test.image), test.ceiling), x)
			})
			if found := finds(t, props.Config{Run: []string{"value/layers"}}, open); found != test.wrong {
				t.Errorf("found: %v", found)
			}
		})
	}
}
