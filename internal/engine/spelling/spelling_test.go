package spelling

import (
	"bytes"
	"reflect"
	"testing"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// Each field of an encoding must be drawn and simplified by exactly one spelling, and change what the exporter writes.
func TestEveryFieldIsOneSpellingThatShows(t *testing.T) {
	g := spec.Layers{{Weights: [][]float64{{1, 2}, {3, 4}}, Biases: []float64{5, 5}, Activation: spec.Named(spec.SiLU)}}.Graph()
	info := spec.Info{Opsets: []int{13, 24}}
	export := func(e spec.Encoding) []byte {
		file, err := onnx.Export(spec.Model{Network: g, Encoding: e, Batch: 2}, info)
		if err != nil {
			t.Fatal(err)
		}
		return file.Bytes
	}
	owners := map[string][]string{}
	for _, s := range All {
		var e spec.Encoding
		for i := 0; i < 100 && bytes.Equal(export(e), export(spec.Encoding{})); i++ {
			e = spec.Encoding{SpeltOut: s.Name == "opset"} // or else the newest opset is kept, for its Swish
			plain := export(e)
			if s.Draw(&e, choice.Seeded(0, "", i), info, 0.5); bytes.Equal(export(e), plain) {
				e = spec.Encoding{}
			}
		}
		simpler := e
		if s.Simplify(&simpler); s.Text == "" || !s.In(e) || s.In(simpler) || bytes.Equal(export(e), export(simpler)) {
			t.Errorf("%s: it was drawn as %+v and simplified to %+v, which must be written differently", s.Name, e, simpler)
		}
		for field, value := range reflect.ValueOf(e).Fields() {
			if !value.Equal(reflect.ValueOf(simpler).FieldByIndex(field.Index)) {
				owners[field.Name] = append(owners[field.Name], s.Name)
			}
		}
		if s.AbsenceName != "" {
			if s.Apply(&simpler); !s.In(simpler) || s.AbsenceText == "" {
				t.Errorf("%s cannot be put back", s.Name)
			}
		}
	}
	for field := range reflect.TypeFor[spec.Encoding]().Fields() {
		if len(owners[field.Name]) != 1 {
			t.Errorf("the field %s belongs to the spellings %v, want one", field.Name, owners[field.Name])
		}
	}
}
