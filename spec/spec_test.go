package spec_test

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/ffcheck/spec"
)

var (
	identity = spec.Named(spec.Identity)
	relu     = spec.Named(spec.ReLU)
	tanh     = spec.Named(spec.Tanh)
)

// bitForBit tells 0 from -0, and takes all NaNs for one.
var bitForBit = cmp.Options{
	cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b float64) bool {
		return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
	}),
}

// sketch builds a graph from its order and its edges, as in sketch("x h y", "x>h h>y").
// Names that start with x are inputs, with y identity outputs, and others relu. Weights count up from 1.
func sketch(order, edges string) *spec.Graph {
	g := new(spec.Graph)
	for id := range strings.FieldsSeq(order) {
		v := spec.Vertex{ID: id}
		switch id[0] {
		case 'x':
			g.Inputs = append(g.Inputs, id)
		case 'y':
			g.Outputs, v.Activation = append(g.Outputs, id), identity
		default:
			v.Activation = relu
		}
		g.Vertices = append(g.Vertices, v)
	}
	for i, edge := range strings.Fields(edges) {
		from, to, _ := strings.Cut(edge, ">")
		g.Edges = append(g.Edges, spec.Edge{From: from, To: to, Weight: float64(i + 1)})
	}
	return g
}

// dense returns layers of zeros with those widths, the inputs first.
func dense(a spec.Activation, widths ...int) (ls spec.Layers) {
	for i, width := range widths[1:] {
		l := spec.Layer{Biases: make([]float64, width), Activation: a}
		for range width {
			l.Weights = append(l.Weights, make([]float64, widths[i]))
		}
		ls = append(ls, l)
	}
	return ls
}

func edited[N spec.Network](n N, edit func(N)) N {
	edit(n)
	return n
}

func storedGraph() *spec.Graph {
	return &spec.Graph{
		Inputs: []string{"x1", "x2"}, Outputs: []string{"y"},
		Vertices: []spec.Vertex{
			{ID: "x1"}, {ID: "x2"},
			{ID: "h", Bias: 0.5, Activation: spec.Activation{Name: spec.LeakyReLU, Alpha: 0.25}},
			{ID: "y", Activation: identity},
		},
		Edges: []spec.Edge{{From: "x1", To: "h", Weight: 2}, {From: "h", To: "y", Weight: -1}, {From: "x2", To: "y", Weight: 3}},
	}
}

func storedLayers() spec.Layers {
	return spec.Layers{
		{Weights: [][]float64{{1, -1}, {0.5, 2}}, Biases: []float64{0, 1}, Activation: tanh},
		{Weights: [][]float64{{1, 1}}, Biases: []float64{0}, Activation: identity},
	}
}

func storedCase() spec.Case {
	elu := spec.Neuron{Weights: []float64{2}, Bias: -0.5, Activation: spec.Activation{Name: spec.ELU, Alpha: 0.5}}
	infinite := spec.Neuron{Weights: []float64{math.Inf(-1)}, Activation: relu}
	return spec.Case{
		Property: "state/interleave",
		Network:  spec.Layers{elu.Layer()},
		Form:     spec.FormONNX,
		Inputs:   [][]float64{{1}, {-3e-5}},
		Encoding: spec.Encoding{
			Opset: 13, MatMul: true, TransB: true, RowBias: true, ScalarBias: true,
			FixedBatch: true, Constants: true, SpeltOut: true, Elementwise: true,
		},
		Others:             []spec.OtherNetwork{{Network: spec.Layers{infinite.Layer()}, Form: spec.FormLayers}},
		Steps:              []spec.Call{{Network: 1, Close: true}, {Inputs: [][]float64{{1, 2}}}, {Chained: true}},
		OverwriteArguments: true,
		Callers:            4,
	}
}

func contents(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

type vector struct {
	Name    string
	Network json.RawMessage
	Reason  spec.Reason // empty if the network is valid
}

func vectors(t testing.TB) []vector {
	t.Helper()
	var file struct{ Valid, Invalid []vector }
	if err := json.Unmarshal([]byte(contents(t, "definition.json")), &file); err != nil || len(file.Valid) == 0 || len(file.Invalid) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	return append(file.Valid, file.Invalid...)
}

func readNetwork(text string) (spec.Network, error) { return spec.ReadNetwork(strings.NewReader(text)) }

// wantError asserts that err contains want, or is nil if want is empty.
func wantError(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got the error %v, want %q", name, err, want)
	}
}
