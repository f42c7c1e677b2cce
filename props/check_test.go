package props_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func check(t *testing.T, c props.Config, open spec.Factory) *result.Results {
	t.Helper()
	r, err := c.Check(t.Context(), open)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// finds reports whether c gets a wrong answer. It stops there, since a large case is slow to shrink and to diagnose.
func finds(t *testing.T, c props.Config, open spec.Factory) bool {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.Progress = func(_, _ int, label string) {
		if strings.HasSuffix(label, "(failing)") {
			cancel()
		}
	}
	r, err := c.Check(ctx, open)
	if ctx.Err() == nil && (err != nil || r.ExitStatus() != 0) {
		t.Fatalf("got %v, %v", r, err)
	}
	return len(r.Findings) > 0
}

func only(t *testing.T, r *result.Results) result.Finding {
	t.Helper()
	if len(r.Findings) != 1 {
		t.Fatalf("got %d findings, want 1:\n%v", len(r.Findings), r.Findings)
	}
	return r.Findings[0]
}

// hooked is the reference, with hooks round its calls.
type hooked struct {
	spec.Evaluator
	// info, if set, is declared in place of the reference's.
	info *spec.Info
	load func(spec.Model) error
	eval func(ctx context.Context, m spec.Model, x, y [][]float64) error
}

type hookedProgram struct {
	spec.Program
	*hooked
	model spec.Model
}

func (h hooked) open(ctx context.Context) (spec.Evaluator, error) {
	h.Evaluator, _ = reference.Open(ctx)
	return &h, nil
}

func (h *hooked) Info() spec.Info { return *cmp.Or(h.info, new(h.Evaluator.Info())) }

func (h *hooked) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	if h.load != nil {
		if err := h.load(m); err != nil {
			return nil, err
		}
	}
	p, err := h.Evaluator.Load(ctx, m)
	m.Network = m.Network.Clone()
	return hookedProgram{p, h, m}, err
}

func (p hookedProgram) Eval(ctx context.Context, x, y [][]float64) error {
	if err := p.Program.Eval(ctx, x, y); err != nil || p.eval == nil {
		return err
	}
	return p.eval(ctx, p.model, x, y)
}

func TestBuiltInEvaluatorsPassEveryProperty(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]spec.Factory{"gonum": gonum.Open, "gonum32": gonum.Open32, "reference": reference.Open} {
		r := check(t, props.Config{Cases: 40, Strict: true, Jobs: 2}, open)
		for _, p := range r.Properties {
			if p.Status != result.Pass || p.Cases != 40 {
				t.Errorf("%s: %s is %s after %d cases: %s", name, p.Name, p.Status, p.Cases, p.Reason)
			}
		}
		want := 33 + len(spec.AllActivationNames())
		if name != "reference" {
			want += 7 + len(spec.AllActivationNames()) // for gradients
		}
		if r.ExitStatus() != 0 || len(r.Properties) != want {
			t.Errorf("%s: exit status %d, with %d properties\n%v", name, r.ExitStatus(), len(r.Properties), r.Findings)
		}
	}
}

func TestDefaultRunCoversTheSizes(t *testing.T) {
	sizes := check(t, props.Config{Run: []string{"value/large"}, Jobs: 2}, gonum.Open32).Coverage.Sizes
	for name, largest := range map[string]int{"width": 4096, "fan-in": 4096, "fan-out": 4096, "depth": 2048, "span": 2048, "batch": 1024} {
		for power := 4; power <= largest; power *= 2 {
			for n := power - 1; n <= power+1; n++ {
				if !slices.Contains(sizes[name], n) {
					t.Errorf("no %s of %d", name, n)
				}
			}
		}
	}
	for _, name := range []string{"width", "fan-in", "batch"} {
		for n := 1; n <= 128; n++ {
			if !slices.Contains(sizes[name], n) {
				t.Errorf("no %s of %d", name, n)
			}
		}
	}
}

