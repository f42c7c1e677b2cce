package props_test

import (
	"encoding/json"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestADurationLeavesNoPropertyOut(t *testing.T) {
	crashesOnCycles := hooked{load: func(m spec.Model) error {
		if invalid, ok := errors.AsType[*spec.InvalidError](m.Network.Validate()); ok && invalid.Has(spec.Cycle) {
			panic("a cycle")
		}
		return nil
	}}
	for _, shard := range []result.Shard{{}, {Index: 3, Count: 3}} {
		r := check(t, props.Config{Duration: time.Nanosecond, Shard: shard}, crashesOnCycles.open)
		for _, p := range r.Properties {
			if p.Cases == 0 {
				t.Errorf("shard %v: %s is %s", shard, p.Name, p.Status)
			}
		}
		if r.ExitStatus() != 1 {
			t.Errorf("shard %v: exit status %d", shard, r.ExitStatus())
		}
	}
}

// tabled is an evaluator of sigmoid alone, which rounds each value to a multiple of step and then adds offset.
func tabled(declared, step, offset float64) spec.Factory {
	info := spec.Info{Activations: []string{spec.Sigmoid}, ActivationError: map[string]float64{spec.Sigmoid: declared}}
	return spec.LayersFunc(info, func(ls spec.Layers, x []float64) (y []float64, err error) {
		if _, err = reference.Layers(ls, x); err != nil {
			return nil, err
		}
		for i := range ls {
			x, _ = reference.Layers(ls[i:i+1], x)
			for k := range x {
				x[k] = math.Round(x[k]/step)*step + offset
			}
		}
		return x, nil
	})
}

func TestAnApproximateKernelIsJudgedToTheAccuracyThatItDeclares(t *testing.T) {
	c := props.Config{Cases: 40, Run: []string{"value/layers", "value/activation/sigmoid", "state"}}
	if r := check(t, c, tabled(0.02, 1.0/32, 0)); r.ExitStatus() != 0 || r.Properties[0].Status != result.Pass {
		t.Errorf("exit status %d, with %+v", r.ExitStatus(), r.Properties[0])
	}
	if r := check(t, c, tabled(0.02, 1.0/32, 0.01)); r.ExitStatus() != 1 {
		t.Errorf("a kernel past its declaration: exit status %d", r.ExitStatus())
	}
	if r := check(t, c, tabled(1, 1, 0)); r.ExitStatus() != 2 {
		t.Errorf("a declaration that allows any answer: exit status %d", r.ExitStatus())
	}
}

func TestShardsRecordTheirKnownFailures(t *testing.T) {
	open, c := offAt([2]float64{3.1, 3.2}), props.Config{Run: []string{"value/activation/tanh"}}
	without := check(t, c, open)
	c.Known = without.Updated(nil)
	if with := check(t, c, open); with.KnownDigest == without.KnownDigest || with.KnownDigest != check(t, c, open).KnownDigest {
		t.Errorf("the digests are %q and %q", without.KnownDigest, with.KnownDigest)
	}
}

func TestANilNetworkIsAnError(t *testing.T) {
	ctx, info := t.Context(), spec.Info{Forms: []spec.Form{spec.FormGraph}, Precision: spec.Float64}
	load := func(open spec.Factory, n spec.Network) error {
		e, _ := open(ctx)
		_, err := e.Load(ctx, spec.Model{Form: spec.FormGraph, Network: n})
		return err
	}
	for _, n := range []spec.Network{nil, (*spec.Graph)(nil)} {
		if r, err := (props.Config{}).Replay(ctx, reference.Open, spec.Case{Network: n}); err == nil && r.Incomplete == "" {
			t.Errorf("Replay takes %#v", n)
		}
		for name, err := range map[string]error{
			"Eval":      second(reference.Eval(n, nil)),
			"interval":  second(interval.New(n, interval.Declared(info))),
			"Export":    second(onnx.Export(spec.Model{Network: n}, info)),
			"Admits":    info.Admits(spec.FormGraph, n),
			"Marshal":   second(json.Marshal(spec.Case{Network: n}.Clone())),
			"Verify":    second(props.Config{}.Verify(ctx, reference.Open, props.Model{Network: n})),
			"Known":     second(props.Config{Known: []result.Known{{Case: spec.Case{Network: n}}}}.Check(ctx, reference.Open)),
			"reference": load(reference.Open, n),
			"gonum":     load(gonum.Open, n),
			"GraphFunc": load(spec.GraphFunc(info, reference.Graph), n),
		} {
			if err == nil {
				t.Errorf("%s takes %#v", name, n)
			}
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestAProberThatCanJudgeNothingIsAnError(t *testing.T) {
	if p, err := (props.Config{Run: []string{"value"}}).NewProber(t.Context(), tabled(0.5, 0.5, 0)); err == nil {
		p.Close()
		t.Error("it started")
	}
}

func TestProgressNeverPassesItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := props.Config{Duration: time.Minute, Jobs: 1, Run: []string{"value"}, MaxWidth: 4, MaxDepth: 4}
		c.Progress = func(done, total int, label string) {
			if done > total || total > done+60_000 {
				t.Errorf("%s: %d of %d", label, done, total)
			}
		}
		check(t, c, hooked{load: func(spec.Model) error { time.Sleep(50 * time.Second); return nil }}.open)
	})
}
