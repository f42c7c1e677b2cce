package props_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// sortingGradients takes graphs in any order. Unless it restores the order, it lays theta out as it has sorted them.
func sortingGradients(restores bool) spec.Factory {
	eval := func(g *spec.Graph, x []float64) ([]float64, error) {
		if onlyMisordered(g) {
			g = edit.InOrder(g)
		}
		return reference.Graph(g, x)
	}
	info := spec.Info{Activations: []string{spec.Identity, spec.ReLU, spec.Tanh}}
	return spec.GradientFunc(info, eval, func(g *spec.Graph, x, cotangent []float64) ([]float64, []float64, error) {
		if !onlyMisordered(g) {
			return reference.Gradient(g, x, cotangent)
		}
		sorted := edit.InOrder(g).Clone().Graph()
		theta, inputs, err := reference.Gradient(sorted, x, cotangent)
		if err != nil || !restores {
			return theta, inputs, err
		}
		err = sorted.SetTheta(theta)
		place := func(v spec.Vertex) int {
			return slices.IndexFunc(g.Vertices, func(w spec.Vertex) bool { return w.ID == v.ID })
		}
		slices.SortFunc(sorted.Vertices, func(a, b spec.Vertex) int { return place(a) - place(b) })
		return sorted.Theta(), inputs, err
	})
}

func onlyMisordered(n spec.Network) bool {
	invalid, ok := errors.AsType[*spec.InvalidError](n.Validate())
	return ok && !slices.ContainsFunc(invalid.Problems, func(p spec.Problem) bool { return p.Reason != spec.Order })
}

func TestAnEvaluatorThatSortsAGraphLaysThetaOutAsItWasSent(t *testing.T) {
	for seed := range uint64(3) {
		c := props.Config{Run: []string{"gradient/graph"}, Cases: 200, Seed: seed}
		if r := check(t, c, sortingGradients(true)); r.ExitStatus() != 0 {
			t.Errorf("a false alarm: %v", r.Findings)
		}
		r := check(t, c, sortingGradients(false))
		if f := only(t, r); f.Gradient == nil || len(f.Case.Network.Graph().Vertices) > 3 || !onlyMisordered(f.Case.Network) {
			t.Errorf("got %v", f)
		}
		c.Known, c.Seed = r.Updated(nil), seed+3
		if r := check(t, c, sortingGradients(false)); r.ExitStatus() != 0 {
			t.Errorf("as a known failure: %v", r.Findings)
		}
	}
}

func TestAnEvaluatorThatRejectsAWrongOrderIsNotAskedForItsGradients(t *testing.T) {
	open := spec.GradientFunc(spec.Info{Activations: []string{spec.Tanh}}, reference.Graph, func(g *spec.Graph, x, cotangent []float64) ([]float64, []float64, error) {
		if g.Validate() != nil {
			panic("eval has rejected this")
		}
		return reference.Gradient(g, x, cotangent)
	})
	if r := check(t, props.Config{Run: []string{"gradient/graph"}, Cases: 100}, open); r.ExitStatus() != 0 {
		t.Errorf("got %v", r.Findings)
	}
}

func TestInvalidCasesAreLargeTooAndHaveHeads(t *testing.T) {
	missing := map[string]bool{"a large graph in a wrong order": true, "a head on it": true, "a late row of the wrong length": true}
	open := hooked{load: func(m spec.Model) error {
		if onlyMisordered(m.Network) && m.Head != "" {
			delete(missing, "a head on it")
		} else if onlyMisordered(m.Network) && len(m.Network.Graph().Vertices) > 128 {
			delete(missing, "a large graph in a wrong order")
		}
		return nil
	}}.open
	check(t, props.Config{Run: []string{"reject/order"}, Jobs: 1}, open)
	check(t, props.Config{Run: []string{"reject/input"}, Jobs: 1}, func(ctx context.Context) (spec.Evaluator, error) {
		right := 0
		return spec.LayersFunc(spec.Info{}, func(ls spec.Layers, x []float64) ([]float64, error) {
			y, err := reference.Layers(ls, x)
			if right++; err != nil && right > 128 {
				delete(missing, "a late row of the wrong length")
			} else if err != nil {
				right = 0
			}
			return y, err
		})(ctx)
	})
	if len(missing) > 0 {
		t.Errorf("no case has %v", missing)
	}
}
