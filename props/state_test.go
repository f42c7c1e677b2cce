package props_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestStateIsCheckedInWideLayers(t *testing.T) {
	var last spec.Network
	stale := hooked{info: &layersOnly, eval: func(_ context.Context, m spec.Model, _, y [][]float64) error {
		if widest(m.Network) >= 256 && last != nil && &last.(spec.Layers)[0] == &m.Network.(spec.Layers)[0] {
			y[0][0]++
		}
		last = m.Network
		return nil
	}}
	wantNeeds(t, check(t, props.Config{Run: []string{"state/repeat"}, Cases: 10}, stale.open), "calls", "width")

	var inside atomic.Int32
	racy := hooked{info: &layersOnly, eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
		defer inside.Add(-1)
		inside.Add(1)
		if runtime.Gosched(); len(x) > 32 && inside.Load() > 1 {
			y[0][0]++
		}
		return nil
	}}
	wantNeeds(t, check(t, props.Config{Run: []string{"state/concurrent"}, ShrinkTime: 1, FailFast: true}, racy.open), "callers")
}

func TestANetworkMeetsOneWithItsNumbersInAnotherOrder(t *testing.T) {
	var last []float64
	confused := hooked{info: &layersOnly, load: func(m spec.Model) error {
		theta := m.Network.Theta()
		defer func() { last = theta }()
		if !slices.Equal(theta, last) && slices.Equal(slices.Sorted(slices.Values(theta)), slices.Sorted(slices.Values(last))) {
			return errors.New("the checksum is taken")
		}
		return nil
	}}
	if !finds(t, props.Config{Run: []string{"state/interleave"}}, confused.open) {
		t.Error("not found")
	}
}

func TestANetworkMeetsOneThatAWeakKeyWouldTakeForIt(t *testing.T) {
	info := spec.Info{Forms: []spec.Form{spec.FormGraph}, Precision: spec.Float64, Activations: []string{spec.Identity}}
	for name, forget := range map[string]func(*spec.Edge){
		"heads":  func(e *spec.Edge) { e.To = "" },
		"tails":  func(e *spec.Edge) { e.From = "" },
		"digits": func(e *spec.Edge) { e.Weight = spec.Float32.Round(e.Weight) },
	} {
		cache := map[string]string{}
		confused := hooked{info: &info, load: func(m spec.Model) error {
			g := m.Network.Clone().Graph()
			whole := fmt.Sprint(*g)
			for i := range g.Edges {
				forget(&g.Edges[i])
			}
			if key := fmt.Sprint(*g); cache[key] == "" {
				cache[key] = whole
			} else if cache[key] != whole {
				return errors.New("the key is taken")
			}
			return nil
		}}
		if !finds(t, props.Config{Run: []string{"state/interleave"}}, confused.open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestOneFarInputChangesBetweenSingleRows(t *testing.T) {
	var lastX, lastY []float64
	open := hooked{info: &layersOnly, eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
		if len(x) == 1 && len(x[0]) > 1024 && len(lastX) == len(x[0]) && slices.Equal(x[0][:1024], lastX[:1024]) {
			copy(y[0], lastY)
		}
		lastX, lastY = slices.Clone(x[0]), slices.Clone(y[0])
		return nil
	}}.open
	if !finds(t, props.Config{Run: []string{"state/repeat"}}, open) {
		t.Error("not found")
	}
}

func TestCallersMeetAtAFirstCall(t *testing.T) {
	var inside, finished atomic.Int32
	lazy := hooked{info: &layersOnly, load: func(spec.Model) error { finished.Store(0); return nil }}
	lazy.eval = func(_ context.Context, _ spec.Model, _, y [][]float64) error {
		defer finished.Add(1)
		defer inside.Add(-1)
		inside.Add(1)
		if runtime.Gosched(); finished.Load() == 0 && inside.Load() > 1 {
			y[0][0]++
		}
		return nil
	}
	wantNeeds(t, check(t, props.Config{Run: []string{"state/concurrent"}, ShrinkTime: 1, FailFast: true}, lazy.open), "callers")
}

func TestCallersOnOneProcessorProveNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for name, want := range map[string]result.Status{"state/concurrent": result.Inconclusive, "gradient/state": result.Inconclusive, "gradient/batch": result.Pass} {
		if p := check(t, props.Config{Run: []string{name}, Cases: 10}, gonum.Open).Properties[0]; p.Status != want {
			t.Errorf("got %v, want %s", p, want)
		}
	}
	one := spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}
	if r, err := (props.Config{}).Replay(t.Context(), gonum.Open, spec.Case{Network: one, Inputs: [][]float64{{1}}, Callers: 2}); err != nil || r.ExitStatus() != 2 {
		t.Errorf("a replayed race gives %v, %v", r, err)
	}
}

