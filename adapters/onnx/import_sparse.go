package onnx

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A sparseProto says where a tensor's numbers lie among zeros.
type sparseProto struct {
	indices *tensorProto
	dims    []float64
}

func (d *decoder) sparseTensor(f field, at place) *tensorProto {
	t, sparse := &tensorProto{}, &sparseProto{indices: &tensorProto{dataType: dataInt64, dims: []float64{0}}}
	d.message(f, at, func(f field) {
		switch f.number {
		case sparseValues:
			t = d.tensor(f, place{"values", single})
		case sparseIndices:
			sparse.indices = d.tensor(f, place{"indices", single})
		case sparseDims:
			sparse.dims = d.numbers(sparse.dims, f, protowire.VarintType)
		}
	})
	t.sparse, t.whole = sparse, f.whole
	return t
}

// scatter puts the values of the sparse tensor t in their places. An index is one number, or one for each axis.
func (im *importer) scatter(t *tensorProto, values *value) *value {
	if t.isExternal || t.sparse.indices.isExternal {
		im.refuse("the sparse tensor %.80q is stored in another file, which is not supported", t.name)
	}
	dense, indices := im.like(values, wholeNumbers(t.sparse.dims)), im.usable(im.read(t.sparse.indices))
	sizes := []int{len(dense.numbers)}
	if len(indices.shape) == 2 {
		sizes = dense.shape
	}
	if len(indices.numbers) != len(values.numbers)*len(sizes) || len(sizes) == 0 {
		im.refuse("the sparse tensor %.80q has %d values, but indices of shape %v", t.name, len(values.numbers), indices.shape)
	}
	rest, previous := values.numbers, -1
	for index := range slices.Chunk(wholeNumbers(indices.numbers), len(sizes)) {
		at := 0
		for axis, i := range index {
			if at = at*sizes[axis] + i; i < 0 || i >= sizes[axis] {
				im.refuse("the sparse tensor %.80q has the index %v, outside its shape %v", t.name, index, dense.shape)
			}
		}
		if at <= previous {
			im.refuse("the sparse tensor %.80q has the index %v twice, or out of order", t.name, index)
		}
		dense.numbers[at], rest, previous = rest[0], rest[1:], at
	}
	return dense
}
