package onnx

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// perChannelOpset brought a scale for each channel. Clip on integers came before it.
const perChannelOpset = 13

// An integerLayer is a quantised layer, with the quantisation of what it takes in.
type integerLayer struct {
	spec.QuantizedLayer
	input spec.Quantization
}

// quantized writes a model from integers to integers.
func (e *exporter) quantized(q *spec.Quantized) {
	d, r := q.Dims()
	value := e.wholeInput(d)
	e.wholeOutput(r, func() string {
		for i, l := range q.Layers {
			e.Node = i
			value = e.integerLayer(value, integerLayer{l, q.InputOf(i)})
		}
		return value
	})
}

// raiseOpset leaves an opset that is too old for q, if a newer one is declared.
func (e *exporter) raiseOpset(q *spec.Quantized, declared []int) {
	needed := firstOpset["QuantizeLinear"]
	if slices.ContainsFunc(q.Layers, func(l spec.QuantizedLayer) bool { return len(l.WeightScales) > 1 || l.Activation.Name == spec.ReLU6 }) {
		needed = perChannelOpset
	}
	if e.Opset >= needed {
		return
	} else if e.Opset = needed; len(declared) > 0 {
		e.Opset = slices.Max(declared)
	}
}

// integerLayer takes the spelling that is asked for if it can carry the layer, and otherwise the first that can.
func (e *exporter) integerLayer(x string, l integerLayer) string {
	var (
		clamps        = l.Activation.Name == spec.Identity || e.has("Clip") && slices.Contains(clampingActivations, l.Activation.Name)
		qLinear       = e.has("QLinearMatMul") && clamps && allEqual(l.Biases, 0)
		matMulInteger = e.hasAll("MatMulInteger", "Add", "Cast", "Mul", "QuantizeLinear")
		qdq           = e.hasAll("QuantizeLinear", "DequantizeLinear") && (len(l.WeightScales) == 1 || e.Opset >= perChannelOpset)
	)
	switch {
	case qLinear && (e.Takes(spelling.QLinearMatMul) || !qdq):
		return e.qLinearMatMul(x, l)
	case matMulInteger && (e.Takes(spelling.MatMulInteger) || !qdq):
		return e.quantize(e.matMulInteger(x, l), l)
	}
	return e.quantize(e.dequantizedProduct(x, l), l)
}

// dequantizedProduct is the QDQ form: a float product of dequantised operands, which an engine is meant to fuse.
func (e *exporter) dequantizedProduct(x string, l integerLayer) string {
	if len(l.WeightScales) > 1 && e.Opset < perChannelOpset && e.err == nil {
		e.err = unspellable("a scale for each neuron needs opset %d", perChannelOpset)
	}
	gemm := e.writesGemm()
	transB, axis := gemm && e.Takes(spelling.TransB), 1
	if transB {
		axis = 0
	}
	x = e.apply("DequantizeLinear", slices.Concat([]string{x}, e.quantization(l.input))...)
	w := e.dequantize(e.integerWeights(l, transB), dataInt8, l.weightScales(1), axis)
	b := e.dequantize(e.integerBiases(l), dataInt32, l.weightScales(l.input.Scale), 0)
	if gemm {
		return e.applyWith(e.flagAttribute("transB", transB), "Gemm", x, w, b)
	}
	return e.apply("Add", e.apply("MatMul", x, w), b)
}

func (e *exporter) qLinearMatMul(x string, l integerLayer) string {
	scales := l.weightScales(1)
	weights := []string{e.integerWeights(l, false), e.list(dataFloat, scales...), e.list(dataInt8, make([]float64, len(scales))...)}
	y := e.apply("QLinearMatMul", slices.Concat([]string{x}, e.quantization(l.input), weights, e.quantization(l.Output))...)
	switch zero := float64(l.Output.ZeroPoint); l.Activation.Name {
	case spec.ReLU:
		return e.apply("Clip", y, e.list(e.dataType, zero))
	case spec.ReLU6:
		return e.apply("Clip", y, e.list(e.dataType, zero), e.list(e.dataType, integerOf(6, l.Output, e.dataType)))
	}
	return y
}

