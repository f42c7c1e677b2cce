package onnx

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"path"
	"strconv"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/files/limit"
)

// elementBytes lists the types that can be read.
var elementBytes = map[int]int{dataFloat: 4, dataDouble: 8, dataInt32: 4, dataInt64: 8, dataBool: 1, dataFloat16: 2, dataBFloat16: 2, dataInt8: 1, dataUint8: 1}

func typeName(dataType int) string {
	names := []string{"undefined", "float", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
		"float16", "double", "uint32", "uint64", "complex64", "complex128", "bfloat16",
		"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4", "int4", "float4e2m1", "float8e8m0", "uint2", "int2"}
	if dataType < 0 || dataType >= len(names) {
		return "number " + strconv.Itoa(dataType)
	}
	return names[dataType]
}

// roundTo returns x as a type holds it.
func roundTo(dataType int, x float64) float64 {
	switch {
	case dataType == dataFloat:
		return float64(float32(x))
	case dataType == dataDouble:
		return x
	case dataType == dataFloat16:
		return arithmetic.Float16.Round(x)
	case dataType == dataBFloat16:
		return arithmetic.BFloat16.Round(x)
	case dataType == dataBool && x != 0:
		return 1
	}
	return math.Trunc(x)
}

// wholeNumbers keeps huge numbers, such as a Slice's "to the end", clear of overflow.
func wholeNumbers(numbers []float64) []int {
	const huge = 1 << 60
	whole := make([]int, len(numbers))
	for i, x := range numbers {
		if !math.IsNaN(x) {
			whole[i] = int(min(max(x, -huge), huge))
		}
	}
	return whole
}

func constant(dataType int, shape []int, numbers ...float64) *value {
	return &value{shape: shape, dataType: dataType, numbers: numbers}
}

// read returns a tensor's numbers. One of another type is no fault until it is used: a tail's labels may be strings.
func (im *importer) read(t *tensorProto) *value {
	v := im.readStored(t)
	if t.sparse != nil && v.err == nil {
		return im.scatter(t, v)
	}
	return v
}

// readInline reads a tensor whose data a rewritten file could not take in.
func (im *importer) readInline(t *tensorProto) *value {
	if t.isExternal {
		im.refuse("only an initializer of the main graph may be stored in another file")
	}
	return im.read(t)
}

func (im *importer) readStored(t *tensorProto) *value {
	width := elementBytes[t.dataType]
	if width == 0 {
		return &value{err: im.errorf("the tensor %.80q has the type %s, which ffcheck does not model", t.name, typeName(t.dataType))}
	}
	v := constant(t.dataType, wholeNumbers(t.dims), t.numbers...)
	size, raw := im.sizeOf(v.shape), im.rawData(t)
	switch {
	case len(raw) == 0 && len(v.numbers) == size && isHalf(t.dataType): // the field holds their bits
		v = im.like(v, v.shape)
		for i, bits := range wholeNumbers(t.numbers) {
			v.numbers[i] = fromHalfBits(t.dataType, uint16(bits))
		}
		return v
	case len(raw) == 0 && len(v.numbers) == size:
		return v
	case len(raw) != size*width || len(v.numbers) > 0:
		im.refuse("the tensor %.80q has the shape %v, but holds %d numbers", t.name, v.shape, len(v.numbers)+len(raw)/width)
	}
	v = im.like(v, v.shape)
	for i := range v.numbers {
		switch b := raw[i*width:]; t.dataType {
		case dataFloat:
			v.numbers[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
		case dataDouble:
			v.numbers[i] = math.Float64frombits(binary.LittleEndian.Uint64(b))
		case dataFloat16, dataBFloat16:
			v.numbers[i] = fromHalfBits(t.dataType, binary.LittleEndian.Uint16(b))
		case dataInt8:
			v.numbers[i] = float64(int8(b[0]))
		case dataInt32:
			v.numbers[i] = float64(int32(binary.LittleEndian.Uint32(b)))
		case dataInt64:
			v.numbers[i] = float64(int64(binary.LittleEndian.Uint64(b)))
		default:
			v.numbers[i] = float64(b[0])
		}
	}
	return v
}

// rawData returns a tensor's bytes, from the model or from the file that it names.
func (im *importer) rawData(t *tensorProto) []byte {
	if !t.isExternal {
		return t.raw
	}
	location := path.Clean(t.external["location"])
	data, ok := im.externalFiles[location]
	if !ok {
		var err error
		if data, err = readExternal(im.dir, location); err != nil {
			im.refuse("the tensor %.80q is stored in %.200q, which must be beside the model: %v", t.name, location, err)
		}
		if im.externalFiles[location], im.bytes = data, im.bytes+len(data); im.bytes > maxModelBytes {
			im.refuse("the model and its external data are larger than the limit of %d MiB", maxModelBytes>>20)
		}
	}
	offset, err := strconv.ParseUint(cmp.Or(t.external["offset"], "0"), 10, 31)
	length := uint64(len(data)) - offset
	if text := t.external["length"]; text != "" && err == nil {
		length, err = strconv.ParseUint(text, 10, 31)
	}
	if err != nil {
		im.refuse("the tensor %.80q has a bad offset or length in %.200q", t.name, location)
	}
	if offset > uint64(len(data)) || offset+length > uint64(len(data)) {
		im.refuse("%.200q is cut off at byte %d, before the end of the tensor %.80q", location, len(data), t.name)
	}
	return data[offset : offset+length]
}

func readExternal(dir fs.FS, location string) ([]byte, error) {
	if dir == nil {
		return nil, fs.ErrNotExist
	}
	if !fs.ValidPath(location) {
		return nil, errors.New("the path leaves the model's folder")
	}
	// Opening a named pipe would wait for ever.
	if stat, err := fs.Stat(dir, location); err == nil && !stat.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := dir.Open(location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return limit.ReadBytes(file, maxModelBytes)
}
