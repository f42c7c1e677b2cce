package props_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// A hole of 0.005 in any activation is swept, shrunk to one neuron, and located.
func TestAHoleInEachActivationIsFound(t *testing.T) {
	const from, to = -0.615, -0.61
	for _, name := range spec.AllActivationNames() {
		open := spec.LayersFunc(spec.Info{Activations: spec.AllActivationNames()}, func(ls spec.Layers, x []float64) ([]float64, error) {
			ls = ls.Clone().(spec.Layers)
			for i, l := range ls {
				ls[i].Activation.Custom = &spec.Custom{Func: func(x float64) float64 {
					if l.Activation.Name == name && from <= x && x <= to {
						return l.Activation.Apply(x) + 1e-6
					}
					return l.Activation.Apply(x)
				}}
			}
			return reference.Layers(ls, x)
		})
		f := only(t, check(t, props.Config{Run: []string{"value/activation/" + name}}, open))
		need, widths := f.Needs[0], f.Case.Network.(spec.Layers).Widths()
		if need.Feature != name || need.From == nil || need.To == nil || *need.From < from-0.01 || *need.To > to+0.01 || !slices.Equal(widths, []int{1, 1}) || !strings.HasPrefix(f.Rule, name+"(x) = ") {
			t.Errorf("%s: got\n%v", name, f)
		}
	}
}

func TestLaterActivationsAreOnlyReportedIfDeclaredOrAskedFor(t *testing.T) {
	open := spec.LayersFunc(spec.Info{}, reference.Layers)
	for pattern, want := range map[string]int{"value/activation": 12, "value/activation/*lu": 5, "value/activation/hard_*": 3} {
		if r := check(t, props.Config{Run: []string{pattern}, Cases: 1}, open); len(r.Properties) != want {
			t.Errorf("%s: got %d properties, want %d", pattern, len(r.Properties), want)
		}
	}
}

func TestAWideLayerTakesACurveToWhereItBendsInFixedPoint(t *testing.T) {
	info := spec.Info{Precision: "q1.15", Activations: []string{spec.Identity, spec.ReLU, spec.Tanh}}
	lostInTail := spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		y, err := reference.Layers(ls, x)
		for i := len(y) / 8 * 8; i < len(y) && len(y) > 32 && ls[len(ls)-1].Activation.Name == spec.Tanh; i++ {
			y[i] = math.Atanh(y[i])
		}
		return y, err
	})
	if r := check(t, props.Config{Run: []string{"value/large"}, FailFast: true, ShrinkTime: time.Millisecond}, lostInTail); r.ExitStatus() != 1 {
		t.Errorf("status %d", r.ExitStatus())
	}
}
