package reference_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

type vector struct {
	Name            string
	Network         json.RawMessage
	Inputs, Outputs [][]float64
}

func vectors(t *testing.T) (valid, invalid []vector) {
	var file struct{ Valid, Invalid []vector }
	text, err := os.ReadFile("../spec/testdata/definition.json")
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil || len(file.Valid) == 0 || len(file.Invalid) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	return file.Valid, file.Invalid
}

func (v vector) network(t *testing.T) spec.Network {
	n, err := spec.ReadNetwork(bytes.NewReader(v.Network))
	if err != nil {
		t.Fatalf("%s: %v", v.Name, err)
	}
	return n
}

func TestVectorsAndTheReferenceShareANarrowInterval(t *testing.T) {
	valid, _ := vectors(t)
	for _, v := range valid {
		for _, n := range []spec.Network{v.network(t), v.network(t).Graph()} {
			judge, err := interval.New(n, interval.Arithmetic{Precision: spec.Float64})
			if err != nil {
				t.Fatalf("%s: %v", v.Name, err)
			}
			for i, x := range v.Inputs {
				got, err := reference.Eval(n, x)
				if err != nil || len(got) != len(v.Outputs[i]) {
					t.Fatalf("%s at %v: got %v, %v", v.Name, x, got, err)
				}
				for j, in := range judge.Forward(x) {
					if want := v.Outputs[i][j]; !in.Contains(want) || !in.Contains(got[j]) || 2*in.Radius > 1e-9*max(1, math.Abs(want)) {
						t.Errorf("%s at %v: got %v in %v, want %v", v.Name, x, got[j], in, want)
					}
				}
			}
		}
	}
}

func TestWhatIsInvalidIsRejected(t *testing.T) {
	valid, invalid := vectors(t)
	for _, v := range invalid {
		n := v.network(t)
		d, _ := n.Dims()
		if y, err := reference.Eval(n, make([]float64, d)); err == nil {
			t.Errorf("%s: got %v", v.Name, y)
		}
	}
	for _, v := range valid {
		for _, x := range [][]float64{v.Inputs[0][1:], append(v.Inputs[0], 0)} {
			if y, err := reference.Eval(v.network(t), x); err == nil {
				t.Errorf("%s at %v: got %v", v.Name, x, y)
			}
		}
	}
}

func TestGraphAndLayersAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row := func(n int) []float64 { return rapid.SliceOfN(rapid.Float64Range(-3, 3), n, n).Draw(t, "row") }
		widths := rapid.SliceOfN(rapid.IntRange(1, 5), 2, 6).Draw(t, "widths")
		var ls spec.Layers
		for i, width := range widths[1:] {
			l := spec.Layer{Biases: row(width), Activation: spec.Named(rapid.SampledFrom(spec.AllActivationNames()).Draw(t, "activation"))}
			for range width {
				l.Weights = append(l.Weights, row(widths[i]))
			}
			ls = append(ls, l)
		}
		x := row(widths[0])
		want, err := reference.Layers(ls, x)
		if err != nil {
			t.Fatal(err)
		}
		// Both sum in the same order, so they agree to the last bit.
		if got, err := reference.Graph(ls.Graph(), x); err != nil || !slices.Equal(got, want) {
			t.Fatalf("the graph gives %v, %v; the layers %v", got, err, want)
		}
	})
}

func ExampleLayers() {
	xor := spec.Layers{
		{Weights: [][]float64{{1, 1}, {1, 1}}, Biases: []float64{0, -1}, Activation: spec.Named(spec.ReLU)},
		{Weights: [][]float64{{1, -2}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)},
	}
	for _, x := range [][]float64{{0, 1}, {1, 1}} {
		y, err := reference.Layers(xor, x)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(x, y)
	}
	// Output:
	// [0 1] [1]
	// [1 1] [0]
}

func ExampleGraph() {
	fmt.Println(reference.Graph(&spec.Graph{
		Inputs:  []string{"x"},
		Outputs: []string{"y"},
		Vertices: []spec.Vertex{
			{ID: "sourceless", Activation: spec.Named(spec.Sigmoid)},
			{ID: "x"},
			{ID: "y", Bias: 1, Activation: spec.Named(spec.Identity)},
		},
		Edges: []spec.Edge{{From: "sourceless", To: "y", Weight: 4}, {From: "x", To: "y", Weight: 2}},
	}, []float64{10}))
	// Output: [23] <nil>
}
