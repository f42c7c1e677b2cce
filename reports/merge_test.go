package reports

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// shards makes runs the shards of one.
func shards(runs ...*result.Results) []*result.Results {
	for i, r := range runs {
		r.Shard = result.Shard{Index: i + 1, Count: len(runs)}
	}
	return runs
}

func combine(t *testing.T, runs ...*result.Results) (*result.Results, error) {
	return Combine(mapped(runs, func(r *result.Results) string { return save(t, r) })...)
}

func TestShardsAddUp(t *testing.T) {
	parts := shards(run(), run(finding("bug", 1)), run())
	parts[0].Properties[0].Status, parts[0].Properties[0].Reason = result.Inconclusive, "too wide"
	parts[1].Properties[0].FirstFailure = 5
	for i, part := range parts {
		part.Stale, part.Properties[0].Notes = []string{"old"}, []string{"a note"}
		part.Coverage = result.Coverage{
			Features: map[string]int{"skip": 2}, Sizes: map[string][]int{"batch": {1, 9 - i}},
			Curves: []result.Curve{{Activation: "tanh", Points: []result.Point{{X: float64(-i / 2)}}}},
		}
	}
	got, err := combine(t, parts[2], parts[0], parts[1])
	must(t, err)
	want := run(finding("bug", 1))
	want.Seconds, want.Stale = 3, []string{"old"}
	want.Properties[0] = result.Property{
		Name: "value/graph", Status: result.Fail, Cases: 30, Failures: 2, FirstFailure: 5,
		Outputs: result.Outputs{Judged: 300, Inconclusive: 9}, Findings: []string{"bug"}, Notes: []string{"a note"},
	}
	want.Coverage = result.Coverage{
		Features: map[string]int{"skip": 6}, Sizes: map[string][]int{"batch": {1, 7, 8, 9}},
		Curves: []result.Curve{{Activation: "tanh", Points: []result.Point{{X: -1}, {X: 0}}}},
	}
	if diff := cmp.Diff(render(t, JSON, want), render(t, JSON, got)); diff != "" {
		t.Error(diff)
	}
}

func TestAShardInterruptedBeforeHelloJoinsTheRunThatLacksIt(t *testing.T) {
	parts := shards(run(), run(finding("bug", 1)))
	whole := shards(run(), run())
	parts[0].Evaluator, parts[0].Properties, parts[0].Incomplete = spec.Info{}, nil, "interrupted"
	got, err := combine(t, parts...)
	must(t, err)
	if got.Incomplete != "shard 1/2: interrupted" || len(got.Findings) != 1 || got.Evaluator.Name != parts[1].Evaluator.Name {
		t.Errorf("got %+v", got)
	}
	if _, err := combine(t, parts[0], whole[0], whole[1]); err == nil {
		t.Error("it joined a run that was whole")
	}
	parts[0].Seed++
	if _, err := combine(t, parts...); err == nil {
		t.Error("it joined a run of another seed")
	}
}

