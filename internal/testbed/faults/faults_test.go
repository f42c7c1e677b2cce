package faults_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestCatalogue(t *testing.T) {
	names, kinds, blind := map[string]bool{}, map[string]int{}, 0
	for _, f := range faults.All() {
		if names[f.Name] {
			t.Errorf("two faults are named %s", f.Name)
		}
		kinds[f.Kind]++
		if names[f.Name] = true; f.Blind {
			blind++
		}
	}
	// The blind faults of short formats and gradients are a round of their own.
	short, gradients := kinds["narrow"]+kinds["fixed"]+kinds["int8"], kinds["gradient"]
	if others := len(names) - short - gradients; others < 72 || 3*blind < others || short < 30 || gradients < 20 {
		t.Errorf("%d faults of short formats, %d of gradients, and %d others, %d of them blind: want 30, 20, 72, and a third", short, gradients, others, blind)
	}
}

func TestUnseenFaultsStandApart(t *testing.T) {
	names, rounds := map[string]bool{}, map[string]int{}
	for _, f := range faults.All() {
		names[f.Name] = true
	}
	for _, f := range faults.Unseen() {
		if names[f.Name] || !f.Blind {
			t.Errorf("%s shares its name, or is not blind", f.Name)
		}
		names[f.Name] = true
		rounds[f.Kind]++
	}
	for round, count := range rounds {
		if count != 40 {
			t.Errorf("%s has %d faults, want 40", round, count)
		}
	}
}

func TestWitnesses(t *testing.T) {
	for _, f := range slices.Concat(faults.All(), faults.Unseen()) {
		t.Run(f.Name, func(t *testing.T) {
			for seed := range uint64(8) {
				i := f.Draw(seed)
				if size := i.Size(i.Witness); size != i.Minimum {
					t.Errorf("%s: the witness has %d vertices, but the minimum is %d", i.Parameters, size, i.Minimum)
				}
				if p := replay(t, props.Config{}, faults.Correct(i.Precision, i.Form), i.Witness); p.Status != result.Pass || p.Notes != nil {
					t.Errorf("%s: without the fault: %+v", i.Parameters, p)
				}
				var config props.Config
				if i.Hangs {
					config.LoadTimeout = 50 * time.Millisecond
				}
				if p := replay(t, config, i.Open, i.Witness); p.Status != result.Fail {
					t.Errorf("%s: with the fault: %+v", i.Parameters, p)
				}
				if i.Parameters == "" {
					break
				}
			}
		})
	}
}

func replay(t *testing.T, config props.Config, open spec.Factory, c spec.Case) result.Property {
	t.Helper()
	r, err := config.Replay(t.Context(), open, c)
	if err != nil {
		t.Fatal(err)
	}
	return r.Properties[0]
}

func TestEveryPropertyCanFail(t *testing.T) {
	listing, err := props.Config{}.List(t.Context(), faults.Correct(spec.Float64, spec.FormGraph, spec.FormLayers))
	if err != nil {
		t.Fatal(err)
	}
	all := faults.All()
	for _, p := range listing.Properties {
		if strings.HasPrefix(p.Name, "value/activation/") && p.NotApplicable != "" || strings.HasPrefix(p.Name, "gradient/activation/") {
			continue // package props plants a fault in every activation
		}
		t.Run(p.Name, func(t *testing.T) {
			k := slices.IndexFunc(all, func(f faults.Fault) bool { return f.Property == p.Name })
			if k < 0 {
				t.Fatal("no fault is meant to fail it")
			}
			config := props.Config{Run: []string{p.Name}, FailFast: true, ShrinkTime: 200 * time.Millisecond, MaxWidth: 512}
			r, err := config.Check(t.Context(), all[k].Draw(1).Open)
			if err != nil {
				t.Fatal(err)
			}
			if got := r.Properties[0]; got.Status != result.Fail {
				t.Errorf("with the fault %s: %+v", all[k].Name, got)
			}
		})
	}
}

func TestNoFaultNoFinding(t *testing.T) {
	for _, precision := range []spec.Precision{spec.Float32, spec.Float64} {
		for _, form := range []spec.Form{spec.FormGraph, spec.FormLayers, spec.FormMLP} {
			r, err := props.Config{Cases: 10}.Check(t.Context(), faults.Correct(precision, form))
			if err != nil {
				t.Fatal(err)
			}
			if r.ExitStatus() != 0 {
				t.Errorf("%s, %s: exit status %d: %v", form, precision, r.ExitStatus(), r.Findings)
			}
		}
	}
}

func TestCombine(t *testing.T) {
	parts := []faults.Instance{faults.Named("sourceless").Draw(1), faults.Named("self-loop").Draw(1), faults.Named("width-tail").Draw(1)}
	for _, part := range parts {
		if p := replay(t, props.Config{}, faults.Combine(parts[0], parts[1:]...), part.Witness); p.Status != result.Fail {
			t.Errorf("%s: %+v", part.Name, p)
		}
	}
	if _, err := faults.Combine(parts[0], faults.Named("no-edges").Draw(1))(t.Context()); err == nil {
		t.Error("faults of two precisions were combined")
	}
}
