package correct

import (
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// A shortStyle is how an evaluator of a narrow float or of fixed point rounds. It computes in float64 between roundings.
type shortStyle struct {
	// accumulate rounds products and partial sums, and store the sums and values.
	accumulate, store func(float64) float64
	storesBeforeBias  bool
	// slip is the relative error of a curve, before it is stored.
	slip float64
}

var toWhole = map[string][]func(float64) float64{
	"nearest": {math.RoundToEven, math.Round, func(x float64) float64 { return math.Floor(x + 0.5) }},
	"down":    {math.Floor},
	"zero":    {math.Trunc},
}

var roundings = []string{"nearest", "down", "nearest", "zero", "nearest"}

func toFloat(bits, maxExponent int, whole func(float64) float64, flush bool) func(float64) float64 {
	tiny, beyond := math.Ldexp(1, 1-maxExponent), math.Ldexp(2, maxExponent)
	return func(x float64) float64 {
		if flush && math.Abs(x) < tiny {
			return 0
		}
		_, exponent := math.Frexp(max(math.Abs(x), tiny))
		if x = math.Ldexp(whole(math.Ldexp(x, bits-exponent)), exponent-bits); math.Abs(x) >= beyond {
			return x * math.Inf(1)
		}
		return x
	}
}

// toFixed wraps, which is the less forgiving way to overflow.
func toFixed(m, n int, whole func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		x, period := math.Ldexp(whole(math.Ldexp(x, n)), -n), math.Ldexp(1, m)
		return x - period*math.Floor(x/period+0.5)
	}
}

// Short returns evaluators of narrow floats and fixed point, with each accumulator and rounding.
func Short() (all []*Evaluator) {
	add := func(name string, info spec.Info, short shortStyle) {
		i := len(all)
		s := style{order: order(i) % orders, formulas: formulas(i) % sloppy, fma: i%4 == 0, short: &short}
		all = append(all, newEvaluator(fmt.Sprintf("%s-%s-%s-%d", info.Precision, name, info.Rounding, i), s, info))
	}
	for _, f := range []struct {
		spec.Precision
		bits, maxExponent int
	}{{spec.Float16, 11, 15}, {spec.BFloat16, 8, 127}, {spec.TF32, 11, 127}} {
		for k, rounding := range roundings {
			whole := toWhole[rounding][k/2%len(toWhole[rounding])]
			store, slip := toFloat(f.bits, f.maxExponent, whole, k%3 == 2), math.Ldexp(float64(k%3), -f.bits)
			add("same", spec.Info{Precision: f.Precision, Rounding: rounding}, shortStyle{store, store, false, slip})
			single := toFloat(24, 127, []func(float64) float64{math.RoundToEven, math.Trunc}[k%2], false)
			if k == 4 { // as tensor cores do
				single = toFloat(23, 127, math.Trunc, true)
			}
			add("single", spec.Info{Precision: f.Precision, Rounding: rounding, Accumulator: "float32"}, shortStyle{single, store, k > 0, slip})
		}
	}
	for i, q := range [][2]int{{1, 15}, {8, 8}, {4, 4}, {16, 16}, {1, 7}, {3, 13}, {12, 0}} {
		for k := range 2 {
			rounding := roundings[(i+3*k)%len(roundings)]
			info := spec.Info{Precision: spec.Precision(fmt.Sprintf("q%d.%d", q[0], q[1])), Rounding: rounding}
			store := toFixed(q[0], q[1], toWhole[rounding][i%len(toWhole[rounding])])
			if k == 0 {
				add("each", info, shortStyle{accumulate: store, store: store})
				continue
			}
			info.ActivationError = map[string]float64{spec.Sigmoid: 1.0 / 256, spec.Tanh: 1.0 / 128}
			add("once", info, shortStyle{accumulate: func(x float64) float64 { return x }, store: store})
		}
	}
	return all
}

// shortValue is a neuron's value, from its terms.
func (c *network[F]) shortValue(n *neuron[F], terms []term[F]) (sum, value F) {
	store := func(x F) F { return F(c.short.store(float64(x))) }
	if c.short.storesBeforeBias {
		terms[0].w = 0
		sum = store(c.add(store(c.sum(terms)), n.bias))
	} else {
		sum = store(c.sum(terms))
	}
	unrounded := newArithmetic[F](style{formulas: c.formulas})
	if value = unrounded.activate(&n.activation, sum); !slices.Contains(pieces, n.activation.Name) {
		value *= F(1 - c.short.slip)
	}
	if n.leeway > 0 {
		value = coarsen(value, n.leeway)
	}
	return sum, store(value)
}

var pieces = []string{spec.Identity, spec.ReLU, spec.LeakyReLU, spec.Step, spec.ReLU6, spec.HardTanh}
