package props_test

import (
	"context"
	"fmt"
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

func TestLargeCasesTakeACurveToWhereItBendsInFixedPoint(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]func(row, output, outputs int) bool{
		"in a wide layer's tail": func(_, output, outputs int) bool { return outputs > 32 && output >= outputs/8*8 },
		"in a batch's late rows": func(row, _, outputs int) bool { return row >= 64 && outputs >= 8 },
	} {
		e := hooked{eval: func(_ context.Context, m spec.Model, _, y [][]float64) error {
			for r, row := range y {
				for i := range row {
					if ls := m.Network.(spec.Layers); ls[len(ls)-1].Activation.Name == spec.Tanh && lost(r, i, len(row)) {
						row[i] = math.Atanh(row[i])
					}
				}
			}
			return nil
		}}
		e.info = &spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: "q1.15", Activations: []string{spec.Identity, spec.ReLU, spec.Tanh}}
		if r := check(t, props.Config{Run: []string{"value/large"}, FailFast: true, ShrinkTime: time.Millisecond}, e.open); !strings.Contains(fmt.Sprint(r.Findings), "tanh") {
			t.Errorf("%s: got %v", name, r.Findings)
		}
	}
}
