package onnx

import "slices"

// The operators in this file move elements, and compute nothing.

func (im *importer) shapeNode() *value {
	shape := im.fullShape(im.operand(0))
	start, end := clampIndex(im.whole("start", 0), len(shape), 0, len(shape)), clampIndex(im.whole("end", maxRank), len(shape), 0, len(shape))
	v := constant(dataInt64, []int{max(end-start, 0)})
	for _, n := range shape[start:max(start, end)] {
		v.numbers = append(v.numbers, float64(n))
	}
	return v
}

// clampIndex counts a negative index from the end, and then keeps it within bounds.
func clampIndex(index, size, least, most int) int {
	if index < 0 {
		index += size
	}
	return min(max(index, least), most)
}

func (im *importer) constantOfShape() *value {
	fill := constant(dataFloat, nil, 0)
	if im.attribute("value").tensor != nil {
		fill = im.usable(im.constantNode())
	}
	if len(fill.numbers) != 1 {
		im.refuse("the value must be one number")
	}
	return im.broadcast(fill.reshaped(nil), im.shapeOperand(0))
}

func (im *importer) shapeOperand(i int) []int {
	shape := im.list(i, "")
	im.sizeOf(shape)
	return shape
}

func (im *importer) expand() *value {
	v := im.operand(0)
	return im.broadcast(v, im.commonShape(v, &value{shape: im.shapeOperand(1)}))
}

func (im *importer) reshape() *value {
	v, shape := im.operand(0), im.list(1, "shape")
	from, known := im.fullShape(v), 1
	for i, n := range shape {
		if n == 0 && i < len(from) && im.whole("allowzero", 0) == 0 {
			shape[i] = from[i]
		}
		if n != -1 {
			known *= shape[i] // view refuses a shape that overflows this
		}
	}
	if open := slices.Index(shape, -1); open >= 0 && known > 0 {
		if product(from)%known != 0 {
			im.needsSize(v, product(v.shape), known)
			im.rowsStayApart(!v.variable)
		}
		shape[open] = product(from) / known
	}
	return im.view(v, shape)
}

func (im *importer) flatten() *value {
	v := im.operand(0)
	if axis := im.whole("axis", 1); axis != len(v.shape) {
		return im.flattenAt(v, im.axis(axis, len(v.shape)))
	}
	return im.flattenAt(v, len(v.shape))
}

func (im *importer) flattenAt(v *value, axis int) *value {
	shape := im.fullShape(v)
	return im.view(v, []int{product(shape[:axis]), product(shape[axis:])})
}

// axes marks the listed axes, among rank.
func (im *importer) axes(listed []int, rank int) []bool {
	marked := make([]bool, rank)
	for _, axis := range listed {
		if axis = im.axis(axis, rank); marked[axis] {
			im.refuse("axis %d is listed twice", axis)
		}
		marked[axis] = true
	}
	return marked
}

func (im *importer) squeeze() *value {
	v, listed := im.operand(0), im.list(1, "axes")
	marked := im.axes(listed, len(v.shape))
	// Whether the batch axis goes would depend on the batch's size.
	im.rowsStayApart(!v.variable || len(listed) > 0 || im.batch != dynamicBatch)
	var shape []int
	for axis, n := range im.fullShape(v) {
		if !marked[axis] && (n != 1 || len(listed) > 0) {
			shape = append(shape, n)
		}
	}
	return im.view(v, shape)
}

func (im *importer) unsqueeze() *value {
	v, listed := im.operand(0), im.list(1, "axes")
	var shape []int
	rest := im.fullShape(v)
	for _, isNew := range im.axes(listed, len(rest)+len(listed)) {
		if isNew {
			shape = append(shape, 1)
		} else {
			shape, rest = append(shape, rest[0]), rest[1:]
		}
	}
	return im.view(v, shape)
}

func (im *importer) transposeNode() *value {
	return im.transpose(im.operand(0), wholeNumbers(im.attribute("perm").numbers))
}

// transpose reverses the axes if it is given no permutation.
func (im *importer) transpose(v *value, permutation []int) *value {
	rank := len(v.shape)
	if len(permutation) == 0 {
		for axis := range rank {
			permutation = append(permutation, rank-1-axis)
		}
	}
	if im.axes(permutation, rank); len(permutation) != rank {
		im.refuse("perm has %d axes, and the tensor %d", len(permutation), rank)
	}
	im.rowsStayApart(!v.variable || rank > 0 && permutation[0] == 0)
	shape, strides, from := make([]int, rank), make([]int, rank), stridesOf(v.shape)
	for i, axis := range permutation {
		axis = im.axis(axis, rank)
		shape[i], strides[i] = v.shape[axis], from[axis]
	}
	return im.strided(v, shape, 0, strides)
}

