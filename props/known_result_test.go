package props_test

import (
	"slices"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// oneEntryThatExcusesNoOther records a bug, and checks it on another seed, alone and with each other bug.
func oneEntryThatExcusesNoOther(t *testing.T, config props.Config, need string, open spec.Factory, withOthers map[string]spec.Factory) {
	t.Helper()
	t.Parallel()
	r := check(t, config, open)
	if f := only(t, r); len(f.Needs) == 0 || f.Needs[0].Text != need {
		t.Fatalf("got %v", f.Needs)
	}
	config.Known, config.Seed = r.Updated(nil), 1
	if r := check(t, config, open); r.ExitStatus() != 0 {
		t.Errorf("the same bug: %v", r.Findings)
	}
	config.FailFast = true
	for name, both := range withOthers {
		if check(t, config, both).ExitStatus() != 1 {
			t.Errorf("a bug at %s is excused", name)
		}
	}
}

type neuronChange func(l spec.Layer, neuron int, sources []float64, value float64) float64

// perNeuron returns an evaluator of layers that lets each change replace each neuron's value.
func perNeuron(activations []string, changes ...neuronChange) spec.Factory {
	return spec.LayersFunc(spec.Info{Activations: activations}, func(ls spec.Layers, x []float64) ([]float64, error) {
		for _, l := range ls {
			y, err := reference.Layers(spec.Layers{l}, x)
			if err != nil {
				return nil, err
			}
			for i := range y {
				for _, change := range changes {
					y[i] = change(l, i, x, y[i])
				}
			}
			x = y
		}
		return x, nil
	})
}

func halvedWhere(test func(l spec.Layer, sources []float64) bool) neuronChange {
	return func(l spec.Layer, _ int, sources []float64, value float64) float64 {
		if test(l, sources) {
			return value / 2
		}
		return value
	}
}

func allAt(point float64, sources []float64) bool {
	return slices.Min(sources) == point && slices.Max(sources) == point
}

var (
	someValues  = props.Config{Run: []string{"value/layers", "value/activation", "state/repeat"}, Cases: 200}
	smallLimits = spec.Limits{Width: 16, Depth: 4, Batch: 8}
)

func TestAClippedValueIsOneEntryWhateverAlphaReachesIt(t *testing.T) {
	activations := []string{spec.Identity, spec.LeakyReLU}
	clip := func(_ spec.Layer, _ int, _ []float64, value float64) float64 { return min(max(value, -500), 500) }
	oneEntryThatExcusesNoOther(t, someValues, "a neuron's value below -470 or above 470", perNeuron(activations, clip), map[string]spec.Factory{
		"a large alpha": perNeuron(activations, halvedWhere(func(l spec.Layer, _ []float64) bool { return l.Activation.Alpha > 1 }), clip),
	})
}

func TestASkippedNeuronIsOneEntryWhateverSilencesIt(t *testing.T) {
	activations := []string{spec.ReLU, spec.Sigmoid, spec.Step}
	skip := func(l spec.Layer, neuron int, sources []float64, value float64) float64 {
		if allAt(0, sources) {
			return l.Biases[neuron]
		}
		return value
	}
	oneEntryThatExcusesNoOther(t, someValues, "a neuron whose sources are all 0", perNeuron(activations, skip), map[string]spec.Factory{
		"one source of 0": perNeuron(activations, halvedWhere(func(_ spec.Layer, sources []float64) bool { return len(sources) > 1 && sources[0] == 0 }), skip),
	})
}

func TestASkippedQuantisedLayerIsOneEntry(t *testing.T) {
	skipping := func(wraps bool) spec.Factory {
		return spec.QuantizedFunc(spec.Info{Limits: smallLimits}, func(q *spec.Quantized, x []float64) (_ []float64, err error) {
			for i := 0; i < len(q.Layers) && err == nil; i++ {
				l, in := q.Layers[i], q.InputOf(i)
				point := float64(in.ZeroPoint)
				if allAt(point, x) {
					l.Biases = make([]float64, len(l.Biases))
				}
				if x = slices.Clone(x); wraps && x[0]-point > 127 {
					x[0] = -128
				}
				x, err = reference.Quantized(&spec.Quantized{Type: q.Type, Input: in, Layers: []spec.QuantizedLayer{l}}, x)
			}
			return x, err
		})
	}
	oneEntryThatExcusesNoOther(t, props.Config{Run: []string{"value"}, Cases: 200}, "a neuron whose sources are all 0", skipping(false),
		map[string]spec.Factory{"a large difference": skipping(true)})
}

// skippingBackwards passes no gradient through a layer whose sources pass one of the tests.
func skippingBackwards(tests ...func(l spec.Layer, sources []float64) bool) spec.Factory {
	info := spec.Info{Activations: []string{spec.Identity, spec.ReLU, spec.Tanh}, Limits: smallLimits}
	return spec.GradientFunc(info, reference.Layers, func(ls spec.Layers, x, cotangent []float64) (theta, _ []float64, err error) {
		sources := [][]float64{x}
		for i := range ls {
			if x, err = reference.Layers(ls[i:i+1], x); err != nil {
				return nil, nil, err
			}
			sources = append(sources, x)
		}
		for i := len(ls) - 1; i >= 0 && err == nil; i-- {
			for _, test := range tests {
				if test(ls[i], sources[i]) {
					cotangent = make([]float64, len(cotangent))
				}
			}
			var own []float64
			own, cotangent, err = reference.Gradient(ls[i:i+1], sources[i], cotangent)
			theta = append(own, theta...)
		}
		return theta, cotangent, err
	})
}

func TestABackwardPassThatSkipsZerosExcusesNoOtherGradient(t *testing.T) {
	atTanh := func(l spec.Layer, _ []float64) bool { return l.Activation.Name == spec.Tanh }
	for need, skips := range map[string]func(spec.Layer, []float64) bool{
		"a neuron whose sources are all 0": func(_ spec.Layer, sources []float64) bool { return allAt(0, sources) },
		"an input, or a neuron's sum, of 0": func(l spec.Layer, sources []float64) bool {
			l.Activation = spec.Named(spec.Identity)
			sums, _ := reference.Layers(spec.Layers{l}, sources)
			return slices.Contains(sums, 0)
		},
	} {
		t.Run(need, func(t *testing.T) {
			oneEntryThatExcusesNoOther(t, props.Config{Run: []string{"gradient/layers", "gradient/activation"}, Cases: 100}, need, skippingBackwards(skips),
				map[string]spec.Factory{"tanh": skippingBackwards(skips, atTanh)})
		})
	}
}
