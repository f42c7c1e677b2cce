package onnx

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// An integerConstant has one scale and zero point, or one of each for each place on its axis.
type integerConstant struct {
	*value
	scales, zeros []float64
	axis          int
}

// at returns the scale and zero point of the i-th element.
func (c integerConstant) at(i int) (scale, zero float64) {
	if len(c.scales) > 1 || len(c.zeros) > 1 {
		i /= product(c.shape[c.axis+1:])
	}
	return c.scales[i%len(c.scales)], c.zeros[i%len(c.zeros)]
}

// scales reads an operand that holds them.
func (q *quantizedImporter) scales(operand int) []float64 {
	if q.whole("block_size", 0) != 0 {
		q.notModelled("block quantisation")
	}
	v := q.constantOperand(operand)
	if v.dataType != dataFloat {
		q.notModelled("scales of the type %s", typeName(v.dataType))
	} else if len(v.numbers) == 0 || slices.ContainsFunc(v.numbers, func(s float64) bool { return !(s > 0 && s <= math.MaxFloat32) }) {
		q.refuse("the scale %.80q must be a positive number", q.node.inputs[operand])
	}
	return v.numbers
}

// zeros reads an operand that holds zero points, and may be left out.
func (q *quantizedImporter) zeros(operand int) []float64 {
	if !q.has(operand) || len(q.constantOperand(operand).numbers) == 0 {
		return []float64{0}
	}
	return q.constantOperand(operand).numbers
}

// quantization reads the scale of a variable, and the zero point that follows it.
func (q *quantizedImporter) quantization(operand int) spec.Quantization {
	return spec.Quantization{Scale: float32(q.single(q.scales(operand))), ZeroPoint: q.zeroPoint(operand + 1)}
}

func (q *quantizedImporter) zeroPoint(operand int) int {
	return wholeNumbers([]float64{q.single(q.zeros(operand))})[0]
}

func (q *quantizedImporter) single(numbers []float64) float64 {
	if !allEqual(numbers, numbers[0]) {
		q.notModelled("a scale or zero point for each channel of a layer's inputs or outputs")
	}
	return numbers[0]
}

// resultType returns the type that the node quantises to, which is that of its zero point.
func (q *quantizedImporter) resultType(zeroPoint int) int {
	dataType := q.whole("output_dtype", 0)
	if q.has(zeroPoint) {
		dataType = q.constantOperand(zeroPoint).dataType
	} else if dataType == 0 {
		dataType = dataUint8
	}
	if !isByte(dataType) {
		q.notModelled("quantisation to %s", typeName(dataType))
	}
	return dataType
}

// integerConstant checks that the scales and zero points fit v.
func (q *quantizedImporter) integerConstant(v *value, scales, zeros []float64, axis int) integerConstant {
	c := integerConstant{v, scales, zeros, 0}
	if n := max(len(scales), len(zeros)); n > 1 {
		c.axis = q.axis(axis, len(v.shape))
		if v.shape[c.axis] != n || len(scales) > 1 && len(zeros) > 1 && len(scales) != len(zeros) {
			q.refuse("there are %d scales and %d zero points, for axis %d of the shape %v", len(scales), len(zeros), c.axis, v.shape)
		}
	}
	return c
}

// scaledOperand reads a constant, and the scales and zero points that follow it.
func (q *quantizedImporter) scaledOperand(operand, axis int) integerConstant {
	scales := q.scales(operand + 1)
	return q.integerConstant(q.constantOperand(operand), scales, q.zeros(operand+2), axis)
}

func (q *quantizedImporter) reals(c integerConstant) *value {
	v := q.like(constant(dataFloat, nil), c.shape)
	for i, n := range c.numbers {
		scale, zero := c.at(i)
		v.numbers[i] = (n - zero) * scale
	}
	return v
}

func (q *quantizedImporter) dequantizeConstant() *value {
	c := q.scaledOperand(0, q.whole("axis", 1))
	v := q.reals(c)
	q.dequantized[v] = c
	return v
}

// quantizeConstant is for weights that are stored as floats, as quantisation-aware training leaves them.
func (q *quantizedImporter) quantizeConstant() *value {
	c := q.scaledOperand(0, q.whole("axis", 1))
	v := q.like(constant(q.resultType(2), nil), c.shape)
	saturate := arithmetic.Of(precisionOf(v.dataType)).Round
	for i, x := range c.numbers {
		scale, zero := c.at(i)
		v.numbers[i] = saturate(math.RoundToEven(roundTo(dataFloat, x/scale)) + zero)
	}
	return v
}

// layerOf returns the layer with the weights w, which have the neurons on that axis, and its sums at x.
func (q *quantizedImporter) layerOf(x *value, w integerConstant, neurons int) (l spec.QuantizedLayer, sums *value) {
	last := len(x.shape) - 1
	switch {
	case !isByte(w.dataType):
		q.notModelled("weights of the type %s", typeName(w.dataType))
	case !allEqual(w.zeros, 0):
		q.notModelled("weights whose zero point is not 0: quantise them to symmetric int8")
	case slices.ContainsFunc(w.numbers, func(x float64) bool { return math.Abs(x) > arithmetic.LargestWeight }):
		q.notModelled("weights outside -127 to 127")
	case len(w.scales) > 1 && w.axis != neurons:
		q.notModelled("a weight scale for each input")
	case q.whole("transA", 0) != 0 || q.real("alpha", 1) != 1 || q.real("beta", 1) != 1:
		q.notModelled("a quantised product with transA, alpha or beta")
	case len(w.shape) != 2 || last < 0 || len(w.numbers) == 0:
		q.refuse("a product of the shapes %s and %v is not supported", q.describe(x), w.shape)
	}
	q.rowsStayApart(last > 0)
	if inner := w.shape[1-neurons]; inner != x.shape[last] || inner != product(x.shape) {
		q.refuse("the shapes %s and %v are not those of a dense layer", q.describe(x), w.shape)
	}
	matrix := w.value
	if neurons == 1 {
		matrix = q.transpose(matrix, nil)
	}
	l.Weights = slices.Collect(slices.Chunk(slices.Clone(matrix.numbers), matrix.shape[1]))
	l.Biases, l.Activation = make([]float64, len(l.Weights)), spec.Named(spec.Identity)
	for _, scale := range w.scales {
		l.WeightScales = append(l.WeightScales, float32(scale))
	}
	return l, q.variable(dataFloat, append(slices.Clone(x.shape[:last]), len(l.Weights)))
}

// variable returns one whose elements are only placeholders.
func (q *quantizedImporter) variable(dataType int, shape []int) *value {
	return q.like(&value{dataType: dataType, variable: true}, shape)
}

// perElement returns one of c's numbers for each element of x.
func (q *quantizedImporter) perElement(x, c *value) []float64 {
	shape := q.commonShape(x, c)
	if !slices.Equal(shape, x.shape) {
		q.refuse("a constant of shape %v does not fit the shape %s", c.shape, q.describe(x))
	}
	return q.broadcast(c, shape).numbers
}
