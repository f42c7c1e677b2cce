package props_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// edited evaluates a valid graph after a slip in reading it.
func edited(slip func(*spec.Graph)) spec.Factory {
	return spec.GraphFunc(spec.Info{}, func(g *spec.Graph, x []float64) ([]float64, error) {
		if g.Validate() == nil {
			g = &spec.Graph{Vertices: slices.Clone(g.Vertices), Edges: slices.Clone(g.Edges), Inputs: slices.Clone(g.Inputs), Outputs: slices.Clone(g.Outputs)}
			slip(g)
		}
		return reference.Graph(g, x)
	})
}

func eachNeuron(change func(*spec.Vertex)) func(*spec.Graph) {
	return func(g *spec.Graph) {
		for i, v := range g.Vertices {
			if !slices.Contains(g.Inputs, v.ID) {
				change(&g.Vertices[i])
			}
		}
	}
}

func eachEdge(change func(*spec.Edge)) func(*spec.Graph) {
	return func(g *spec.Graph) {
		for i := range g.Edges {
			change(&g.Edges[i])
		}
	}
}

func keepLastEdges(g *spec.Graph) {
	last := map[string]string{}
	for _, e := range g.Edges {
		last[e.To] = e.From
	}
	g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool { return last[e.To] != e.From })
}

func TestAnEverydaySlipIsOneFinding(t *testing.T) {
	for _, c := range []struct {
		name  string
		slip  func(*spec.Graph)
		needs []string
	}{
		{"outputs reversed", func(g *spec.Graph) { slices.Reverse(g.Outputs) }, []string{"outputs"}},
		{"inputs reversed", func(g *spec.Graph) { slices.Reverse(g.Inputs) }, []string{"inputs"}},
		{"outputs by name", func(g *spec.Graph) { slices.Sort(g.Outputs) }, []string{"names", "outputs"}},
		{"no bias", eachNeuron(func(v *spec.Vertex) { v.Bias = 0 }), []string{"bias"}},
		{"bias subtracted", eachNeuron(func(v *spec.Vertex) { v.Bias = -v.Bias }), []string{"bias"}},
		{"no activation", eachNeuron(func(v *spec.Vertex) { v.Activation = spec.Named(spec.Identity) }), []string{"nonlinear"}},
		{"always relu", eachNeuron(func(v *spec.Vertex) { v.Activation = spec.Named(spec.ReLU) }), []string{"not-relu"}},
		{"no weights", eachEdge(func(e *spec.Edge) { e.Weight = 1 }), []string{"weight"}},
		{"no negative weights", eachEdge(func(e *spec.Edge) { e.Weight = max(e.Weight, 0) }), []string{"negative-weight"}},
		{"last edge lost", func(g *spec.Graph) { g.Edges = g.Edges[:max(len(g.Edges)-1, 0)] }, nil},
		{"last edge wins", keepLastEdges, []string{"fan-in"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := props.Config{Seed: 1, Cases: 15, MaxWidth: 24, MaxDepth: 12, Skip: []string{"value/large"}}
			var needs []string
			for _, need := range only(t, check(t, config, edited(c.slip))).Needs {
				needs = append(needs, need.Feature)
			}
			if !slices.Equal(needs, c.needs) {
				t.Errorf("it needs %q, want %q", needs, c.needs)
			}
		})
	}
}

// A poisoned program answers NaN from its first overflow on, in later rows and later calls.
type poisoned struct {
	spec.Program
	sick *bool
}

type poisonous struct{ spec.Evaluator }

func (e poisonous) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return poisoned{p, new(bool)}, err
}

func (p poisoned) Eval(ctx context.Context, x, y [][]float64) error {
	if err := p.Program.Eval(ctx, x, y); err != nil {
		return err
	}
	for _, row := range y {
		if *p.sick {
			row[0] = math.NaN()
		}
		*p.sick = *p.sick || math.IsInf(row[0], 0)
	}
	return nil
}

func TestAnOverflowThatSpoilsLaterRowsAndCallsIsOneFinding(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := reference.Open(ctx)
		return poisonous{e}, err
	}
	for seed := range uint64(4) {
		only(t, check(t, props.Config{Seed: seed, Run: []string{"state/recover"}}, open))
	}
}
