package npyfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/x448/float16"
)

type order = binary.ByteOrder

// decoders has one for each of NumPy's type codes that is a real number. The digit is its size in bytes.
var decoders = map[string]func(order, []byte) float64{
	"b1": func(_ order, b []byte) float64 { return float64(min(b[0], 1)) },
	"u1": func(_ order, b []byte) float64 { return float64(b[0]) },
	"u2": func(o order, b []byte) float64 { return float64(o.Uint16(b)) },
	"u4": func(o order, b []byte) float64 { return float64(o.Uint32(b)) },
	"u8": func(o order, b []byte) float64 { return float64(o.Uint64(b)) },
	"i1": func(_ order, b []byte) float64 { return float64(int8(b[0])) },
	"i2": func(o order, b []byte) float64 { return float64(int16(o.Uint16(b))) },
	"i4": func(o order, b []byte) float64 { return float64(int32(o.Uint32(b))) },
	"i8": func(o order, b []byte) float64 { return float64(int64(o.Uint64(b))) },
	"f2": func(o order, b []byte) float64 { return float64(float16.Frombits(o.Uint16(b)).Float32()) },
	"f4": func(o order, b []byte) float64 { return float64(math.Float32frombits(o.Uint32(b))) },
	"f8": func(o order, b []byte) float64 { return math.Float64frombits(o.Uint64(b)) },
}

// unreadable says why a type code has no decoder.
func unreadable(kind string) error {
	switch {
	case kind == "":
		return errors.New("the array has named fields: save a plain array of numbers")
	case strings.HasPrefix(kind, "O"):
		return errors.New("the array holds pickled objects, which are never loaded: save x.astype(float)")
	case kind == "f12" || kind == "f16":
		return errors.New("the array holds long doubles, whose layout depends on the machine that saved them: save x.astype(float)")
	}
	return fmt.Errorf("the array has the type %.20q, which is not one of real numbers or integers", kind)
}
