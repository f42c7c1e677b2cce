package props_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestCheckReadsTheKnownFile(t *testing.T) {
	open, c := offAt([2]float64{3.1, 3.2}), props.Config{Run: []string{"value/activation"}}
	var text bytes.Buffer
	if err := result.WriteKnown(&text, check(t, c, open).Updated(nil)); err != nil {
		t.Fatal(err)
	}
	c.KnownFile = filepath.Join(t.TempDir(), "known.json")
	if _, err := c.Check(t.Context(), open); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if err := os.WriteFile(c.KnownFile, text.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	if r := check(t, c, open); r.ExitStatus() != 0 || !only(t, r).Known {
		t.Errorf("exit status %d, with %v", r.ExitStatus(), r.Findings)
	}
}

func TestAFlakyKnownFailureDoesNotHideAnEvaluatorThatNeverWorks(t *testing.T) {
	open := spec.LayersFunc(spec.Info{}, func(spec.Layers, []float64) ([]float64, error) { return nil, spec.ErrFailed })
	c := props.Config{Run: []string{"value/layers"}, Cases: 5}
	c.Known = check(t, c, open).Updated(nil)
	c.Known[0].Flaky, c.Known[0].Case.Inputs = true, [][]float64{{7}}
	if r := check(t, c, open); r.ExitStatus() != 1 {
		t.Errorf("exit status %d, with %v", r.ExitStatus(), r.Findings)
	}
}

// withActivation is a float32 evaluator that has its own function for one activation.
func withActivation(name string, f func(x, right float64) float64) spec.Factory {
	info := spec.Info{Precision: spec.Float32, Activations: []string{spec.Identity, spec.ReLU, name}}
	return spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		ls = ls.Clone().(spec.Layers)
		for i, l := range ls {
			if l.Activation.Name == name {
				ls[i].Activation.Custom = &spec.Custom{Func: func(x float64) float64 { return f(x, l.Activation.Apply(x)) }}
			}
		}
		return reference.Layers(ls, x)
	})
}

// where has the value of f at the sizes from lo to hi, and otherwise that of rest.
func where(lo, hi float64, f func(x float64) float64, rest func(x, right float64) float64) func(x, right float64) float64 {
	return func(x, right float64) float64 {
		if lo <= math.Abs(x) && math.Abs(x) <= hi {
			return f(x)
		}
		return rest(x, right)
	}
}

func whenWide(change func(y float64) float64) spec.Factory {
	return spec.LayersFunc(spec.Info{Activations: []string{spec.Identity, spec.Tanh}}, func(ls spec.Layers, x []float64) ([]float64, error) {
		y, err := reference.Layers(ls, x)
		if len(y) > 4 {
			y[4] = change(y[4])
		}
		return y, err
	})
}

var (
	asDefined  = func(_, right float64) float64 { return right }
	geluByTanh = func(x, _ float64) float64 { return spec.Named(spec.GELUTanh).Apply(x) }
	thousand   = func(float64) float64 { return 1000 }
	notANumber = func(float64) float64 { return math.NaN() }
	hugeSin    = withActivation(spec.Sin, where(1e9, math.Inf(1), notANumber, asDefined))
	cosForSin  = withActivation(spec.Sin, where(1e9, math.Inf(1), notANumber, func(x, _ float64) float64 { return math.Cos(x) }))
)

func TestAKnownFailureHoldsItsRegionAndItsSize(t *testing.T) {
	for name, c := range map[string]struct{ recorded, worse spec.Factory }{
		"cos for sin":            {hugeSin, cosForSin},
		"gross everywhere":       {withActivation(spec.GELU, geluByTanh), withActivation(spec.GELU, where(0, 8, thousand, geluByTanh))},
		"gross within the range": {withActivation(spec.GELU, geluByTanh), withActivation(spec.GELU, where(3.3, 3.4, thousand, geluByTanh))},
		"between two mirrored":   {withActivation(spec.Tanh, where(4, 5, thousand, asDefined)), withActivation(spec.Tanh, where(4, 5, thousand, where(2, 2.5, thousand, asDefined)))},
		"NaN for lost digits":    {whenWide(spec.Float32.Round), whenWide(notANumber)},
		"gross at the same size": {whenWide(func(y float64) float64 { return y + 1e-6*max(1, math.Abs(y)) }), whenWide(thousand)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := props.Config{Run: []string{"value/activation/sin", "value/activation/gelu", "value/activation/tanh", "value/layers"}}
			first := check(t, config, c.recorded)
			only(t, first)
			var file bytes.Buffer
			if err := result.WriteKnown(&file, first.Updated(nil)); err != nil {
				t.Fatal(err)
			}
			config.Known, _ = result.ReadKnown(&file)
			for config.Seed = range 3 {
				if r := check(t, config, c.recorded); r.ExitStatus() != 0 || only(t, r).Broad {
					t.Errorf("seed %d: the recorded bug gives %v", config.Seed, r.Findings)
				}
			}
			if r := check(t, config, c.worse); r.ExitStatus() != 1 || len(r.Stale) > 0 {
				t.Errorf("the worse bug gives status %d, stale %v, and %v", r.ExitStatus(), r.Stale, r.Findings)
			}
		})
	}
}

