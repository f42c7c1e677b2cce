package interval_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func normalRow(r *rand.Rand, n int, deviation float64) []float64 {
	row := make([]float64, n)
	for i := range row {
		row[i] = spec.Float32.Round(r.NormFloat64() * deviation)
	}
	return row
}

// initialised returns an MLP whose values stay near 1, as at the start of training.
func initialised(r *rand.Rand, a spec.Activation, widths ...int) (ls spec.Layers) {
	for i, width := range widths[1:] {
		l := spec.Layer{Biases: normalRow(r, width, 0.1), Activation: a}
		for range width {
			l.Weights = append(l.Weights, normalRow(r, widths[i], math.Sqrt(1.5/float64(widths[i]))))
		}
		ls = append(ls, l)
	}
	ls[len(ls)-1].Activation = spec.Named(spec.Identity)
	spec.Float32.RoundNetwork(ls)
	return ls
}

func TestTightJudgesDeepNetworks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, name := range spec.AllActivationNames() {
		ls := initialised(r, spec.Named(name), append(slices.Repeat([]int{64}, 12), 4)...)
		g, x := ls.Graph(), normalRow(r, 64, 1)
		judge := mustJudge(t, ls, interval.Arithmetic{Precision: spec.Float32})
		forward, tight := judge.Forward(x), judge.Tight(x)
		if again := mustJudge(t, g, interval.Arithmetic{Precision: spec.Float32}).Tight(x); !slices.Equal(again, tight) {
			t.Errorf("%s: %v as a graph, but %v as layers", name, again, tight)
		}
		for i, v := range tight {
			if v.Radius > forward[i].Radius || !v.Conclusive() {
				t.Errorf("%s: output %d is %+v, and %+v forward", name, i, v, forward[i])
			}
		}
		if name == spec.ReLU && forward[0].Conclusive() {
			t.Errorf("the forward bound is %+v, so this network does not need Tight", forward[0])
		}
		for _, evaluator := range []string{"by-sign32", "lanes32", "ascending32", "forward64"} {
			got, err := answerOf(t, correct.Named(evaluator), g, x)
			if err != nil || !slices.EqualFunc(tight, got, interval.Interval.Contains) {
				t.Errorf("%s: %s gives %v, %v; want %+v", name, evaluator, got, err, tight)
			}
		}
	}
}

// An opponent makes the largest errors that the arithmetic allows, in directions of its choice.
// Real evaluators stay far inside the intervals, and would not show a term that Tight left out.
type opponent struct {
	spec.Layers
	roundoff float64
	signs    []float64 // one for each neuron
}

func (o opponent) output(x []float64) float64 {
	signs := o.signs
	for _, l := range o.Layers {
		y := make([]float64, len(l.Weights))
		for i, row := range l.Weights {
			sum, absolute := l.Biases[i], math.Abs(l.Biases[i])
			terms := 1.0
			for k, w := range row {
				if sum, absolute = sum+w*x[k], absolute+math.Abs(w*x[k]); x[k] != 0 {
					terms++
				}
			}
			if terms > 2 { // a shorter sum may be exact
				sum += signs[i] * o.roundoff * (terms*(absolute+math.Abs(sum))/2 + absolute)
			}
			y[i] = l.Activation.Apply(sum)
		}
		x, signs = y, signs[len(y):]
	}
	return x[0]
}

// worst turns each sign that moves the output in that direction.
func (o opponent) worst(x []float64, direction float64) float64 {
	best := o.output(x)
	for range 2 {
		for i := range o.signs {
			o.signs[i] *= -1
			if y := o.output(x); direction*(y-best) > 0 {
				best = y
			} else {
				o.signs[i] *= -1
			}
		}
	}
	return best
}

func TestTightHoldsAgainstAnOpponent(t *testing.T) {
	names, narrowed, mostUsed := spec.AllActivationNames(), 0, 0.0
	for seed := range 1200 {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		a := spec.Named(names[seed%len(names)])
		if a.HasAlpha() {
			a.Alpha = normalRow(r, 1, 1.5)[0]
		}
		if a.Name == spec.Step {
			continue // its sums are often exact, which the opponent does not know
		}
		bits := 7 + r.IntN(8) // so few that intervals cross kinks and bends
		ls, x := initialised(r, a, 3, 4, 4, 4, 1), normalRow(r, 3, 1)
		judge := mustJudge(t, ls, interval.Arithmetic{Precision: spec.Float32, Bits: bits})
		want, enclosed := judge.Tight(x)[0], judge.Enclosed(x)[0]
		if want.Radius < 0.9*judge.Forward(x)[0].Radius {
			narrowed++
		}
		for _, direction := range []float64{-1, 1} {
			got := opponent{ls, math.Ldexp(1, -bits), slices.Repeat([]float64{1}, 13)}.worst(x, direction)
			if !want.Contains(got) || !enclosed.Contains(got) {
				t.Fatalf("seed %d, %v, %d bits: %v is outside %+v or %+v", seed, a, bits, got, want, enclosed)
			}
			mostUsed = max(mostUsed, math.Abs(got-want.Mid)/want.Radius)
		}
	}
	if narrowed < 500 || mostUsed < 0.6 {
		t.Errorf("Tight narrowed %d intervals, and the opponent used at most %v of one: the test has lost its edge", narrowed, mostUsed)
	}
}

