package props_test

import (
	"math"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// skipsSourceless leaves those vertices at 0, and is also wrong from a depth on.
func skipsSourceless(info spec.Info, wrongFrom int) spec.Factory {
	return spec.GraphFunc(info, func(g *spec.Graph, x []float64) ([]float64, error) {
		g, sourceless := g.Clone().Graph(), edit.Sourceless(g)
		for i, v := range g.Vertices {
			if sourceless[v.ID] {
				g.Vertices[i].Bias, g.Vertices[i].Activation = 0, spec.Named(spec.Identity)
			}
		}
		y, err := reference.Graph(g, x)
		if err == nil && g.Depth() >= wrongFrom {
			y[0]++
		}
		return y, err
	})
}

// Feeding a sourceless vertex makes a path longer, for which a case at the limit has no room.
func TestABugIsOneFindingAtTheDeclaredLimits(t *testing.T) {
	t.Parallel()
	for _, limits := range []spec.Limits{{Width: 16, Depth: 8}, {Width: 32, Depth: 4}, {Depth: 6}, {Depth: 2, Width: 2}, {Parameters: 20}} {
		limits.Batch = 1
		info := spec.Info{Activations: []string{spec.Sigmoid, spec.Tanh, spec.ReLU, spec.Step}, Limits: limits}
		open := skipsSourceless(info, math.MaxInt)
		if r := check(t, props.Config{Run: []string{"value/graph", "value/exact", "order/edges"}}, open); len(r.Findings) != 1 {
			t.Errorf("under %+v: got %v", limits, r.Findings)
		}
	}
}

func TestABugAtALimitIsNotTakenForOneWhoseNeedsCannotGo(t *testing.T) {
	t.Parallel()
	const depth = 4
	info := spec.Info{Activations: []string{spec.Tanh, spec.ReLU}, Limits: spec.Limits{Width: 8, Depth: depth, Batch: 1}}
	c := props.Config{Run: []string{"value/graph"}}
	c.Known = check(t, c, skipsSourceless(info, depth+1)).Updated(nil)
	for c.Seed = 1; c.Seed <= 3; c.Seed++ {
		for wrongFrom, want := range map[int]int{depth + 1: 0, depth: 1} {
			if r := check(t, c, skipsSourceless(info, wrongFrom)); r.ExitStatus() != want {
				t.Errorf("seed %d, wrong from a depth of %d: got the status %d, with %v", c.Seed, wrongFrom, r.ExitStatus(), r.Findings)
			}
		}
	}
}
