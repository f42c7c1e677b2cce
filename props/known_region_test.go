package props_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// quadratic takes a minute to load 1,000 weights, and never loads a network for which stuck holds.
func quadratic(stuck func(spec.Network) bool) spec.Factory {
	return hooked{load: func(m spec.Model) error {
		_, weights := edit.Size(m.Network)
		if stuck(m.Network) {
			weights = math.MaxInt32
		}
		time.Sleep(time.Duration(min(math.Pow(float64(weights)/1000, 2), 2) * float64(time.Minute)))
		return nil
	}}.open
}

func TestAKnownSlowLoadExcusesOnlyLargeNetworks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(time.Hour) // for the loads that were given up
		slow := quadratic(func(spec.Network) bool { return false })
		c := props.Config{Run: []string{"value/large"}, Cases: 60, Jobs: 1}
		r := check(t, c, slow)
		if f := only(t, r); f.Symptom != result.Hung || len(f.Needs) != 1 || f.Needs[0].Feature != "weights" || *f.Needs[0].From > 1000 {
			t.Fatalf("got %v", f)
		}
		for _, flaky := range []bool{false, true} {
			c.Known = r.Updated(nil)
			c.Known[0].Flaky, c.Run, c.Seed = flaky, []string{"value/large"}, 7
			if r := check(t, c, slow); r.ExitStatus() != 0 || only(t, r).Cases == 0 {
				t.Errorf("flaky %v: another seed gives the status %d, with %v", flaky, r.ExitStatus(), r.Findings)
			}
			c.Run = []string{"value/layers"}
			if r := check(t, c, quadratic(func(n spec.Network) bool { return n.Depth() == 3 })); r.ExitStatus() != 1 {
				t.Errorf("flaky %v: a hang on small networks gives the status %d", flaky, r.ExitStatus())
			}
		}
	})
}

func TestAnActivationKeepsItsRegionBesideAKnownFailureOfLargeNumbers(t *testing.T) {
	info := spec.Info{Activations: []string{spec.Identity, spec.SELU}}
	open := spec.GradientFunc(info, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
		theta, inputs, err := referenceGradient(ls, x, cotangent)
		for k, l := range ls {
			if y, _ := reference.Layers(ls[:k+1], x); l.Activation.Name == spec.SELU && len(y) > 0 && slices.Max(y) > 90 {
				theta[0] = math.NaN()
			}
		}
		return theta, inputs, err
	})
	known := result.Known{
		Symptom: result.WrongGradient, Error: 1, Needs: []result.Need{{Feature: "large-number", From: new(32.0)}, {Feature: "gradient"}},
		Case: spec.Case{Network: spec.Layers{edit.PassThrough(1, spec.Named(spec.SELU))}, Inputs: [][]float64{{100}}, Cotangents: [][]float64{{1}}},
	}
	r := check(t, props.Config{Run: []string{"gradient/layers"}, Cases: 200, Known: []result.Known{known}}, open)
	fresh := slices.DeleteFunc(r.Findings, func(f result.Finding) bool { return f.Known })
	if len(fresh) != 1 {
		t.Fatalf("got %v", fresh)
	}
	if need := fresh[0].Needs[0]; need.Feature != spec.SELU || need.From == nil || *need.From < 50 || *need.From > 86 {
		t.Errorf("got %v", fresh[0].Needs)
	}
}

// perturbed changes each sum of a layer, and has the sigmoid of the negated sum if flipped.
func perturbed(change func(sum float64) float64, flipped bool) spec.Factory {
	info := spec.Info{Activations: []string{spec.Identity, spec.Sigmoid, spec.Tanh}}
	if change(0) == 0 { // then step is the one activation that hides the change
		info.Activations = append(info.Activations, spec.Step)
	}
	return spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		if _, err := reference.Layers(ls, x); err != nil {
			return nil, err
		}
		for _, l := range ls {
			x, _ = reference.Layers(spec.Layers{{Weights: l.Weights, Biases: l.Biases, Activation: spec.Named(spec.Identity)}}, x)
			for i, sum := range x {
				if flipped && l.Activation.Name == spec.Sigmoid {
					sum = -sum
				}
				x[i] = l.Activation.Apply(change(sum))
			}
		}
		return x, nil
	})
}