// matMulInteger multiplies by the two scales in turn, so that the file holds each.
func (e *exporter) matMulInteger(x string, l integerLayer) string {
	inputs := []string{x, e.integerWeights(l, false), e.list(e.dataType, float64(l.input.ZeroPoint))}
	if !e.Takes(spelling.OmittedDefaults) {
		inputs = append(inputs, e.list(dataInt8, 0))
	}
	sum := e.applyWith(intAttribute("to", dataFloat), "Cast", e.apply("Add", e.apply("MatMulInteger", inputs...), e.integerBiases(l)))
	return e.apply("Mul", e.apply("Mul", sum, e.list(dataFloat, float64(l.input.Scale))), e.list(dataFloat, l.weightScales(1)...))
}

// quantize applies the activation to a float sum, and rounds it.
func (e *exporter) quantize(sum string, l integerLayer) string {
	switch l.Activation.Name {
	case spec.Identity:
	case spec.ReLU:
		sum = e.apply("Relu", sum)
	case spec.ReLU6:
		sum = e.apply("Clip", sum, e.list(dataFloat, 0), e.list(dataFloat, 6))
	default:
		sum = e.activate(l.Activation, sum, len(l.Weights)) // which is unknown
	}
	return e.apply("QuantizeLinear", slices.Concat([]string{sum}, e.quantization(l.Output))...)
}

func (e *exporter) dequantize(integers string, dataType int, scales []float64, axis int) string {
	unusable := func(scale float64) bool { return scale < 0x1p-126 || scale > math.MaxFloat32 }
	if slices.ContainsFunc(scales, unusable) && e.err == nil {
		e.err = unspellable("a scale of its weights or biases is not a normal float32")
	}
	inputs := []string{integers, e.list(dataFloat, scales...)}
	if !e.Takes(spelling.OmittedDefaults) {
		inputs = append(inputs, e.list(dataType, make([]float64, len(scales))...))
	}
	if len(scales) == 1 {
		return e.apply("DequantizeLinear", inputs...)
	}
	return e.applyWith(e.unlessOmitted(axis == 1, intAttribute("axis", axis)), "DequantizeLinear", inputs...)
}

// quantization stores a scale and a zero point.
func (e *exporter) quantization(z spec.Quantization) []string {
	return []string{e.list(dataFloat, float64(z.Scale)), e.list(e.dataType, float64(z.ZeroPoint))}
}

// list stores one number as a scalar, and more as a vector.
func (e *exporter) list(dataType int, values ...float64) string {
	if len(values) == 1 {
		return e.numbers(dataType, "c", nil, values)
	}
	return e.numbers(dataType, "c", []int{len(values)}, values)
}

func (e *exporter) integerWeights(l integerLayer, rowPerNeuron bool) string {
	n, m := len(l.Weights), len(l.Weights[0])
	if rowPerNeuron {
		return e.numbers(dataInt8, "w", []int{n, m}, l.Weights...)
	}
	return e.numbers(dataInt8, "w", []int{m, n}, columnPerNeuron(l.Weights))
}

func (e *exporter) integerBiases(l integerLayer) string {
	return e.numbers(dataInt32, "b", []int{len(l.Biases)}, l.Biases)
}

func (l integerLayer) weightScales(factor float32) (scales []float64) {
	for _, scale := range l.WeightScales {
		scales = append(scales, float64(scale)*float64(factor))
	}
	return scales
}

// spellableQuantized refuses an invalid network, unless only its activations or the sizes between its layers are wrong.
func spellableQuantized(q *spec.Quantized, invalid *spec.InvalidError) error {
	sound := len(q.Layers) > 0 && !slices.ContainsFunc(q.Layers, func(l spec.QuantizedLayer) bool {
		return misshapen(l.Layer) || len(l.WeightScales) != 1 && len(l.WeightScales) != len(l.Weights)
	})
	for _, p := range invalid.Problems {
		if p.Reason != spec.UnknownActivation && (p.Reason != spec.Shape || !sound) {
			return unspellable("%v", p)
		}
	}
	return nil
}
