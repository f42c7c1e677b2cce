package spec_test

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/spec"
)

func TestTheta(t *testing.T) {
	for _, test := range []struct {
		network spec.Network
		want    []float64
	}{
		{storedGraph(), []float64{2, -1, 3, 0.5, 0}},
		{storedLayers(), []float64{1, -1, 0.5, 2, 0, 1, 1, 1, 0}},
	} {
		if got := test.network.Theta(); !slices.Equal(got, test.want) {
			t.Errorf("got %v, want %v", got, test.want)
		}
		clone, reversed := test.network.Clone(), slices.Clone(test.want)
		slices.Reverse(reversed)
		wantError(t, "a whole theta", clone.SetTheta(reversed), "")
		wantError(t, "a short theta", clone.SetTheta(test.want[1:]), "parameters")
		if !slices.Equal(clone.Theta(), reversed) || !slices.Equal(test.network.Theta(), test.want) {
			t.Errorf("after SetTheta on a clone, it has %v and the original %v", clone.Theta(), test.network.Theta())
		}
	}
}

func TestSizes(t *testing.T) {
	for _, test := range []struct {
		network     spec.Network
		d, r, depth int
	}{
		{storedGraph(), 2, 1, 2},
		{sketch("x y1 y2", ""), 1, 2, 0},
		{sketch("x y a b c", "x>y a>b b>c y>a"), 1, 1, 4},
		{dense(relu, 3, 5, 4, 2), 3, 2, 3},
		{spec.Layers{}, 0, 0, 0},
	} {
		if d, r := test.network.Dims(); d != test.d || r != test.r || test.network.Depth() != test.depth {
			t.Errorf("%+v: got %d, %d and depth %d", test, d, r, test.network.Depth())
		}
	}
	if got := dense(relu, 3, 5, 2).Widths(); !slices.Equal(got, []int{3, 5, 2}) {
		t.Errorf("got the widths %v", got)
	}
}

func TestCaseCloneSharesNothing(t *testing.T) {
	original := storedCase()
	clone := original.Clone()
	clone.Inputs[0][0], clone.Steps[1].Inputs[0][0], clone.Steps[0].Close = 9, 9, false
	clone.Network.(spec.Layers)[0].Biases[0], clone.Others[0].Network.(spec.Layers)[0].Weights[0][0] = 9, 9
	if diff := cmp.Diff(storedCase(), original); diff != "" {
		t.Error(diff)
	}
}

func TestRounding(t *testing.T) {
	g := edited(storedGraph(), func(g *spec.Graph) { g.Vertices[2].Activation.Alpha = 0.1 })
	if spec.Float64.RoundNetwork(g) || !spec.Float32.RoundNetwork(g) || spec.Float32.RoundNetwork(g) {
		t.Error("want a change at the first rounding to float32 only")
	}
	if got := g.Vertices[2].Activation.Alpha; got != float64(float32(0.1)) {
		t.Errorf("alpha is %v", got)
	}
	rows := [][]float64{{1<<24 + 1, 1e39}, {1e-46, math.NaN()}}
	if !spec.Float32.RoundRows(rows) || spec.Float32.RoundRows(rows) || !cmp.Equal(rows, [][]float64{{1 << 24, math.Inf(1)}, {0, math.NaN()}}, bitForBit) {
		t.Errorf("got %v", rows)
	}
}

// Package reference tests the values between these extremes, against the vectors.
func TestActivationsStayFinite(t *testing.T) {
	for _, name := range spec.AllActivationNames() {
		for _, x := range []float64{0, 5e-324, 709.5, 746, 1e200, math.MaxFloat64 / 2} {
			if a := spec.Named(name); !(max(math.Abs(a.Apply(x)), math.Abs(a.Apply(-x))) <= 2*max(x, 1)) {
				t.Errorf("%v at ±%v gives %v and %v", a, x, a.Apply(x), a.Apply(-x))
			}
		}
	}
}

func TestCustomActivationGoesBeforeItsName(t *testing.T) {
	a := spec.Activation{Name: spec.ELU, Custom: &spec.Custom{Func: math.Floor}}
	if a.Apply(2.5) != 2 || a.HasAlpha() || !math.IsNaN(spec.Named("floor").Apply(2.5)) {
		t.Errorf("got %v", a.Apply(2.5))
	}
}
