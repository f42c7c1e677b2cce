package onnx

import (
	"bytes"
	"testing"

	"example.com/ffcheck/spec"
)

func innerNames(model []byte) (names string) {
	for _, v := range decodeModel(model).inner {
		names += v.name
	}
	return names
}

func TestARewrittenFileKeepsAllThatItCan(t *testing.T) {
	const ends = "(float[N,2] x) => (float[N,2] y) <float[N,2] a, float[N,2] b, float[N,2] l, float[N,2] p> "
	files := graphTexts(t, []int{13}, []string{
		ends + "{b = Tanh(x) a = Relu(x) l = Add(a, b) p = Softmax(l) y = Identity(p)}",
		ends + "{b = Tanh(x) l = Add(a, b) a = Relu(x) p = Softmax(l) y = Identity(p)}",
	})
	for _, data := range files {
		file, err := mustImport(t, data).File(spec.Info{Precision: spec.Float32})
		if err != nil {
			t.Fatal(err)
		}
		if got := listNodes(file.Bytes); got != "b=Tanh(x) a=Relu(x) l=Add(a,b)" {
			t.Errorf("the nodes are %s", got)
		}
		if got := innerNames(file.Bytes); got != "ab" {
			t.Errorf("value_info declares %s", got)
		}
		if names := wireValues(file.Bytes, modelGraph, graphName); string(names[len(names)-1]) != "g" {
			t.Errorf("the graph is named %s", names)
		}
	}
}

func TestAnOutputThatTravelsKeepsItsDeclaration(t *testing.T) {
	data := graphText(t, 13, "(float[N,1,2] x) => (float[N,1,2] l, float[N,1,2] p) {l = Relu(x) p = Softmax(l)}")
	file, err := mustImport(t, data).File(spec.Info{Precision: spec.Float32})
	if err != nil || !file.Rewritten || listNodes(file.Bytes) != "l=Relu(x)" || !bytes.Contains(file.Bytes, decodeModel(data).outputs[0].whole) {
		t.Errorf("got %+v, %v", file, err)
	}
}
