package model

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/spec"
)

func failing(err error) func(spec.Info) (*spec.ONNXFile, error) {
	return func(spec.Info) (*spec.ONNXFile, error) { return nil, err }
}

func TestANarrowConversionKeepsItsTails(t *testing.T) {
	softmax, log := onnx.Tail{Operator: "Softmax", Head: spec.Softmax}, onnx.Tail{Operator: "LogSoftmax", Head: spec.LogSoftmax}
	labels := func(table ...float64) onnx.Tail { return onnx.Tail{Operator: "ArgMax", Labels: table} }
	crooked, unfollowed := onnx.Tail{Operator: "Softmax", File: failing(errors.New("another axis"))}, onnx.Tail{Operator: "Softmax", File: failing(errors.ErrUnsupported)}
	part := func(tail onnx.Tail, from int) []onnx.Tail {
		return []onnx.Tail{{Operator: tail.Operator, File: failing(errors.New("only some")), Part: &onnx.Part{Tail: tail, From: from}}}
	}
	refused := func(err error) onnx.Tail { return onnx.Tail{Operator: "ArgMax", File: failing(err)} }
	for name, c := range map[string]struct {
		source, narrow []onnx.Tail
		same           bool
	}{
		"in another order":         {[]onnx.Tail{softmax, labels(1, 2)}, []onnx.Tail{labels(1, 2), softmax}, true},
		"quantised":                {[]onnx.Tail{softmax}, []onnx.Tail{{Operator: "QLinearSoftmax", Head: spec.Softmax}}, true},
		"added beside the logits":  {nil, []onnx.Tail{{Operator: "Softmax", Head: spec.Softmax, WithLogits: func(spec.Info) (*spec.ONNXFile, error) { return nil, nil }}}, true},
		"labels that are left off": {[]onnx.Tail{labels(1, 2)}, []onnx.Tail{refused(errors.ErrUnsupported)}, true},
		"labels along the batch":   {[]onnx.Tail{labels(1, 2)}, []onnx.Tail{refused(errors.New("another axis"))}, false},
		"gained":                   {nil, []onnx.Tail{softmax}, false},
		"another head":             {[]onnx.Tail{softmax}, []onnx.Tail{log}, false},
		"along another axis":       {[]onnx.Tail{softmax}, []onnx.Tail{crooked}, false},
		"a head that is left off":  {[]onnx.Tail{softmax}, []onnx.Tail{unfollowed}, true},
		"of some outputs":          {part(softmax, 1), part(softmax, 1), true},
		"of other outputs":         {part(softmax, 1), part(softmax, 0), false},
		"of some, along the batch": {part(softmax, 1), part(crooked, 1), false},
		"other labels":             {[]onnx.Tail{labels(1, 2)}, []onnx.Tail{labels(2, 1)}, false},
	} {
		if err := (&Model{Tails: c.source}).wantSameTails(&onnx.Imported{Tails: c.narrow}); (err == nil) != c.same {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAQuantizedConversionKeepsWhatItsIntegersStandFor(t *testing.T) {
	network := func(input, output float32) *spec.Quantized {
		return &spec.Quantized{Type: spec.Int8, Input: spec.Quantization{Scale: input}, Layers: []spec.QuantizedLayer{{Output: spec.Quantization{Scale: output}}}}
	}
	source := &Model{Network: network(0.5, 0.25), realInputs: []onnx.Scaling{{Scale: 2, Shift: 1}}}
	for name, c := range map[string]struct {
		narrow onnx.Imported
		same   bool
	}{
		"as it was":        {onnx.Imported{Network: network(0.5, 0.25), RealInputs: source.realInputs}, true},
		"a scale folded":   {onnx.Imported{Network: network(0.25, 0.25), RealInputs: []onnx.Scaling{{Scale: 1, Shift: 0.5}}}, true},
		"integer inputs":   {onnx.Imported{Network: network(0.5, 0.25)}, true},
		"other integers":   {onnx.Imported{Network: network(1, 0.25)}, false},
		"other outputs":    {onnx.Imported{Network: network(0.5, 0.5), RealInputs: source.realInputs}, false},
		"the scaler lost":  {onnx.Imported{Network: network(0.5, 0.25), RealInputs: []onnx.Scaling{{Scale: 1}}}, false},
		"another type":     {onnx.Imported{Network: &spec.Quantized{Type: spec.Uint8}, Precision: spec.Uint8}, false},
		"not quantised":    {onnx.Imported{Network: spec.Layers{}, Precision: spec.Float16}, false},
		"the shift's sign": {onnx.Imported{Network: network(0.5, 0.25), RealInputs: []onnx.Scaling{{Scale: 2, Shift: -1}}}, false},
	} {
		if err := source.wantSameEnds(&c.narrow); (err == nil) != c.same {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestANarrowConversionKeepsItsBatches(t *testing.T) {
	holding := func(axes ...int) *Model {
		return &Model{File: func(spec.Info) (*spec.ONNXFile, error) { return &spec.ONNXFile{HeldAxes: axes}, nil }}
	}
	for name, c := range map[string]struct {
		source, narrow *Model
		same           bool
	}{
		"kept":                {holding(), holding(), true},
		"never there":         {holding(0), holding(0), true},
		"a sequence":          {&Model{}, holding(1), true},
		"lost":                {holding(), holding(0), false},
		"lost from a network": {&Model{}, holding(0), false},
	} {
		if err := c.source.wantSameBatches(c.narrow); (err == nil) != c.same {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAConversionInTheSameHalfPrecisionBringsItsOwnTails(t *testing.T) {
	layer := spec.Layer{Weights: [][]float64{{0.5, -1}, {2, 0.25}}, Biases: []float64{1, 0}, Activation: spec.Named(spec.Identity)}
	info := spec.Info{Precision: spec.Float16, Tensors: true}
	exported, err := onnx.Export(spec.Model{Network: spec.Layers{layer, layer}, Head: spec.Softmax}, info)
	if err != nil {
		t.Fatal(err)
	}
	// A message that comes again is merged into the first, so this makes the first layer's t3 an output too.
	path := filepath.Join(t.TempDir(), "model.onnx")
	if err := os.WriteFile(path, append(exported.Bytes, "\x3a\x06\x62\x04\x0a\x02t3"...), 0o666); err != nil {
		t.Fatal(err)
	}
	m, err := Read(path)
	if err != nil {
		t.Fatal(err)
	} else if err := m.UseConverted(path); err != nil {
		t.Fatal(err)
	}
	if file, err := m.File(info); err != nil || file.Output == "y" || !m.OwnTails || m.Tails[0].Part.Head != spec.Softmax {
		t.Errorf("got %+v, %v, of %+v", file, err, m)
	}
}

func TestOnlyANarrowerConversionIsJudgedAgainstItself(t *testing.T) {
	for wide, held := range map[spec.Precision][]spec.Precision{
		spec.Float64: {spec.Float32, spec.Float16, spec.BFloat16}, spec.Float32: {spec.Float16, spec.BFloat16}, spec.Float16: nil, spec.BFloat16: nil, spec.Int8: nil,
	} {
		for _, source := range []spec.Precision{spec.Float64, spec.Float32, spec.Float16, spec.BFloat16} {
			if source != wide && holds(wide, source) != slices.Contains(held, source) {
				t.Errorf("from %s to %s", source, wide)
			}
		}
	}
}

func TestAModelWithRealEndsMayMoveBetweenInt8AndUint8(t *testing.T) {
	network := func(p spec.Precision, shift int) *spec.Quantized {
		return &spec.Quantized{Type: p, Input: spec.Quantization{Scale: 1, ZeroPoint: shift - 3}, Layers: []spec.QuantizedLayer{{Output: spec.Quantization{Scale: 2, ZeroPoint: shift + 5}}}}
	}
	reals := []onnx.Scaling{{Scale: 1}}
	for name, c := range map[string]struct {
		shift  int
		inputs []onnx.Scaling
		same   bool
	}{"shifted": {128, reals, true}, "shifted too little": {127, reals, false}, "integer inputs": {128, nil, false}} {
		m, narrow := &Model{Network: network(spec.Int8, 0), realInputs: c.inputs}, &onnx.Imported{Network: network(spec.Uint8, c.shift), Precision: spec.Uint8, RealInputs: c.inputs}
		m.shiftTo(narrow)
		if err := m.wantSameEnds(narrow); (err == nil) != c.same || c.same && len(m.Notices) != 1 {
			t.Errorf("%s: %v, %q", name, err, m.Notices)
		}
	}
}
