package onnx

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// parsed returns the file of a model in ONNX's text syntax.
func parsed(t *testing.T, text string) []byte {
	t.Helper()
	return askPython[importJob, importAnswer](t, "testdata/run_imports.py", []importJob{{Text: text}})[0].Files[0]
}

// onnxruntime runs no opset before 7, so the right answer is worked out here.
func TestImportOfOpset6(t *testing.T) {
	m := mustImport(t, parsed(t, `<ir_version: 3, opset_import: ["": 6]>
		g (float[1,2,1,2] x) => (float[1,2] y) <float[2] mean = {1, 2}, float[2,1,1,4] w = {1, 10, 100, 1000, 0, 0, 0, -1}, float[2] b = {0.5, 0}> {
		  a = Sub<broadcast=1, axis=1>(x, mean)  d = Dropout<is_test=1>(a)  y = Gemm<transB=1, broadcast=1>(d, w, b) }`))
	if got, err := reference.Eval(m.Network, []float64{2, 3, 5, 6}); err != nil || !slices.Equal(got, []float64{4321.5, -4}) {
		t.Errorf("%v, %v", got, err)
	}
}

// Nor does it run the newest expansions, which compute in float64 with Expm1, Log1p and If.
func TestImportOfTheExpansionsOfOpset29(t *testing.T) {
	m := mustImport(t, parsed(t, `<ir_version: 13, opset_import: ["": 29]>
		expanded (float[N,1] x) => (float[N,4] y) { a = Elu(x)  b = Selu(x)  c = Softplus(x)  d = Mish(x)  y = Concat<axis=1>(a, b, c, d) }`))
	for _, x := range []float64{-20, -0.75, 0, 1.5} {
		var want []float64
		for _, name := range []string{spec.ELU, spec.SELU, spec.Softplus, spec.Mish} {
			want = append(want, spec.Named(name).Apply(x))
		}
		wantInside(t, "expansions", m, [][]float64{{x}}, [][]float64{want})
	}
	if _, err := m.File(spec.Info{Precision: spec.Float32, Operators: slices.DeleteFunc(operatorsOf(decodeModel(mustFile(t, m)).nodes),
		func(operator string) bool { return operator == "Sub" })}); !strings.Contains(fmt.Sprint(err), `"Sub"`) {
		t.Errorf("an operator that only a branch has: %v", err)
	}
}

func mustFile(t *testing.T, m *Imported) []byte {
	t.Helper()
	file, err := m.File(spec.Info{Precision: m.Precision})
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes
}

// withGraphFields returns a model with more fields in its graph, which protobuf merges with the first.
func withGraphFields(model []byte, fields protoMessage) []byte {
	return protoMessage(slices.Clone(model)).bytes(modelGraph, fields)
}

func TestImportOfBadSparseTensors(t *testing.T) {
	for want, c := range map[string]struct{ dims, indices []int }{
		"has the index [2], outside its shape [2 1]": {[]int{2, 1}, []int{0, 2}},
		"has the index [-1], outside":                {[]int{2, 1}, []int{-1, 0}},
		"has the index [1] twice":                    {[]int{2, 1}, []int{1, 1}},
		"has 2 values, but indices of shape [1]":     {[]int{2, 1}, []int{1}},
		"limit of":                                   {[]int{2, 9_000_000}, []int{0, 1}},
	} {
		indices := declaredTensor("", dataInt64, len(c.indices))
		for _, i := range c.indices {
			indices = indices.integer(tensorInt64Data, i)
		}
		w := protoMessage{}.bytes(sparseValues, realTensor(dataFloat, []int{2}, []float64{1, 2}).text(tensorName, "w")).
			bytes(sparseIndices, indices).integer(sparseDims, c.dims[0]).integer(sparseDims, c.dims[1])
		data := withGraphFields(handMade(2, nil, "y = MatMul x w"), protoMessage{}.bytes(graphSparse, w))
		if _, err := Import(bytes.NewReader(data), nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestImportLimitsNesting(t *testing.T) {
	var graph protoMessage
	for depth := 1; depth <= maxNesting+1; depth++ {
		graph = protoMessage{}.bytes(graphNode, protoMessage{}.bytes(nodeAttribute, protoMessage{}.bytes(attributeGraph, graph)))
		_, err := Import(bytes.NewReader(withGraphFields(handMade(1, nil, "y = Relu x"), graph)), nil)
		if refused := strings.Contains(fmt.Sprint(err), "nested deeper than the limit"); refused != (depth > maxNesting) {
			t.Errorf("depth %d: %v", depth, err)
		}
	}
}
