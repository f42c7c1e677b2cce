package onnx

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
)

// The places of a chain in a layer or vertex.
const (
	beforeSum = iota
	afterSum
)

// chains give back the value that they are given, whose last axis has that width.
var chains = []struct {
	spelling  *spelling.Spelling
	operators []string
	write     func(e *exporter, x string, width, place int) string
}{
	{spelling.IdentityChain, []string{"Identity"}, func(e *exporter, x string, _, _ int) string { return e.apply("Identity", x) }},
	{spelling.CastChain, []string{"Cast"}, func(e *exporter, x string, _, _ int) string {
		return e.applyWith(intAttribute("to", e.dataType), "Cast", x)
	}},
	{spelling.ReshapeChain, []string{"Reshape"}, (*exporter).reshapeChain},
	{spelling.FlattenChain, []string{"Flatten", "Reshape"}, (*exporter).flattenChain},
	{spelling.SqueezeChain, []string{"Unsqueeze", "Squeeze"}, (*exporter).squeezeChain},
	{spelling.TransposeChain, []string{"Transpose"}, (*exporter).transposeChain},
	{spelling.TransposeCycle, []string{"Transpose", "Reshape"}, (*exporter).transposeCycle},
	{spelling.SplitChain, []string{"Split", "Concat"}, (*exporter).splitChain},
	{spelling.SliceChain, []string{"Slice", "Concat"}, (*exporter).sliceChain},
	{spelling.TransposeFold, []string{"Transpose", "Reshape"}, (*exporter).transposeFold},
}

// detour leads x through the chains that the node takes at that place.
func (e *exporter) detour(x string, width, place int) string {
	for _, c := range chains {
		if e.TakesAt(c.spelling, place) && e.hasAll(c.operators...) {
			x = c.write(e, x, width, place)
		}
	}
	return x
}

// reshapeChain comes back by a shape with -1 for the batch, or with 0 for the batch and -1 for the width.
func (e *exporter) reshapeChain(x string, width, place int) string {
	there, back := []int{-1, width, 1}, e.shape(-1, width)
	if spelling.Vary(&e.Picker, spelling.ReshapeChain, place, false, true) {
		back = e.shape(0, -1)
	}
	return e.reshape(e.reshape(x, there), back)
}

func (e *exporter) flattenChain(x string, width, _ int) string {
	if x = e.flatten(x, e.rank-1, e.rank); e.rank == 2 {
		return x
	}
	return e.reshape(x, e.shape(-1, width))
}

// squeezeChain takes two axes off one by one, so that the second has moved by then.
func (e *exporter) squeezeChain(x string, _, _ int) string {
	withAxes := func(operator, x string, axes ...int) string {
		if e.Opset < 13 {
			return e.applyWith(intsAttribute("axes", axes), operator, x)
		}
		return e.apply(operator, x, e.integers(axes...))
	}
	x = withAxes("Unsqueeze", x, e.axis(1, e.rank+2), e.axis(e.rank+1, e.rank+2))
	return withAxes("Squeeze", withAxes("Squeeze", x, e.axis(1, e.rank+2)), e.axis(e.rank, e.rank+1))
}

// transposeChain rotates the axes, which above rank 2 is not its own inverse.
func (e *exporter) transposeChain(x string, _, _ int) string {
	there, back := make([]int, e.rank), make([]int, e.rank)
	for i := range e.rank {
		there[i], back[(i+1)%e.rank] = (i+1)%e.rank, i
	}
	return e.transpose(e.transpose(x, there...), back...)
}

// transposeCycle rotates three axes three times, so that no two of its nodes cancel.
func (e *exporter) transposeCycle(x string, width, _ int) string {
	x = e.reshape(x, []int{-1, width, 1})
	for range 3 {
		x = e.transpose(x, 1, 2, 0)
	}
	return e.reshape(x, e.shape(-1, width))
}

