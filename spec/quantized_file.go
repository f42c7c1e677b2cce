package spec

import (
	"math"
	"strconv"

	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/files/limit"
)

const quantizedFormat = "ffcheck-quantized/1"

var (
	quantizedKeys      = []string{"format", "type", "input", "layers"}
	quantizedLayerKeys = []string{"weights", "weight_scales", "biases", "activation", "output"}
	quantizationKeys   = []string{"scale", "zero_point"}
)

func readQuantized(r *jsonfile.Reader) *Quantized {
	q := new(Quantized)
	r.Format(quantizedFormat)
	r.Require(r.Object(quantizedKeys, func(key string) {
		switch key {
		case "format":
			r.Skip()
		case "type":
			q.Type = readOneOf(r, quantizedTypes)
		case "input":
			q.Input = readQuantization(r)
		case "layers":
			q.Layers = jsonfile.List(r, limit.Vertices, readQuantizedLayer)
		}
	}), quantizedKeys...)
	return q
}

func readQuantizedLayer(r *jsonfile.Reader) (l QuantizedLayer) {
	r.Require(r.Object(quantizedLayerKeys, func(key string) {
		switch key {
		case "weights":
			l.Weights = readRows(r)
		case "weight_scales":
			l.WeightScales = jsonfile.List(r, limit.Vertices, readScale)
		case "biases":
			l.Biases = readRow(r)
		case "activation":
			readActivationField(r, key, &l.Activation)
		case "output":
			l.Output = readQuantization(r)
		}
	}), quantizedLayerKeys...)
	return l
}

func readQuantization(r *jsonfile.Reader) (z Quantization) {
	r.Require(r.Object(quantizationKeys, func(key string) {
		if key == "scale" {
			z.Scale = readScale(r)
			return
		}
		at, point := r.Position(), r.Real()
		if point != math.Trunc(point) || math.Abs(point) > math.MaxInt32 {
			r.FailAt(at, "%v is not a whole number of the type", point)
		}
		z.ZeroPoint = int(point)
	}), quantizationKeys...)
	return z
}

func readScale(r *jsonfile.Reader) float32 { return float32(r.Real()) }

// MarshalJSON returns q as a network file, on one line. An invalid network is written as it is.
func (q Quantized) MarshalJSON() ([]byte, error) { return q.appendJSON(nil), writable(&q) }

func (q *Quantized) appendJSON(b []byte) []byte {
	b = appendString(key(append(b, `{"format":"`+quantizedFormat+`"`...), "type"), string(q.Type))
	b = appendQuantization(key(b, "input"), q.Input)
	b = appendList(key(b, "layers"), q.Layers, func(b []byte, l QuantizedLayer) []byte {
		b = appendList(append(b, `{"weights":`...), l.Weights, appendIntegers)
		b = appendList(key(b, "weight_scales"), l.WeightScales, appendScale)
		b = appendIntegers(key(b, "biases"), l.Biases)
		b = appendString(key(b, "activation"), l.Activation.Name)
		return append(appendQuantization(key(b, "output"), l.Output), '}')
	})
	return append(b, '}')
}

func appendQuantization(b []byte, z Quantization) []byte {
	b = appendScale(append(b, `{"scale":`...), z.Scale)
	return append(strconv.AppendInt(key(b, "zero_point"), int64(z.ZeroPoint), 10), '}')
}

// appendScale writes enough digits for a reader of float64s to get the same number.
func appendScale(b []byte, s float32) []byte { return appendReal(b, float64(s)) }

// appendIntegers writes whole numbers without a point.
func appendIntegers(b []byte, row []float64) []byte {
	return appendList(b, row, func(b []byte, x float64) []byte {
		if x != math.Trunc(x) || math.Abs(x) > 1<<53 {
			return appendReal(b, x)
		}
		return strconv.AppendInt(b, int64(x), 10)
	})
}

// rowWriter returns how the inputs of n are written.
func rowWriter(n Network) func([]byte, []float64) []byte {
	if _, quantized := n.(*Quantized); quantized {
		return appendIntegers
	}
	return appendRow
}
