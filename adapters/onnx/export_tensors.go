package onnx

import (
	"slices"
	"strconv"

	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// mostInputs and mostOutputs are how many vertices may each have a tensor. More share two.
const mostInputs, mostOutputs = 8, 64

var headOperators = map[spec.Head]string{spec.Softmax: "Softmax", spec.LogSoftmax: "LogSoftmax"}

// asks reports whether the model has a spelling that only an evaluator of tensors takes.
func (e *exporter) asks(s *spelling.Spelling) bool { return e.tensors && e.Uses(s) }

// chooseRank gives every value its rank. Gemm only takes matrices, and a vector only holds one row.
// If a rank brought MatMul with it, a bug of MatMul would be found again under each rank.
func (e *exporter) chooseRank() {
	switch e.rank = 2; {
	case !e.Uses(spelling.MatMul) || !e.hasAll("MatMul", "Add"):
	case e.asks(spelling.Rank4):
		e.rank = 4
	case e.asks(spelling.Rank3):
		e.rank = 3
	case e.asks(spelling.Rank1) && e.batch == 1:
		e.rank = 1
	}
}

// shape returns that of a value, with axes of 1 between the batch and the width.
func (e *exporter) shape(batch, width int) []int {
	if e.rank == 1 {
		return []int{width}
	}
	return slices.Concat([]int{batch}, slices.Repeat([]int{1}, e.rank-2), []int{width})
}

// isVector reports whether an input or output of that width has the batch as its only axis.
func (e *exporter) isVector(width int) bool {
	return e.asks(spelling.Rank1) && width == 1 && e.batch < 0 && e.has("Reshape")
}

// addInput declares an input, and returns it in the shape of a value.
func (e *exporter) addInput(name string, width int) string {
	declare := func(shape ...int) { e.inputs = append(e.inputs, spec.ONNXTensor{Name: name, Shape: shape}) }
	switch {
	case e.isVector(width):
		declare(-1)
	case e.asks(spelling.FoldedInput) && e.has("Reshape"):
		rows := min(2, width)
		for width%rows != 0 {
			rows++
		}
		if declare(e.batch, rows, width/rows); e.rank == 2 && e.has("Flatten") {
			return e.flatten(name, 1, 3)
		}
	default:
		declare(e.shape(e.batch, width)...)
		return name
	}
	return e.reshape(name, e.shape(-1, width))
}

// wholeInput declares the inputs of a network that reads its row as one value.
func (e *exporter) wholeInput(d int) string {
	if d > 1 && e.asks(spelling.SeveralInputs) && e.has("Concat") {
		return e.concat(e.addInput(e.nth(exportedInput, 0), d/2), e.addInput(e.nth(exportedInput, 1), d-d/2))
	}
	return e.addInput(exportedInput, d)
}

// declareOutput is for a value that has the output's name already.
func (e *exporter) declareOutput(name string, width int) {
	e.outputs = append(e.outputs, spec.ONNXTensor{Name: name, Shape: e.shape(e.batch, width)})
}

// addOutput declares an output, and defines it as what compute returns.
func (e *exporter) addOutput(name string, width int, compute func() string) {
	if !e.isVector(width) {
		e.declareOutput(name, width)
		e.define(name, compute)
		return
	}
	e.outputs = append(e.outputs, spec.ONNXTensor{Name: name, Shape: []int{-1}})
	e.define(name, func() string { return e.reshape(compute(), []int{-1}) })
}

// wholeOutput declares the outputs of a network that computes its row as one value.
func (e *exporter) wholeOutput(r int, compute func() string) {
	if i := slices.IndexFunc(e.heads, func(h spec.Head) bool { return e.has(headOperators[h]) }); i >= 0 && e.head == "" && e.Uses(spelling.UnusedHead) && e.hasAll("Concat", "Slice") {
		e.outputsBesideHead(e.heads[i], compute(), r)
		return
	} else if r == 1 || e.head != "" || !e.asks(spelling.SeveralOutputs) || !e.has("Slice") {
		e.addOutput(exportedOutput, r, func() string { return e.applyHead(e.head, compute()) })
		return
	}
	row := compute()
	e.addOutput(e.nth(exportedOutput, 0), r/2, func() string { return e.slice(row, 0, r/2, 1) })
	e.addOutput(e.nth(exportedOutput, 1), r-r/2, func() string { return e.slice(row, r/2, r, 1) })
}

// outputsBesideHead has a head read logits that are still needed after it: as an output, if there may be two.
// A row has no room for the head's result, so that is joined to the last output, and cut off again.
func (e *exporter) outputsBesideHead(head spec.Head, row string, r int) {
	name, logits, read, rest := exportedOutput, row, r, r
	if e.tensors && r > 1 && !e.isVector(r/2) {
		name, logits, read, rest = e.nth(exportedOutput, 1), e.nth(exportedOutput, 0), r/2, r-r/2
		e.addOutput(logits, read, func() string { return e.slice(row, 0, read, 1) })
		row = e.slice(row, read, r, 1)
	}
	e.addOutput(name, rest, func() string { return e.slice(e.concat(e.applyHead(head, logits), row), read, read+rest, 1) })
}

// applyHead works along the last axis, which is the default from opset 13 on, and before that for a matrix.
func (e *exporter) applyHead(head spec.Head, x string) string {
	if head == "" {
		return x
	}
	return e.applyWith(e.unlessOmitted(e.Opset >= 13 || e.rank == 2, intAttribute("axis", e.lastAxis())), headOperators[head], x)
}

// nth names one of several inputs or outputs.
func (e *exporter) nth(name string, i int) string {
	if e.Uses(spelling.UnsortedNames) {
		return name + strconv.Itoa(99-i)
	}
	return name + strconv.Itoa(i+1)
}
