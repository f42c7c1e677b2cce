package spec_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/spec"
)

const quantizedFile = `{"format":"ffcheck-quantized/1","type":"int8","input":{"scale":0.0625,"zero_point":-3},"layers":[` +
	`{"weights":[[12,-127]],"weight_scales":[0.015625],"biases":[250],"activation":"relu","output":{"scale":0.125,"zero_point":5}}]}`

func readQuantized(t *testing.T) *spec.Quantized {
	t.Helper()
	n, err := spec.ReadNetwork(strings.NewReader(quantizedFile))
	if err != nil || n.Validate() != nil {
		t.Fatal(err, n.Validate())
	}
	return n.(*spec.Quantized)
}

func TestAQuantizedNetworkIsWrittenAsItIsRead(t *testing.T) {
	q := readQuantized(t)
	if text, err := json.Marshal(q); string(text) != quantizedFile {
		t.Errorf("got %s, %v", text, err)
	}
	q.Input.Scale = 0.1
	c := spec.Case{Property: "p", Network: q, Form: spec.FormQuantized, Inputs: [][]float64{{1, -2}}, Steps: []spec.Call{{Inputs: [][]float64{{3, 4}}}}}
	text, _ := json.Marshal(c)
	again, err := spec.ReadCase(strings.NewReader(string(text)))
	if diff := cmp.Diff(c, again, bitForBit); err != nil || diff != "" || !strings.Contains(string(text), "[[1,-2]]") || !strings.Contains(string(text), "[[3,4]]") {
		t.Errorf("%s: %v\n%s", text, err, diff)
	}
}

func TestABadQuantizationNamesItsField(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`0.0625`, `0`, "input.scale is 0"},
		{`0.125`, `1e39`, "layer 1: output.scale is +Inf"},
		{`:5}`, `:128}`, "layer 1: output.zero_point is 128, but int8 runs from -128 to 127"},
		{`"int8"`, `"uint8"`, "input.zero_point is -3, but uint8 runs from 0 to 255"},
		{`:5}`, `:0.5}`, "zero_point: 0.5 is not a whole number"},
		{`-127`, `-128`, "weights has -128 in row 1"},
		{`[12,`, `[1.5,`, "weights has 1.5"},
		{`[250]`, `[2147483648]`, "biases has"},
		{`[0.015625]`, `[1,1]`, "weight_scales has 2 entries"},
		{`[0.015625]`, `[-1]`, "weight_scales has -1"},
		{`"relu"`, `"tanh"`, "activation is tanh"},
		{`"int8"`, `"int4"`, `type: "int4" is not one of`},
		{`quantized/1`, `quantized/2`, "upgrade ffcheck"},
		{`"biases":[250],`, ``, `"biases" is missing`},
	} {
		n, err := spec.ReadNetwork(strings.NewReader(strings.Replace(quantizedFile, c.old, c.new, 1)))
		if err == nil {
			err = n.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %q", c.new, err, c.want)
		}
	}
}

func TestOnlyIntegerDeclarationsAreQuantized(t *testing.T) {
	good := spec.Info{Forms: []spec.Form{spec.FormQuantized, spec.FormONNX}, Precision: spec.Int8, Activations: []string{spec.ReLU}}
	for want, change := range map[string]func(*spec.Info){
		"forms: quantized needs": func(info *spec.Info) { info.Precision = spec.Float32 },
		"forms: int8 takes only": func(info *spec.Info) { info.Forms = []spec.Form{spec.FormLayers} },
		"activations: int8":      func(info *spec.Info) { info.Activations = []string{spec.Tanh} },
		"heads: int8":            func(info *spec.Info) { info.Heads = []spec.Head{spec.Softmax} },
	} {
		info := good
		if change(&info); info.Validate() == nil || !strings.HasPrefix(info.Validate().Error(), want) {
			t.Errorf("got %v, want %q", info.Validate(), want)
		}
	}
	q := readQuantized(t)
	if good.Validate() != nil || good.Admits(spec.FormQuantized, q) != nil || good.Admits(spec.FormONNX, q) != nil || good.Admits(spec.FormONNX, q.Integers()) == nil {
		t.Error("int8 must take quantised networks, and no others")
	}
	if q.Layers[0].WeightScales = []float32{1, 1}; good.Admits(spec.FormQuantized, q) == nil {
		t.Error("per_channel is not declared")
	}
}
