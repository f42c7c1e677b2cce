package spec_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ffcheck/spec"
)

func TestLayersSurviveBeingAGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ls := dense(tanh, rapid.SliceOfN(rapid.IntRange(1, 4), 2, 5).Draw(t, "widths")...)
		for i := range ls {
			ls[i].Activation = rapid.SampledFrom([]spec.Activation{identity, relu}).Draw(t, "activation")
		}
		count := len(ls.Theta())
		if err := ls.SetTheta(rapid.SliceOfN(rapid.Float64Range(-2, 2), count, count).Draw(t, "theta")); err != nil {
			t.Fatal(err)
		}
		g := ls.Graph()
		g.Edges = rapid.Permutation(g.Edges).Draw(t, "edges")
		got, err := g.Layers()
		if diff := cmp.Diff(ls, got, bitForBit); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		if layered, full := g.IsMLP(); layered != ls.IsMLP() || full != layered {
			t.Fatalf("the graph says %v and %v, the layers %v", layered, full, ls.IsMLP())
		}
	})
}

func TestSparseGraphAsLayers(t *testing.T) {
	g := sketch("x1 a y1 b x2 y2", "x1>a b>y2 a>y1")
	g.Vertices[3].Bias = 7
	slices.Reverse(g.Inputs)
	slices.Reverse(g.Outputs)
	got, err := g.Layers()
	want := spec.Layers{
		{Weights: [][]float64{{0, 1}, {0, 0}}, Biases: []float64{0, 7}, Activation: relu},
		{Weights: [][]float64{{0, 2}, {3, 0}}, Biases: []float64{0, 0}, Activation: identity},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestIsMLP(t *testing.T) {
	activate := func(g *spec.Graph, vertex int, a spec.Activation) *spec.Graph {
		g.Vertices[vertex].Activation = a
		return g
	}
	for name, test := range map[string]struct {
		graph         *spec.Graph
		layered, full bool
		notLayers     string
	}{
		"full":                      {sketch("x a b y", "x>a x>b a>y b>y"), true, true, ""},
		"no hidden layer":           {sketch("x y", "x>y"), true, true, ""},
		"no edges":                  {sketch("x h y", ""), true, false, ""},
		"a dead end":                {sketch("x a b y", "x>a x>b a>y"), true, false, ""},
		"parts that do not meet":    {sketch("x a b c d y", "x>a a>b c>d d>y"), true, false, ""},
		"an alpha without effect":   {activate(sketch("x a b y", "x>a a>b b>y"), 1, spec.Activation{Name: spec.ReLU, Alpha: 1}), true, true, ""},
		"two hidden activations":    {activate(sketch("x a b y", "x>a a>b b>y"), 1, tanh), false, false, ""},
		"an activated output":       {activate(sketch("x y", "x>y"), 1, relu), false, false, ""},
		"a mixed layer":             {activate(sketch("x a b y", "x>a x>b a>y b>y"), 1, tanh), false, false, "share a layer"},
		"a skip":                    {sketch("x h y", "x>h h>y x>y"), false, false, "cannot join one layer to the next"},
		"an output feeds an output": {sketch("x y1 y2", "x>y1 y1>y2"), false, false, `"y1"`},
		"no room for a vertex":      {sketch("x h y", "x>y"), false, false, "not layers"},
		"inputs at two depths":      {sketch("x1 x2 h y", "x1>h h>y x2>y"), false, false, `"x2"`},
		"invalid":                   {sketch("x y", "x>y y>y"), false, false, "cycle"},
	} {
		if layered, full := test.graph.IsMLP(); layered != test.layered || full != test.full {
			t.Errorf("%s: got %v, %v", name, layered, full)
		}
		_, err := test.graph.Layers()
		wantError(t, name, err, test.notLayers)
	}
}
