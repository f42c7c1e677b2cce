package interval_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

var hostileCases = flag.Int("hostile", 1500, "hostile cases for each test and precision")

func atBothPrecisions(t *testing.T, test func(*testing.T, spec.Precision)) {
	for _, p := range []spec.Precision{spec.Float32, spec.Float64} {
		t.Run(string(p), func(t *testing.T) { test(t, p) })
	}
}

func mustJudge(t *testing.T, n spec.Network, a interval.Arithmetic) *interval.Judge {
	t.Helper()
	judge, err := interval.New(n, a)
	if err != nil {
		t.Fatal(err)
	}
	return judge
}

func answerOf(t *testing.T, e *correct.Evaluator, g *spec.Graph, x []float64) ([]float64, error) {
	t.Helper()
	instance, _ := e.Open(t.Context()) // it cannot fail
	program, err := instance.Load(t.Context(), spec.Model{Form: spec.FormGraph, Network: g})
	if err != nil {
		t.Fatal(err)
	}
	y := make([]float64, len(g.Outputs))
	return y, program.Eval(t.Context(), [][]float64{x}, [][]float64{y})
}

func spell(g *spec.Graph) []byte {
	text, _ := g.MarshalJSON()
	return text
}

// eachBoundedCase visits the hostile cases that cannot overflow, which must be most of them.
func eachBoundedCase(t *testing.T, p spec.Precision, visit func(g *spec.Graph, x []float64, judge *interval.Judge)) {
	bounded := 0
	for seed := range *hostileCases {
		g, x := newHostile(p, seed).graph([][]string{spec.AllActivationNames(), piecewiseLinear}[seed%2])
		if judge := mustJudge(t, g, interval.Arithmetic{Precision: p}); judge.Forward(x)[0].Bounded() {
			bounded++
			visit(g, x, judge)
		}
	}
	if bounded < *hostileCases*2/3 {
		t.Errorf("only %d of %d cases were bounded", bounded, *hostileCases)
	}
}

func TestIntervalsHoldTheRealValue(t *testing.T) {
	atBothPrecisions(t, func(t *testing.T, p spec.Precision) {
		exact := 0
		eachBoundedCase(t, p, func(g *spec.Graph, x []float64, judge *interval.Judge) {
			real, isExact := truth(g, x, p)
			intervals := slices.Concat(judge.Forward(x), judge.Tight(x))
			for i, in := range intervals {
				if want := real[i%len(real)]; beyond(bigSub(want, bigOf(in.Mid)), in.Radius) {
					t.Fatalf("%s at %v: interval %d is %v, but the value is %v", spell(g), x, i, in, want)
				}
			}
			// Near underflow and overflow the judge may decline an exact case, which only costs power.
			moderate := !slices.ContainsFunc(slices.Concat(g.Theta(), x), func(x float64) bool { return x != math.Trunc(x) || math.Abs(x) > 1e9 })
			if got := judge.Exact(x); got && !isExact || moderate && isExact && !got {
				t.Fatalf("%s at %v: Exact is %v", spell(g), x, got)
			} else if got {
				exact++
			}
			if judge.Exact(x) && slices.ContainsFunc(intervals, func(in interval.Interval) bool { return in.Radius != 0 }) {
				t.Fatalf("%s at %v: an exact case has the intervals %v", spell(g), x, intervals)
			}
		})
		if exact < *hostileCases/20 {
			t.Errorf("only %d cases were exact", exact)
		}
	})
}

func TestIntervalsHoldEveryCorrectAnswer(t *testing.T) {
	atBothPrecisions(t, func(t *testing.T, p spec.Precision) {
		evaluators := slices.DeleteFunc(append(correct.Varied(), correct.Named("approximate")), func(e *correct.Evaluator) bool { return e.Info.Precision != p })
		eachBoundedCase(t, p, func(g *spec.Graph, x []float64, judge *interval.Judge) {
			intervals := slices.Concat(judge.Forward(x), judge.Tight(x))
			for _, e := range evaluators {
				if e.Info.ActivationError != nil { // the last
					judge = mustJudge(t, g, interval.Declared(e.Info))
					intervals = slices.Concat(judge.Forward(x), judge.Tight(x))
				}
				y, err := answerOf(t, e, g, x)
				for i, in := range intervals {
					if err != nil && in.Bounded() || !in.Contains(y[i%len(y)]) {
						t.Fatalf("%s at %v: interval %d is %v, but %s gives %v, %v", spell(g), x, i, in, e.Name, y, err)
					}
				}
			}
		})
	})
}