func TestTwoSizesOfErrorInOneRegionAreTwoFindings(t *testing.T) {
	r := check(t, props.Config{Run: []string{"value/activation"}}, withActivation(spec.GELU, where(3.3, 3.4, thousand, geluByTanh)))
	if len(r.Findings) != 2 || min(r.Findings[0].Error, r.Findings[1].Error) > 1e-3 || max(r.Findings[0].Error, r.Findings[1].Error) != 1 {
		t.Errorf("got %v", r.Findings)
	}
}

func TestAnEntryOfTheFirstReleaseExcusesWhatItDidUntilItIsUpdated(t *testing.T) {
	c := props.Config{Run: []string{"value/activation"}}
	c.Known = check(t, c, hugeSin).Updated(nil)
	c.Known[0].Needs, c.Known[0].Error = []result.Need{{Feature: "sin"}}, 0
	if r := check(t, c, cosForSin); r.ExitStatus() != 0 {
		t.Errorf("it no longer excuses %v", r.Findings)
	}
	if r := check(t, c, hugeSin); r.ExitStatus() != 0 || !only(t, r).Broad {
		t.Fatalf("status %d, and no word of narrowing %v", r.ExitStatus(), r.Findings)
	}
	c.Updating = true
	c.Known, c.Updating = check(t, c, hugeSin).Updated(c.Known), false
	if same, worse := check(t, c, hugeSin), check(t, c, cosForSin); len(c.Known) != 1 || same.ExitStatus() != 0 || only(t, same).Broad || worse.ExitStatus() != 1 {
		t.Errorf("once updated to %+v, it gives the statuses %d and %d", c.Known, same.ExitStatus(), worse.ExitStatus())
	}
}

func TestAnEntryWithOnlyItsCaseIsBroadUntilItIsUpdated(t *testing.T) {
	c := props.Config{Run: []string{"value/activation"}}
	c.Known = []result.Known{{Case: only(t, check(t, c, hugeSin)).Case}}
	r := check(t, c, hugeSin)
	if r.ExitStatus() != 0 || !only(t, r).Broad {
		t.Fatalf("status %d, and no word of narrowing %v", r.ExitStatus(), r.Findings)
	}
	c.Known = r.Updated(c.Known)
	if same, worse := check(t, c, hugeSin), check(t, c, cosForSin); same.ExitStatus() != 0 || only(t, same).Broad || worse.ExitStatus() != 1 {
		t.Errorf("once updated to %+v, it gives the statuses %d and %d", c.Known, same.ExitStatus(), worse.ExitStatus())
	}
}

func TestABugThatTwoActivationsShareExcusesNoThird(t *testing.T) {
	lostAtLargeSums := func(names ...string) spec.Factory {
		return spec.LayersFunc(spec.Info{Activations: spec.AllActivationNames()}, func(ls spec.Layers, x []float64) ([]float64, error) {
			y, err := reference.Layers(ls, x)
			if err == nil && len(ls) == 1 && slices.Contains(names, ls[0].Activation.Name) && x[0]*ls[0].Weights[0][0] > 1e7 {
				y[0] = -8
			}
			return y, err
		})
	}
	c := props.Config{Run: []string{"value/activation"}, Cases: 8}
	c.Known = check(t, c, lostAtLargeSums(spec.ReLU6, spec.HardSigmoid)).Updated(nil)
	if r := check(t, c, lostAtLargeSums(spec.ReLU6, spec.HardSigmoid, spec.Tanh)); r.ExitStatus() != 1 {
		t.Errorf("got %v", r.Findings)
	}
}

