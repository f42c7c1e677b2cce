package onnx

import (
	"fmt"
	"slices"
)

// mostInferred limits how often a model is read again with the size of one more axis.
const mostInferred = 16

// An openAxis is an input's axis that is not the batch, and has no size yet. It is taken as 1 until weights need another.
type openAxis struct {
	input      named
	axis       int
	mustBeSeen bool // it cannot be a batch that was moved, since another axis is open too
}

// An inferredSize is the size that weights need of an input's open axis. As an error, it asks for another reading.
type inferredSize struct {
	input      string
	axis, size int
}

func (s inferredSize) Error() string {
	return fmt.Sprintf("%v: axis %d has an open size, and the limit is %d such inputs", inputPlace(s.input), s.axis, mostInferred)
}

type inputPlace string

func (name inputPlace) String() string { return fmt.Sprintf("input %.80q", string(name)) }

// declareInputs makes the first vertices. Axis 0 is the batch, unless each call is to hold one row.
func (im *importer) declareInputs(oneRow bool) {
	for _, input := range im.model.inputs {
		if im.initializers[input.name] != nil {
			continue
		}
		im.place = inputPlace(input.name)
		draftType := input.dataType
		if im.quantized && isByte(draftType) {
			draftType = dataFloat
		} else if !isReal(draftType) {
			im.refuseType(input)
		}
		shape, batch, open := im.rowOf(input, oneRow)
		if len(im.inputs) > 0 && batch != im.batch {
			im.refuse("%w", errMixesRows)
		}
		im.batch, im.heldAxes = batch, append(im.heldAxes, heldAxesOf(input, shape, batch == dynamicBatch)...)
		v := im.newVariable(draftType, shape, 0, func(int) draft { return draft{role: roleInput} })
		v.dataType = input.dataType
		im.define(input.name, v)
		if im.inputs = append(im.inputs, named{input.name, v}); open != nil && len(v.vertices) > 0 {
			open.input = named{input.name, v}
			if im.openAxes = append(im.openAxes, open); len(im.openAxes) > mostInferred {
				panic(refusal{inferredSize{input: input.name, axis: open.axis}})
			}
		}
	}
	im.place = nil
}

func (im *importer) refuseType(input valueInfoProto) {
	for _, n := range im.model.nodes {
		if n.operator == "Dropout" && slices.Index(n.inputs, input.name) == 2 {
			im.refuse("it can put %v in training mode: export the model for inference", n)
		}
	}
	im.refuse("its type is %s, and not a tensor of floats", typeName(input.dataType))
}

func (im *importer) rowOf(input valueInfoProto, oneRow bool) (shape []int, batch int, open *openAxis) {
	if !input.hasShape {
		im.refuse("it has no shape, so the length of a row is unknown")
	}
	shape, batch = slices.Clone(input.dims), 1
	for _, s := range im.inferred {
		if s.input == input.name && s.axis < len(shape) {
			shape[s.axis] = s.size
		}
	}
	var axes []int
	for axis, n := range shape {
		if n <= 0 {
			shape[axis], axes = 1, append(axes, axis)
		}
	}
	switch {
	case len(axes) > 2:
		im.refuse("only the batch and one other axis may have an open size, but %d axes have", len(axes))
	case oneRow:
	case slices.Contains(axes, 0):
		batch = dynamicBatch
	case len(shape) > 1 && len(axes) == 0:
		im.sizeOf(shape[:1])
		shape[0], batch = 1, shape[0]
	}
	if n := len(axes); n > 0 && (oneRow || axes[n-1] > 0) {
		open = &openAxis{axis: axes[n-1], mustBeSeen: n > 1}
	}
	return shape, batch, open
}

// heldAxesOf returns the open axes that have the size 1 in a row. Beside a dynamic batch, weights have shown that size.
func heldAxesOf(input valueInfoProto, row []int, dynamic bool) (axes []int) {
	for axis, n := range input.dims {
		if n <= 0 && row[axis] == 1 && !dynamic {
			axes = append(axes, axis)
		}
	}
	return axes
}

// openAxisBehind returns the open axis of the input that v comes from with no product between, or nil.
func (im *importer) openAxisBehind(v *value) *openAxis {
	if len(im.openAxes) == 0 || len(v.vertices) == 0 {
		return nil
	}
	vertex := v.vertices[0]
	for ; im.drafts[vertex].role != roleInput; vertex = im.drafts[vertex].terms[0].source {
		if d := im.drafts[vertex]; len(d.terms) == 0 || d.mixes {
			return nil
		}
		im.spend(1)
	}
	for _, open := range im.openAxes {
		if own := open.input.vertices; own[0] <= vertex && vertex <= own[len(own)-1] {
			return open
		}
	}
	return nil
}

// needsSize says that a part of v, of size has, meets weights that take wanted.
func (im *importer) needsSize(v *value, has, wanted int) {
	switch open := im.openAxisBehind(v); {
	case open == nil || has == 0 || wanted%has != 0 || isBatchSize(wanted):
	case wanted > has:
		panic(refusal{inferredSize{open.input.name, open.axis, wanted / has}})
	case wanted == 1:
		open.mustBeSeen = false
	}
}

// needsShape says that v is combined with numbers of that shape, one for each element.
func (im *importer) needsShape(v *value, shape []int) {
	if slices.Equal(v.shape, shape) {
		return
	}
	if open := im.openAxisBehind(v); open != nil && slices.Equal(v.shape, open.input.shape) {
		im.needsSize(v, 1, shape[len(shape)-len(v.shape)+open.axis])
	}
}

// checkOpenAxes refuses a model in which nothing showed the length of a row.
func (im *importer) checkOpenAxes() {
	for _, open := range im.openAxes {
		if open.mustBeSeen {
			im.place = inputPlace(open.input.name)
			im.refuse("only the batch may have an open size, unless weights show it, and none do for axis %d", open.axis)
		}
	}
}
