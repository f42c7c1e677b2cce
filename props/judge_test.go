package props_test

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/gen"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// onBuiltIns checks a property of each built-in evaluator with rapid.
func onBuiltIns(t *testing.T, property func(*rapid.T, *props.Judge)) {
	for name, open := range map[string]spec.Factory{"reference": reference.Open, "gonum": gonum.Open, "gonum32": gonum.Open32} {
		t.Run(name, func(t *testing.T) {
			judge := props.NewJudge(t, open)
			rapid.Check(t, func(t *rapid.T) { property(t, judge) })
		})
	}
}

// Each answer is judged, and on an exact case they must also be equal.
func TestAnyAllowedOrderGivesTheSameResult(t *testing.T) {
	onBuiltIns(t, func(t *rapid.T, judge *props.Judge) {
		g := gen.Graph(judge.Info()).Draw(t, "graph")
		rows := gen.Inputs(judge.Info(), g).Draw(t, "rows")
		judge.Check(t, g, rows)
		judge.Check(t, gen.Order(g).Draw(t, "order"), rows)

		exact := gen.Steered(judge.Info()).Draw(t, "exact")
		reordered := gen.Order(exact.Network.Graph()).Draw(t, "its order")
		if diff := cmp.Diff(judge.Check(t, exact.Network, exact.Inputs), judge.Check(t, reordered, exact.Inputs)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAnMLPEqualsTheCompositionOfItsLayers(t *testing.T) {
	onBuiltIns(t, func(t *rapid.T, judge *props.Judge) {
		layerByLayer := func(ls spec.Layers, rows [][]float64) [][]float64 {
			for i := range ls {
				rows = judge.Check(t, ls[i:i+1], rows)
			}
			return rows
		}
		mlp := gen.MLP(judge.Info()).Draw(t, "mlp")
		rows := gen.Inputs(judge.Info(), mlp).Draw(t, "rows")
		judge.Check(t, mlp, rows)
		layerByLayer(mlp, rows)

		onlyMLPs := judge.Info()
		onlyMLPs.Forms = []spec.Form{spec.FormMLP}
		exact := gen.Twins(onlyMLPs).Draw(t, "exact")
		if diff := cmp.Diff(judge.Check(t, exact.Network, exact.Inputs), layerByLayer(exact.Network.(spec.Layers), exact.Inputs)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestACycleIsRejected(t *testing.T) {
	onBuiltIns(t, func(t *rapid.T, judge *props.Judge) {
		g := gen.Invalid(judge.Info(), spec.Cycle).Draw(t, "graph")
		if outputs := judge.Check(t, g, gen.Inputs(judge.Info(), g).Draw(t, "rows")); outputs != nil {
			t.Fatalf("got %v", outputs)
		}
	})
}

// An ending records how a Judge ended a test.
type ending struct{ how string }

func (*ending) Helper()                             {}
func (e *ending) Fatalf(format string, args ...any) { e.end("fatal: "+format, args) }
func (e *ending) Skipf(format string, args ...any)  { e.end("skip: "+format, args) }
func (e *ending) end(format string, args []any) {
	e.how = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

type ownTest struct {
	testing.TB
	ending
}

func (*ownTest) Helper()                             {}
func (t *ownTest) Fatalf(format string, args ...any) { t.ending.Fatalf(format, args...) }
func (t *ownTest) Skipf(format string, args ...any)  { t.ending.Skipf(format, args...) }

func TestAJudgeDoesNotSkipTheRestOfItsOwnTest(t *testing.T) {
	own := &ownTest{TB: t}
	judge := props.NewJudge(own, spec.GraphFunc(spec.Info{}, reference.Graph))
	var test sync.WaitGroup
	test.Go(func() { judge.Check(own, nil, nil) })
	if test.Wait(); !strings.HasPrefix(own.how, "fatal: ") {
		t.Errorf("got %q", own.how)
	}
}

func TestAJudgeFailsWhatIsWrongAndSkipsWhatItCannotJudge(t *testing.T) {
	alwaysOne := func(*spec.Graph, []float64) ([]float64, error) { return []float64{1}, nil }
	judge := props.NewJudge(t, spec.GraphFunc(spec.Info{Activations: []string{spec.Identity}}, alwaysOne))
	neuron := func(name string) *spec.Graph {
		return spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(name)}}.Graph()
	}
	loop := neuron(spec.Identity)
	loop.Edges = append(loop.Edges, spec.Edge{From: "y1", To: "y1"})
	for _, c := range []struct {
		network spec.Network
		x       float64
		want    string
	}{
		{neuron(spec.Identity), 1, `^$`},
		{neuron(spec.Identity), 2, `(?s)^fatal: .*is 1, want 2.*y1 = identity`},
		{loop, 1, `(?s)^fatal: .*returned values for a graph with a cycle`},
		{neuron(spec.Identity), 1e308, `^skip: no output`},
		{neuron(spec.Tanh), 1, `^skip: .*tanh is not declared`},
		{nil, 1, `^skip: .*no network`},
	} {
		var e ending
		var test sync.WaitGroup
		test.Go(func() { judge.Check(&e, c.network, [][]float64{{c.x}}) })
		if test.Wait(); !regexp.MustCompile(c.want).MatchString(e.how) {
			t.Errorf("at %v: got %q, want %s", c.x, e.how, c.want)
		}
	}
}
