package triage

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/testbed/cases"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var info = spec.Info{Forms: []spec.Form{spec.FormGraph}, Precision: spec.Float64, Activations: []string{spec.Identity, spec.ReLU, spec.Tanh, spec.Sigmoid}}

// bugs are keyed by the need that each should get.
var bugs = map[string]func(g *spec.Graph){
	"sourceless-vertex": func(g *spec.Graph) {
		sourceless := edit.Sourceless(g)
		for i, v := range g.Vertices {
			if sourceless[v.ID] {
				g.Vertices[i].Bias++
			}
		}
	},
	"tanh": func(g *spec.Graph) {
		(&edit.Net{Network: g}).Replace(func(a spec.Activation) bool { return a.Name == spec.Tanh }, spec.Named(spec.Softplus))
	},
	"output-labels": func(g *spec.Graph) { edit.TidyOutputLabels(nil, g) },
}

func newTracker(names ...string) *Tracker {
	return &Tracker{ShrinkTime: time.Minute, Runner: &trial.Runner{Open: spec.GraphFunc(info, func(g *spec.Graph, x []float64) ([]float64, error) {
		g = g.Clone().Graph()
		for _, name := range names {
			bugs[name](g)
		}
		return reference.Graph(g, x)
	})}}
}

// fileAll runs cases from a seed on, files their failures, and returns how many there were.
func fileAll(t rapid.TB, tracker *Tracker, seed int) (failures int) {
	defer tracker.Runner.Close()
	for i := range 300 {
		outcome, err := tracker.Run(context.Background(), tracker.Runner, cases.Valid(info).Example(300*seed+i))
		if outcome.Failure != nil {
			failures++
			_, err = tracker.Add(context.Background(), outcome.Failure)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return failures
}

func TestEachBugIsOneFindingWithItsNeed(t *testing.T) {
	for seed, planted := range [][]string{{"tanh"}, {"sourceless-vertex"}, {"output-labels"}, {"output-labels", "sourceless-vertex", "tanh"}} {
		tracker := newTracker(planted...)
		failures, counted, needs := fileAll(t, tracker, seed), 0, []string{}
		for _, f := range tracker.Findings() {
			counted, needs = counted+f.Cases, append(needs, f.Needs[0].Feature)
			if vertices, _ := edit.Size(f.Case.Network); vertices > 3 {
				t.Errorf("%s has %d vertices", f.Name, vertices)
			}
		}
		if slices.Sort(needs); !slices.Equal(needs, planted) || counted < failures {
			t.Errorf("planted %v: the findings need %v, and count %d of %d failing cases", planted, needs, counted, failures)
		}
	}
}

func TestAKnownFailureExcusesOnlyItsOwnBug(t *testing.T) {
	first := newTracker("tanh")
	fileAll(t, first, 0)
	entry := (&result.Results{Findings: first.Findings()}).Updated(nil)[0]
	for _, c := range []struct {
		planted      []string
		stale        bool
		known, fresh int
	}{{[]string{"tanh"}, false, 1, 0}, {[]string{"tanh", "output-labels"}, false, 1, 1}, {[]string{"output-labels"}, true, 0, 1}} {
		tracker := newTracker(c.planted...)
		stale, err := tracker.AddKnown(t.Context(), cases.Rules(info), entry)
		fileAll(t, tracker, 1)
		all := tracker.Findings()
		fresh := slices.DeleteFunc(slices.Clone(all), func(f result.Finding) bool { return f.Known })
		if err != nil || stale != c.stale || len(fresh) != c.fresh || len(all) != c.known+c.fresh {
			t.Errorf("planted %v: stale %v, %v, with the findings\n%v", c.planted, stale, err, all)
		}
	}
}

func TestAnInterruptEndsOneCallAndNotTheNext(t *testing.T) {
	tracker := newTracker("tanh")
	defer tracker.Runner.Close()
	p, _, _ := cases.Rules(info).Fit(spec.Case{Network: spec.Layers{edit.PassThrough(2, spec.Named(spec.Tanh))}, Inputs: [][]float64{{1, 2}}})
	outcome, _ := tracker.Run(t.Context(), tracker.Runner, p)
	_, _ = tracker.Run(t.Context(), tracker.Runner, p.Edited(edit.Replaced(p.Case, func(spec.Activation) bool { return true }, spec.Named(spec.ReLU)))) // one that passes
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if f, err := tracker.Add(ended, outcome.Failure); f == nil || !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, %v, want the case filed as it is, and the error", f, err)
	}
	if f, err := tracker.Add(t.Context(), outcome.Failure); err != nil || f.needs[0].Feature != "tanh" {
		t.Errorf("then got %+v, %v", f, err)
	}
}

func TestWhatAVJPLeavesBehindAlsoExplainsALaterCall(t *testing.T) {
	tracker := &Tracker{ShrinkTime: time.Minute, Runner: &trial.Runner{Open: faults.Named("vjp-trains").Draw(1).Open}}
	defer tracker.Runner.Close()
	elu := spec.Layers{edit.PassThrough(1, spec.Activation{Name: spec.ELU, Alpha: 0.003})}
	for _, c := range []spec.Case{
		{Network: elu, Inputs: [][]float64{{1}}},
		// Its last vjp takes too small a step to show.
		{Network: elu, Steps: []spec.Call{{Inputs: [][]float64{{1}}}}, Inputs: [][]float64{{-5}}, SkipEvals: true},
	} {
		c.Cotangents, c.Form = [][]float64{{1}}, spec.FormLayers
		p, _, _ := cases.Rules(cases.Unlimited).Fit(c)
		outcome, _ := tracker.Run(t.Context(), tracker.Runner, p)
		if _, err := tracker.Add(t.Context(), outcome.Failure); err != nil || len(tracker.findings) != 1 {
			t.Fatalf("%v, with the findings\n%v", err, tracker.Findings())
		}
	}
}
