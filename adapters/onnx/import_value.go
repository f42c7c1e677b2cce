package onnx

import (
	"errors"
	"fmt"
	"slices"
)

// A value is a tensor of the model: a constant, or a variable whose elements are vertices.
// A variable holds one row of the batch, so its axis 0 is shorter than the model's by the batch size.
type value struct {
	shape    []int
	dataType int
	variable bool
	numbers  []float64 // a constant's
	vertices []int32   // a variable's

	// operator and operands made an elementwise value. They show an activation that is spelt out.
	operator string
	operands []*value
	// err says why the value has no elements. That is no fault if it turns out to be part of an activation or a tail.
	err  error
	tail *tail
}

type named struct {
	name string
	*value
}

// A tail turns a network's outputs into probabilities or labels.
type tail struct {
	operator string
	before   named
}

// dynamicBatch stands in for a batch size that is not fixed. It is a prime far above any real
// size, so the model's arithmetic on shapes works on it, and still shows which axis has the batch.
const dynamicBatch = 1_000_000_007

var errMixesRows = errors.New("the rows of a batch do not stay apart")

func (im *importer) rowsStayApart(ok bool) {
	if !ok && im.batch > 1 {
		im.refuse("%w", errMixesRows)
	}
}

func isBatchSize(n int) bool { return n != 0 && n%dynamicBatch == 0 }

// sizeOf returns the number of elements in a shape, which it checks against the limits.
func (im *importer) sizeOf(shape []int) int {
	if len(shape) > maxRank {
		im.refuse("a tensor has %d axes, and the limit is %d", len(shape), maxRank)
	}
	im.rowsStayApart(!slices.ContainsFunc(shape, isBatchSize))
	bound := 1
	for _, n := range shape {
		if n < 0 {
			im.refuse("the shape %v has a negative size", shape)
		}
		if n > maxEdges/bound {
			im.refuse("a tensor of shape %v is larger than the limit of %d numbers", shape, maxEdges)
		}
		bound *= max(n, 1)
	}
	return product(shape)
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

// spend accounts for n numbers before they are allocated.
func (im *importer) spend(n int) {
	if im.spent += n; im.spent > min(baseNumbers+numbersPerByte*im.bytes, maxNumbers) {
		im.refuse("the model expands to more than the limit of %d numbers for a file of %d bytes",
			min(baseNumbers+numbersPerByte*im.bytes, maxNumbers), im.bytes)
	}
}

// like returns a value of v's type with another shape, whose elements are yet to be filled in.
func (im *importer) like(v *value, shape []int) *value {
	size := im.sizeOf(shape)
	im.spend(size)
	result := &value{shape: shape, dataType: v.dataType, variable: v.variable}
	if v.variable {
		result.vertices = make([]int32, size)
	} else {
		result.numbers = make([]float64, size)
	}
	return result
}

// reshaped shares v's elements.
func (v *value) reshaped(shape []int) *value {
	return &value{shape: shape, dataType: v.dataType, variable: v.variable, numbers: v.numbers, vertices: v.vertices}
}

// set copies n elements from source, which is a variable only if v is.
func (v *value) set(at int, source *value, from, n int) {
	if v.variable {
		copy(v.vertices[at:at+n], source.vertices[from:])
	} else {
		copy(v.numbers[at:at+n], source.numbers[from:])
	}
}

func stridesOf(shape []int) []int {
	strides := make([]int, len(shape))
	for axis := range shape {
		strides[axis] = product(shape[axis+1:])
	}
	return strides
}

// strided picks elements of v, starting at from and moving by a stride along each axis of the result.
func (im *importer) strided(v *value, shape []int, from int, strides []int) *value {
	result, index := im.like(v, shape), make([]int, len(shape))
	for at := range product(shape) {
		result.set(at, v, from, 1)
		for axis := len(shape) - 1; axis >= 0; axis-- {
			from += strides[axis]
			if index[axis]++; index[axis] < shape[axis] {
				break
			}
			from, index[axis] = from-strides[axis]*shape[axis], 0
		}
	}
	return result
}

// commonShape returns the shape that the values broadcast to.
func (im *importer) commonShape(values ...*value) (shape []int) {
	anyVariable := slices.ContainsFunc(values, isVariable)
	for _, v := range values {
		for len(shape) < len(v.shape) {
			shape = slices.Insert(shape, 0, 1)
		}
	}
	for _, v := range values {
		if im.batch > 1 && anyVariable { // a variable's axis 0 must remain axis 0, and a constant must not vary along it
			hasAxis0 := len(v.shape) == len(shape)
			im.rowsStayApart(v.variable && hasAxis0 || !v.variable && (!hasAxis0 || v.shape[0] == 1))
		}
		for i, n := range v.shape {
			switch common := &shape[len(shape)-len(v.shape)+i]; {
			case *common == 1:
				*common = n
			case n != 1 && n != *common:
				im.refuse("the shapes %s and %s do not broadcast", im.describe(values[0]), im.describe(v))
			}
		}
	}
	for _, v := range values {
		im.needsShape(v, shape)
		im.rowsStayApart(!v.variable || len(v.shape) == 0 || v.shape[0] == shape[0])
	}
	return shape
}

func isVariable(v *value) bool { return v.variable }

// broadcast repeats v to fill a shape that commonShape gave.
func (im *importer) broadcast(v *value, shape []int) *value {
	if slices.Equal(v.shape, shape) {
		return v
	}
	strides := make([]int, len(shape))
	for i, stride := range stridesOf(v.shape) {
		if v.shape[i] != 1 {
			strides[len(shape)-len(v.shape)+i] = stride
		}
	}
	return im.strided(v, shape, 0, strides)
}

// fullShape returns the shape that the model sees, with the batch in it.
func (im *importer) fullShape(v *value) []int {
	shape := slices.Clone(v.shape)
	if v.variable && len(shape) > 0 {
		shape[0] *= im.batch
	}
	return shape
}

// view gives v another full shape, of the same size.
func (im *importer) view(v *value, shape []int) *value {
	if v.variable && im.batch > 1 {
		im.rowsStayApart(len(shape) > 0 && shape[0]%im.batch == 0)
		shape[0] /= im.batch
	}
	if im.sizeOf(shape) != product(v.shape) {
		im.needsSize(v, product(v.shape), product(shape))
		im.rowsStayApart(!v.variable || im.batch != dynamicBatch)
		im.refuse("a tensor of shape %s cannot take the shape %v", im.describe(v), shape)
	}
	return v.reshaped(shape)
}

func (im *importer) describe(v *value) string {
	if v.variable && im.batch == dynamicBatch {
		return "[batch" + fmt.Sprint(v.shape)[len(fmt.Sprint(v.shape[:1]))-1:]
	}
	return fmt.Sprint(im.fullShape(v))
}

// axis turns an axis that may count from the end into one from 0 to rank-1.
func (im *importer) axis(axis, rank int) int {
	if axis < -rank || axis >= rank {
		im.refuse("there is no axis %d among %d", axis, rank)
	}
	return (axis + rank) % rank
}
