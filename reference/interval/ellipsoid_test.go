package interval_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// tangled returns a graph whose edges skip stages, and whose inputs come at any place.
func tangled(r *rand.Rand) (g *spec.Graph, x []float64) {
	g = &spec.Graph{}
	names, density := spec.AllActivationNames(), r.Float64()
	for i := range 30 {
		v := spec.Vertex{ID: strconv.Itoa(i)}
		if i < 2 || i < 29 && r.IntN(10) == 0 {
			g.Inputs, x = append(g.Inputs, v.ID), append(x, normalRow(r, 1, 1)...)
		} else {
			v.Bias, v.Activation = r.NormFloat64(), spec.Named(names[r.IntN(len(names))])
			for _, source := range g.Vertices[:max(i-r.IntN(4), 1)] {
				if r.Float64() < density {
					g.Edges = append(g.Edges, spec.Edge{From: source.ID, To: v.ID, Weight: math.Ldexp(r.NormFloat64(), r.IntN(8)-5)})
				}
			}
		}
		g.Vertices = append(g.Vertices, v)
	}
	g.Outputs = []string{"29"}
	spec.Float32.RoundNetwork(g)
	return g, x
}

// A sweep gives the most that a sum can inherit, so no sound bound is below it.
func TestEllipsoidIsNeverInsideASweep(t *testing.T) {
	atBothPrecisions(t, func(t *testing.T, p spec.Precision) {
		compared := 0
		compare := func(g *spec.Graph, x []float64, judge *interval.Judge) {
			swept, enclosed := judge.Inherited(x)
			for i := range swept {
				if compared++; enclosed[i] < swept[i]*(1-1e-12) {
					t.Fatalf("%v is below %v, at %v in\n%s", enclosed[i], swept[i], x, spell(g))
				}
			}
		}
		eachBoundedCase(t, p, compare)
		for seed := range 500 {
			g, x := tangled(rand.New(rand.NewPCG(uint64(seed), 4)))
			compare(g, x, mustJudge(t, g, interval.Arithmetic{Precision: p, Folds: seed%2 == 0}))
		}
		if compared < 5000 {
			t.Errorf("only %d sums were compared", compared)
		}
	})
}

// Two branches carry one error, and nearly cancel. What is left of it is far below the rounding in Q.
func TestEllipsoidAllowsForItsOwnRounding(t *testing.T) {
	r, identity := rand.New(rand.NewPCG(1, 5)), spec.Named(spec.Identity)
	for range 200 {
		a, b := 1+r.Float64(), 1+r.Float64()
		ls := spec.Layers{
			{Weights: [][]float64{{1e14, 1e14}}, Biases: []float64{0}, Activation: identity},
			{Weights: [][]float64{{a}, {b}}, Biases: []float64{0, 0}, Activation: identity},
			{Weights: [][]float64{{b, -a * (1 + 1e-9)}, {b, -a}}, Biases: []float64{0, 0}, Activation: identity},
			{Weights: [][]float64{{1, -1}}, Biases: []float64{0}, Activation: identity},
		}
		swept, enclosed := mustJudge(t, ls, interval.Arithmetic{}).Inherited([]float64{0.1, -0.1})
		if len(swept) != 5 || !slices.EqualFunc(swept, enclosed, func(s, e float64) bool { return e >= s*(1-1e-12) }) {
			t.Fatalf("the sweeps give %v, and the ellipsoid %v", swept, enclosed)
		}
	}
}

func TestEllipsoidIsNearlyAsNarrowAsSweeps(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 6))
	for _, name := range spec.AllActivationNames() {
		ls, x := initialised(r, spec.Named(name), append(slices.Repeat([]int{48}, 10), 4)...), normalRow(r, 48, 1)
		judge := mustJudge(t, ls, interval.Arithmetic{Precision: spec.Float32})
		swept, enclosed := judge.Swept(x), judge.Enclosed(x)
		if !slices.EqualFunc(swept, enclosed, func(s, e interval.Interval) bool { return e.Radius <= 1.5*s.Radius }) {
			t.Errorf("%s: the sweeps give %v, and the ellipsoid %v", name, swept, enclosed)
		}
		for _, evaluator := range []string{"by-sign32", "ascending32"} {
			if got, err := answerOf(t, correct.Named(evaluator), ls.Graph(), x); err != nil || !slices.EqualFunc(enclosed, got, interval.Interval.Contains) {
				t.Errorf("%s: %s gives %v, %v; want %+v", name, evaluator, got, err, enclosed)
			}
		}
	}
}

func TestOnlyLargeDeepNetworksTakeAnEllipsoid(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 7))
	for _, c := range []struct {
		widths []int
		deep   bool
	}{
		{slices.Repeat([]int{8}, 17), false},
		{[]int{200, 200, 200}, false},
		{[]int{784, 256, 784}, false},
		{[]int{784, 700, 700, 10}, false},
		{slices.Repeat([]int{200}, 17), true},
	} {
		for _, p := range []spec.Precision{spec.Float32, spec.Float64} {
			judge := mustJudge(t, initialised(r, spec.Named(spec.ReLU), c.widths...), interval.Arithmetic{Precision: p})
			if got := judge.IsDeep(normalRow(r, c.widths[0], 1)); got != c.deep {
				t.Errorf("%v in %s: deep is %v", c.widths, p, got)
			}
		}
	}
}

func TestTightJudgesWhatSweepsCannotAfford(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 8))
	ls := initialised(r, spec.Named(spec.Tanh), slices.Repeat([]int{64}, 246)...)
	for _, l := range ls {
		for _, row := range l.Weights {
			for k := range row {
				row[k] *= 0.75 // so that errors fade
			}
		}
	}
	spec.Float32.RoundNetwork(ls)
	judge, x := mustJudge(t, ls, interval.Arithmetic{Precision: spec.Float32}), normalRow(r, 64, 1)
	first := judge.Tight(x)
	judge.Tight(normalRow(r, 64, 1))
	got, err := answerOf(t, correct.Named("by-sign32"), ls.Graph(), x)
	if err != nil || !slices.EqualFunc(first, got, func(v interval.Interval, y float64) bool { return v.Conclusive() && v.Contains(y) }) {
		t.Errorf("%v, %v; want %v", got, err, first)
	}
	if !slices.Equal(first, judge.Tight(x)) {
		t.Error("the intervals depend on the row before")
	}
}
