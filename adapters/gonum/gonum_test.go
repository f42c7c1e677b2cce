package gonum_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func Example() {
	ctx := context.Background()
	evaluator, _ := gonum.Open(ctx)
	neuron := spec.Neuron{Weights: []float64{2, -1}, Bias: 0.5, Activation: spec.Named(spec.ReLU)}
	program, _ := evaluator.Load(ctx, spec.Model{Form: spec.FormLayers, Network: spec.Layers{neuron.Layer()}})
	defer program.Close()

	y := [][]float64{{0}, {0}}
	fmt.Println(program.Eval(ctx, [][]float64{{1, 1}, {0, 1}}, y), y)
	// Output: <nil> [[1.5] [0]]
}

func eachPrecision(t *testing.T, test func(*testing.T, spec.Evaluator)) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3)) // so that rows are shared, unevenly, on any machine
	for _, open := range []spec.Factory{gonum.Open, gonum.Open32} {
		e, _ := open(t.Context())
		t.Run(e.Info().Name, func(t *testing.T) { test(t, e) })
	}
}

func load(tb testing.TB, e spec.Evaluator, n spec.Network) spec.Program {
	p, err := e.Load(tb.Context(), spec.Model{Network: n})
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// matrix returns numbers within scale of 0 that float32 can hold.
func matrix(rows, columns int, scale float64) [][]float64 {
	random := rand.New(rand.NewPCG(uint64(rows), uint64(columns)))
	m := make([][]float64, rows)
	for i := range m {
		for range columns {
			m[i] = append(m[i], float64(float32(scale*(2*random.Float64()-1))))
		}
	}
	return m
}

func layers(a spec.Activation, widths ...int) (ls spec.Layers) {
	for i, out := range widths[1:] {
		scale := math.Sqrt(6 / float64(widths[i]))
		ls = append(ls, spec.Layer{Weights: matrix(out, widths[i], scale), Biases: matrix(1, out, 0.1)[0], Activation: a})
	}
	return ls
}

func judge(t *testing.T, e spec.Evaluator, n spec.Network, p spec.Program, x [][]float64) {
	_, r := n.Dims()
	y := matrix(len(x), r, math.NaN())
	j, err := interval.New(n, interval.Arithmetic{Precision: e.Info().Precision})
	if err := errors.Join(err, p.Eval(t.Context(), x, y)); err != nil {
		t.Error(err)
		return
	}
	for i := range x {
		for k, want := range j.Forward(x[i]) {
			if !want.Contains(y[i][k]) || !want.Conclusive() {
				t.Errorf("%T, row %d of %d: got %v, want %v", n, i, len(x), y[i][k], want)
				return
			}
		}
	}
}

func TestActivations(t *testing.T) {
	all := []spec.Activation{{Name: "cos", Custom: &spec.Custom{Func: math.Cos, Slope: 1}}}
	for _, name := range spec.AllActivationNames() {
		all = append(all, spec.Activation{Name: name, Alpha: -1.5})
	}
	x := slices.Concat(matrix(40, 1, 1e-3), matrix(200, 1, 8), matrix(100, 1, 1000), [][]float64{{0}})
	eachPrecision(t, func(t *testing.T, e spec.Evaluator) {
		for _, a := range all {
			n := spec.Layers{spec.Neuron{Weights: []float64{1}, Activation: a}.Layer()}
			t.Run(a.Name, func(t *testing.T) { judge(t, e, n, load(t, e, n), x) })
		}
	})
}

func TestTilesAndThreads(t *testing.T) {
	ls := layers(spec.Named(spec.ReLU), 67, 259, 3)
	eachPrecision(t, func(t *testing.T, e spec.Evaluator) {
		for _, n := range []spec.Network{ls, ls.Graph()} {
			p := load(t, e, n)
			var callers sync.WaitGroup
			for _, rows := range []int{1, 2, 17, 65, 200} {
				callers.Go(func() { judge(t, e, n, p, matrix(rows, 67, 1)) })
			}
			callers.Wait()
		}
	})
}

func TestLongChain(t *testing.T) {
	const length = 100_000
	g := &spec.Graph{Inputs: []string{"0"}, Outputs: []string{strconv.Itoa(length)}, Vertices: []spec.Vertex{{ID: "0"}}}
	for i := range length {
		g.Vertices = append(g.Vertices, spec.Vertex{ID: strconv.Itoa(i + 1), Bias: 1, Activation: spec.Named(spec.ReLU)})
		g.Edges = append(g.Edges, spec.Edge{From: g.Vertices[i].ID, To: g.Vertices[i+1].ID, Weight: 1})
	}
	eachPrecision(t, func(t *testing.T, e spec.Evaluator) {
		judge(t, e, g, load(t, e, g), [][]float64{{0}, {1}, {2}, {3}, {4}, {5}, {6}})
	})
}

func TestRejections(t *testing.T) {
	eachPrecision(t, func(t *testing.T, e spec.Evaluator) {
		ls := layers(spec.Named(spec.Tanh), 2, 1)
		loop := ls.Graph()
		loop.Edges = append(loop.Edges, spec.Edge{From: "y1", To: "y1"})
		for _, n := range []spec.Network{loop, spec.Layers{}} {
			var invalid *spec.InvalidError
			if _, err := e.Load(t.Context(), spec.Model{Network: n}); !errors.As(err, &invalid) {
				t.Errorf("%T: got %v, want a rejection", n, err)
			}
		}
		p := load(t, e, ls)
		for _, call := range [][2][][]float64{
			{{{1, 2}, {1}}, {{0}, {0}}},
			{{{1, 2, 3}}, {{0}}},
			{{{1, 2}}, {{0, 0}}},
			{{{1, 2}}, {}},
		} {
			if p.Eval(t.Context(), call[0], call[1]) == nil {
				t.Errorf("accepted x = %v, y = %v", call[0], call[1])
			}
		}
	})
}

func TestNoAllocations(t *testing.T) {
	ls := layers(spec.Named(spec.ReLU), 30, 300, 2)
	eachPrecision(t, func(t *testing.T, e spec.Evaluator) {
		for _, n := range []spec.Network{ls, ls.Graph()} {
			p := load(t, e, n)
			for _, rows := range []int{1, 32, 400} {
				x, y := matrix(rows, 30, 1), matrix(rows, 2, 1)
				if got := testing.AllocsPerRun(20, func() { _ = p.Eval(t.Context(), x, y) }); got > 0 {
					t.Errorf("%T, batch %d: %v allocations a call", n, rows, got)
				}
			}
		}
	})
}

func TestVersionIsThatOfTheLibrary(t *testing.T) {
	e, _ := gonum.Open(t.Context())
	mod, err := os.ReadFile("../../go.mod")
	if want := "gonum.org/v1/gonum " + e.Info().Version; !strings.Contains(string(mod), want) {
		t.Errorf("go.mod lacks %q (error: %v)", want, err)
	}
}
