package onnx

import (
	"slices"

	"example.com/ffcheck/internal/engine/spelling"
)

// mostRepeatedBiases is where a bias for each row of the batch gives way.
const mostRepeatedBiases = 1 << 16

// store adds a tensor, as an initializer or a Constant node.
func (e *exporter) store(prefix string, tensor protoMessage, asNode bool) (name string) {
	if e.Uses(spelling.SharedWeights) || e.Uses(spelling.SharedNodes) {
		if name, ok := e.stored[string(tensor)]; ok {
			return name
		}
		defer func() { e.stored[string(tensor)] = name }()
	}
	if asNode {
		return e.applyWith(newAttribute("value", kindTensor).bytes(attributeTensor, tensor), "Constant")
	}
	name = e.fresh(prefix)
	e.initializers = append(e.initializers, tensor.text(tensorName, name))
	return name
}

// reals stores the rows, one after another.
func (e *exporter) reals(prefix string, dims []int, rows ...[]float64) string {
	return e.numbers(e.dataType, prefix, dims, rows...)
}

// numbers is like reals, for any type.
func (e *exporter) numbers(dataType int, prefix string, dims []int, rows ...[]float64) string {
	tensor, before := realTensor, len(e.initializers)
	if e.Takes(spelling.TypedData) {
		tensor = typedTensor
	}
	name := e.store(prefix, tensor(dataType, dims, rows...), e.Takes(spelling.Constants) && e.has("Constant"))
	if len(e.initializers) > before && e.Takes(spelling.WeightsAsInputs) {
		e.listed = append(e.listed, e.tensorInfo(name, dims))
	}
	return name
}

// integers stores a list, which a Constant node cannot hold before opset 9.
func (e *exporter) integers(values ...int) string {
	return e.store("i", integerTensor(values, e.Takes(spelling.TypedData)), e.Takes(spelling.Constants) && e.has("Constant") && e.Opset >= 9)
}

func (e *exporter) scalar(x float64) string { return e.reals("c", nil, []float64{x}) }

// perNeuron stores one number for each neuron, in the shape that the encoding gives biases.
func (e *exporter) perNeuron(prefix string, values ...float64) string {
	same := allEqual(values[1:], values[0])
	repeats := e.rank == 2 && e.batch > 0 && e.batch*len(values) <= mostRepeatedBiases
	switch {
	case repeats && e.Takes(spelling.FullBias):
		return e.reals(prefix, []int{e.batch, len(values)}, slices.Repeat(values, e.batch))
	case repeats && same && e.Takes(spelling.ColumnBias):
		return e.reals(prefix, []int{e.batch, 1}, slices.Repeat(values[:1], e.batch))
	case same && e.Takes(spelling.ScalarBias):
		return e.reals(prefix, nil, values[:1])
	case same && e.Takes(spelling.UnitBias):
		values = values[:1]
	}
	if e.rank > 1 && e.Takes(spelling.RowBias) {
		return e.reals(prefix, []int{1, len(values)}, values)
	}
	return e.reals(prefix, []int{len(values)}, values)
}

// matrix stores weights, which come with a row for each neuron, so or with a column for each.
func (e *exporter) matrix(weights [][]float64, rowPerNeuron bool) (w string) {
	byNode := e.Takes(spelling.WeightsTransposed) && e.has("Transpose")
	n, m := len(weights), len(weights[0])
	if rowPerNeuron != byNode {
		w = e.reals("w", []int{n, m}, weights...)
	} else {
		w = e.reals("w", []int{m, n}, columnPerNeuron(weights))
	}
	if byNode {
		return e.transpose(w, 1, 0)
	}
	return w
}

// columnPerNeuron returns the transpose, row after row.
func columnPerNeuron(weights [][]float64) []float64 {
	transposed := make([]float64, len(weights)*len(weights[0]))
	for i, row := range weights {
		for j, w := range row {
			transposed[j*len(weights)+i] = w
		}
	}
	return transposed
}
