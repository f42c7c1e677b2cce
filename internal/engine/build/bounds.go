package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// An optimiser may work out each value's range, and drop a kink that lies outside it. These cases put one just inside.

// A graze is a chain whose last activation has a kink that the ones before it only just reach.
type graze struct {
	chain []spec.Activation
	kink  float64
	// end is -1 for the least value and 1 for the greatest, and weight is the sign with which the kinked activation reads it.
	end, weight float64
}

// Grazes returns a builder for each activation before one kink, on its own and after a bounded one, and for one before each kink.
func Grazes(info spec.Info) (builders []func(*Builder) Sample) {
	if info.OneActivation || Quantizes(info) || len(kinked(info)) == 0 || slices.Equal(info.Forms, []spec.Form{spec.FormMLP}) {
		return nil
	}
	add := func(kink float64, chain ...spec.Activation) {
		if limit := info.Limits.Depth; limit > 0 && len(chain) > limit {
			return
		}
		for _, signs := range [][2]float64{{-1, 1}, {-1, -1}, {1, 1}, {1, -1}} {
			builders = append(builders, func(b *Builder) Sample { return b.graze(graze{chain, kink, signs[0], signs[1]}) })
		}
	}
	bounded := edit.Usual(preferred(info.Activations,
		func(name string) bool { return !math.IsInf(activation.Named(name).Least, -1) },
		func(name string) bool { return !math.IsInf(activation.Named(name).Most, 1) },
		func(name string) bool { return name != spec.Step },
	)[0], info)
	gate := edit.Usual(preferred(kinked(info), func(name string) bool { return name == spec.ReLU })[0], info)
	for _, a := range withEachAlpha(info) {
		kink := activation.Named(gate.Name).Kinks[0]
		add(kink, a, gate)
		add(kink, bounded, a, gate)
	}
	for _, name := range kinked(info) {
		for _, kink := range activation.Named(name).Kinks {
			add(kink, bounded, edit.Usual(name, info))
		}
	}
	return builders
}

// withEachAlpha returns the declared activations, with each alpha that is declared, or else also with a negative and a steep one.
func withEachAlpha(info spec.Info) (all []spec.Activation) {
	for _, name := range info.Activations {
		alphas := info.Alphas[name]
		if usual := spec.Named(name); len(alphas) == 0 && usual.HasAlpha() {
			alphas = []float64{usual.Alpha, -1.5, 2.5}
		} else if len(alphas) == 0 {
			alphas = []float64{0}
		}
		for _, alpha := range alphas {
			all = append(all, spec.Activation{Name: name, Alpha: alpha})
		}
	}
	return all
}

func (b *Builder) graze(g graze) Sample {
	if b.Form == spec.FormMLP {
		b.Form = slices.DeleteFunc(slices.Clone(b.Info.Forms), func(f spec.Form) bool { return f == spec.FormMLP })[0]
	}
	reach := min(4, b.largestSum()/2)
	links := make([]unit, len(g.chain))
	for i, a := range g.chain {
		links[i] = unit{weights: []float64{1}, activation: b.rounded(a)}
	}
	if len(links) == 3 { // the bounded values are spread over every dip and peak
		first := activation.Named(links[0].activation.Name)
		least, most := max(first.Least, -2*reach), min(first.Most, 2*reach)
		weight := b.round(2 * reach / (most - least))
		links[1].weights[0], links[1].bias = weight, b.round(-float64(weight*(most+least))/2)
	}
	margin := 0x1p-8
	if b.isShort() || len(b.Info.ActivationError) > 0 {
		margin = 0x1p-3
	}
	last := &links[len(links)-1]
	x, value := b.extreme(links[:len(links)-1], 2*reach, g.end)
	last.weights[0], last.bias = g.weight, b.round(g.kink-g.weight*(value-g.end*margin))

	b.Use(last.activation)
	f := b.Shaped(slices.Repeat([]int{1}, len(links)+1)...)
	f.weighOnes()
	for i, link := range links[:min(len(links), len(f.widths)-1)] {
		for j := range f.layer(i) {
			u := &f.layer(i)[j]
			clear(u.weights)
			u.weights[0], u.bias, u.activation = link.weights[0], link.bias, link.activation
		}
	}
	rows := edit.NewRows(b.Batch(2), f.widths[0], 0)
	rows[0][0] = x
	return Sample{f.Network(b.Form), rows}
}

// extreme returns the input, of at most that size, at which a chain of single neurons comes nearest that end, and the value there.
func (b *Builder) extreme(chain []unit, size, end float64) (at, value float64) {
	const steps = 128
	value = math.Inf(-int(end))
	for step := range 2*steps + 1 {
		x := b.round(size * float64(step-steps) / steps)
		y := x
		for _, u := range chain {
			y = steeringValue(u.activation, float64(u.weights[0]*y)+u.bias)
		}
		if end*y > end*value {
			at, value = x, y
		}
	}
	return at, value
}
