package props_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// wrongIf is the reference, but for the first output of the last row of the calls that pass the test.
func wrongIf(test func(n spec.Network, x [][]float64) bool) spec.Factory {
	return hooked{eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
		if test(m.Network, x) {
			y[len(y)-1][0] = -77.25
		}
		return nil
	}}.open
}

func anyLayer(test func(l spec.Layer, batch int) bool) spec.Factory {
	return wrongIf(func(n spec.Network, x [][]float64) bool {
		ls, _ := n.(spec.Layers)
		return slices.ContainsFunc(ls, func(l spec.Layer) bool { return test(l, len(x)) })
	})
}

func TestABugFailsThePropertiesNearestToItsCause(t *testing.T) {
	c := props.Config{Run: []string{"value/activation/relu", "value/activation/tanh", "value/layers", "state/batch"}}
	r := check(t, c, wrongIf(func(_ spec.Network, x [][]float64) bool { return len(x) > 32 }))
	if f := only(t, r); !slices.Equal(f.Properties, []string{"state/batch"}) {
		t.Errorf("the bug fails %v", f.Properties)
	}
	for _, p := range r.Properties[:2] {
		if p.Status != result.Pass || p.SetAside == 0 || p.Failures != 0 || p.Outputs.Judged == 0 {
			t.Errorf("got %+v", p)
		}
	}
	c.Run = c.Run[:2]
	if r := check(t, c, wrongIf(func(_ spec.Network, x [][]float64) bool { return len(x) > 32 })); r.ExitStatus() != 1 || len(only(t, r).Properties) != 1 {
		t.Errorf("without a near property, the status is %d, with %v", r.ExitStatus(), r.Findings)
	}
}

func TestACaseThatIsSetAsideIsStillJudged(t *testing.T) {
	r := check(t, props.Config{Run: []string{"value/activation/tanh", "state/batch"}}, wrongIf(func(n spec.Network, x [][]float64) bool {
		last := x[len(x)-1]
		return len(x) > 1 || len(n.Graph().Edges) == 1 && len(last) == 1 && 7 < last[0] && last[0] < 7.1
	}))
	if len(r.Findings) != 2 {
		t.Errorf("got %v", r.Findings)
	}
}

func TestNeedsNameTheCauseAndNotTheShapeOfTheSmallestCase(t *testing.T) {
	t.Parallel()
	weights := func(l spec.Layer) int { return len(l.Weights) * len(l.Weights[0]) }
	for want, open := range map[string]spec.Factory{
		"layer-weights": anyLayer(func(l spec.Layer, _ int) bool { return weights(l) > 200 }),
		"weights":       wrongIf(func(n spec.Network, _ [][]float64) bool { return len(n.Graph().Edges) > 200 }),
		"work":          anyLayer(func(l spec.Layer, batch int) bool { return batch*weights(l) > 2000 }),
		"fan-in width": anyLayer(func(l spec.Layer, _ int) bool {
			return len(l.Weights)%8 == 1 && len(l.Weights[0])%8 == 1 && min(len(l.Weights), len(l.Weights[0])) > 1
		}),
	} {
		t.Run(want, func(t *testing.T) {
			f := only(t, check(t, props.Config{Run: []string{"value/layers", "value/large"}, MaxWidth: 200, MaxDepth: 8, Cases: 400}, open))
			var got []string
			for _, need := range f.Needs {
				got = append(got, need.Feature)
			}
			if strings.Join(slices.DeleteFunc(got, func(name string) bool { return name == "layers" }), " ") != want {
				t.Errorf("got\n%v", f)
			}
		})
	}
}

func TestASizeGetsNoUpperLimitFromCasesThatLostTheirShape(t *testing.T) {
	f := only(t, check(t, props.Config{Run: []string{"value/layers"}, Cases: 400}, faults.Named("packed-once").Draw(1).Open))
	if len(f.Needs) != 2 || f.Needs[0].Feature != "same-shape" || f.Needs[1].Text != "a fan-in of 4 or more" {
		t.Errorf("got\n%v", f)
	}
}