// transposeFold rotates three axes once. Rotations alone would also cancel if each went the wrong way.
func (e *exporter) transposeFold(x string, width, _ int) string {
	x = e.transpose(e.reshape(x, []int{-1, width, 1}), 1, 2, 0)
	return e.reshape(e.transpose(e.reshape(x, []int{width, -1}), 1, 0), e.shape(-1, width))
}

// reversed turns x round, and the weights that read it. Two Slices would also cancel if neither reversed.
func (e *exporter) reversed(x string, weights [][]float64) (string, [][]float64) {
	if !e.Takes(spelling.ReversedInputs) || !e.has("Slice") {
		return x, weights
	}
	weights = edit.CloneRows(weights)
	for _, row := range weights {
		slices.Reverse(row)
	}
	return e.slice(x, -1, -math.MaxInt, -1), weights
}

// splitChain moves the columns round in three steps. Two would also cancel if the parts were taken to be even.
func (e *exporter) splitChain(x string, width, _ int) string {
	if width < 3 {
		return x
	}
	for _, first := range []int{1, 1, width - 2} {
		sizes := []int{first, width - first}
		split := exportedNode{operator: "Split", inputs: []string{x}, outputs: []string{e.fresh("t"), e.fresh("t")}, attributes: []protoMessage{intAttribute("axis", e.lastAxis())}}
		if e.Opset < 13 {
			split.attributes = append(split.attributes, intsAttribute("split", sizes))
		} else {
			split.inputs = append(split.inputs, e.integers(sizes...))
		}
		e.nodes = append(e.nodes, split)
		x = e.concat(split.outputs[1], split.outputs[0])
	}
	return x
}

// sliceChain cuts x out of two copies in two steps, or reverses it twice, or takes all of it.
func (e *exporter) sliceChain(x string, width, place int) string {
	switch spelling.Vary(&e.Picker, spelling.SliceChain, place, "cut", "reverse", "keep") {
	case "cut":
		return e.slice(e.slice(e.concat(x, x), 1, math.MaxInt, 1), width-1, 2*width-1, 1)
	case "reverse":
		return e.slice(e.slice(x, -1, -width-1, -1), -1, -math.MaxInt, -1)
	}
	return e.slice(x, -width, math.MaxInt, 1)
}

// axis counts an axis from the end, if the node takes that and the opset allows it.
func (e *exporter) axis(axis, rank int) int {
	if e.Takes(spelling.NegativeAxes) && e.Opset >= 11 {
		return axis - rank
	}
	return axis
}

func (e *exporter) lastAxis() int { return e.axis(e.rank-1, e.rank) }

func (e *exporter) concat(parts ...string) string {
	return e.applyWith(intAttribute("axis", e.lastAxis()), "Concat", parts...)
}

// slice cuts along the last axis.
func (e *exporter) slice(x string, start, end, step int) string {
	inputs := []string{x, e.integers(start), e.integers(end), e.integers(e.lastAxis())}
	if step != 1 || e.Takes(spelling.WrittenDefaults) {
		inputs = append(inputs, e.integers(step))
	}
	return e.apply("Slice", inputs...)
}

func (e *exporter) reshape(x string, shape []int) string {
	var allowZero protoMessage
	if e.Opset >= 14 {
		allowZero = e.flagAttribute("allowzero", false)
	}
	return e.applyWith(allowZero, "Reshape", x, e.integers(shape...))
}

func (e *exporter) flatten(x string, axis, rank int) string {
	return e.applyWith(e.unlessOmitted(axis == 1, intAttribute("axis", e.axis(axis, rank))), "Flatten", x)
}

func (e *exporter) transpose(x string, permutation ...int) string {
	reverses := slices.IsSortedFunc(permutation, func(a, b int) int { return b - a })
	return e.applyWith(e.unlessOmitted(reverses, intsAttribute("perm", permutation)), "Transpose", x)
}