func TestSweepLeavesNoGap(t *testing.T) {
	arguments := []float64{-20, 20}
	check(t, props.Config{Run: []string{"value/activation/tanh"}, Seed: 5}, hooked{eval: func(_ context.Context, _ spec.Model, x, _ [][]float64) error {
		arguments = append(arguments, slices.Concat(x...)...)
		return nil
	}}.open)
	slices.Sort(arguments)
	for i, x := range arguments[1:] {
		if x > -20 && x <= 20 && x-arguments[i] >= 0.005 {
			t.Fatalf("nothing between %v and %v", arguments[i], x)
		}
	}
	if arguments[0] > -1e100 || arguments[len(arguments)-1] < 1e100 || !slices.Contains(arguments, 0) {
		t.Errorf("the sweep runs from %v to %v", arguments[0], arguments[len(arguments)-1])
	}
}

func calls(t *testing.T, c props.Config) map[string]int {
	var mutex sync.Mutex
	seen := map[string]int{}
	c.Cases, c.Run = 24, []string{"value/graph", "order", "state/batch"}
	check(t, c, hooked{eval: func(_ context.Context, m spec.Model, x, _ [][]float64) error {
		text, _ := json.Marshal(m.Network)
		mutex.Lock()
		defer mutex.Unlock()
		seen[fmt.Sprint(string(text), x)]++
		return nil
	}}.open)
	return seen
}

func TestCasesDependOnTheSeedAlone(t *testing.T) {
	whole := calls(t, props.Config{Seed: 7})
	if !maps.Equal(whole, calls(t, props.Config{Seed: 7, Jobs: 3})) {
		t.Error("three jobs ran other cases than one")
	}
	shards := map[string]int{}
	for i := range 3 {
		for call, count := range calls(t, props.Config{Seed: 7, Shard: result.Shard{Index: i + 1, Count: 3}}) {
			shards[call] += count
		}
	}
	if !maps.Equal(whole, shards) {
		t.Error("three shards ran other cases than the whole")
	}
	if maps.Equal(whole, calls(t, props.Config{Seed: 8})) {
		t.Error("another seed ran the same cases")
	}
}

func TestVerdictTable(t *testing.T) {
	answers := map[string]error{
		"invalid": errors.New("no"), "unsupported": errors.ErrUnsupported, "failed": spec.ErrFailed, "crash": spec.ErrCrashed, "values": nil,
	}
	const note = result.Status("note")
	for property, wants := range map[string]map[string]result.Status{
		"value/graph":                     {"invalid": result.Fail, "unsupported": result.Fail, "failed": result.Fail, "crash": result.Fail, "values": result.Fail},
		"reject/cycle":                    {"invalid": result.Pass, "unsupported": result.NotApplicable, "failed": result.Fail, "crash": result.Fail, "values": result.Fail},
		"reject/order":                    {"invalid": result.Pass, "unsupported": result.NotApplicable, "failed": result.Fail, "crash": result.Fail, "values": result.Fail},
		"reject/malformed/duplicate-edge": {"invalid": result.Pass, "unsupported": result.NotApplicable, "failed": note, "crash": result.Fail, "values": note},
	} {
		for answer, want := range wants {
			open := spec.GraphFunc(spec.Info{}, func(g *spec.Graph, x []float64) ([]float64, error) {
				if property != "value/graph" && g.Validate() == nil {
					return reference.Graph(g, x)
				}
				return make([]float64, len(g.Outputs)), answers[answer]
			})
			p := check(t, props.Config{Run: []string{property}, Cases: 6}, open).Properties[0]
			if p.Status == result.Pass && len(p.Notes) > 0 {
				p.Status = note
			}
			if p.Status != want {
				t.Errorf("%s, answered with %s: %s, want %s", property, answer, p.Status, want)
			}
		}
	}
}

func TestRejectingEverythingIsNoPass(t *testing.T) {
	r := check(t, props.Config{Run: []string{"reject/cycle"}, Cases: 3}, hooked{load: func(spec.Model) error { return errors.New("no") }}.open)
	if r.ExitStatus() != 2 || r.Properties[0].Status != result.Inconclusive {
		t.Errorf("exit status %d, with %+v", r.ExitStatus(), r.Properties[0])
	}
	r = check(t, props.Config{Run: []string{"reject/malformed"}, Cases: 3}, hooked{load: func(spec.Model) error { return spec.ErrFailed }}.open)
	if r.ExitStatus() != 2 {
		t.Errorf("an evaluator that loads nothing gives exit status %d", r.ExitStatus())
	}
}