func TestTightHoldsTheWorstLongSum(t *testing.T) {
	const n = 2000
	for _, first := range []float32{1, 1.5, 2 - 0x1p-22, 2 - 0x1p-14} {
		// Each small term is just over half a unit in the last place, so each addition rounds up.
		weights, got := []float64{float64(first)}, first
		for range n {
			small := float32(0x1.01p-24)
			if got >= 2 {
				small *= 2
			}
			weights, got = append(weights, float64(small)), got+small
		}
		judge := mustJudge(t, oneNeuron(spec.Named(spec.Identity), 0, weights...), interval.Arithmetic{Precision: spec.Float32})
		want := judge.Tight(slices.Repeat([]float64{1}, n+1))[0]
		if used := (float64(got) - want.Mid) / want.Radius; used > 1 || used < 0.8 {
			t.Errorf("from %v: the sum uses %v of its radius", first, used)
		}
	}
}

func TestTightLetsErrorsCancel(t *testing.T) {
	// Both branches carry the first layer's error, and the output subtracts one from the other.
	identity := spec.Named(spec.Identity)
	ls := spec.Layers{
		{Weights: [][]float64{{1e6, 1e6}}, Biases: []float64{0}, Activation: identity},
		{Weights: [][]float64{{1}, {1}}, Biases: []float64{1, 0}, Activation: identity},
		{Weights: [][]float64{{1, -1}}, Biases: []float64{0}, Activation: identity},
	}
	judge, x := mustJudge(t, ls, interval.Arithmetic{Precision: spec.Float64}), []float64{0.1, -0.1}
	if forward, tight := judge.Forward(x)[0], judge.Tight(x)[0]; !tight.Contains(1) || tight.Radius > forward.Radius/1000 {
		t.Errorf("%+v, and %+v forward", tight, forward)
	}
}

func TestTightIsNoWiderPastItsBudget(t *testing.T) {
	// Every vertex of this chain is an output, and sweeps from them all would take 10^10 steps.
	g := &spec.Graph{Inputs: []string{"0"}, Vertices: []spec.Vertex{{ID: "0"}}}
	for i := range 100_000 {
		id := fmt.Sprint(i + 1)
		g.Outputs, g.Vertices = append(g.Outputs, id), append(g.Vertices, spec.Vertex{ID: id, Bias: 0.1, Activation: spec.Named(spec.Identity)})
		g.Edges = append(g.Edges, spec.Edge{From: g.Vertices[i].ID, To: id, Weight: -1})
	}
	judge, x := mustJudge(t, g, interval.Arithmetic{Precision: spec.Float64}), []float64{0.3}
	if !slices.EqualFunc(judge.Tight(x), judge.Forward(x), func(a, b interval.Interval) bool { return a.Radius <= b.Radius && a.Mid == b.Mid }) {
		t.Error("an interval is wider than Forward's")
	}
}

func BenchmarkTight(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 3))
	for _, widths := range [][]int{{4, 4, 4, 2}, {784, 256, 256, 10}, append(slices.Repeat([]int{64}, 16), 10), append(slices.Repeat([]int{200}, 16), 10)} {
		judge, err := interval.New(initialised(r, spec.Named(spec.ReLU), widths...), interval.Arithmetic{Precision: spec.Float32})
		if err != nil {
			b.Fatal(err)
		}
		x := normalRow(r, widths[0], 1)
		for _, method := range []struct {
			name string
			run  func([]float64) []interval.Interval
		}{{"forward", judge.Forward}, {"tight", judge.Tight}} {
			b.Run(fmt.Sprintf("%dx%d/%s", len(widths)-1, widths[1], method.name), func(b *testing.B) {
				for b.Loop() {
					method.run(x)
				}
			})
		}
	}
}

func ExampleJudge_Tight() {
	r := rand.New(rand.NewPCG(1, 1))
	deep := initialised(r, spec.Named(spec.ReLU), slices.Repeat([]int{64}, 13)...)
	judge, _ := interval.New(deep, interval.Arithmetic{Precision: spec.Float32})
	x := normalRow(r, 64, 1)
	fmt.Println(judge.Forward(x)[0].Conclusive(), judge.Tight(x)[0].Conclusive())
	// Output: false true
}