func TestABugInTheOnlyActivationHasItsRegion(t *testing.T) {
	holed := spec.LayersFunc(spec.Info{Activations: []string{spec.Softplus}}, func(ls spec.Layers, x []float64) ([]float64, error) {
		y, err := reference.Layers(ls, x)
		for i := range y {
			if y[i] > 0.002 && y[i] < 0.007 {
				y[i] = 0
			}
		}
		return y, err
	})
	f := only(t, check(t, props.Config{Run: []string{"value/activation/softplus"}}, holed))
	if need := f.Needs[0]; len(f.Needs) > 1 || need.Feature != spec.Softplus || need.From == nil || *need.From < -7 || *need.To > -4 {
		t.Errorf("got %v", f)
	}
}

// tanhWith is the reference, but for what a lone tanh does at each argument.
func tanhWith(at func(x float64, y *float64) error) spec.Factory {
	return hooked{eval: func(_ context.Context, m spec.Model, x, y [][]float64) (err error) {
		for i, g := 0, m.Network.Graph(); i < len(x) && len(g.Edges) == 1 && len(g.Vertices) == 2 && g.Vertices[1].Activation.Name == spec.Tanh; i++ {
			err = cmp.Or(err, at(g.Edges[0].Weight*x[i][0]+g.Vertices[1].Bias, &y[i][0]))
		}
		return err
	}}.open
}

func TestAKnownCrashHoldsItsRegion(t *testing.T) {
	crashing := func(lo, hi, wrongFrom float64) spec.Factory {
		return tanhWith(func(x float64, y *float64) error {
			if lo < x && x < hi {
				return spec.ErrCrashed
			} else if wrongFrom < x && x < wrongFrom+0.2 {
				*y = 1000
			}
			return nil
		})
	}
	c, never := props.Config{Run: []string{"value/activation/tanh"}}, math.NaN()
	c.Known = check(t, c, crashing(3, 4, never)).Updated(nil)
	c.Seed = 3
	for want, opens := range [][]spec.Factory{{crashing(3, 4, never)}, {crashing(3, 4, -13), crashing(-9, 9, never)}} {
		for _, open := range opens {
			if r := check(t, c, open); r.ExitStatus() != want {
				t.Errorf("with %+v, want status %d, got %v", c.Known[0].Needs, want, r.Findings)
			}
		}
	}
}

// sometimes adds an error to one call in about so many, and returns junk for every batch over the limit.
func sometimes(calls int, off float64, limit int) spec.Factory {
	random := rand.New(rand.NewPCG(1, 2))
	return hooked{eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
		if random.IntN(calls) == 0 {
			y[0][0] += off * max(1, math.Abs(y[0][0]))
		}
		if len(x) > limit {
			y[limit][0] = 12345
		}
		return nil
	}}.open
}

func TestAFlakyEntryExcusesNeitherASteadyBugNorALargerOne(t *testing.T) {
	c := props.Config{Run: []string{"value/exact", "state/batch"}, Cases: 300, ShrinkTime: 200 * time.Millisecond}
	for off, worse := range map[float64]spec.Factory{1e-9: sometimes(3, 1000, math.MaxInt), 1000: sometimes(20, 1000, 32)} {
		c.Known = nil
		first := check(t, c, sometimes(20, off, math.MaxInt))
		if replayed, err := c.Replay(t.Context(), sometimes(20, off, math.MaxInt), first.Findings[0].Case); err != nil || replayed.ExitStatus() != 1 {
			t.Errorf("off by %v: its case does not replay: %v", off, err)
		}
		c.Known = first.Updated(nil)
		if r := check(t, c, worse); r.ExitStatus() != 1 {
			t.Errorf("off by %v: it excuses the other bug: %v", off, r.Findings)
		}
	}
}

