package props_test

import (
	"math"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

func withWeights(change func(float64) float64) spec.Factory {
	return spec.LayersFunc(spec.Info{Activations: []string{spec.Identity, spec.ReLU}}, func(ls spec.Layers, x []float64) ([]float64, error) {
		n := edit.Net{Network: ls.Clone()}
		n.Numbers(edit.Weight, func(w *float64) { *w = change(*w) })
		return reference.Layers(n.Network.(spec.Layers), x)
	})
}

func TestAKnownSizeOfNumberExcusesNothingOutsideItsRange(t *testing.T) {
	pruned := func(below float64) spec.Factory {
		return withWeights(func(w float64) float64 {
			if math.Abs(w) < below {
				return 0
			}
			return w
		})
	}
	clipped := func(at float64) spec.Factory {
		return withWeights(func(w float64) float64 { return max(-at, min(w, at)) })
	}
	for name, c := range map[string]struct{ old, worse spec.Factory }{"tiny": {pruned(1e-4), pruned(1e-2)}, "large": {clipped(4000), clipped(30)}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := props.Config{Run: []string{"value/layers"}, Cases: 1500}
			if config.Known = check(t, config, c.old).Updated(nil); len(config.Known) != 1 {
				t.Fatalf("got %v", config.Known)
			}
			config.Seed = 1
			if r := check(t, config, c.old); r.ExitStatus() != 0 {
				t.Errorf("the same bug: %v", r.Findings)
			}
			if r := check(t, config, c.worse); r.ExitStatus() != 1 {
				t.Error("the worse bug is excused")
			}
			config.Known[0].Error, config.Cases = 0, 200
			if r := check(t, config, c.worse); r.ExitStatus() != 0 || !r.Findings[0].Broad {
				t.Errorf("an entry of the first release must excuse what it did, and be called broad: %v", r.Findings)
			}
			config.Updating = true
			config.Known, config.Updating = check(t, config, c.old).Updated(config.Known), false
			if r := check(t, config, c.worse); r.ExitStatus() != 1 {
				t.Error("the worse bug is excused after an update")
			}
		})
	}
}

func TestResultsThatAreFlushedAreOneFindingWhichExcusesNoOther(t *testing.T) {
	t.Parallel()
	flushing := func(below, tanhError float64) spec.Factory {
		return spec.LayersFunc(spec.Info{Activations: []string{spec.Identity, spec.LeakyReLU, spec.Tanh}}, func(ls spec.Layers, x []float64) (_ []float64, err error) {
			for i := 0; i < len(ls) && err == nil; i++ {
				x, err = reference.Layers(ls[i:i+1], x)
				for j := range x {
					if math.Abs(x[j]) < below {
						x[j] = 0
					} else if ls[i].Activation.Name == spec.Tanh {
						x[j] *= 1 + tanhError
					}
				}
			}
			return x, err
		})
	}
	config := props.Config{Run: []string{"value/layers", "value/activation"}, Cases: 400}
	r := check(t, config, flushing(1e-4, 0))
	if f := only(t, r); f.Needs[0].Text != "a product, sum or value whose size is roughly below 0.0002" {
		t.Fatalf("got %v", f)
	}
	config.Known, config.Seed = r.Updated(nil), 1
	if r := check(t, config, flushing(1e-4, 0)); r.ExitStatus() != 0 {
		t.Errorf("the same bug: %v", r.Findings)
	}
	config.FailFast = true
	for name, open := range map[string]spec.Factory{"a higher threshold": flushing(1e-2, 0), "a slight error elsewhere": flushing(1e-4, 1e-6)} {
		if check(t, config, open).ExitStatus() != 1 {
			t.Errorf("%s is excused", name)
		}
	}
}
