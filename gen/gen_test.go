package gen_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
	"pgregory.net/rapid"

	"example.com/ffcheck/gen"
	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func positions(g *spec.Graph) map[string]int {
	position := map[string]int{}
	for i, v := range g.Vertices {
		position[v.ID] = i
	}
	return position
}

// directed leaves out self-loops, which gonum's simple graphs cannot hold.
func directed(g *spec.Graph) (d *simple.DirectedGraph, selfLoop bool) {
	d, position := simple.NewDirectedGraph(), positions(g)
	for i := range g.Vertices {
		d.AddNode(simple.Node(i))
	}
	for _, e := range g.Edges {
		if e.From == e.To {
			selfLoop = true
		} else {
			d.SetEdge(d.NewEdge(simple.Node(position[e.From]), simple.Node(position[e.To])))
		}
	}
	return d, selfLoop
}

func cyclic(g *spec.Graph) bool {
	d, selfLoop := directed(g)
	_, err := topo.Sort(d)
	return selfLoop || err != nil
}

func inOrder(g *spec.Graph) bool {
	position := positions(g)
	return !slices.ContainsFunc(g.Edges, func(e spec.Edge) bool { return position[e.From] >= position[e.To] })
}

func TestGraphsAreValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := rapid.OneOf(gen.Graph(spec.Info{}), gen.SparseMLP(spec.Info{})).Draw(t, "graph")
		reordered := gen.Order(g).Draw(t, "order")
		for _, g := range []*spec.Graph{g, reordered} {
			if err := g.Validate(); err != nil || cyclic(g) || !inOrder(g) {
				t.Fatalf("cyclic %v, in order %v: %v", cyclic(g), inOrder(g), err)
			}
		}
		if len(reordered.Vertices) != len(g.Vertices) {
			t.Fatalf("an order has %d of %d vertices", len(reordered.Vertices), len(g.Vertices))
		}
	})
}

func oddities(g *spec.Graph) map[string]bool {
	d, _ := directed(g)
	has := map[string]bool{"no edges": len(g.Edges) == 0, "no hidden vertex": len(g.Vertices) == len(g.Inputs)+len(g.Outputs)}
	position := positions(g)
	note := func(name string, present bool) { has[name] = has[name] || present }
	for i, v := range g.Vertices {
		input, output := slices.Contains(g.Inputs, v.ID), slices.Contains(g.Outputs, v.ID)
		reaches := func(id string) bool { return topo.PathExistsIn(d, simple.Node(i), simple.Node(position[id])) }
		note("sourceless", !input && d.To(int64(i)).Len() == 0)
		note("early output", output && i < len(g.Vertices)-len(g.Outputs))
		note("late input", input && i >= len(g.Inputs))
		note("unused input", input && d.From(int64(i)).Len() == 0)
		note("dead vertex", !input && !output && !slices.ContainsFunc(g.Outputs, reaches))
	}
	for i, e := range g.Edges {
		note("output feeds an output", slices.Contains(g.Outputs, e.From) && slices.Contains(g.Outputs, e.To))
		note("output feeds a hidden vertex", slices.Contains(g.Outputs, e.From) && !slices.Contains(g.Outputs, e.To))
		note("long edge", position[e.To]-position[e.From] > 8)
		note("edges out of order", i > 0 && position[e.To] < position[g.Edges[i-1].To])
	}
	note("labels out of order", !slices.IsSortedFunc(g.Inputs, func(a, b string) int { return position[a] - position[b] }))
	return has
}

func TestEveryOddityOccursAndIsOftenAbsent(t *testing.T) {
	const draws = 1500
	counts := map[string]int{}
	for seed := range draws {
		for name, has := range oddities(gen.Graph(spec.Info{}).Example(seed)) {
			if counts[name] += 0; has {
				counts[name]++
			}
		}
	}
	if len(counts) != 12 {
		t.Errorf("looked for %d oddities, want 12", len(counts))
	}
	for name, count := range counts {
		if count < draws/200 || count > draws*2/3 {
			t.Errorf("%s: in %d of %d graphs", name, count, draws)
		}
	}
}

func TestMLPsAreFullOrSparse(t *testing.T) {
	sparse := 0
	for seed := range 200 {
		if layered, full := gen.MLP(spec.Info{}).Example(seed).Graph().IsMLP(); !layered || !full {
			t.Fatalf("seed %d: MLP is layered %v, full %v", seed, layered, full)
		}
		layered, full := gen.SparseMLP(spec.Info{}).Example(seed).IsMLP()
		if !layered {
			t.Fatalf("seed %d: SparseMLP is not layered", seed)
		}
		if !full {
			sparse++
		}
	}
	if sparse < 80 {
		t.Errorf("%d of 200 sparse MLPs lack an edge", sparse)
	}
}

func TestThetaFitsAndVaries(t *testing.T) {
	info := spec.Info{Precision: spec.Float32}
	ls := spec.Layers{{Weights: [][]float64{{9, 9}, {9, 9}}, Biases: []float64{9, 9}, Activation: spec.Named(spec.Tanh)}}
	seen := map[string]bool{}
	for seed := range 50 {
		if err := ls.SetTheta(gen.Theta(info, ls).Example(seed)); err != nil || info.Precision.RoundNetwork(ls) {
			t.Fatalf("seed %d: theta does not fit, or is not float32: %v", seed, err)
		}
		seen[fmt.Sprint(ls.Theta())] = true
	}
	if len(seen) < 45 {
		t.Errorf("%d of 50 differ", len(seen))
	}
}

