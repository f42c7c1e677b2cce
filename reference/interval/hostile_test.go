package interval_test

import (
	"math"
	"math/rand/v2"
	"strconv"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

var piecewiseLinear = []string{spec.Identity, spec.ReLU, spec.LeakyReLU, spec.Step, spec.ReLU6, spec.HardTanh}

// A hostile draws small graphs whose numbers are awkward in one way or several.
type hostile struct {
	*rand.Rand
	precision spec.Precision
	kinds     []func() float64
}

func newHostile(p spec.Precision, seed int) *hostile {
	h := &hostile{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), precision: p}
	bits, top := 53, 1023
	if p == spec.Float32 {
		bits, top = 24, 127
	}
	scaled := func(low, high int) func() float64 {
		return func() float64 { return math.Ldexp(1+h.Float64()*float64(h.IntN(2))*0.99, low+h.IntN(high-low+1)) }
	}
	kinds := []func() float64{
		h.NormFloat64,
		func() float64 { return float64(h.IntN(5)) },
		func() float64 { return float64(h.IntN(1 << (bits/2 - 1))) }, // at the edge of exactness
		func() float64 { return 1 + math.Ldexp(float64(h.IntN(5)-2), 1-bits) },
		scaled(-bits-1, -bits+1), // half an ulp of 1
		scaled(-8, 10),
		scaled(-top-bits+2, -top+3), // subnormal
		scaled(-top/2-4, -top/2+2),  // with subnormal products
		scaled(top-8, top),
		scaled(top/2-4, top/2), // with products near overflow
		scaled(-top, top),
	}
	for range 1 + h.IntN(3) {
		h.kinds = append(h.kinds, kinds[h.IntN(1+h.IntN(2*len(kinds)))%len(kinds)])
	}
	return h
}

func (h *hostile) number() float64 {
	return h.precision.Round(h.kinds[h.IntN(len(h.kinds))]() * float64(1-2*h.IntN(2)))
}

// graph returns a graph that starts with its inputs and whose other vertices are all outputs, with a row for it.
func (h *hostile) graph(activations []string) (*spec.Graph, []float64) {
	var (
		g spec.Graph
		x []float64
	)
	inputs := 1 + h.IntN(1+h.IntN(12))
	if h.IntN(30) == 0 {
		inputs += 80 // long sums have a bound of their own
	}
	for i := range inputs {
		id := "x" + strconv.Itoa(i)
		g.Inputs, g.Vertices, x = append(g.Inputs, id), append(g.Vertices, spec.Vertex{ID: id}), append(x, h.number())
	}
	density := 0.3 + h.Float64()
	for i := range 1 + h.IntN(6) {
		v := spec.Vertex{ID: "y" + strconv.Itoa(i), Activation: spec.Named(spec.Identity)}
		for _, source := range g.Vertices {
			if h.Float64() < density {
				g.Edges = append(g.Edges, spec.Edge{From: source.ID, To: v.ID, Weight: h.number()})
			}
		}
		g.Outputs, g.Vertices = append(g.Outputs, v.ID), append(g.Vertices, v)
		v.Bias = h.bias(&g, x)
		if v.Activation = spec.Named(activations[h.IntN(len(activations))]); v.Activation.HasAlpha() && h.IntN(4) > 0 {
			v.Activation.Alpha = h.number()
		}
		g.Vertices[len(g.Vertices)-1] = v
	}
	h.precision.RoundNetwork(&g)
	return &g, x
}

// bias often cancels the sum of the last output, which puts it on a kink or leaves only rounding error.
func (h *hostile) bias(g *spec.Graph, x []float64) float64 {
	y, _ := reference.Graph(g, x) // g is valid
	if cancelling := h.precision.Round(float64(h.IntN(3)/2) - y[len(y)-1]); h.IntN(3) == 0 && math.Abs(cancelling) <= math.MaxFloat64 {
		return cancelling
	}
	return h.number() * float64(h.IntN(2))
}