func TestReplayingARejectionOnAnEvaluatorThatRejectsEverythingIsNoPass(t *testing.T) {
	acceptsCycles := spec.GraphFunc(spec.Info{}, func(g *spec.Graph, x []float64) ([]float64, error) {
		if g.Validate() != nil {
			return make([]float64, len(g.Outputs)), nil
		}
		return reference.Graph(g, x)
	})
	cycle := only(t, check(t, props.Config{Run: []string{"reject/cycle"}}, acceptsCycles)).Case
	for status, load := range map[int]func(spec.Model) error{
		0: func(m spec.Model) error { return m.Network.Validate() },
		2: func(spec.Model) error { return errors.New("no") },
	} {
		if r, err := (props.Config{}).Replay(t.Context(), hooked{load: load}.open, cycle); err != nil || r.ExitStatus() != status {
			t.Errorf("want status %d, got %+v, %v", status, r, err)
		}
	}
}

func TestABugAtOneWidthLeavesRejectionsJudged(t *testing.T) {
	for _, fault := range []error{spec.ErrFailed, errors.New("no")} {
		open := hooked{load: func(m spec.Model) error {
			if d, r := m.Network.Dims(); m.Network.Validate() == nil && min(d, r) == 1 {
				return fault
			}
			return nil
		}}.open
		if p := check(t, props.Config{Run: []string{"reject/cycle"}, Cases: 3}, open).Properties[0]; p.Status != result.Pass {
			t.Errorf("%v: got %+v", fault, p)
		}
	}
}

func TestRefusingAnOverflowIsTolerated(t *testing.T) {
	refusals := 0
	r := check(t, props.Config{Run: []string{"state/recover"}}, hooked{eval: func(_ context.Context, _ spec.Model, x, _ [][]float64) error {
		if slices.ContainsFunc(slices.Concat(x...), func(x float64) bool { return x > 1e308 }) {
			refusals++
			return spec.ErrFailed
		}
		return nil
	}}.open)
	// An input that feeds nothing cannot overflow, but its size alone leaves the row unjudged.
	if r.ExitStatus() != 0 || refusals == 0 {
		t.Errorf("exit status %d after %d refusals: %v", r.ExitStatus(), refusals, r.Findings)
	}
}

func TestAPanicIsAVerdict(t *testing.T) {
	r := check(t, props.Config{Cases: 30, Run: []string{"value/layers", "reject/cycle"}}, hooked{eval: func(_ context.Context, _ spec.Model, x, _ [][]float64) error {
		_ = [2]int{}[len(x)-1]
		return nil
	}}.open)
	f := only(t, r)
	if f.Symptom != result.Failed || len(f.Case.Inputs) != 3 || f.Needs[0].Text != "a batch of 3 or more" || !strings.Contains(f.Log, "check_test.go") {
		t.Errorf("got\n%v", f)
	}
	if r.Properties[0].Cases != 30 || r.Properties[1].Status != result.Pass {
		t.Errorf("the run did not go on: %+v", r.Properties)
	}
}

func TestFindingsAreSmallestAndSayWhatTheyNeed(t *testing.T) {
	for name, need := range map[string]string{
		"sourceless": "a sourceless vertex", "output-feeds": "an output that feeds another vertex", "fan-in-limit": "a fan-in of",
		"self-loop": "a cycle of length exactly 1", "nan-remains": "a row that may overflow", "default-slope": "leaky_relu with an alpha",
	} {
		fault := faults.Named(name).Draw(3)
		f := only(t, check(t, props.Config{Run: []string{fault.Property}, FailFast: true}, fault.Open))
		if fault.Size(f.Case) != fault.Minimum || len(f.Needs) == 0 || !strings.HasPrefix(f.Needs[0].Text, need) || f.Rule == "" {
			t.Errorf("%s: want %d vertices and %q, got\n%v", name, fault.Minimum, need, f)
		}
		text, _ := json.Marshal(f.Case)
		stored, err := spec.ReadCase(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		for status, open := range []spec.Factory{reference.Open, fault.Open} {
			if r, err := (props.Config{}).Replay(t.Context(), open, stored); err != nil || r.ExitStatus() != status {
				t.Errorf("%s: replay gives %+v, %v; want exit status %d", name, r, err, status)
			}
		}
	}
}

func TestACaseHoldsTheEarlierLoadsThatItNeeds(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		loads := 0
		return hooked{load: func(spec.Model) error { loads++; return nil }, eval: func(_ context.Context, _ spec.Model, _, y [][]float64) error {
			if loads > 20 {
				y[0][0] += 1000
			}
			return nil
		}}.open(ctx)
	}
	f := only(t, check(t, props.Config{Run: []string{"value/layers"}, Cases: 60}, open))
	if r, _ := (props.Config{}).Replay(t.Context(), open, f.Case); len(f.Case.Steps) != 20 || f.Flaky || r.ExitStatus() != 1 {
		t.Errorf("got %d steps, and exit status %d on replay\n%v", len(f.Case.Steps), r.ExitStatus(), f)
	}
}

