package onnx

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/spelling"
)

// A weightedSum is alpha times a product with weights, which have one row for each neuron, plus the biases.
type weightedSum struct {
	weights [][]float64
	biases  []float64
	alpha   float64 // 1 unless it is written as Gemm
}

func (e *exporter) writesGemm() bool {
	return e.rank == 2 && !(e.has("MatMul") && (!e.has("Gemm") || e.Takes(spelling.MatMul) && e.has("Add")))
}

// affine returns the sum at x.
func (e *exporter) affine(x string, s weightedSum) string {
	left := e.Takes(spelling.WeightsLeft) && (e.rank == 1 || e.rank == 2 && e.has("Transpose"))
	switch {
	case e.writesGemm():
		return e.gemm(x, s, left)
	case e.Takes(spelling.Sub) && e.Takes(spelling.Swapped) && e.has("Sub"):
		negated := make([][]float64, len(s.weights))
		for i, row := range s.weights {
			negated[i] = times(row, -1)
		}
		product := e.matMul(x, negated, left)
		return e.apply("Sub", e.perNeuron("b", s.biases...), product)
	}
	return e.addBiases(e.matMul(x, s.weights, left), s.biases)
}

func (e *exporter) matMul(x string, weights [][]float64, left bool) string {
	switch w := e.matrix(weights, left); {
	case !left:
		return e.apply("MatMul", x, w)
	case e.rank == 1:
		return e.apply("MatMul", w, x)
	default:
		return e.transpose(e.apply("MatMul", w, e.transpose(x, 1, 0)), 1, 0)
	}
}

func (e *exporter) gemm(x string, s weightedSum, left bool) string {
	transA, transB := e.Takes(spelling.TransA) && e.has("Transpose"), e.Takes(spelling.TransB)
	if left && !transB || !left && transA {
		x = e.transpose(x, 1, 0)
	}
	inputs := []string{x, e.matrix(s.weights, left && !transA || !left && transB)}
	if left {
		slices.Reverse(inputs)
	}
	bare, beta := e.Takes(spelling.BareProduct) && e.Opset >= 11 && e.has("Add"), 1.0
	if !bare {
		var c []float64
		if beta, c = e.beta(s.biases); left {
			inputs = append(inputs, e.reals("b", []int{len(c), 1}, c))
		} else {
			inputs = append(inputs, e.perNeuron("b", c...))
		}
	}
	y := e.node("Gemm", inputs,
		e.unlessDefault(s.alpha == 1, floatAttribute("alpha", s.alpha)), e.unlessDefault(beta == 1, floatAttribute("beta", beta)),
		e.flagAttribute("transA", transA), e.flagAttribute("transB", transB))
	if left {
		y = e.transpose(y, 1, 0)
	}
	if bare {
		return e.addBiases(y, s.biases)
	}
	return y
}

// beta returns Gemm's beta and C, whose product is exactly the biases.
func (e *exporter) beta(biases []float64) (beta float64, c []float64) {
	switch {
	case !e.Takes(spelling.Beta):
		return 1, biases
	case allEqual(biases, 0):
		return 0, slices.Repeat([]float64{1}, len(biases))
	}
	beta = e.scale(spelling.Beta, 0)
	if c = times(biases, 1/beta); !e.storable(biases) || !e.storable(c) {
		return 1, biases
	}
	return beta, c
}

func (e *exporter) addBiases(x string, biases []float64) string {
	switch {
	case e.Takes(spelling.BareProduct) && allEqual(biases, 0):
		return x
	case e.Takes(spelling.Sub) && e.has("Sub"):
		return e.apply("Sub", x, e.perNeuron("b", times(biases, -1)...))
	}
	return e.apply("Add", x, e.perNeuron("b", biases...))
}

// storable reports whether each number is 0, or so far inside the normal range that no scale takes it out.
func (e *exporter) storable(values []float64) bool {
	const margin = 6
	return !slices.ContainsFunc(values, func(x float64) bool {
		return x != 0 && (math.Ilogb(x) < e.format.MinExponent+margin || math.Ilogb(x) > e.format.MaxExponent-margin)
	})
}

func times(values []float64, factor float64) []float64 {
	products := make([]float64, len(values))
	for i, x := range values {
		products[i] = x * factor
	}
	return products
}
