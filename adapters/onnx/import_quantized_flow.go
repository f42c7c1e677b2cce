package onnx

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// A flow says what a variable of a quantised model is. A step copies what it changes.
type flow struct {
	stage  flowStage
	input  spec.Quantization // its scale is 0 until a node gives it
	layers []spec.QuantizedLayer
	// first and last are the integers that the layers take and give. entry, if set, made the first from floats.
	first, last named
	entry       *nodeProto
	scalings    []Scaling

	// open is the layer whose sum this is, and factors are what an integer sum has been multiplied by.
	open    spec.QuantizedLayer
	factors []float64
	// diagonal says that open has no product of its own, and inexact that its bias was rounded.
	diagonal, inexact bool
	// approximated is the first node whose bias was rounded.
	approximated *nodeProto
}

type flowStage int

const (
	unquantized  flowStage = iota // the model's float input
	asIntegers                    // the outputs of the layers so far
	asReals                       // what those stand for
	asIntegerSum                  // the next layer's sum, times its factors
	asRealSum                     // what that stands for
)

// current returns the quantisation of the layers' outputs.
func (f flow) current() spec.Quantization {
	return (&spec.Quantized{Input: f.input, Layers: f.layers}).InputOf(len(f.layers))
}

// step returns the flow after the node, and its result. The flow comes in at that operand.
func (q *quantizedImporter) step(f flow, at int) (flow, *value) {
	x, operator := q.operand(at), q.node.plainOperator()
	is := func(stages ...flowStage) bool { return slices.Contains(stages, f.stage) }
	dataType, integers := x.dataType, at == 0 && is(asIntegers)
	switch {
	case operator == "Cast" && q.whole("to", 0) == dataFloat && (x.dataType == dataFloat || is(asIntegerSum)):
		dataType = dataFloat
	case operator == "QuantizeLinear" && at == 0 && !is(asIntegers):
		dataType = q.quantize(&f, x, 1)
	case operator == "DequantizeLinear" && integers:
		q.dequantize(&f, q.quantization(1))
		dataType = dataFloat
	case (operator == "Gemm" || operator == "MatMul") && at == 0 && is(asReals):
		x = q.floatProduct(&f, x)
	case (operator == "QLinearMatMul" || operator == "QGemm") && integers:
		x, dataType = q.fusedProduct(&f, x)
	case operator == "MatMulInteger" && integers:
		x, dataType = q.integerProduct(&f, x), dataInt32
	case operator == "Mul" && at < 2 && is(asIntegerSum) && x.dataType == dataFloat:
		q.multiply(&f, x, q.constantOperand(1-at))
	case operator == "Add" && at < 2 && is(asIntegerSum) && x.dataType == dataInt32:
		f.addBiases(q.perElement(x, q.constantOperand(1-at)))
	case operator == "Add" && at < 2 && !is(unquantized, asIntegers):
		q.shift(&f, x, q.constantOperand(1-at))
	case operator == "QLinearAdd" && (at == 0 || at == 3) && is(asIntegers):
		q.dequantize(&f, q.quantization(at+1))
		q.shift(&f, x, q.reals(q.scaledOperand(3-at, 0)))
		dataType = q.quantize(&f, x, 6)
	case operator == "Clip" && integers && len(f.layers) > 0:
		z := f.current()
		f.clampLast(q.clamp(float64(z.ZeroPoint), integerOf(6, z, x.dataType), integerOf(math.MaxFloat32, z, x.dataType)))
	case (operator == "Relu" || operator == "Clip") && at == 0 && !is(unquantized, asIntegers):
		q.openSum(&f, x)
		f.open.Activation = tighter(f.open.Activation, q.clamp(0, 6, math.MaxFloat32))
	case is(unquantized):
		q.notModelled("floats beside integers, as in weight-only quantisation: the input must be quantised before its first product")
	default:
		q.notModelled("the operator here: a quantised layer is a product, a bias, Relu or Clip from 0 to 6, and one rounding")
	}
	return f, q.variable(dataType, x.shape)
}

