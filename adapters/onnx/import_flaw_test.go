package onnx

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/ffcheck/spec"
)

func TestCuttingAConversionMendsNothing(t *testing.T) {
	const (
		half      = "(float[N,2] x) => (float[N,2] y, int64[N,1] i) <> {[in] h = Cast<to=10>(x) l = Relu(h) p = Softmax(l) i = ArgMax<axis=1>(l) [out] y = Cast<to=1>(p)}"
		wide      = "(float[N,2] x) => (float[N,2] y, int64[N,1] i) {y = NoSuch(x) i = ArgMax<axis=1>(y)}"
		quantized = "(float[N,2] x) => (float[N,2] y) <float s = {0.5}, int8 z = {0}, int8[2,2] w = {1, 2, 3, 4}> " +
			"{q = QuantizeLinear(x, s, z) r = QLinearMatMul(q, s, z, w, s, z, s, z) y = DequantizeLinear(r, s, z)}"
	)
	cases := [][4]string{
		{half, "<>", "<float16[N,2] h, float16[N,2] l, float16[N,2] p>", "<nil>"},
		{half, "float[N,2] y", "float16[N,2] y", `declares "y" as float16, but that is float`},
		{half, "int64[N,1] i", "float16[N,1] i", `declares "i"`},
		{half, "<>", "<float[N,2] h>", `declares "h" as float, but that is float16`},
		{half, "<>", "<float[N,2] l>", `declares "l"`},
		{half, "<>", "<float[N,2] p>", `declares "p"`},
		{half, "[out]", "[in]", `two nodes have the name "in"`},
		{half, "[out]", "old = Relu(gone) [out]", `reads "gone", which nothing gives`},
		{half, "[out]", "old = Add(h, x) [out]", "reads float16, but needs float"},
		{half, "[out]", "z = ai.onnx.ml.ZipMap<classlabels_int64s=[0,1]>(p) [out]", "reads float16, but needs float"},
		{wide, "NoSuch(x)", "Scan<num_scan_inputs=1, body=b (float[2] row) => (float[2] out) {out = Relu(row)}>(x)", "<nil>"},
		{quantized, "", "", "<nil>"},
		{quantized, "float[N,2] y", "int8[N,2] y", `declares "y" as int8`},
		{quantized, "DequantizeLinear(r, s, z)", "Identity(r)", `declares "y" as float`},
		{strings.Replace(quantized, "<", "<int64 long = {0}, ", 1), "(r, s, z)", "(r, s, long)", "reads int8, but needs int64"},
		{wide, "", "", "<nil>"},
		{wide, "i = ", "old = Relu(gone) i = ", `reads "gone"`},
		{"(float[N,2] x) => (float[N,2] y) {y = NoSuch(x)}", "y = ", "old = Relu(gone) y = ", "<nil>"}, // it is sent as it is
		{wide, "i = ", "unused = Cast<to=10>(x) i = ", "<nil>"},                                        // and this is still not imported
	}
	var graphs []string
	for _, c := range cases {
		graphs = append(graphs, strings.Replace(strings.Replace(c[0], c[1], c[2], 1), "<>", "", 1))
	}
	for i, data := range graphTexts(t, []int{13}, graphs) {
		converted, err := ReadConverted(bytes.NewReader(data), nil, 2, 2)
		if err == nil && converted.Narrow == nil {
			_, err = converted.File(spec.Info{Precision: spec.Float32})
		}
		if !strings.Contains(fmt.Sprint(err), cases[i][3]) {
			t.Errorf("%s: got %v", graphs[i], err)
		}
	}
}

func TestTheFilesOfExportersHaveNoFlaw(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*/*.onnx")
	if len(paths) == 0 {
		t.Fatal("there are no models")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err == nil {
			err = decodeModel(data).flaw()
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
