package feature

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/testbed/cases"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestEveryPartIsThere(t *testing.T) {
	for i, f := range table {
		if f.text == "" || f.specificity == 0 || f.remove == nil || f.test == nil && f.within == nil || positions[f.name] != i {
			t.Errorf("%q lacks a part, or shares its name", f.name)
		}
		if narrows := f.narrow != nil && !slices.Contains(append([]*Feature{shortRow, longRow, wrongLength}, heads[:3]...), f) || f.size != nil; narrows && (f.within == nil || f.words == nil) {
			t.Errorf("%s can get a range, but has no test or words for one", f.name)
		}
		if need, err := Parse(f.name); err != nil || Check(need) != nil || need.Text == "" || strings.Contains(need.Text, "%") {
			t.Errorf("%s is parsed as %+v, %v", f.name, need, err)
		}
	}
}

// removable leaves out what no rewrite can do: not every graph is layers, and a valid call needs a valid network to copy.
func removable(f *Feature, p *trial.Plan) bool {
	switch f {
	case graphForm:
		return !slices.ContainsFunc(p.Networks, func(n trial.Network) bool { _, ok := edit.InForm(n.Network, spec.FormLayers); return !ok })
	case earlierRejection:
		return p.Networks[0].Kind == trial.Valid
	}
	return f.size == nil || f == cycle || p.Kinds&(trial.Cycle|trial.WrongOrder) == 0 // a size is measured along the order
}

// The raw rewrite is tested, since Remove turns a failure into nil.
func TestARewriteRemovesItsFeatureAndKeepsTheCaseValid(t *testing.T) {
	tried, removed := map[string]int{}, map[string]int{}
	for seed := range 1800 {
		plans, features := cases.Any(cases.Unlimited), table
		if seed >= 1500 {
			plans, features = cases.Quantized(), append(slices.Clone(quantized), table[positions["qlinear-matmul"]], table[positions["matmul-integer"]])
		}
		p := plans.Example(seed)
		before, _ := p.Case.MarshalJSON()
		for _, f := range features {
			if need := f.anyValue(); SurveyOf(p).Has(need) && tried[f.name] < 60 && removable(f, p) {
				edited := p.Edited(f.remove(p, need))
				if f == tinyValue { // it has no rewrite
					edited = f.rejudge(p, need)
				}
				if tried[f.name]++; edited != nil && !SurveyOf(edited).Has(need) {
					removed[f.name]++
				}
			}
		}
		if after, _ := p.Case.MarshalJSON(); !bytes.Equal(before, after) {
			t.Fatalf("seed %d: a rewrite changed the case that it was given", seed)
		}
	}
	for _, f := range table {
		if tried[f.name] == 0 && !f.IsCoarser || removed[f.name] < tried[f.name] {
			t.Errorf("%s was removed from %d of %d cases", f.name, removed[f.name], tried[f.name])
		}
	}
}

func TestRemoveKeepsToAnyDeclaration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.OneOf(cases.Valid(cases.Declaration().Draw(t, "declaration")), cases.Quantized()).Draw(t, "case")
		for _, need := range SurveyOf(p).Present() {
			if !SurveyOf(p).Has(need) {
				t.Fatalf("%s is present, but the case does not have it", need.Text)
			}
			if without := Remove(p, need); without != nil {
				again, rounded, err := p.Rules.Fit(without.Case)
				if err != nil || rounded || again.Kinds&trial.Invalid != 0 || SurveyOf(again).Has(need) {
					t.Fatalf("without %s: %v, rounded %v", need.Text, err, rounded)
				}
			}
		}
	})
}

func TestCoverageCountsWhatIsPresent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var workers [2]Coverage
		want := map[string]int{}
		for i, p := range rapid.SliceOfN(cases.Any(cases.Unlimited), 1, 3).Draw(t, "cases") {
			workers[i%2].Add(p)
			for _, need := range SurveyOf(p).Present() {
				if Counted(need) {
					want[need.Feature]++
				}
			}
		}
		if diff := cmp.Diff(want, Total(&workers[0], &workers[1]).Features); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestRangesMergeAndOverlapByTheirValues(t *testing.T) {
	end := rapid.Ptr(rapid.Map(rapid.IntRange(-4, 4), func(n int) float64 { return float64(n) }), true)
	need := rapid.Custom(func(t *rapid.T) Need { return Need{Feature: "tanh", From: end.Draw(t, "from"), To: end.Draw(t, "to")} })
	rapid.Check(t, func(t *rapid.T) {
		a, b, shared := need.Draw(t, "a"), need.Draw(t, "b"), false
		for x := -5.0; x <= 5; x++ {
			if shared = shared || inRange(a, x) && inRange(b, x); (inRange(a, x) || inRange(b, x)) && !inRange(Merged(a, b), x) {
				t.Fatalf("%s lacks %v", Merged(a, b).Text, x)
			}
		}
		if Overlap(a, b) != shared || shared && Apart(a, b) {
			t.Fatalf("they share a value: %v; Overlap: %v; Apart: %v", shared, Overlap(a, b), Apart(a, b))
		}
	})
}