func TestAFlakyEntryDoesNotAdoptWhatStrikesItsCase(t *testing.T) {
	c := props.Config{Run: []string{"value/activation/tanh"}, Cases: 100, ShrinkTime: 200 * time.Millisecond}
	tanh := spec.Case{Property: c.Run[0], Flaky: true, Network: spec.Layers{spec.Neuron{Weights: []float64{1}, Activation: spec.Named(spec.Tanh)}.Layer()}, Inputs: [][]float64{{3.15}}}
	for symptom, other := range map[result.Symptom]spec.Factory{result.Crashed: sometimes(10, 1000, math.MaxInt), result.WrongValue: offAt([2]float64{3.1, 3.2})} {
		c.Known = []result.Known{{Case: tanh, Symptom: symptom, Error: 1, Flaky: true}}
		if r := check(t, c, other); r.ExitStatus() != 1 {
			t.Errorf("a flaky %s excuses the other bug: %v", symptom, r.Findings)
		}
	}
}

func TestAFlakyEntryDoesNotExcuseASteadyBugOfState(t *testing.T) {
	c := props.Config{Run: []string{"state/repeat"}, Cases: 100, ShrinkTime: 200 * time.Millisecond}
	c.Known = check(t, c, sometimes(100, 1000, math.MaxInt)).Updated(nil)
	if len(c.Known) != 1 || !c.Known[0].Flaky {
		t.Fatalf("got the entries %+v", c.Known)
	}
	if r := check(t, c, faults.Named("accumulating").Draw(1).Open); r.ExitStatus() != 1 {
		t.Errorf("it excuses the other bug: %v", r.Findings)
	}
	c.Cases = 0 // some of the last cases are so long that it strikes them every time
	if r := check(t, c, sometimes(30, 1000, math.MaxInt)); r.ExitStatus() != 0 {
		t.Errorf("it does not excuse itself: %v", r.Findings)
	}
}

// A bug of state shows between rows, calls and callers alike, and whichever was recorded excuses the others.
func TestAKnownBugOfStateStaysGreenHoweverItShows(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"silent-relu", "accumulating", "prefix-memo"} {
		open := faults.Named(name).Draw(1).Open
		c := props.Config{Run: []string{"value/graph", "state/repeat"}, Cases: 60}
		c.Known = check(t, c, open).Updated(nil)
		for c.Seed = 1; c.Seed <= 2; c.Seed++ {
			c.Run = []string{"state/repeat", "state/batch", "state/concurrent"}[:c.Seed+1] // racing callers are slow
			if r := check(t, c, open); r.ExitStatus() != 0 || len(c.Known) != 1 {
				t.Errorf("%s, seed %d: exit status %d, with %v", name, c.Seed, r.ExitStatus(), r.Findings)
			}
		}
	}
}

func TestNeedsHoldOnEverySeed(t *testing.T) {
	t.Parallel()
	for name, run := range map[string][]string{"cache-key": {"state/interleave"}, "half-hidden": {"value/activation/relu"}} {
		open := faults.Named(name).Draw(1).Open
		for seed := range uint64(4) {
			c := props.Config{Run: run, Seed: seed}
			c.Known = check(t, c, open).Updated(nil)
			c.Seed++
			if r := check(t, c, open); r.ExitStatus() != 0 || len(c.Known) == 0 {
				t.Errorf("%s, seed %d: exit status %d, with %v", name, c.Seed, r.ExitStatus(), r.Findings)
			}
		}
	}
}

// A tiring evaluator answers zeros at every so many loads, and after so many calls to one network.
type tiring struct {
	spec.Evaluator
	loads, everyLoad, afterCalls int
}

type tiringProgram struct {
	spec.Program
	left int
}

func (e *tiring) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	if e.loads++; e.loads%e.everyLoad == 0 {
		return &tiringProgram{p, 0}, err
	}
	return &tiringProgram{p, e.afterCalls}, err
}

func (p *tiringProgram) Eval(ctx context.Context, x, y [][]float64) error {
	err := p.Program.Eval(ctx, x, y)
	if p.left--; p.left < 0 {
		clear(y[0])
	}
	return err
}

func TestAKnownBugOfLoadsDoesNotExcuseOneOfCalls(t *testing.T) {
	open := func(afterCalls int) spec.Factory {
		return func(ctx context.Context) (spec.Evaluator, error) {
			e, err := spec.LayersFunc(spec.Info{Activations: []string{spec.Identity}}, reference.Layers)(ctx)
			return &tiring{Evaluator: e, everyLoad: 64, afterCalls: afterCalls}, err
		}
	}
	c := props.Config{Run: []string{"value/layers", "state/repeat"}, Cases: 400, ShrinkTime: time.Second}
	c.Known = check(t, c, open(math.MaxInt)).Updated(nil)
	for afterCalls, want := range map[int]int{math.MaxInt: 0, 200: 1} {
		if r := check(t, c, open(afterCalls)); r.ExitStatus() != want {
			t.Errorf("tired after %d calls: exit status %d, with %v", afterCalls, r.ExitStatus(), r.Findings)
		}
	}
}

