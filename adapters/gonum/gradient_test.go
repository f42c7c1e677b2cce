package gonum_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func TestGradients(t *testing.T) {
	eachPrecision(t, func(t *testing.T, e spec.Evaluator) {
		for _, name := range spec.AllActivationNames() {
			ls := layers(spec.Named(name), 5, 7, 3)
			for _, n := range []spec.Network{ls, ls.Graph()} {
				x, cotangents := matrix(70, 5, 3), matrix(70, 3, 1)
				theta, inputs := matrix(1, len(n.Theta()), math.NaN())[0], matrix(70, 5, math.NaN())
				j, err := interval.New(n, interval.Arithmetic{Precision: e.Info().Precision})
				if err := errors.Join(err, load(t, e, n).(spec.Differentiator).VJP(t.Context(), x, cotangents, theta, inputs)); err != nil {
					t.Fatal(err)
				}
				byTheta, byInputs := j.Gradient(x, cotangents)
				got := append(theta, slices.Concat(inputs...)...)
				for k, want := range append(byTheta, slices.Concat(byInputs...)...) {
					if !want.Contains(got[k]) || !want.Conclusive() {
						t.Fatalf("%s, %T, number %d: got %v, want %v", name, n, k, got[k], want)
					}
				}
			}
		}
	})
}

func TestGradientsNeedRoom(t *testing.T) {
	eachPrecision(t, func(t *testing.T, e spec.Evaluator) {
		p := load(t, e, layers(spec.Named(spec.Tanh), 2, 1)).(spec.Differentiator)
		x, cotangents := [][]float64{{1, 2}}, [][]float64{{1}}
		if p.VJP(t.Context(), x, cotangents, make([]float64, 2), [][]float64{{0, 0}}) == nil || p.VJP(t.Context(), x, cotangents, make([]float64, 3), nil) == nil {
			t.Error("accepted too little room")
		}
	})
}