func TestAFlakyFailureSaysSo(t *testing.T) {
	count := 0 // outlives the evaluators
	f := only(t, check(t, props.Config{Run: []string{"value/layers"}, Cases: 200}, hooked{eval: func(_ context.Context, _ spec.Model, _, y [][]float64) error {
		if count++; count%37 == 0 {
			y[0][0] += 1000
		}
		return nil
	}}.open))
	if !f.Flaky {
		t.Errorf("got\n%v", f)
	}
}

func TestAPropertyThatKeepsHangingEndsEarly(t *testing.T) {
	r := check(t, props.Config{Run: []string{"value/layers"}, Timeout: 20 * time.Millisecond}, hooked{eval: func(ctx context.Context, _ spec.Model, _, _ [][]float64) error {
		<-ctx.Done()
		return ctx.Err()
	}}.open)
	if f, p := only(t, r), r.Properties[0]; f.Symptom != result.Hung || f.Case.Network.Depth() != 1 || p.Cases > 3 || p.Reason == "" {
		t.Errorf("got %+v\n%v", p, f)
	}
}

func TestWithoutTakesAFeatureOut(t *testing.T) {
	c := props.Config{Cases: 100, Without: []string{"sourceless-vertex", "batch:3", "tanh", "cycle"}, Skip: []string{"value/large", "reject/malformed"}}
	r := check(t, c, faults.Named("sourceless").Draw(1).Open)
	features := r.Coverage.Features
	if r.ExitStatus() != 0 || features["sourceless-vertex"]+features["tanh"]+features["cycle"] > 0 || slices.Max(r.Coverage.Sizes["batch"]) != 2 {
		t.Errorf("exit status %d, with %v and batches of %v", r.ExitStatus(), features, r.Coverage.Sizes["batch"])
	}
	for _, p := range r.Properties {
		if (p.Name == "reject/cycle" || p.Name == "value/activation/tanh") && p.Status != result.NotApplicable || p.Name == "value/graph" && p.Without == 0 {
			t.Errorf("got %+v", p)
		}
	}
}

// offAt is wrong where tanh's argument lies in any of the stretches.
func offAt(stretches ...[2]float64) spec.Factory {
	return spec.LayersFunc(spec.Info{Activations: []string{spec.Identity, spec.Tanh}}, func(ls spec.Layers, x []float64) ([]float64, error) {
		ls = ls.Clone().(spec.Layers)
		for i, l := range ls {
			if l.Activation.Name == spec.Tanh {
				ls[i].Activation.Custom = &spec.Custom{Func: func(x float64) float64 {
					if slices.ContainsFunc(stretches, func(s [2]float64) bool { return s[0] <= x && x <= s[1] }) {
						return 0
					}
					return l.Activation.Apply(x)
				}}
			}
		}
		return reference.Layers(ls, x)
	})
}

func TestAKnownFailureAbsorbsItselfButNotItsNeighbour(t *testing.T) {
	old, neighbour := [2]float64{3.1, 3.2}, [2]float64{-7.01, -7}
	c := props.Config{Run: []string{"value/activation", "value/layers"}}
	var file bytes.Buffer
	if err := result.WriteKnown(&file, check(t, c, offAt(old)).Updated(nil)); err != nil {
		t.Fatal(err)
	}
	known, err := result.ReadKnown(&file)
	if err != nil || len(known) != 1 {
		t.Fatalf("got %v, %v", known, err)
	}
	c.Seed = 9
	for _, entry := range []result.Known{known[0], {Case: known[0].Case}} {
		c.Known = []result.Known{entry}
		if r := check(t, c, offAt(old)); r.ExitStatus() != 0 || only(t, r).Cases == 0 {
			t.Errorf("the known bug gives exit status %d", r.ExitStatus())
		}
		if r := check(t, c, offAt(old, neighbour)); r.ExitStatus() != 1 || len(r.Findings) != 2 || len(r.Updated(c.Known)) != 2 {
			t.Errorf("its neighbour gives exit status %d, and %v", r.ExitStatus(), r.Findings)
		}
		if r := check(t, c, offAt()); r.ExitStatus() != 1 || len(r.Stale) != 1 || len(r.Updated(c.Known)) != 0 {
			t.Errorf("its fix gives exit status %d, and stale entries %v", r.ExitStatus(), r.Stale)
		}
	}
}

