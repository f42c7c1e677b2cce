package onnx

import (
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/internal/arithmetic"
)

func (im *importer) matMul(a, b *value) *value {
	if a.variable && b.variable {
		im.refuse("exactly one factor must depend on the input, and the other must be constant weights")
	}
	if len(a.shape) == 0 || len(b.shape) == 0 || len(b.shape) > 2 {
		im.refuse("a product of the shapes %s and %s is not supported", im.describe(a), im.describe(b))
	}
	im.rowsStayApart(!b.variable && (!a.variable || len(a.shape) > 1))
	last := len(a.shape) - 1
	inner, columns := a.shape[last], product(b.shape[1:])
	im.needsSize(a, inner, b.shape[0])
	im.needsSize(b, b.shape[0], inner)
	if inner != b.shape[0] {
		im.refuse("the shapes %s and %s cannot be multiplied", im.describe(a), im.describe(b))
	}
	shape := slices.Concat(a.shape[:last], b.shape[1:])
	if !a.variable && !b.variable {
		return im.constantProduct(a, b, shape)
	}
	return im.newVariable(a.dataType, shape, inner, func(i int) draft {
		terms := make([]term, inner)
		for k := range terms {
			if inA, inB := i/columns*inner+k, k*columns+i%columns; a.variable {
				terms[k] = term{a.vertices[inA], b.numbers[inB]}
			} else {
				terms[k] = term{b.vertices[inB], a.numbers[inA]}
			}
		}
		return draft{role: roleProduct, terms: terms, mixes: true}
	})
}

// constantProduct multiplies out factored weights. If the order of a sum matters, an engine has other weights than these.
func (im *importer) constantProduct(a, b *value, shape []int) *value {
	const productsPerNumber = 32 // they take time, but no memory
	result, inner, columns := im.like(a, shape), b.shape[0], product(b.shape[1:])
	im.spend(inner + len(result.numbers)*inner/productsPerNumber)
	column, exact := make([]float64, inner), true
	for i := range result.numbers {
		row, sum := a.numbers[i/columns*inner:][:inner], 0.0
		for k, x := range row {
			column[k] = b.numbers[k*columns+i%columns]
			sum += float64(x * column[k])
		}
		result.numbers[i], exact = roundTo(a.dataType, sum), exact && (inner == 1 || isExactProduct(a.dataType, row, column))
	}
	if !exact && im.rounds == nil {
		im.rounds = im.node
	}
	return result
}

// isExactProduct reports whether the terms lie on a grid that is coarse enough for the type to hold every partial sum.
func isExactProduct(dataType int, row, column []float64) bool {
	total := 0.0
	for k, x := range row {
		total += math.Abs(x * column[k])
	}
	_, exponent := math.Frexp(total)
	grid := math.Ldexp(1, exponent-min(arithmetic.Of(precisionOf(dataType)).Bits, 52))
	for k, x := range row {
		if t := float64(x * column[k]); math.FMA(x, column[k], -t) != 0 || t/grid != math.Trunc(t/grid) {
			return false
		}
	}
	return true
}

func (im *importer) gemm() *value {
	factor := func(i int, transposed string) *value {
		v := im.operand(i)
		if rank := len(v.shape); rank > 2 && im.isBeforeOpset(7) { // A then kept its first axis, and B its last
			v = im.flattenAt(v, []int{1, rank - 1}[i])
		} else if rank != 2 {
			im.refuse("the operand %.80q has the shape %s, and must be a matrix", im.node.inputs[i], im.describe(v))
		}
		if im.whole(transposed, 0) != 0 {
			return im.transpose(v, nil)
		}
		return v
	}
	times := func(v *value, x float64) *value { return im.binary("Mul", v, constant(v.dataType, nil, x)) }
	result, alpha, beta := im.matMul(factor(0, "transA"), factor(1, "transB")), im.real("alpha", 1), im.real("beta", 1)
	hasC := im.has(2) && beta != 0
	if !result.variable && (hasC || alpha != 1) && im.rounds == nil {
		im.rounds = im.node
	}
	if result = times(result, alpha); !hasC {
		return result
	}
	im.folds = im.folds || beta != 1 // an engine need not round beta C as we do
	return im.binary("Add", result, times(im.operand(2), beta))
}

// conv reads a dense layer that is written as a convolution. Engines compute others by methods that no interval covers.
func (im *importer) conv() *value {
	x, w := im.operand(0), im.constantOperand(1)
	if len(x.shape) < 3 || len(w.shape) != len(x.shape) {
		im.refuse("a kernel of shape %s does not fit the operand, of shape %s", im.describe(w), im.describe(x))
	}
	im.needsSize(x, product(x.shape[1:]), product(w.shape[1:]))
	isPoint := product(w.shape[2:]) == 1
	padded := !allEqual(im.attribute("pads").numbers, 0) || !isPoint && strings.HasPrefix(im.attribute("auto_pad").text, "SAME")
	dilated := !isPoint && !allEqual(im.attribute("dilations").numbers, 1)
	if !slices.Equal(x.shape[1:], w.shape[1:]) || padded || dilated || im.whole("group", 1) != 1 {
		im.refuse("the operator is not supported unless it is a dense layer, whose kernel covers the whole operand "+
			"with no padding, dilation or groups: the kernel is %s, and the operand %s", im.describe(w), im.describe(x))
	}
	result := im.matMul(im.flattenAt(x, 1), im.transpose(im.flattenAt(w, 1), nil))
	if im.has(2) {
		biases := im.constantOperand(2)
		if !slices.Equal(biases.shape, w.shape[:1]) {
			im.refuse("the biases have the shape %s, for %d kernels", im.describe(biases), w.shape[0])
		}
		result = im.binary("Add", result, biases)
	}
	return result.reshaped(slices.Concat(result.shape, slices.Repeat([]int{1}, len(x.shape)-2)))
}