func TestASlightErrorInEveryCaseExcusesItselfAndNoGrossOne(t *testing.T) {
	for name, change := range map[string]func(float64) float64{
		"added":  func(sum float64) float64 { return sum + 1e-6 },
		"scaled": func(sum float64) float64 { return sum * (1 + 1e-6) },
	} {
		c := props.Config{Run: []string{"value"}, Cases: 12, MaxWidth: 40, MaxDepth: 8}
		if r := check(t, c, perturbed(change, true)); len(r.Findings) != 2 {
			t.Errorf("%s: two bugs give %v", name, r.Findings)
		}
		c.Known = check(t, c, perturbed(change, false)).Updated(nil)
		for c.Seed = range uint64(2) {
			if r := check(t, c, perturbed(change, false)); r.ExitStatus() != 0 || len(r.Findings) != 1 {
				t.Errorf("%s, seed %d: the known bug gives the status %d, with %v", name, c.Seed, r.ExitStatus(), r.Findings)
			}
		}
		if r := check(t, c, perturbed(change, true)); r.ExitStatus() != 1 {
			t.Errorf("%s: a flipped sigmoid gives the status %d", name, r.ExitStatus())
		}
	}
}

// overLimit gets one row of a batch of over 32 wrong, at one call in about so many.
func overLimit(calls, row int) spec.Factory {
	random := rand.New(rand.NewPCG(1, 2))
	return hooked{eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
		if len(x) > max(32, row) && random.IntN(calls) == 0 {
			y[row][0] = 12345
		}
		return nil
	}}.open
}

func TestAnEntryOfAnotherProcessorHidesNoBugOfThisOne(t *testing.T) {
	t.Parallel()
	c := props.Config{Run: []string{"state/batch", "state/repeat"}, Cases: 200, Jobs: 1, ShrinkTime: time.Second}
	c.Known = check(t, c, overLimit(1, 32)).Updated(nil)
	c.Known[0].Flaky = true
	for name, test := range map[string]struct {
		open   spec.Factory
		status int
	}{
		"no bug":                        {reference.Open, 0},
		"its own bug":                   {overLimit(1, 32), 0},
		"its own bug, now and then":     {overLimit(4, 32), 0},
		"its like, but not in its case": {overLimit(4, 40), 0},
		"a steady bug in its region":    {overLimit(1, 40), 1},
		"a flaky bug elsewhere":         {sometimes(20, 1000, math.MaxInt), 1},
		"a bug of state":                {faults.Named("accumulating").Draw(1).Open, 1},
	} {
		if r := check(t, c, test.open); r.ExitStatus() != test.status {
			t.Errorf("%s: exit status %d, with %v", name, r.ExitStatus(), r.Findings)
		}
	}
}

func TestAnEntryOfABugInSomeProcessesIsNotStale(t *testing.T) {
	c := props.Config{Run: []string{"state/batch"}, Cases: 60, Jobs: 1, ShrinkTime: time.Second}
	c.Known = check(t, c, overLimit(1, 32)).Updated(nil)
	opened := 0
	r := check(t, c, func(ctx context.Context) (spec.Evaluator, error) {
		if opened++; opened%6 == 0 {
			return overLimit(1, 32)(ctx)
		}
		return reference.Open(ctx)
	})
	if r.ExitStatus() != 0 {
		t.Errorf("got the stale entries %v, and %v", r.Stale, r.Findings)
	}
}

// pastEighthLayer has a bug in each layer after the 8th, and perhaps one in every layer.
func pastEighthLayer(late, every func(*spec.Layer)) spec.Factory {
	info := spec.Info{Activations: []string{spec.Identity, spec.ReLU, spec.LeakyReLU, spec.Tanh}, Limits: spec.Limits{Depth: 16}}
	return spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		ls = ls.Clone().(spec.Layers)
		for i := range ls {
			if every(&ls[i]); i >= 8 {
				late(&ls[i])
			}
		}
		return reference.Layers(ls, x)
	})
}