func TestActivationsHoldOverTheirWholeRange(t *testing.T) {
	atBothPrecisions(t, func(t *testing.T, p spec.Precision) {
		evaluators := slices.DeleteFunc(correct.Varied(), func(e *correct.Evaluator) bool { return e.Info.Precision != p })
		for _, name := range spec.AllActivationNames() {
			g := oneNeuron(spec.Activation{Name: name}, 0, 1).Graph()
			if a := &g.Vertices[1].Activation; a.HasAlpha() {
				a.Alpha = 1000 // e^x - 1 may cancel, and this magnifies it
			}
			judge := mustJudge(t, g, interval.Arithmetic{Precision: p})
			for i := range 200 {
				x := []float64{p.Round(math.Pow(float64(i-100)/25, 5))} // from 1e-7 out past 1000
				in := judge.Forward(x)[0]
				if real, _ := truth(g, x, p); !in.Conclusive() || beyond(bigSub(real[0], bigOf(in.Mid)), in.Radius) {
					t.Fatalf("%s at %v: got %v, but the value is %v", name, x, in, real)
				}
				for _, e := range evaluators {
					if y, err := answerOf(t, e, g, x); err != nil || !in.Contains(y[0]) {
						t.Fatalf("%s at %v: got %v, but %s gives %v, %v", name, x, in, e.Name, y, err)
					}
				}
			}
		}
	})
}

// Rounding seldom reaches the ends of a sum's interval, so this visits them outright.
func TestAValueHoldsTheActivationOfEverySum(t *testing.T) {
	activations := []spec.Activation{{Name: spec.LeakyReLU, Alpha: -3}, {Name: spec.ELU, Alpha: -3}, {Name: spec.ELU, Alpha: 0.25},
		{Name: "atan", Custom: &spec.Custom{Func: math.Atan, Slope: 1, Curvature: 0.65}}}
	for _, name := range spec.AllActivationNames() {
		activations = append(activations, spec.Named(name))
	}
	for _, a := range activations {
		for cancelled := 1.0; cancelled < 1e8; cancelled *= 4 {
			judge := mustJudge(t, oneNeuron(a, 0x1p-40, cancelled, -cancelled, 1), interval.Arithmetic{Precision: spec.Float32})
			for s := -6.0; s <= 6; s += 0.125 {
				sums, values := judge.Vertices([]float64{1, 1, s})
				for part := -1.0; part <= 1; part += 0.25 {
					if sum := sums[3].Mid + part*sums[3].Radius; !values[3].Contains(a.Apply(sum)) {
						t.Fatalf("%v over %v is %v, but at %v it is %v", a, sums[3], values[3], sum, a.Apply(sum))
					}
				}
			}
		}
	}
}

func oneNeuron(a spec.Activation, bias float64, weights ...float64) spec.Layers {
	return spec.Layers{spec.Neuron{Weights: weights, Bias: bias, Activation: a}.Layer()}
}

// Adding half an ulp to 1 rounds back to 1 every time, which is the most that a sum can lose.
func TestTheWorstSumUsesNearlyAllItsRadius(t *testing.T) {
	x := slices.Repeat([]float64{0x1p-24}, 1000)
	g := oneNeuron(spec.Named(spec.Identity), 1, slices.Repeat([]float64{1}, len(x))...).Graph()
	judge := mustJudge(t, g, interval.Arithmetic{Precision: spec.Float32})
	y, err := answerOf(t, correct.Named("forward32"), g, x)
	for _, in := range append(judge.Forward(x), judge.Tight(x)...) {
		if used := math.Abs(y[0]-in.Mid) / in.Radius; err != nil || used < 0.99 || used > 1 {
			t.Errorf("%v uses %v of %v (%v)", y, used, in, err)
		}
	}
}

func TestLesserArithmeticIsCaught(t *testing.T) {
	const cases = 200
	for _, name := range spec.AllActivationNames() {
		if name == spec.Step {
			continue // it rounds nothing
		}
		r := rand.New(rand.NewPCG(1, 2))
		var posing, cut int
		for range cases {
			g := slices.Concat(oneNeuron(spec.Named(name), 0.1, r.Float64(), r.Float64()), oneNeuron(spec.Named(spec.Identity), 0.1, 1+r.Float64())).Graph()
			x := [][]float64{{r.Float64(), r.Float64()}}
			spec.Float32.RoundNetwork(g)
			spec.Float32.RoundRows(x)
			y, _ := answerOf(t, correct.Named("forward32"), g, x[0])
			if !mustJudge(t, g, interval.Arithmetic{Precision: spec.Float64}).Forward(x[0])[0].Contains(y[0]) {
				posing++
			}
			elevenBits := math.Float64frombits(math.Float64bits(y[0]) >> 42 << 42)
			if !mustJudge(t, g, interval.Arithmetic{Precision: spec.Float32}).Forward(x[0])[0].Contains(elevenBits) {
				cut++
			}
		}
		if posing < cases*99/100 || cut < cases*90/100 {
			t.Errorf("%s: of %d cases, %d caught float32 posing as float64, and %d an answer cut to 11 bits", name, cases, posing, cut)
		}
	}
}