func (im *importer) concat() *value {
	parts := []*value{im.operand(0)}
	for i := 1; i < len(im.node.inputs); i++ {
		parts = append(parts, im.operand(i))
	}
	axis := im.axis(im.whole("axis", 1), len(parts[0].shape))
	anyVariable, shape := slices.ContainsFunc(parts, isVariable), slices.Clone(parts[0].shape)
	shape[axis] = 0
	for i, part := range parts {
		im.rowsStayApart(!anyVariable || part.variable && axis > 0)
		if len(part.shape) != len(shape) || !slices.Equal(part.shape[:axis], shape[:axis]) || !slices.Equal(part.shape[axis+1:], shape[axis+1:]) {
			im.refuse("the shapes %s and %s cannot be joined along axis %d", im.describe(parts[0]), im.describe(part), axis)
		}
		if shape[axis] += part.shape[axis]; anyVariable && !part.variable {
			parts[i] = im.newVariable(part.dataType, part.shape, 0, func(i int) draft {
				return draft{role: roleProduct, bias: part.numbers[i], hasBias: true}
			})
		}
	}
	result, at := im.like(parts[0], shape), 0
	im.spend(product(shape[:axis]) * len(parts))
	for block := range product(shape[:axis]) {
		for _, part := range parts {
			n := product(part.shape[axis:])
			result.set(at, part, block*n, n)
			at += n
		}
	}
	return result
}

// cut takes count elements along an axis, step apart.
func (im *importer) cut(v *value, axis, start, count, step int) *value {
	im.rowsStayApart(!v.variable || axis > 0)
	shape, strides := slices.Clone(v.shape), stridesOf(v.shape)
	from := start * strides[axis]
	shape[axis], strides[axis] = count, strides[axis]*step
	return im.strided(v, shape, from, strides)
}

func (im *importer) split() (parts []*value) {
	v, sizes, n := im.operand(0), im.list(1, "split"), len(im.node.outputs)
	axis := im.axis(im.whole("axis", 0), len(v.shape))
	im.rowsStayApart(!v.variable || axis > 0)
	total, start := v.shape[axis], 0
	if len(sizes) == 0 {
		each := (total + n - 1) / n
		for i := range n {
			sizes = append(sizes, min(each, total-i*each))
		}
	}
	for _, size := range sizes {
		if size < 0 || size > total-start {
			break
		}
		parts, start = append(parts, im.cut(v, axis, start, size, 1)), start+size
	}
	if len(parts) != n || start != total {
		im.refuse("the sizes do not split an axis of %d into %d parts", total, n)
	}
	return parts
}

func (im *importer) slice() *value {
	v, starts, ends, axes, steps := im.operand(0), im.list(1, "starts"), im.list(2, "ends"), im.list(3, "axes"), im.list(4, "")
	if len(ends) != len(starts) || len(axes) > 0 && len(axes) != len(starts) || len(steps) > 0 && len(steps) != len(starts) {
		im.refuse("starts, ends, axes and steps differ in length")
	}
	im.axes(axes, len(v.shape))
	for i := range starts {
		axis, step := i, 1
		if len(axes) > 0 {
			axis = axes[i]
		}
		if len(steps) > 0 {
			step = steps[i]
		}
		axis = im.axis(axis, len(v.shape))
		size := im.fullShape(v)[axis]
		start, end := clampIndex(starts[i], size, 0, size), clampIndex(ends[i], size, 0, size)
		switch {
		case step == 0:
			im.refuse("a step is 0")
		case step == 1 && end-start == size:
		case step > 0:
			v = im.cut(v, axis, start, max(end-start+step-1, 0)/step, step)
		default:
			start, end = clampIndex(starts[i], size, 0, size-1), clampIndex(ends[i], size, -1, size-1)
			v = im.cut(v, axis, start, max(start-end-step-1, 0)/-step, step)
		}
	}
	return v
}

func (im *importer) gather() *value {
	v, indices := im.operand(0), im.constantOperand(1)
	axis := im.axis(im.whole("axis", 0), len(v.shape))
	im.rowsStayApart(!v.variable || axis > 0)
	result := im.like(v, slices.Concat(v.shape[:axis], indices.shape, v.shape[axis+1:]))
	size, n, at := v.shape[axis], product(v.shape[axis+1:]), 0
	im.spend((product(v.shape[:axis]) + 1) * (len(indices.numbers) + 1))
	picked := wholeNumbers(indices.numbers)
	for block := range product(v.shape[:axis]) {
		for _, index := range picked {
			if index < -size || index >= size {
				im.refuse("the index %d is outside an axis of %d", index, size)
			}
			result.set(at, v, (block*size+(index+size)%size)*n, n)
			at += n
		}
	}
	return result
}