func TestASizeIsNarrowedToWhereTheBugShows(t *testing.T) {
	for want, fails := range map[string]func(rows int) bool{
		"a batch of 9 or more":                       func(rows int) bool { return rows >= 9 },
		"a batch of 9 to 20":                         func(rows int) bool { return rows >= 9 && rows <= 20 },
		"a batch of 9 or more (1 modulo 8)":          func(rows int) bool { return rows >= 9 && rows%8 == 1 },
		"a batch of 9 or more (not a multiple of 4)": func(rows int) bool { return rows >= 9 && rows%4 != 0 },
	} {
		p, _, _ := cases.Rules(cases.Unlimited).Fit(spec.Case{Network: spec.Layers{edit.PassThrough(1, spec.Named(spec.ReLU))}, Inputs: edit.NewRows(9, 1, 1)})
		probe := &Probe{Plan: p, OutOfTime: func() bool { return false }, Unexplained: func(*trial.Failure) bool { return true }}
		probe.Run = func(p *trial.Plan) (o trial.Outcome) {
			if fails(len(p.Case.Inputs)) {
				o.Failure = &trial.Failure{Plan: p}
			}
			return o
		}
		if got := probe.Narrowed([]Need{atLeast("batch", 9)}); len(got) != 1 || got[0].Text != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestAnArgumentIsSeenInAGraphOfAWrongOrder(t *testing.T) {
	g := spec.Layers{edit.PassThrough(1, spec.Named(spec.Tanh))}.Graph()
	slices.Reverse(g.Vertices)
	p, _, err := cases.Rules(cases.Unlimited).Fit(spec.Case{Network: g, Inputs: [][]float64{{90}}})
	if err != nil || p.Kinds != trial.WrongOrder {
		t.Fatal(err)
	}
	if s := SurveyOf(p); !s.Has(Need{Feature: "tanh", From: new(80.0)}) || s.Has(Need{Feature: "tanh", To: new(80.0)}) {
		t.Error("want the argument 90, and no other")
	}
}

func TestAFeatureIsTakenOutBesideAnUnknownActivation(t *testing.T) {
	layer := func(name string) spec.Layers {
		return spec.Layers{{Weights: [][]float64{{2}}, Biases: []float64{1}, Activation: spec.Activation{Name: name}}}
	}
	info := spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: spec.ActivationNames()}
	rules, rows := &trial.Rules{Info: info}, [][]float64{{1}}
	rules.Standard.Precision = spec.Float64
	p, err := rules.Plan(spec.Case{
		Network: layer(spec.Tanh), Form: spec.FormLayers, Inputs: rows,
		Others: []spec.OtherNetwork{{Network: layer("unheard-of"), Form: spec.FormLayers}}, Steps: []spec.Call{{Network: 1, Inputs: rows}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range table {
		if need := (result.Need{Feature: f.name}); SurveyOf(p).Has(need) && Remove(p, need) == nil && f.name == "smooth" {
			t.Errorf("%s stays", f.name)
		}
	}
}

func TestAFixedPointInPlaceOfAFloatIsKnownByItsName(t *testing.T) {
	for name, known := range map[string]bool{"as-q8.8": true, "as-q1.15-truncated": true, "q8.8": false, "as-q40.8": false, "as-int8": false, "as-": false} {
		if err := Check(Need{Feature: name}); (err == nil) != known {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARangeAtOneEndJoinsOneAtBothAndKeepsTheGap(t *testing.T) {
	both, above := logitsBeyond(16), Need{Feature: largeLogitName, From: new(8.0)}
	for _, merged := range []Need{Merged(both, above), Merged(above, both)} {
		if from, to := Ends(merged); from != 8 || to != -16 {
			t.Errorf("got %s", merged.Text)
		}
	}
	if everywhere := Merged(both, Need{Feature: largeLogitName, From: new(-20.0)}); Ranged(everywhere) {
		t.Errorf("got %s", everywhere.Text)
	}
}

func TestANarrowGapShowsInARangesText(t *testing.T) {
	if got := rangeText(Need{From: new(-4.0), To: new(-4.000001)}, 5); got != "below -4.000001 or above -4" {
		t.Errorf("got %q", got)
	}
}
