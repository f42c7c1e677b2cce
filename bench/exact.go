package bench

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// exactTwin returns a recipe of the same widths that a short format computes without rounding, or nil if there is none.
// Real weights leave such a format too many right answers to judge by.
func (r recipe) exactTwin(info spec.Info) *recipe {
	format := arithmetic.Of(info.Precision)
	if len(r.widths) == 0 || !slices.Contains(info.Activations, spec.ReLU) || format.Kind != arithmetic.Narrow && format.Kind != arithmetic.Fixed {
		return nil
	}
	r.hidden, r.step = spec.Named(spec.ReLU), math.Ldexp(1, max(format.MinExponent, -10))
	return &r
}

// exactLayers has each value read by as few neurons as there can be, with a weight of 1 or -1.
// The biases keep the sums near two steps, so that the values neither die nor grow.
func (r *recipe) exactLayers() spec.Layers {
	random, ls := seeded(r.widths...), make(spec.Layers, len(r.widths)-1)
	for i := range ls {
		in, out := r.widths[i], r.widths[i+1]
		ls[i] = spec.Layer{Weights: split(make([]float64, in*out), in), Biases: slices.Repeat([]float64{2 * r.step}, out), Activation: r.hidden}
		shift := random.below(out)
		for k := range max(in, out) {
			neuron, sign := (k+shift)%out, float64(2*random.below(2)-1)
			ls[i].Weights[neuron][k%in] = sign
			ls[i].Biases[neuron] -= sign * 2 * r.step
		}
	}
	ls[len(ls)-1].Activation = r.output
	return ls
}

// inputs returns the pool of the recipe's network n. That of an exact twin has one to three steps.
func (r *recipe) inputs(p spec.Precision, n spec.Network) [][]float64 {
	if r.step == 0 {
		return inputsIn(p, n)
	}
	pool := inputPool(n)
	for _, x := range pool {
		for k := range x {
			x[k] = (2 + math.Round(1.5*x[k]+0x1p-9)) * r.step
		}
	}
	return pool
}
