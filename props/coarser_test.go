package props_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A boaster declares more precision than it has, and rounds what it is given.
type boaster struct {
	spec.Evaluator
	claim spec.Info
}

type boastingProgram struct {
	spec.Program
	real spec.Precision
}

func boasting(name string, claim spec.Info) spec.Factory {
	return func(ctx context.Context) (spec.Evaluator, error) {
		e, err := correct.Named(name).Open(ctx)
		return boaster{e, claim}, err
	}
}

func (b boaster) Info() spec.Info {
	info := b.Evaluator.Info()
	info.Precision, info.Accumulator, info.Rounding = b.claim.Precision, b.claim.Accumulator, ""
	return info
}

func (b boaster) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	real := b.Evaluator.Info().Precision
	real.RoundNetwork(m.Network)
	p, err := b.Evaluator.Load(ctx, m)
	return boastingProgram{p, real}, err
}

func (p boastingProgram) Eval(ctx context.Context, x, y [][]float64) error {
	x = spec.Case{Inputs: x}.Clone().Inputs
	for _, row := range x {
		for i := range row {
			row[i] = max(min(p.real.Round(row[i]), p.real.Round(0x1p127)), p.real.Round(-0x1p127))
			if p.real == spec.Float16 {
				row[i] = max(min(row[i], 65504), -65504)
			}
		}
	}
	return p.Program.Eval(ctx, x, y)
}

func TestACoarserEvaluatorGetsOneFindingThatNamesItsDeclaration(t *testing.T) {
	t.Parallel()
	single, half := spec.Info{Precision: spec.Float32}, spec.Info{Precision: spec.Float16, Accumulator: "float32"}
	for i, c := range []struct {
		real  string
		claim spec.Info
		fits  string
	}{
		{"forward32", spec.Info{Precision: spec.Float64}, `"precision": "float32", and`},
		{"bfloat16-single-nearest-11", single, `"precision": "bfloat16", "accumulator": "float32", and`},
		{"bfloat16-single-zero-17", single, `"precision": "bfloat16", "accumulator": "float32", "rounding": "zero"`},
		{"tf32-single-nearest-21", single, `"precision": "tf32", "accumulator": "float32", and`},
		{"float16-single-nearest-1", single, `"precision": "float16", "accumulator": "float32", and`},
		{"float16-same-nearest-0", half, `"precision": "float16", "accumulator": "same", and`},
		{"q8.8-each-down-32", spec.Info{Precision: "q8.8"}, `"precision": "q8.8", "rounding"`},
		{"q16.16-once-down-37", spec.Info{Precision: "q16.16"}, `"precision": "q16.16", "rounding"`},
		{"q8.8-once-nearest-33", spec.Info{Precision: "q8.12"}, `"precision": "q8.8", and`},
		{"q8.8-once-nearest-33", single, `"precision": "q8.8", and`},
		{"q16.16-once-down-37", spec.Info{Precision: spec.Float64}, `"precision": "q16.16", "rounding"`},
	} {
		config, open := props.Config{Cases: 12, MaxWidth: 140, Jobs: 2}, boasting(c.real, c.claim)
		if i > 1 { // racing callers take most of the time, whatever the format
			config.Skip = []string{"state/concurrent"}
		}
		r := check(t, config, open)
		if len(r.Findings) != 1 || r.ExitStatus() != 1 || !strings.Contains(strings.Join(r.Findings[0].Hints, " "), c.fits) {
			t.Errorf("%s: got %v", c.real, r.Findings)
			continue
		}
		config.Known, config.Seed, config.Cases = r.Updated(nil), 1, 4
		if r := check(t, config, open); r.ExitStatus() != 0 {
			t.Errorf("%s, as a known failure: got %v", c.real, r.Findings)
		}
	}
}

func TestAKnownCoarserDeclarationDoesNotExcuseOneCoarserStill(t *testing.T) {
	single, config := spec.Info{Precision: spec.Float32}, props.Config{Run: []string{"value/layers"}, Cases: 20}
	config.Known = check(t, config, boasting("tf32-single-nearest-21", single)).Updated(nil)
	if r := check(t, config, boasting("bfloat16-single-nearest-11", single)); r.ExitStatus() != 1 {
		t.Errorf("got %v", r.Findings)
	}
}

func TestABugThatNarrowCasesMissIsNotTakenForLessPrecision(t *testing.T) {
	for _, name := range []string{"zero-weight", "integer-weights"} {
		if f := only(t, check(t, props.Config{Run: []string{"value/graph", "value/layers"}, Cases: 200}, faults.Named(name).Draw(1).Open)); strings.HasPrefix(f.Name, "as-") {
			t.Errorf("%s: got %v", name, f)
		}
	}
}

