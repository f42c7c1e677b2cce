package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/internal/testbed/thirdparty"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// failing returns an entry whose one finding, with this comment, fails value/graph.
func failing(symptom result.Symptom, comment, confirmOutput string) entry {
	return entry{
		variant:   &thirdparty.Variant{Name: "1.0", Library: &thirdparty.Library{Name: "lib", Language: "C"}},
		confirmed: confirmations(confirmOutput),
		results: result.Results{
			Properties: []result.Property{
				{Name: "value/activation/relu", Status: result.Pass},
				{Name: "value/activation/sin", Status: result.NotApplicable},
				{Name: "value/graph", Status: result.KnownFailure, Findings: []string{"f"}},
				{Name: "value/exact", Status: result.Pass},
				{Name: "order/edges", Status: result.Pass},
				{Name: "order/labels", Status: result.Inconclusive},
				{Name: "reject/cycle", Status: result.NotApplicable},
				{Name: "reject/malformed/shape", Status: result.Pass},
			},
			Findings: []result.Finding{{
				Name: "f", Symptom: symptom, Message: "got 0", Cases: 1, Known: comment != "", Comment: comment,
				Case: spec.Case{Network: spec.Layers{{Weights: [][]float64{{1, 1}}, Biases: []float64{0}}}},
			}},
		},
	}
}

func TestCellsKeepVerdictsApart(t *testing.T) {
	for symptom, verdict := range map[result.Symptom]string{
		result.WrongValue:  "**wrong**",
		result.Hung:        "**crashed**",
		result.Unsupported: "**unsupported**",
		result.Malformed:   "**harness broke**",
	} {
		var got []string
		for _, family := range families {
			got = append(got, failing(symptom, "", "").cell(family))
		}
		if diff := cmp.Diff([]string{"pass", verdict, "inconclusive", "n/a", "n/a", "n/a", "pass"}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", symptom, diff)
		}
	}
}

func TestABugIsKeptApartFromWhatIsMeantOrAllowed(t *testing.T) {
	for name, want := range map[string]string{"meant": "by design", "permitted": "allowed", "other": "**wrong**"} {
		e := failing(result.WrongValue, name+": It is so.", "")
		e.variant.Library.Intended, e.variant.Library.Allowed = []string{"meant"}, []string{"permitted"}
		if got := e.cell("value"); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestOnlyAConfirmedFindingIsTrusted(t *testing.T) {
	for _, test := range []struct{ comment, output, want string }{
		{"clamp: Sums are clamped.", "banner\nclamp: got 150, want 151: confirmed\r\n", "[]"},
		{"clamp: Sums are clamped.", "clamp: got 151, want 151: absent\n", "did not confirm clamp"},
		{"clamp: Sums are clamped.", "cycle: got 0, want a rejection: confirmed\n", "did not confirm clamp"},
		{"Sums are clamped.", "f: got 150, want 151: confirmed\n", "not a known failure"},
		{"", "f: got 150, want 151: confirmed\n", "not a known failure"},
	} {
		e := failing(result.WrongValue, test.comment, test.output)
		if got := fmt.Sprint(e.problems()); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
		if flagged := strings.Contains(page([]entry{e}, time.Time{}), "**not confirmed**"); flagged != (test.want != "[]") {
			t.Errorf("%+v: flagged on the page: %t", test, flagged)
		}
	}
}

func TestALibraryThatWasNotCheckedIsNamed(t *testing.T) {
	variant := failing("", "", "").variant
	missing, broken := entry{variant: variant, notInstalled: errors.New("no pip")}, entry{variant: variant, broke: errors.New("no hello")}
	text := page([]entry{missing, broken}, time.Time{})
	for _, want := range []string{"| not installed |", "not installed (no pip)", "| **harness broke** | **harness broke** |", "(no hello)"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q:\n%s", want, text)
		}
	}
	if len(missing.problems()) != 0 || len(broken.problems()) != 1 {
		t.Errorf("got %v and %v, want only the broken harness to fail the run", missing.problems(), broken.problems())
	}
}

func TestALibrarysTextStaysText(t *testing.T) {
	e := failing(result.Failed, "bug: It panics.", "bug: got <b>|[x](y): confirmed\n")
	want := `| 1.0 | **crashed** | It panics. | widths 2 1 | got \<b\>\|\[x\](y) |`
	if text := page([]entry{e}, time.Time{}); !strings.Contains(text, want) {
		t.Errorf("the page lacks %s:\n%s", want, text)
	}
}

func TestResumedResultsTakeTheirCommentsFromTheKnownFailures(t *testing.T) {
	e := failing(result.WrongValue, "", "clamp: got 150, want 151: confirmed\n")
	e.results.Stale = []string{"dropped", "f", "kept"}
	e.results = adopt(e.results, []result.Known{
		{Name: "kept", Symptom: result.WrongValue},
		{Name: "f", Comment: "clamp: Sums are clamped.", Symptom: result.WrongValue, Case: e.results.Findings[0].Case},
	})
	if got, want := fmt.Sprint(e.problems()), "[lib@1.0: the known failure kept now passes]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestThePageShowsBudgetsAndEachBugOnce(t *testing.T) {
	e := failing(result.WrongValue, "bug: It is off.", "bug: got 0: confirmed\n")
	smaller := e.results.Findings[0]
	smaller.Symptom, smaller.Case.Network = result.Failed, spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}}}
	e.results.Findings = append(e.results.Findings, smaller)
	e.results.Properties[0].Cases, e.results.Settings = 7, "--duration 30s --without constants"
	e.results.Evaluator.Activations = spec.AllActivationNames()[1:]
	text := page([]entry{e}, time.Time{})
	for _, want := range []string{"| 7 | 30s |", "every activation but identity; run with --without constants.", "| **crashed**, **wrong** | It is off. | widths 1 1 |"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q:\n%s", want, text)
		}
	}
}
