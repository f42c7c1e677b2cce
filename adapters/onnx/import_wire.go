package onnx

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// A decoder walks a file's protobuf messages, and knows where it is.
type decoder struct {
	path     []place
	size     int // of the file
	messages int
}

// A place is a message's field, with its index if it is repeated.
type place struct {
	name  string
	index int
}

// single is the index of a field that is not repeated.
const single = -1

// A field is one field of a message.
type field struct {
	number protowire.Number
	kind   protowire.Type
	bits   uint64 // a number's
	data   []byte // a string's or message's
	offset int    // of data in the file
	whole  []byte // the field as it was written
}

func (d *decoder) refuse(problem string) {
	var steps []string
	for _, p := range d.path {
		if p.index == single {
			steps = append(steps, p.name)
		} else {
			steps = append(steps, fmt.Sprintf("%s[%d]", p.name, p.index))
		}
	}
	panic(refusal{fmt.Errorf("%s, in %s", problem, strings.Join(steps, "."))})
}

func (d *decoder) damaged(offset int) {
	d.refuse(fmt.Sprintf("the file is damaged, or not ONNX, at byte %d", offset))
}

// message visits the fields of m. It visits what there is of a field that is cut off, to find the innermost place.
func (d *decoder) message(m field, at place, visit func(field)) {
	d.path = append(d.path, at)
	if d.messages++; d.messages > maxVertices {
		d.refuse(fmt.Sprintf("the file has more than the limit of %d nodes, tensors and attributes", maxVertices))
	}
	d.expect(m, protowire.BytesType)
	for rest := m.data; len(rest) > 0; {
		offset := m.offset + len(m.data) - len(rest)
		f, err := nextField(rest, offset)
		cutOff := errors.Is(err, io.ErrUnexpectedEOF) && offset+len(rest) == d.size
		if err == nil || cutOff && len(f.data) > 0 {
			visit(f)
		}
		if cutOff {
			d.refuse(fmt.Sprintf("the file is cut off at byte %d", d.size))
		} else if err != nil {
			d.damaged(offset)
		}
		rest = rest[len(f.whole):]
	}
	d.path = d.path[:len(d.path)-1]
}

func nextField(b []byte, offset int) (f field, err error) {
	var tag, n int
	if f.number, f.kind, tag = protowire.ConsumeTag(b); tag < 0 {
		return f, protowire.ParseError(tag)
	}
	f.offset = offset + tag
	switch f.kind {
	case protowire.VarintType, protowire.Fixed32Type, protowire.Fixed64Type:
		f.bits, n = nextNumber(b[tag:], f.kind)
	case protowire.BytesType:
		var length uint64
		if length, n = protowire.ConsumeVarint(b[tag:]); n < 0 {
			break
		}
		if f.data, f.offset = b[tag+n:], f.offset+n; length > uint64(len(f.data)) {
			return f, io.ErrUnexpectedEOF
		}
		f.data, n = f.data[:length], n+int(length)
	default:
		return f, errors.New("a wire type that ONNX does not use")
	}
	if n < 0 {
		return f, protowire.ParseError(n)
	}
	f.whole = b[:tag+n]
	return f, nil
}

func nextNumber(b []byte, kind protowire.Type) (bits uint64, n int) {
	switch kind {
	case protowire.Fixed32Type:
		short, n := protowire.ConsumeFixed32(b)
		return uint64(short), n
	case protowire.Fixed64Type:
		return protowire.ConsumeFixed64(b)
	}
	return protowire.ConsumeVarint(b)
}

func (d *decoder) expect(f field, kind protowire.Type) field {
	if f.kind != kind {
		d.damaged(f.offset)
	}
	return f
}

func (d *decoder) text(f field) string { return string(d.expect(f, protowire.BytesType).data) }

func (d *decoder) integer(f field) int { return int(d.expect(f, protowire.VarintType).bits) }

// numbers appends a repeated field's numbers, packed or not. Fixed32 and Fixed64 are floats.
func (d *decoder) numbers(to []float64, f field, kind protowire.Type) []float64 {
	if f.kind != protowire.BytesType {
		return append(to, asNumber(d.expect(f, kind).bits, kind))
	}
	if f.whole == nil { // cut off, as the caller will say
		return to
	}
	for rest := f.data; len(rest) > 0; {
		bits, n := nextNumber(rest, kind)
		if n < 0 {
			d.damaged(f.offset + len(f.data) - len(rest))
		}
		if len(to) == maxEdges {
			d.refuse(fmt.Sprintf("there are more than the limit of %d numbers", maxEdges))
		}
		to, rest = append(to, asNumber(bits, kind)), rest[n:]
	}
	return to
}

func asNumber(bits uint64, kind protowire.Type) float64 {
	switch kind {
	case protowire.Fixed32Type:
		return float64(math.Float32frombits(uint32(bits)))
	case protowire.Fixed64Type:
		return math.Float64frombits(bits)
	}
	return float64(int64(bits))
}