func TestAKnownCrashNowAndThenDoesNotEndAProperty(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		rows := 0
		return spec.LayersFunc(spec.Info{Limits: spec.Limits{Batch: 1}}, func(ls spec.Layers, x []float64) ([]float64, error) {
			if rows++; rows == 12 {
				return nil, spec.ErrCrashed
			}
			return reference.Layers(ls, x)
		})(ctx)
	}
	c := props.Config{Run: []string{"value/layers"}, Cases: 20, ShrinkTime: time.Second}
	c.Known = check(t, c, open).Updated(nil)
	c.Cases = 1000
	if p := check(t, c, open).Properties[0]; p.Status != result.KnownFailure || p.Failures <= 64 || p.Reason != "" {
		t.Errorf("got %+v", p)
	}
}

func TestAKnownClampOfSumsHidesNoBugAtSmallerOnes(t *testing.T) {
	clamping := func(softplusAt float64) spec.Factory {
		return spec.LayersFunc(spec.Info{Activations: []string{spec.Identity, spec.Softplus}}, func(ls spec.Layers, x []float64) (_ []float64, err error) {
			for _, l := range ls {
				a := l.Activation
				if l.Activation = spec.Named(spec.Identity); err == nil {
					x, err = reference.Layers(spec.Layers{l}, x)
				}
				for i, sum := range x {
					if sum = min(max(sum, -65504), 65504); a.Name == spec.Softplus && sum < 1000 {
						sum = min(sum, softplusAt)
					}
					x[i] = a.Apply(sum)
				}
			}
			return x, err
		})
	}
	c := props.Config{Run: []string{"value/activation/softplus"}}
	c.Known = check(t, c, clamping(math.Inf(1))).Updated(nil)
	if c.Seed = 1; check(t, c, clamping(math.Inf(1))).ExitStatus() != 0 || check(t, c, clamping(88)).ExitStatus() != 1 {
		t.Error("want green alone, and red with a second fault")
	}
}

func TestAKnownCaseThatFailsInAnotherWayShowsWhateverItsProperty(t *testing.T) {
	const rare = 0.123456789
	failing := func(err error) spec.Factory {
		return hooked{eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
			if x[0][0] != rare {
				return nil
			}
			y[0][0]++
			return err
		}}.open
	}
	c := props.Config{Run: []string{"value/layers"}, Cases: 2, Known: []result.Known{{
		Symptom: result.WrongValue, Error: 1, Needs: []result.Need{{Feature: "digits"}},
		Case: spec.Case{Property: "verify", Network: spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}, Inputs: [][]float64{{rare}}},
	}}}
	for status, open := range []spec.Factory{failing(nil), failing(spec.ErrFailed)} {
		if r := check(t, c, open); r.ExitStatus() != status {
			t.Errorf("want the status %d, got %v", status, r.Findings)
		}
		prober, err := c.NewProber(t.Context(), open)
		if err != nil {
			t.Fatal(err)
		}
		defer prober.Close()
		if f, _ := prober.Try(t.Context(), nil); (f != nil) != (status == 1) {
			t.Errorf("for the status %d, a fuzzer got %v", status, f)
		}
	}
}

func TestASlowFlakyEntryIsNotTriedForMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := spec.Case{Network: spec.Layers{{Weights: [][]float64{{12345}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}, Inputs: [][]float64{{1}}}
		loads := 0
		slow := hooked{load: func(m spec.Model) error {
			if m.Network.Theta()[0] == 12345 {
				loads++
				time.Sleep(4 * time.Second)
			}
			return nil
		}}
		known := []result.Known{{Name: "slow", Symptom: result.Hung, Flaky: true, Case: c}}
		if r := check(t, props.Config{Run: []string{"value/layers"}, Cases: 1, Known: known}, slow.open); r.ExitStatus() != 0 || loads != 5 {
			t.Errorf("status %d after %d loads", r.ExitStatus(), loads)
		}
	})
}