// dequantize holds a node to the quantisation that its operand was given.
func (q *quantizedImporter) dequantize(f *flow, z spec.Quantization) {
	if f.input.Scale == 0 {
		f.input = z
	} else if was := f.current(); z != was {
		q.notModelled("integers that are read with the scale %v and zero point %d, but were made with %v and %d", z.Scale, z.ZeroPoint, was.Scale, was.ZeroPoint)
	}
	f.stage = asReals
}

// quantize ends the open layer, by the scale at that operand. It returns the type of the result.
func (q *quantizedImporter) quantize(f *flow, x *value, scale int) int {
	z, dataType := q.quantization(scale), q.resultType(scale+1)
	if q.dataType != 0 && dataType != q.dataType {
		q.notModelled("a network that has both int8 and uint8 between its layers")
	}
	switch q.dataType = dataType; {
	case f.stage == unquantized:
		f.input, f.entry, f.scalings = z, q.node, q.scalings(x)
	case f.stage == asReals && z == f.current():
	case f.stage == asRealSum && f.diagonal && z == f.current() && len(f.layers) > 0 && !f.inexact && allEqual(f.open.Biases, 0):
		f.clampLast(f.open.Activation)
	default:
		q.openSum(f, x)
		// The intervals allow for a whole unit of the sum only up to this multiplier. A rounded bias errs by half a unit.
		const largestMultiplier = 0.25
		if f.inexact && f.current().Scale*slices.Max(f.open.WeightScales) > largestMultiplier*z.Scale {
			q.notModelled("a bias that is no whole multiple of its sum's scale, where the outputs are this finely quantised")
		}
		f.open.Output = z
		f.layers = append(slices.Clip(f.layers), f.open)
	}
	f.stage, f.diagonal, f.inexact = asIntegers, false, false
	return dataType
}

// openSum brings the flow to a real sum. Values that meet no product get a diagonal one, whose large weights make a bias fine.
func (q *quantizedImporter) openSum(f *flow, x *value) {
	switch f.stage {
	case asReals:
		n := product(x.shape)
		q.spend(q.sizeOf([]int{n, n}))
		f.open = spec.QuantizedLayer{WeightScales: []float32{1.0 / arithmetic.LargestWeight}}
		f.open.Biases, f.open.Activation, f.diagonal = make([]float64, n), spec.Named(spec.Identity), true
		for i := range n {
			f.open.Weights = append(f.open.Weights, make([]float64, n))
			f.open.Weights[i][i] = arithmetic.LargestWeight
		}
	case asIntegerSum:
		if f.input.Scale == 0 {
			f.input.Scale = 1
		}
		f.open.WeightScales = nil
		for _, factor := range f.factors {
			f.open.WeightScales = append(f.open.WeightScales, float32(factor/float64(f.current().Scale)))
		}
	}
	f.stage = asRealSum
}

// neuronAxis returns the axis of the node's weights that runs over the neurons.
func (q *quantizedImporter) neuronAxis() int { return int(choose(q.whole("transB", 0) != 0, 0, 1)) }

func (q *quantizedImporter) floatProduct(f *flow, x *value) *value {
	w, ok := q.dequantized[q.constantOperand(1)]
	if !ok {
		q.notModelled("float weights in a quantised network: %.80q does not come from DequantizeLinear", q.node.inputs[1])
	}
	f.open, x = q.layerOf(x, w, q.neuronAxis())
	if f.stage = asRealSum; q.has(2) {
		q.shift(f, x, q.constantOperand(2))
	}
	return x
}

func (q *quantizedImporter) fusedProduct(f *flow, x *value) (sums *value, dataType int) {
	q.dequantize(f, q.quantization(1))
	f.open, sums = q.layerOf(x, q.scaledOperand(3, q.neuronAxis()), q.neuronAxis())
	if f.stage = asRealSum; q.node.operator == "QLinearMatMul" {
		return sums, q.quantize(f, sums, 6)
	}
	if q.has(6) {
		f.addBiases(q.perElement(sums, q.constantOperand(6)))
	}
	if !q.has(7) {
		return sums, dataFloat
	}
	return sums, q.quantize(f, sums, 7)
}