func TestInvalidNetworksHaveTheirReasonAlone(t *testing.T) {
	for _, reason := range spec.Reasons() {
		t.Run(string(reason), rapid.MakeCheck(func(t *rapid.T) {
			n := gen.Invalid(spec.Info{}, reason).Draw(t, "network")
			invalid, ok := errors.AsType[*spec.InvalidError](n.Validate())
			if !ok || slices.ContainsFunc(invalid.Problems, func(p spec.Problem) bool { return p.Reason != reason }) {
				t.Fatalf("got %v", n.Validate())
			}
			if reason == spec.Cycle && !cyclic(n.Graph()) || reason == spec.Order && (cyclic(n.Graph()) || inOrder(n.Graph())) {
				t.Fatal("gonum disagrees")
			}
		}))
	}
}

func TestCyclesOfEveryKindOccur(t *testing.T) {
	seen := map[string]bool{}
	for seed := range 300 {
		g := gen.Invalid(spec.Info{}, spec.Cycle).Example(seed).Graph()
		d, selfLoop := directed(g)
		seen["self-loop"] = seen["self-loop"] || selfLoop
		for _, part := range topo.TarjanSCC(d) {
			inside, touched, output := map[int64]bool{}, false, false
			for _, v := range part {
				inside[v.ID()], output = true, output || slices.Contains(g.Outputs, g.Vertices[v.ID()].ID)
			}
			for edges := d.Edges(); edges.Next(); {
				touched = touched || inside[edges.Edge().From().ID()] != inside[edges.Edge().To().ID()]
			}
			for name, has := range map[string]bool{"two": len(part) == 2, "long": len(part) > 16, "output": output, "untouched": !touched} {
				seen[name] = seen[name] || has && len(part) > 1
			}
		}
	}
	for name, has := range seen {
		if !has {
			t.Errorf("no cycle of the kind %q", name)
		}
	}
}

// Evaluators that sum in other orders and types agree to the bit on an exact case.
func TestExactCasesAreExact(t *testing.T) {
	for _, e := range correct.Varied() {
		for name, cases := range map[string]*rapid.Generator[spec.Case]{"steered": gen.Steered(e.Info), "twins": gen.Twins(e.Info)} {
			for seed := range 8 {
				c := cases.Example(seed)
				got := evaluate(t, e, c.Form, c.Network, c.Inputs)
				judge, _ := interval.New(c.Network, interval.Declared(e.Info))
				for i, row := range c.Inputs {
					if want, _ := reference.Eval(c.Network, row); !slices.Equal(got[i], want) || !judge.Exact(row) {
						t.Fatalf("%s, %s, seed %d: got %v, want %v", e.Name, name, seed, got[i], want)
					}
				}
			}
		}
	}
}

func evaluate(t *testing.T, e *correct.Evaluator, form spec.Form, n spec.Network, x [][]float64) [][]float64 {
	t.Helper()
	evaluator, _ := e.Open(t.Context())
	program, err := evaluator.Load(t.Context(), spec.Model{Form: form, Network: n})
	if err != nil {
		t.Fatalf("%s: %v", e.Name, err)
	}
	defer program.Close()
	_, r := n.Dims()
	y := make([][]float64, len(x))
	for i := range y {
		y[i] = make([]float64, r)
	}
	if err := program.Eval(t.Context(), x, y); err != nil {
		t.Fatalf("%s: %v", e.Name, err)
	}
	return y
}

func TestGeneratorsKeepToADeclaration(t *testing.T) {
	for _, e := range correct.Limited() {
		for _, form := range e.Info.Forms {
			for seed := range 30 {
				var n spec.Network
				switch form {
				case spec.FormGraph:
					n = gen.Graph(e.Info).Example(seed)
				case spec.FormMLP:
					n = gen.MLP(e.Info).Example(seed)
				default:
					n = gen.Layers(e.Info).Example(seed)
				}
				evaluate(t, e, form, n, gen.Inputs(e.Info, n).Example(seed))
			}
		}
	}
}

func ExampleGraph() {
	// In a test: rapid.Check(t, func(t *rapid.T) { g := gen.Graph(info).Draw(t, "graph"); ... })
	info := spec.Info{Activations: []string{spec.ReLU}, Limits: spec.Limits{Width: 4}}
	g := gen.Graph(info).Example(1)
	x := gen.Inputs(info, g).Example(1)
	y, err := reference.Graph(g, x[0])
	fmt.Println(len(y) == len(g.Outputs), err)
	// Output: true <nil>
}

func TestADeclarationWithoutActivationsHasThemAll(t *testing.T) {
	seen := map[string]bool{}
	for seed := range 300 {
		seen[gen.MLP(spec.Info{Forms: []spec.Form{spec.FormMLP}}).Example(seed)[0].Activation.Name] = true
	}
	if len(seen) != len(spec.ActivationNames()) {
		t.Errorf("got only %v", seen)
	}
	if err := gen.Graph(spec.Info{Activations: []string{}}).Example(0).Validate(); err != nil {
		t.Error(err)
	}
}
