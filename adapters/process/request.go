package process

import (
	"encoding/json"
	"errors"
	"fmt"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

const protocolVersion = 1

// A request is built field by field, since encoding/json would scan a large network a second time.
type request struct {
	op           string
	fields       []byte // each after a comma
	numbersAsked int    // how many outputs the reply should hold
	err          error
}

func newRequest(op string) *request { return &request{op: op} }

// line returns the request as it is sent.
func (r *request) line(seq int) []byte {
	b := fmt.Appendf(make([]byte, 0, len(r.fields)+48), `{"seq":%d,"op":%q`, seq, r.op)
	return append(append(b, r.fields...), "}\n"...)
}

func (r *request) key(name string) *request {
	r.fields = fmt.Appendf(r.fields, ",%q:", name)
	return r
}

func (r *request) add(text []byte, err error) *request {
	r.fields, r.err = append(r.fields, text...), errors.Join(r.err, err)
	return r
}

func (r *request) value(name string, v any) *request { return r.key(name).add(json.Marshal(v)) }

func (r *request) rows(name string, x [][]float64, p spec.Precision) *request {
	return r.key(name).add(marshalRows(x, p))
}

func marshalRows(x [][]float64, p spec.Precision) ([]byte, error) {
	if arithmetic.Of(p).Kind != arithmetic.Integer {
		return spec.Rows(x).MarshalJSON()
	}
	integers := make([][]float64, len(x)) // encoding/json writes them without a point
	for i, row := range x {
		integers[i] = make([]float64, len(row))
		for j, number := range row {
			integers[i][j] = number + 0 // not -0
		}
	}
	return json.Marshal(integers)
}

func (r *request) batches(name string, batches [][][]float64, p spec.Precision) *request {
	r.key(name).add([]byte("["), nil)
	for i, x := range batches {
		if i > 0 {
			r.add([]byte(","), nil)
		}
		r.add(marshalRows(x, p))
	}
	return r.add([]byte("]"), nil)
}

func (r *request) network(n spec.Network) *request {
	return r.key("network").add(n.(json.Marshaler).MarshalJSON())
}

func (r *request) onnx(file *spec.ONNXFile) *request {
	if r.value("onnx", file.Bytes); file.Inputs != nil {
		return r.value("inputs", file.Inputs).value("outputs", file.Outputs)
	}
	return r.value("input", spec.ONNXTensor{Name: file.Input, Shape: append([]int{}, file.Shape...)}).value("output", map[string]any{"name": file.Output})
}