func TestRoundingAloneIsOneFindingThatSaysSo(t *testing.T) {
	r := check(t, props.Config{Run: []string{"value"}, Cases: 200}, spec.LayersFunc(spec.Info{}, func(ls spec.Layers, x []float64) ([]float64, error) {
		for _, l := range ls {
			y, err := reference.Layers(spec.Layers{l}, x)
			if x = y; err != nil {
				return nil, err
			}
			spec.Float32.RoundRows([][]float64{x})
		}
		return x, nil
	}))
	if f := only(t, r); !strings.Contains(fmt.Sprint(f.Hints), "less precise than it declares") {
		t.Errorf("got\n%v", f)
	}
}

func TestAMissingCheckIsOneFindingHoweverItEnds(t *testing.T) {
	unchecked := func(onLong error) spec.Factory {
		return spec.LayersFunc(spec.Info{}, func(ls spec.Layers, x []float64) ([]float64, error) {
			if d, _ := ls.Dims(); len(x) > d && onLong != nil {
				return nil, onLong
			} else if len(x) != d {
				x = make([]float64, d)
			}
			return reference.Layers(ls, x)
		})
	}
	c := props.Config{Run: []string{"reject/input"}}
	r := check(t, c, unchecked(spec.ErrFailed))
	if f := only(t, r); len(f.Also) != 1 {
		t.Errorf("got\n%v", f)
	}
	c.Known, c.Seed = r.Updated(nil), 5
	if same, worse := check(t, c, unchecked(spec.ErrFailed)), check(t, c, unchecked(spec.ErrCrashed)); same.ExitStatus() != 0 || worse.ExitStatus() != 1 {
		t.Errorf("once known, it gives status %d, and with a new symptom %d", same.ExitStatus(), worse.ExitStatus())
	}
}

func TestASlopeThatIsMorePreciseThanDeclaredIsRight(t *testing.T) {
	info := spec.Info{Precision: spec.Float32, Activations: []string{spec.LeakyReLU}, Alphas: map[string][]float64{spec.LeakyReLU: {0.01}}}
	r := check(t, props.Config{Run: []string{"value/activation"}}, spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		ls = ls.Clone().(spec.Layers)
		for i := range ls {
			ls[i].Activation.Alpha = math.Round(100*ls[i].Activation.Alpha) / 100
		}
		return reference.Layers(ls, x)
	}))
	if r.ExitStatus() != 0 {
		t.Errorf("got %v", r.Findings)
	}
}

func TestAPropertyWithABugOfItsOwnIsNotBlamedForAnother(t *testing.T) {
	open := faults.Combine(faults.Named("sourceless").Draw(1), faults.Named("self-loop").Draw(1))
	for _, f := range check(t, props.Config{Run: []string{"value/graph", "reject/cycle"}, Cases: 200}, open).Findings {
		if len(f.Properties) != 1 {
			t.Errorf("%s fails %v", f.Name, f.Properties)
		}
	}
}

func TestOneBugIsOneFindingThatNeedsItsCause(t *testing.T) {
	for _, c := range []struct {
		fault, need string
		seed        uint64
		config      props.Config
	}{
		{"short-product", "large-product", 1, props.Config{Run: []string{"value/graph", "value/exact"}, Cases: 400}},
		{"clipped-adjoint", "large-gradient", 1, props.Config{Run: []string{"gradient/layers"}, Cases: 200}},
		{"tf32-as-half", "as-float16", 1, props.Config{Run: []string{"value/layers"}, Cases: 300}},
		{"half-weights-as-brain", "digits", 1, props.Config{Run: []string{"value/layers"}, Cases: 300}},
		{"brain-tail", "fan-in", 2, props.Config{Run: []string{"value/large"}, MaxWidth: 130, MaxDepth: 3}},
	} {
		t.Run(c.fault, func(t *testing.T) {
			if f := only(t, check(t, c.config, faults.Named(c.fault).Draw(c.seed).Open)); f.Needs[0].Feature != c.need || f.Needs[0].To != nil && c.need == "fan-in" {
				t.Errorf("got\n%v", f)
			}
		})
	}
}