func TestASecondBugDoesNotMakeAnEvaluatorLookCoarserStill(t *testing.T) {
	info := spec.Info{Activations: []string{spec.Identity, spec.ReLU}}
	open := spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		n := edit.Net{Network: ls.Clone()}
		n.Numbers(edit.Weight, func(w *float64) {
			if *w = spec.Float32.Round(*w); math.Abs(*w) < 1e-6 {
				*w = 0
			}
		})
		return reference.Layers(n.Network.(spec.Layers), x)
	})
	r := check(t, props.Config{Run: []string{"value/layers"}, Cases: 300, Jobs: 1}, open)
	if len(r.Findings) != 2 || r.Findings[0].Name != "as-float32-wrong-value" || r.Findings[1].Name != "tiny-number-wrong-value" {
		t.Errorf("got %v", r.Findings)
	}
}

func TestTheFitBesideASecondBugIsTheOneThatPassesMost(t *testing.T) {
	info := spec.Info{Precision: spec.Float32, Activations: []string{spec.Identity, spec.ReLU, spec.LeakyReLU}}
	open := spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		n := edit.Net{Network: ls.Clone()}
		n.Numbers(edit.Weight, func(w *float64) { *w = spec.BFloat16.Round(*w) })
		n.Replace(func(a spec.Activation) bool { return a.Name == spec.ReLU }, spec.Named(spec.ReLU6))
		return reference.Layers(n.Network.(spec.Layers), x)
	})
	r := check(t, props.Config{Run: []string{"value/layers"}, Cases: 100, Jobs: 1}, open)
	if len(r.Findings) != 2 || r.Findings[0].Name != "as-bfloat16-wrong-value" || r.Findings[1].Name != "relu-wrong-value" {
		t.Fatalf("got %v", r.Findings)
	}
	if theta := r.Findings[0].Case.Network.Theta(); spec.BFloat16.Round(theta[0]) == theta[0] {
		t.Errorf("the case of the precision shows the other bug: %v", r.Findings[0])
	}
}

func TestAFewDecimalDigitsAreNotTakenForFixedPoint(t *testing.T) {
	open := spec.LayersFunc(spec.Info{Precision: spec.Float32}, func(ls spec.Layers, x []float64) ([]float64, error) {
		y, err := reference.Layers(ls, x)
		for i := range y {
			y[i] = math.Round(y[i]*1e4) / 1e4
		}
		return y, err
	})
	r := check(t, props.Config{Run: []string{"value/layers"}, Cases: 40}, open)
	if len(r.Findings) == 0 || strings.HasPrefix(r.Findings[0].Name, "as-q") {
		t.Errorf("got %v", r.Findings)
	}
}

// withTanh declares float64, rounds its outputs to a precision, and lets change see those of a network with tanh.
func withTanh(p spec.Precision, change func(y *float64) error) spec.Factory {
	return hooked{eval: func(_ context.Context, m spec.Model, _, y [][]float64) (err error) {
		hasTanh := slices.Contains((&edit.Net{Network: m.Network}).AppendActivations(nil), spec.Named(spec.Tanh))
		for _, row := range y {
			for i := range row {
				if hasTanh {
					err = change(&row[i])
				}
				row[i] = p.Round(row[i])
			}
		}
		return err
	}}.open
}

func times(factor float64) func(*float64) error {
	return func(y *float64) error { *y *= factor; return nil }
}

func TestBesideACoarserEntryAnotherGoesStaleOrGrows(t *testing.T) {
	for name, old := range map[string]func(*float64) error{"a wrong value": times(1.0002), "an error": func(*float64) error { return spec.ErrFailed }} {
		c := props.Config{Run: []string{"value/activation/sigmoid", "value/activation/tanh"}, Cases: 20, ShrinkTime: 200 * time.Millisecond}
		if c.Known = check(t, c, withTanh(spec.Float32, old)).Updated(nil); len(c.Known) != 2 {
			t.Fatalf("%s: got the entries %+v", name, c.Known)
		}
		if r := check(t, c, withTanh(spec.Float32, old)); r.ExitStatus() != 0 {
			t.Errorf("%s does not excuse itself: %v, %v", name, r.Stale, r.Findings)
		}
		if r := check(t, c, withTanh(spec.Float32, times(1))); len(r.Stale) != 1 {
			t.Errorf("once %s is fixed, %v are stale", name, r.Stale)
		}
		junk := withTanh(spec.Float32, func(y *float64) error { *y = 7; return nil })
		if c.Run = c.Run[:1]; check(t, c, junk).ExitStatus() != 1 {
			t.Errorf("%s excuses junk", name)
		}
		for i := range c.Known { // as a case from a real model, which the coarser arithmetic cannot hold
			c.Known[i].Case.Inputs[0][0] += 1e-12
		}
		if r := check(t, c, junk); !slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return !f.Known }) {
			t.Errorf("%s with many digits excuses junk", name)
		}
	}
}

