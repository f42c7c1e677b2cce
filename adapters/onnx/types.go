package onnx

import (
	"math"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// dataTypes lists the precisions that ONNX has a type for.
var dataTypes = map[spec.Precision]int{
	spec.Float64: dataDouble, spec.Float32: dataFloat, spec.Float16: dataFloat16, spec.BFloat16: dataBFloat16,
	spec.Int8: dataInt8, spec.Uint8: dataUint8,
}

// carrierOf returns the type in which a format travels: its own, or else the first float that holds it.
func carrierOf(f *arithmetic.Format) int {
	if own, ok := dataTypes[spec.Precision(f.Name)]; ok {
		return own
	} else if f.Bits+1 > arithmetic.Float32.Bits { // with the sign
		return dataDouble
	}
	return dataFloat
}

func precisionOf(dataType int) spec.Precision {
	for precision, own := range dataTypes {
		if own == dataType {
			return precision
		}
	}
	return ""
}

func isReal(dataType int) bool {
	return dataType == dataFloat || dataType == dataDouble || isHalf(dataType)
}

func isHalf(dataType int) bool { return dataType == dataFloat16 || dataType == dataBFloat16 }

func isByte(dataType int) bool { return dataType == dataInt8 || dataType == dataUint8 }

// halfBits encodes the nearest float16 or bfloat16.
func halfBits(dataType int, x float64) uint16 {
	x = roundTo(dataType, x)
	upper := uint16(math.Float32bits(float32(x)) >> 16)
	switch sign, size := upper&0x8000, math.Abs(x); {
	case dataType == dataBFloat16:
		return upper
	case math.IsNaN(x):
		return 0x7e00
	case math.IsInf(x, 0):
		return sign | 0x7c00
	default: // a normal number's leading bit carries into the exponent
		exponent := max(math.Ilogb(size), -14)
		return sign | uint16((exponent+14)<<10+int(math.Ldexp(size, 10-exponent)))
	}
}

func fromHalfBits(dataType int, bits uint16) float64 {
	sign, exponent, fraction := choose(bits>>15 == 0, 1, -1), int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case dataType == dataBFloat16:
		return float64(math.Float32frombits(uint32(bits) << 16))
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent == 0x1f:
		return choose(fraction == 0, sign*math.Inf(1), math.NaN())
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

// clampingActivations are those of a quantised layer. Each clamps all that the one before it does.
var clampingActivations = []string{spec.Identity, spec.ReLU, spec.ReLU6}

// integerOf returns the integer of a byte type that stands nearest to x.
func integerOf(x float64, z spec.Quantization, dataType int) float64 {
	return precisionOf(dataType).Round(math.RoundToEven(x/float64(z.Scale)) + float64(z.ZeroPoint))
}