func TestLandmarks(t *testing.T) {
	named, leaky := spec.Named, func(alpha float64) spec.Activation { return spec.Activation{Name: spec.LeakyReLU, Alpha: alpha} }
	custom := func(c spec.Custom) spec.Activation { return spec.Activation{Custom: &c} }
	for name, test := range map[string]struct {
		network spec.Layers
		x       []float64
		bits    int
		want    string
	}{
		"24 bits":                {oneNeuron(named(spec.Identity), 1<<24-2, 1), []float64{1}, 0, "exact point conclusive bounded"},
		"25 bits":                {oneNeuron(named(spec.Identity), 1<<24-1, 2), []float64{1}, 0, "conclusive bounded"},
		"25 bits on the way":     {oneNeuron(named(spec.Identity), 1, 1<<24, -1<<24), []float64{1, 1}, 0, "bounded"},
		"12 bits of 11":          {oneNeuron(named(spec.Identity), 2048, 1), []float64{1}, 11, "conclusive bounded"},
		"step at 0":              {oneNeuron(named(spec.Step), -3, 3), []float64{1}, 0, "exact point conclusive bounded"},
		"step near 0":            {oneNeuron(named(spec.Step), -1, 1+0x1p-23), []float64{1 - 0x1p-24}, 0, "bounded"},
		"a dead relu":            {oneNeuron(named(spec.ReLU), -9, 1+0x1p-23), []float64{1 - 0x1p-24}, 0, "point conclusive bounded"},
		"sigmoid far out":        {oneNeuron(named(spec.Sigmoid), 0, 1), []float64{-1e9}, 0, "conclusive bounded"},
		"a subnormal input":      {oneNeuron(named(spec.Identity), 0, 0x1p120), []float64{0x1p-127}, 0, "conclusive bounded"},
		"a subnormal weight":     {oneNeuron(named(spec.Identity), 0, 0x1p-127), []float64{0x1p124}, 0, "bounded"},
		"a sum near overflow":    {oneNeuron(named(spec.Tanh), 0, 0x1p124, -0x1p124), []float64{1, 1}, 0, ""},
		"an unused huge branch":  {oneNeuron(leaky(0x1p100), 0, 1), []float64{0x1p30}, 0, ""},
		"overflow times 0":       {append(oneNeuron(named(spec.Identity), 0, 0x1p100), oneNeuron(named(spec.Identity), 1, 0)...), []float64{0x1p100}, 0, ""},
		"custom with a slope":    {oneNeuron(custom(spec.Custom{Func: math.Atan, Slope: 1}), 0, 1), []float64{2}, 0, "conclusive bounded"},
		"custom without a slope": {oneNeuron(custom(spec.Custom{Func: math.Atan}), 0, 1), []float64{2}, 0, ""},
	} {
		judge := mustJudge(t, test.network, interval.Arithmetic{Precision: spec.Float32, Bits: test.bits})
		in := judge.Forward(test.x)[0]
		var got []string
		for i, holds := range []bool{judge.Exact(test.x), in.Radius == 0, in.Conclusive(), in.Bounded()} {
			if holds {
				got = append(got, []string{"exact", "point", "conclusive", "bounded"}[i])
			}
		}
		if strings.Join(got, " ") != test.want || in.Contains(math.NaN()) == in.Bounded() {
			t.Errorf("%s: %v is %v, want %s", name, in, got, test.want)
		}
	}
}

func TestAnUnknownPrecisionIsAnError(t *testing.T) {
	ls := spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(spec.ReLU)}}
	if _, err := interval.New(ls, interval.Arithmetic{Precision: "Float32"}); err == nil {
		t.Error("it was taken for float64")
	}
}

func TestABoundedActivationNeverOverflows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 9))
	for _, name := range []string{spec.Sigmoid, spec.Tanh, spec.Sin, spec.Gaussian, spec.HardSigmoid, spec.Softsign} {
		ls, x := initialised(r, spec.Named(name), slices.Repeat([]int{16}, 246)...), normalRow(r, 16, 1)
		want := mustJudge(t, ls, interval.Arithmetic{Precision: spec.Float32}).Forward(x)
		got, err := answerOf(t, correct.Named("by-sign32"), ls.Graph(), x)
		if err != nil || !slices.EqualFunc(want, got, func(v interval.Interval, y float64) bool { return v.Radius < 100 && v.Contains(y) }) {
			t.Errorf("%s: %v, %v; want %v", name, got[0], err, want[0])
		}
	}
}