func TestAnUpdateThatAddsACoarserEntryDropsThoseThatItMakesStale(t *testing.T) {
	c := props.Config{Run: []string{"value/activation/sigmoid", "value/activation/tanh"}, Cases: 20, ShrinkTime: 200 * time.Millisecond, Updating: true}
	c.Known = check(t, c, withTanh(spec.Float64, times(1.0002))).Updated(nil)
	c.Known, c.Updating = check(t, c, withTanh(spec.Float32, times(1))).Updated(c.Known), false
	if r := check(t, c, withTanh(spec.Float32, times(1))); r.ExitStatus() != 0 || len(c.Known) != 1 {
		t.Errorf("%v are stale, of %+v", r.Stale, c.Known)
	}
}

func TestBesideACoarserEntryAFixedBugLeavesNothingBehind(t *testing.T) {
	c := props.Config{Run: []string{"value/activation/sigmoid", "value/activation/tanh"}, Cases: 20, ShrinkTime: 200 * time.Millisecond}
	both, fixed := check(t, c, withTanh(spec.Float32, times(1.0002))).Updated(nil), withTanh(spec.Float32, times(1))
	if len(both) != 2 {
		t.Fatalf("got the entries %+v", both)
	}
	both[1].Symptom, c.Known = result.Hung, both
	if r := check(t, c, fixed); len(r.Stale) != 1 {
		t.Errorf("once a hang is fixed, %v are stale", r.Stale)
	}
	c.Known = both[:1]
	prober, err := c.NewProber(t.Context(), fixed)
	if err != nil {
		t.Fatal(err)
	}
	defer prober.Close()
	if finding, err := prober.Replay(t.Context(), both[1].Case); finding != nil || err != nil {
		t.Errorf("its saved case gives %v, %v", finding, err)
	}
}

func TestAKnownCoarserDeclarationDoesNotExcuseAWrongConversion(t *testing.T) {
	type conversion = func(w float64, fanIn int) float64
	info := spec.Info{Precision: spec.Float32, Activations: []string{spec.Identity, spec.ReLU, spec.Sigmoid}, ActivationError: map[string]float64{spec.Sigmoid: 0.07}}
	converting := func(convert conversion) spec.Factory {
		return spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
			n := edit.Net{Network: ls.Clone()}
			n.Numbers(edit.Weight|edit.Bias, func(w *float64) { *w = convert(*w, len(x)) })
			return reference.Eval(n.Network, x)
		})
	}
	onBits := func(change func(u uint32) uint32) conversion {
		return func(w float64, _ int) float64 {
			return float64(math.Float32frombits(change(math.Float32bits(float32(w)))))
		}
	}
	brain, carryless := onBits(func(u uint32) uint32 { return (u + 0x8000) &^ 0xffff }), onBits(func(u uint32) uint32 { return u&0xff800000 | (u+0x8000)&0x7f0000 })
	inRange := func(w float64) float64 { return min(max(w, -128), 127+255.0/256) }
	for name, c := range map[string]struct{ sound, wrong conversion }{
		"a lost carry":    {brain, carryless},
		"a misplaced bit": {brain, onBits(func(u uint32) uint32 { return u&^0xffff + u&0x8000<<8 })},
		"in wide layers": {brain, func(w float64, fanIn int) float64 {
			if fanIn < 8 {
				return brain(w, fanIn)
			}
			return carryless(w, fanIn)
		}},
		"in fixed point": {func(w float64, _ int) float64 { return math.Round(256*inRange(w)) / 256 }, func(w float64, _ int) float64 {
			whole := math.Floor(inRange(w))
			return whole + math.Mod(math.Round(256*(inRange(w)-whole)), 256)/256
		}},
	} {
		config := props.Config{Run: []string{"value/layers"}, Cases: 30, ShrinkTime: 200 * time.Millisecond, FailFast: true}
		if config.Known = check(t, config, converting(c.sound)).Updated(nil); len(config.Known) != 1 || !strings.HasPrefix(config.Known[0].Name, "as-") {
			t.Fatalf("%s: got the entries %+v", name, config.Known)
		}
		if r := check(t, config, converting(c.sound)); r.ExitStatus() != 0 {
			t.Errorf("%s: it does not excuse itself: %v", name, r.Findings)
		}
		if r := check(t, config, converting(c.wrong)); r.ExitStatus() != 1 {
			t.Errorf("%s is excused", name)
		}
	}
}
