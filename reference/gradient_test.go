package reference_test

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/ffcheck/gen"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

var analytic = map[string]func(complex128) complex128{
	spec.Identity: func(s complex128) complex128 { return s },
	spec.Sin:      cmplx.Sin,
	spec.Gaussian: func(s complex128) complex128 { return cmplx.Exp(-s * s) },
	spec.ReLU:     func(s complex128) complex128 { return s * complex(float64(max(math.Copysign(1, real(s)), 0)), 0) },
}

// complexStep differentiates by number k of theta and then x, without a difference and so without cancelling.
func complexStep(n spec.Network, x, cotangent []float64, k int) (slope float64) {
	const h = 0x1p-300
	marked, numbers := n.Clone(), slices.Concat(n.Theta(), x)
	marks := make([]float64, len(numbers))
	marks[k] = h
	_ = marked.SetTheta(marks[:len(numbers)-len(x)])
	g, m, z := n.Graph(), marked.Graph(), map[string]complex128{}
	for i, id := range g.Inputs {
		z[id] = complex(x[i], marks[len(numbers)-len(x)+i])
	}
	for v, vertex := range g.Vertices {
		sum := complex(vertex.Bias, m.Vertices[v].Bias)
		for i, e := range g.Edges {
			if e.To == vertex.ID {
				sum += complex(e.Weight, m.Edges[i].Weight) * z[e.From]
			}
		}
		if f := analytic[vertex.Activation.Name]; f != nil {
			z[vertex.ID] = f(sum)
		}
	}
	for i, id := range g.Outputs {
		slope += cotangent[i] * imag(z[id]) / h
	}
	return slope
}

func TestTheGradientAndItsIntervalsAgreeWithTheComplexStep(t *testing.T) {
	info := spec.Info{Forms: []spec.Form{spec.FormGraph, spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity, spec.Sin, spec.Gaussian, spec.ReLU}}
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		var n spec.Network = gen.Graph(info).Draw(t, "graph")
		if rapid.Bool().Draw(t, "layered") {
			n = gen.Layers(info).Draw(t, "layers")
		}
		_, r := n.Dims()
		x, cotangent := gen.Inputs(info, n).Draw(t, "rows")[0], rapid.SliceOfN(rapid.Float64Range(-2, 2), r, r).Draw(t, "cotangent")
		theta, inputs, err := reference.Gradient(n, x, cotangent)
		if err != nil {
			t.Fatal(err)
		}
		judge, _ := interval.New(n, interval.Arithmetic{})
		wantTheta, wantInputs := judge.Gradient([][]float64{x}, [][]float64{cotangent})
		got, wanted := slices.Concat(theta, inputs), slices.Concat(wantTheta, wantInputs[0])
		for k := len(got) - 1; k >= 0; k -= 1 + len(got)/40 {
			slope, want := complexStep(n, x, cotangent, k), wanted[k]
			stepIsSmall := math.Abs(got[k]) < 0x1p100          // or the step, once multiplied, is past where the function is linear
			slack := 4*want.Radius + 1e-12*(1+math.Abs(slope)) // the step goes forwards, so its sums cancel in other places
			if !want.Contains(got[k]) || stepIsSmall && want.Conclusive() && math.Abs(slope-got[k]) > slack {
				t.Fatalf("number %d is %v, but the complex step gives %v and the judge %v", k, got[k], slope, want)
			}
			if want.Radius < 1e-9*math.Abs(slope) {
				compared++
			}
		}
	})
	if compared < 500 {
		t.Errorf("only %d sharp comparisons", compared)
	}
}