func TestARareRaceIsReplayedUntilItShows(t *testing.T) {
	var loads atomic.Int32
	open := hooked{info: &layersOnly, load: func(spec.Model) error {
		if loads.Add(1) == 3000 {
			return errors.New("two callers met")
		}
		return nil
	}}.open
	one := spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}
	if r, err := (props.Config{}).Replay(t.Context(), open, spec.Case{Network: one, Inputs: [][]float64{{1}}, Callers: 2}); err != nil || r.ExitStatus() != 1 {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestCasesHaveWhatSharedStateNeeds(t *testing.T) {
	t.Parallel()
	graphs := spec.Info{Forms: []spec.Form{spec.FormGraph}, Precision: spec.Float64, Activations: []string{spec.Identity}}
	type call struct {
		spec.Model
		x, y [][]float64
	}
	large := func(c call) bool { return len(c.Network.Theta()) > 1000 }
	for name, c := range map[string]struct {
		run     string
		info    *spec.Info
		follows func(before, now call) bool
	}{
		"a narrower network after an overflow": {"state/recover", &layersOnly, func(before, now call) bool {
			return !(math.Abs(before.y[0][0]) <= math.MaxFloat64) && widest(now.Network) < widest(before.Network)
		}},
		"other outputs of the same graph": {"state/interleave", &graphs, func(before, now call) bool {
			a, b := before.Network.Graph(), now.Network.Graph()
			return slices.Equal(a.Edges, b.Edges) && slices.Equal(a.Vertices, b.Vertices) && !slices.Contains(a.Outputs, b.Outputs[0])
		}},
		"large layers with other biases": {"state/interleave", &layersOnly, func(before, now call) bool {
			a, b := before.Network.(spec.Layers)[0], now.Network.(spec.Layers)[0]
			return large(now) && reflect.DeepEqual(a.Weights, b.Weights) && !slices.Equal(a.Biases, b.Biases)
		}},
		"a large network loaded twice": {"state/interleave", &layersOnly, func(before, now call) bool {
			a, b := before.Network.(spec.Layers), now.Network.(spec.Layers)
			return large(now) && &a[0] != &b[0] && reflect.DeepEqual(a, b)
		}},
	} {
		for seed := range uint64(2) {
			var before *call
			met := false
			watching := hooked{info: c.info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
				now := &call{m, x, y}
				met, before = met || before != nil && c.follows(*before, *now), now
				return nil
			}}
			if check(t, props.Config{Run: []string{c.run}, Seed: seed, Jobs: 1}, watching.open); !met {
				t.Errorf("seed %d lacks %s", seed, name)
			}
		}
	}
}

// A lenient evaluator answers the rows that the reference rejects, if it says so.
type lenient struct {
	spec.Evaluator
	answers func(spec.Model) bool
}

type lenientProgram struct {
	spec.Program
	answers func() bool
}

func (e lenient) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return lenientProgram{p, func() bool { return e.answers(m) }}, err
}

func (p lenientProgram) Eval(ctx context.Context, x, y [][]float64) error {
	if err := p.Program.Eval(ctx, x, y); err != nil && !p.answers() {
		return err
	}
	return nil
}

func TestRowsOfTheWrongLengthReachHeadsAndConcurrentCallers(t *testing.T) {
	for run, answers := range map[string]func(spec.Model) bool{
		"reject/input":     func(m spec.Model) bool { return m.Head != "" },
		"state/concurrent": func(spec.Model) bool { return true },
	} {
		if !finds(t, props.Config{Run: []string{run}, Cases: 10}, func(ctx context.Context) (spec.Evaluator, error) {
			e, err := reference.Open(ctx)
			return lenient{e, answers}, err
		}) {
			t.Errorf("%s passes", run)
		}
	}
}