func TestAFindingWithTheCaseOfAKnownFailureIsThatFailure(t *testing.T) {
	c, open := props.Config{Run: []string{"value/graph"}, Cases: 100}, faults.Named("sourceless").Draw(1).Open
	c.Known = check(t, c, open).Updated(nil)
	c.Known[0].Needs = []result.Need{{Feature: "dead-vertex"}}
	if r := check(t, c, open); r.ExitStatus() != 0 || only(t, r).Cases == 0 {
		t.Errorf("exit status %d, with %v", r.ExitStatus(), r.Findings)
	}
}

func TestLargeCasesShowValuesThatLoseDigits(t *testing.T) {
	for _, seed := range []uint64{6, 15} { // the fault starts at a width of 269, and of 256
		c := props.Config{Run: []string{"value/large"}, Seed: seed, FailFast: true, ShrinkTime: time.Nanosecond}
		if r := check(t, c, faults.Named("half-hidden").Draw(seed).Open); len(r.Findings) == 0 {
			t.Errorf("seed %d finds nothing", seed)
		}
	}
}

func TestFindingsDoNotDependOnJobs(t *testing.T) {
	c, open := props.Config{Cases: 60, Run: []string{"value/graph", "order"}}, faults.Named("output-feeds").Draw(1).Open
	one := check(t, c, open)
	c.Jobs = 4
	if four := check(t, c, open); !reflect.DeepEqual(only(t, one), only(t, four)) {
		t.Errorf("one job:\n%v\nfour:\n%v", one.Findings, four.Findings)
	}
}

func TestAnInterruptedRunIsIncomplete(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	count := 0
	r, err := props.Config{Duration: time.Hour}.Check(ctx, hooked{load: func(spec.Model) error {
		if count++; count == 10 {
			cancel()
		}
		return nil
	}}.open)
	if err != nil || r.ExitStatus() != 2 || r.Incomplete == "" || r.Properties[0].Status != result.Pass || r.Properties[40].Status != result.NotRun {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestBadConfigsAreErrors(t *testing.T) {
	for want, c := range map[string]props.Config{
		`"valu" matches no property`: {Run: []string{"valu"}},
		`"x/*" matches no property`:  {Skip: []string{"x/*"}},
		"every selected property":    {Run: []string{"order"}, Skip: []string{"*"}},
		"not a feature":              {Without: []string{"nothing"}},
		"takes no number":            {Without: []string{"tanh:3"}},
		"no shard 3 of 2":            {Shard: result.Shard{Index: 3, Count: 2}},
		"negative":                   {Cases: -1},
		`has no "from"`:              {Known: []result.Known{{Needs: []result.Need{{Feature: "batch"}}}}},
	} {
		if _, err := c.Check(t.Context(), reference.Open); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func ExampleConfig_Check() {
	// This evaluator forgets the bias of a vertex that has no sources.
	open := spec.GraphFunc(spec.Info{Name: "forgetful"}, func(g *spec.Graph, x []float64) ([]float64, error) {
		g = g.Clone().Graph()
		for i, v := range g.Vertices {
			if !slices.ContainsFunc(g.Edges, func(e spec.Edge) bool { return e.To == v.ID }) {
				g.Vertices[i].Bias = 0
			}
		}
		return reference.Graph(g, x)
	})
	r, err := props.Config{Run: []string{"value/graph"}, Cases: 200}.Check(context.Background(), open)
	if err != nil {
		panic(err)
	}
	for _, f := range r.Findings {
		fmt.Printf("%d vertices, and %s\n", len(f.Case.Network.Graph().Vertices), f.Needs[0].Text)
	}
	// Output: 2 vertices, and a sourceless vertex
}
