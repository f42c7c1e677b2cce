package build_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/testbed/cases"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// building runs a test with the builder of some declaration, seed and form.
func building(t *testing.T, forms func(spec.Info) []spec.Form, test func(*rapid.T, *build.Builder) error) {
	rapid.Check(t, func(t *rapid.T) {
		info := cases.Declaration().Draw(t, "declaration")
		if len(forms(info)) == 0 {
			t.Skip("no form fits")
		}
		source := choice.Seeded(rapid.Uint64().Draw(t, "seed"), "", 0)
		if err := build.Until(source, info, forms(info), func(b *build.Builder) error { return test(t, b) }); err != nil {
			t.Skip(err)
		}
	})
}

func anyForm(info spec.Info) []spec.Form { return info.Forms }

func plan(b *build.Builder, s build.Sample) (*trial.Plan, error) {
	return cases.Rules(b.Info).Plan(spec.Case{Network: s.Network, Inputs: s.Rows, Form: b.Form})
}

func TestNetworksAreValidAndRepresentable(t *testing.T) {
	building(t, anyForm, func(t *rapid.T, b *build.Builder) error {
		s := b.Mixed(b.Any)
		if rapid.Bool().Draw(t, "large") {
			s = b.Large(build.Schedule(b.Info), rapid.IntRange(0, 5000).Draw(t, "entry"))
		}
		d, _ := s.Network.Dims()
		if err := s.Network.Validate(); err != nil || len(s.Rows[0]) != d {
			t.Fatalf("%v; a row has %d numbers for %d inputs", err, len(s.Rows[0]), d)
		}
		if b.Info.Precision.RoundNetwork(s.Network) || b.Info.Precision.RoundRows(s.Rows) {
			t.Fatalf("a number is not a %s", b.Info.Precision)
		}
		_, err := plan(b, s)
		return err
	})
}

func TestSteeredNetworksAreExact(t *testing.T) {
	building(t, anyForm, func(t *rapid.T, b *build.Builder) error {
		if !b.UseExact() {
			return build.ErrUnsuitable
		}
		f := b.Any()
		rows := b.Steer(f, 1)
		p, err := plan(b, build.Sample{Network: f.Network(b.Form), Rows: rows})
		if err == nil && p.Final().Want[0][0].Radius != 0 {
			t.Fatalf("the interval is %v", p.Final().Want[0][0])
		}
		return err
	})
}

func TestAnInvalidNetworkHasOnlyItsReason(t *testing.T) {
	building(t, build.GraphForms, func(t *rapid.T, b *build.Builder) error {
		reason := choice.Pick(b.Source, spec.Reasons()...)
		if !slices.Contains(build.InvalidForms(b.Info, reason), b.Form) {
			return build.ErrUnsuitable
		}
		s, err := b.Invalid(reason)
		if err != nil {
			return err
		}
		p, err := plan(b, s)
		if err == nil && p.Kinds&trial.Invalid != trial.KindOf(reason) {
			t.Fatalf("asked for %s, got %v", reason, s.Network.Validate())
		}
		return err
	})
}

func TestReorderingKeepsTheFunction(t *testing.T) {
	building(t, build.GraphForms, func(t *rapid.T, b *build.Builder) error {
		s := b.Mixed(b.Graph)
		g := s.Network.Graph()
		want, _ := reference.Graph(g, s.Rows[0])
		for _, order := range append(build.Orders(g, 24), b.Order(g)) {
			got, err := reference.Graph(b.Renamed(edit.Reordered(g, order)), s.Rows[0])
			if err != nil || !cmp.Equal(got, want, cmpopts.EquateNaNs()) {
				t.Fatalf("in the order %v: got %v, %v, want %v", order, got, err, want)
			}
		}
		return nil
	})
}

func TestSweepsLeaveNoGapAndVisitEveryKink(t *testing.T) {
	_ = build.Until(choice.Seeded(1, "", 0), cases.Unlimited, cases.Unlimited.Forms, func(b *build.Builder) error {
		var all []float64
		for part := range build.SweepParts {
			all = append(all, b.DenseArguments(part)...)
		}
		slices.Sort(all)
		for i := 1; i < len(all); i++ {
			if all[i]-all[i-1] >= 0.005 || all[0] > -20 || all[len(all)-1] < 20 {
				t.Fatalf("a gap from %v to %v, in a sweep from %v to %v", all[i-1], all[i], all[0], all[len(all)-1])
			}
		}
		for _, a := range activation.All {
			for _, kink := range a.Kinks {
				if !slices.Contains(b.SpecialArguments(a.Name), kink) {
					t.Errorf("%s is not swept at %v", a.Name, kink)
				}
			}
		}
		return nil
	})
}