func TestOneBugIsOneFinding(t *testing.T) {
	between := func(from, to float64) result.Need { return result.Need{Feature: "sum", From: &from, To: &to} }
	residue := func(modulus, r int) result.Need {
		return result.Need{Feature: "width", Modulus: modulus, Residues: []int{r}}
	}
	skip := result.Need{Feature: "skip"}
	with := func(f result.Finding, change func(*result.Finding)) result.Finding { change(&f); return f }
	known := func(f *result.Finding) { f.Known = true }
	for _, c := range []struct {
		runs []*result.Results
		want string // each finding's name, inputs and cases
	}{
		{shards(run(finding("a", 3)), run(finding("b", 2))), "b 2 4"},
		{shards(run(finding("a", 1, skip, between(1, 2))), run(finding("b", 2, between(2, 3), skip))), "a 1 4"},
		{shards(run(finding("a", 3, between(1, 2))), run(finding("b", 2, between(5, 6))), run(finding("c", 4, between(2, 5)))), "b 2 6"},
		{shards(run(finding("a", 1, between(1, 2))), run(finding("a", 2, between(3, 4)))), "a 1 2, a-2 2 2"},
		{shards(run(finding("a", 1, between(9, -9))), run(finding("b", 2, between(10, 11))), run(finding("c", 3, between(8, -8)))), "a 1 6"},
		{shards(run(finding("a", 1, between(9, -9))), run(finding("b", 2, between(-1, 1)))), "a 1 2, b 2 2"},
		{shards(run(finding("a", 1, skip)), run(finding("b", 2, skip, between(1, 2)))), "a 1 2, b 2 2"},
		{shards(run(finding("a", 1, residue(4, 1))), run(finding("b", 5, residue(8, 5)))), "a 1 4"},
		{shards(run(finding("a", 1, residue(4, 1))), run(finding("b", 2, residue(8, 2)))), "a 1 2, b 2 2"},
		{shards(run(finding("a", 1, between(1, 9)), finding("b", 2, between(2, 3))), run(finding("c", 3, between(2, 3)))), "a 1 2, b 2 4"},
		{shards(run(finding("a", 1)), run(with(finding("b", 1), func(f *result.Finding) { f.Symptom = result.Hung }))), "a 1 2, b 1 2"},
		{shards(run(with(finding("a", 1), func(f *result.Finding) { f.Flaky = true })), run(finding("b", 2))), "b 2 4"},
		{shards(run(with(finding("a", 1), known)), run(finding("b", 1)), run(with(finding("a", 1), known))), "a 1 4, b 1 2"},
	} {
		r, err := combine(t, c.runs...)
		must(t, err)
		got := strings.Join(mapped(r.Findings, func(f result.Finding) string { return fmt.Sprint(f.Name, " ", len(f.Case.Inputs[0]), f.Cases) }), ", ")
		if names := mapped(r.Findings, func(f result.Finding) string { return f.Name }); got != c.want || !cmp.Equal(names, r.Properties[0].Findings) {
			t.Errorf("got %s, under the names %v; want %s", got, r.Properties[0].Findings, c.want)
		}
	}
}

func TestShardsOfDifferentRunsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*result.Results){
		"their seeds are":      func(r *result.Results) { r.Seed = 2 },
		"their settings are":   func(r *result.Results) { r.Settings = "--cases 5" },
		"one of 2 and one of":  func(r *result.Results) { r.Shard.Count = 3 },
		"known failures":       func(r *result.Results) { r.KnownDigest = "1234" },
		"--strict":             func(r *result.Results) { r.Strict = true },
		"declaration differs":  func(r *result.Results) { r.Evaluator.Limits.Width = 8 },
		"are both shard 1/2":   func(r *result.Results) { r.Shard.Index = 1 },
		"from different runs":  func(r *result.Results) { r.Evaluator.Version = "2" },
		"shard 2/2 is missing": func(r *result.Results) { r.Shard, r.Started = result.Shard{}, r.Started.Add(1) },
	} {
		parts := shards(run(), run())
		change(parts[1])
		if _, err := combine(t, parts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := combine(t, run(), run()); err == nil || !strings.Contains(err.Error(), "the same run") {
		t.Errorf("got %v for one run twice", err)
	}
}

func TestAMissingOrInterruptedShardNeverPasses(t *testing.T) {
	parts := shards(run(), run(), run(), run())
	parts[2].Incomplete = "interrupted"
	r, err := combine(t, parts[0], parts[2])
	must(t, err)
	if want := "shards 2/4, 4/4 are missing; shard 3/4: interrupted"; r.Incomplete != want || r.ExitStatus() != 2 {
		t.Errorf("got %q and exit status %d", r.Incomplete, r.ExitStatus())
	}
}

func TestDifferentEvaluatorsAreCompared(t *testing.T) {
	single := run(finding("bug", 1))
	single.Evaluator.Precision = spec.Float32
	r, err := combine(t, append(shards(run(), run()), single)...)
	must(t, err)
	expect(t, strings.Join(strings.Fields(render(t, Text, r)), " "), "FAIL comparison of 2 runs", "mine, float64 PASS 1/1", "mine, float32 FAIL 1 0/1")
}

func TestAMergeBesideItsOwnShardsIsRefused(t *testing.T) {
	parts := shards(run(), run())
	parts[1].Started = parts[1].Started.Add(1)
	whole, err := combine(t, parts...)
	must(t, err)
	partial, err := combine(t, parts[0])
	must(t, err)
	for _, given := range [][]*result.Results{{whole, parts[0], parts[1]}, {partial, parts[1]}} {
		if _, err := combine(t, given...); err == nil || !strings.Contains(err.Error(), "is a merge") {
			t.Errorf("got %v", err)
		}
	}
	partial.Started = partial.Started.Add(-1)
	if r, err := combine(t, partial, parts[0], parts[1]); err != nil || len(r.Runs) != 2 {
		t.Errorf("an earlier merge beside a whole run gives %v", err)
	}
}