func TestABugOfLateLayersKeepsItsDepthBesideWhatOnlyThoseLayersHave(t *testing.T) {
	t.Parallel()
	for name, bug := range map[string]func(*spec.Layer){
		"no activation": func(l *spec.Layer) { l.Activation = spec.Named(spec.Identity) },
		"no alpha":      func(l *spec.Layer) { l.Activation.Alpha = 0 },
		"one row":       func(l *spec.Layer) { l.Weights[len(l.Weights)-1] = l.Weights[0] },
	} {
		c, right := props.Config{Run: []string{"value/layers", "value/large"}, Cases: 150}, func(*spec.Layer) {}
		c.Known = check(t, c, pastEighthLayer(bug, right)).Updated(nil)
		for _, known := range c.Known {
			if !slices.ContainsFunc(known.Needs, func(n result.Need) bool { return n.Feature == "depth" && *n.From == 9 }) {
				t.Errorf("%s: the needs are %+v", name, known.Needs)
			}
		}
		c.Seed = 1
		for status, every := range []func(*spec.Layer){right, bug} {
			if r := check(t, c, pastEighthLayer(bug, every)); r.ExitStatus() != status {
				t.Errorf("%s: want the status %d, got %v", name, status, r.Findings)
			}
		}
	}
}

func TestASlightBugIsNeverRecordedWithAnyError(t *testing.T) {
	t.Parallel()
	info := spec.Info{Activations: []string{spec.Sigmoid}, Limits: spec.Limits{Width: 64, Depth: 8}}
	open := spec.LayersFunc(info, func(ls spec.Layers, x []float64) (_ []float64, err error) {
		for _, l := range ls {
			if x, err = reference.Layers(spec.Layers{{Weights: l.Weights, Biases: l.Biases, Activation: spec.Named(spec.Identity)}}, x); err != nil {
				return nil, err
			}
			for i := range x {
				x[i] = 1 / (1 + math.Pow(2.718281828, -x[i]))
			}
		}
		return x, nil
	})
	for seed := range uint64(3) {
		known := check(t, props.Config{Run: []string{"value/activation"}, Seed: seed}, open).Updated(nil)
		if len(known) == 0 || slices.ContainsFunc(known, func(k result.Known) bool { return k.Error > 1e-6 }) {
			t.Errorf("seed %d: got %+v", seed, known)
		}
	}
}

func TestAKnownBugOfSomeOpsetsExcusesNoOthers(t *testing.T) {
	failingAt := func(opsets ...int) spec.Factory {
		return hooked{info: &onnxInfo, load: func(m spec.Model) error {
			if slices.Contains(opsets, m.Encoding.Opset) {
				return spec.ErrFailed
			}
			return nil
		}}.open
	}
	c := props.Config{Run: []string{"value/layers"}, Cases: 200}
	first := check(t, c, failingAt(13, 15))
	if f := only(t, first); len(f.Needs) != 1 || f.Needs[0].Text != "an opset from 13 to 15" {
		t.Errorf("%v", f)
	}
	c.Known, c.Seed = first.Updated(nil), 1
	if r := check(t, c, failingAt(13, 15)); r.ExitStatus() != 0 {
		t.Errorf("it does not excuse itself: %v", r.Findings)
	}
	if r := check(t, c, failingAt(13, 15, 19)); r.ExitStatus() != 1 || r.Findings[0].Needs[0].Text != "opset 19" && r.Findings[1].Needs[0].Text != "opset 19" {
		t.Errorf("it excuses the other bug: %v", r.Findings)
	}
	c.Known[0].Needs[0].From, c.Known[0].Needs[0].To = nil, nil
	if r := check(t, c, failingAt(13, 15, 19)); r.ExitStatus() != 0 {
		t.Errorf("an entry without a range excuses less than it did: %v", r.Findings)
	}
}