func (q *quantizedImporter) integerProduct(f *flow, x *value) (sums *value) {
	if zero := q.zeroPoint(2); f.input.Scale == 0 {
		f.input.ZeroPoint = zero
	} else {
		q.dequantize(f, spec.Quantization{Scale: f.current().Scale, ZeroPoint: zero})
	}
	f.open, sums = q.layerOf(x, q.integerConstant(q.constantOperand(1), []float64{1}, q.zeros(3), 1), 1)
	f.stage, f.factors = asIntegerSum, []float64{1}
	return sums
}

// multiply takes the first factor for the scale of the model's input, if nothing else has given that.
func (q *quantizedImporter) multiply(f *flow, x, c *value) {
	factors := slices.Clone(q.perElement(x, c))
	if slices.ContainsFunc(factors, func(x float64) bool { return !(x > 0) }) {
		q.notModelled("a scale that is not positive")
	}
	if len(c.numbers) == 1 && len(f.factors) == 1 {
		if factors = factors[:1]; f.input.Scale == 0 {
			f.input.Scale = float32(factors[0])
		}
	}
	for i := range factors {
		factors[i] *= f.factors[i%len(f.factors)]
	}
	f.factors = factors
}

// shift adds real numbers to the sum, in whole units of its scale.
func (q *quantizedImporter) shift(f *flow, x, c *value) {
	if q.openSum(f, x); f.open.Activation.Name != spec.Identity {
		q.notModelled("a bias between an activation and its rounding")
	}
	units, whole := slices.Clone(q.perElement(x, c)), []float64(nil)
	if stored, ok := q.dequantized[c]; ok && allEqual(stored.zeros, 0) {
		whole = q.perElement(x, stored.value)
	}
	for i := range units {
		units[i] /= float64(f.current().Scale) * float64(f.open.WeightScale(i))
		if whole != nil && math.Abs(units[i]-whole[i]) <= 0x1p-23*math.Abs(whole[i]) { // the file rounds the product of the scales
			units[i] = whole[i]
		} else if rounded := math.Round(units[i]); rounded != units[i] {
			if units[i], f.inexact = rounded, true; f.approximated == nil {
				f.approximated = q.node
			}
		}
	}
	f.addBiases(units)
}

func (f *flow) addBiases(units []float64) {
	f.open.Biases = slices.Clone(f.open.Biases)
	for i, b := range units {
		f.open.Biases[i] += b
	}
}

// clamp returns the activation that a Relu or Clip is, given what stands for 0, for 6 and for no bound.
func (q *quantizedImporter) clamp(zero, six, largest float64) spec.Activation {
	bound := func(operand int, attribute string, otherwise float32) float64 {
		if q.has(operand) && len(q.constantOperand(operand).numbers) == 1 {
			return q.constantOperand(operand).numbers[0]
		}
		return q.real(attribute, otherwise)
	}
	least, most := bound(1, "min", -math.MaxFloat32), bound(2, "max", math.MaxFloat32)
	switch {
	case q.node.operator == "Relu":
	case least == zero && most == six:
		return spec.Named(spec.ReLU6)
	case least != zero || most < largest:
		q.notModelled("a Clip from %v to %v in a quantised network, which is neither relu nor relu6", least, most)
	}
	return spec.Named(spec.ReLU)
}

// clampLast moves an activation from after the last layer's rounding to before it, which gives the same integers.
func (f *flow) clampLast(a spec.Activation) {
	f.layers = slices.Clone(f.layers)
	last := &f.layers[len(f.layers)-1]
	last.Activation = tighter(last.Activation, a)
}

func tighter(a, b spec.Activation) spec.Activation {
	if slices.Index(clampingActivations, a.Name) > slices.Index(clampingActivations, b.Name) {
		return a
	}
	return b
}
