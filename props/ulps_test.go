package props_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// roundedSoftplus adds 1 and e^x in float32, which is within the allowance, but loses the lower tail.
func roundedSoftplus(form spec.Form, promise map[string]float64) spec.Factory {
	info := spec.Info{Precision: spec.Float32, Forms: []spec.Form{form}, Activations: []string{spec.Softplus, spec.Tanh}, ActivationULPs: promise}
	return spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		ls = ls.Clone().(spec.Layers)
		for i, l := range ls {
			if l.Activation.Name == spec.Softplus {
				ls[i].Activation.Custom = &spec.Custom{Func: func(x float64) float64 {
					return max(x, 0) + math.Log(spec.Float32.Round(1+math.Exp(-math.Abs(x))))
				}}
			}
		}
		return reference.Layers(ls, x)
	})
}

func TestAPromiseOfULPsHoldsInTheTails(t *testing.T) {
	c := props.Config{Run: []string{"value/activation", "value/layers"}, Cases: 64}
	for _, form := range []spec.Form{spec.FormLayers, spec.FormMLP} {
		r := check(t, c, roundedSoftplus(form, map[string]float64{spec.Tanh: 0.5}))
		ulps := func(name string) float64 {
			return r.Coverage.Curves[slices.IndexFunc(r.Coverage.Curves, func(c result.Curve) bool { return c.Activation == name })].ULPs
		}
		if r.ExitStatus() != 0 || ulps(spec.Softplus) < 1e6 || ulps(spec.Tanh) > 0.5 || ulps(spec.Tanh) < 0.4 {
			t.Errorf("%s: status %d, with softplus off by %v ulps and tanh by %v", form, r.ExitStatus(), ulps(spec.Softplus), ulps(spec.Tanh))
		}
		open := roundedSoftplus(form, map[string]float64{spec.Softplus: 4})
		f := only(t, check(t, c, open))
		if again, err := c.Replay(t.Context(), open, f.Case); err != nil || again.ExitStatus() != 1 || !slices.Equal(f.Properties, []string{"value/activation/softplus"}) || len(f.Needs) != 1 {
			t.Errorf("%s: %v, or it does not replay, or needs more than softplus, or fails other properties:\n%v", form, err, f)
		}
	}
}

func TestCorrectlyRoundedActivationsKeepTheTightestPromise(t *testing.T) {
	for _, precision := range []spec.Precision{spec.Float32, spec.Float64} {
		info := spec.Info{Precision: precision, Activations: spec.AllActivationNames(), ActivationULPs: map[string]float64{}}
		for _, name := range info.Activations {
			info.ActivationULPs[name] = 0.5
		}
		if r := check(t, props.Config{Run: []string{"value/activation"}}, spec.LayersFunc(info, reference.Layers)); r.ExitStatus() != 0 {
			t.Errorf("%s: %v", precision, r.Findings)
		}
	}
}

func TestAPromiseHoldsInWideLayersToo(t *testing.T) {
	info := spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float32, Activations: []string{spec.Identity, spec.Softplus}}
	flushing := hooked{info: &info, eval: func(_ context.Context, _ spec.Model, _, y [][]float64) error {
		for i := range len(y[0]) / 8 * 8 {
			if y[0][i] < 1e-8 {
				y[0][i] = 0
			}
		}
		return nil
	}}
	c := props.Config{Run: []string{"value/activation/softplus"}}
	if r := check(t, c, flushing.open); r.ExitStatus() != 0 || r.Coverage.Curves[0].ULPs < 1000 {
		t.Errorf("without a promise, got %v and %v ulps", r.Findings, r.Coverage.Curves[0].ULPs)
	}
	if info.ActivationULPs = map[string]float64{spec.Softplus: 4}; !finds(t, c, flushing.open) {
		t.Error("the promise was not checked")
	}
}
