package main

import (
	"errors"
	"fmt"
	"regexp"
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
		result.Hung:        "**hung**",
		result.Unsupported: "**unsupported**",
		result.Malformed:   "**harness broke**",
	} {
		var got []string
		for _, family := range families {
			got = append(got, failing(symptom, "", "").cell(family))
		}
		if diff := cmp.Diff([]string{"pass", verdict, "inconclusive", "n/a", "pass", "n/a"}, got); diff != "" {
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
		if flagged := strings.Contains(page([]entry{e}, processor{}, time.Time{}), "**not confirmed**"); flagged != (test.want != "[]") {
			t.Errorf("%+v: flagged on the page: %t", test, flagged)
		}
	}
}

func TestALibraryThatWasNotCheckedIsNamed(t *testing.T) {
	variant := failing("", "", "").variant
	missing, broken := entry{variant: variant, notInstalled: errors.New("no pip")}, entry{variant: variant, broke: errors.New("no hello")}
	text := page([]entry{missing, broken}, processor{}, time.Time{})
	for _, want := range []string{"## Not checked", "| not installed |", "not installed (no pip)", "| **harness broke** |", "(no hello)"} {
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
	if text := page([]entry{e}, processor{}, time.Time{}); !strings.Contains(text, want) {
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
	e.results.Evaluator.Version, e.variant.Flags = "1.0.2", []string{"--load-timeout", "5s"}
	e.results.Evaluator.Activations = spec.AllActivationNames()[1:]
	text := page([]entry{e}, processor{}, time.Time{})
	for _, want := range []string{"| 7 in 30s |", "1.0: version 1.0.2;", "every activation but identity; run with --without constants; loads limited to 5s.", "| **crashed**, **wrong** | It is off. | widths 1 1 |"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q:\n%s", want, text)
		}
	}
}

func TestRowsAreGroupedByArithmeticWithoutEmptyColumns(t *testing.T) {
	var entries []entry
	for _, precision := range []spec.Precision{"int8", "float32", "q8.8", "bfloat16", "uint8"} {
		e := failing(result.WrongValue, "", "")
		e.variant.Name, e.results.Evaluator.Precision = string(precision), precision
		entries = append(entries, e)
	}
	entries[1].results.Properties = append(entries[1].results.Properties, result.Property{Name: "gradient/activation/elu", Status: result.Pass})
	var b strings.Builder
	writeSummary(&b, entries, processor{})
	got := regexp.MustCompile(`## .*|lib@[\w.]+|gradient|state`).FindAllString(b.String(), -1)
	want := []string{"## float32", "gradient", "lib@float32", "## 16-bit floats", "lib@bfloat16", "## 8-bit integers", "lib@int8", "lib@uint8", "## Fixed point", "lib@q8.8"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAVariantSaysWhenTheProcessorLacksItsInstructions(t *testing.T) {
	e := failing(result.WrongValue, "", "")
	e.variant.Native = []string{"avx512_bf16", "amx_bf16"}
	for flags, noted := range map[string]bool{"avx2 f16c": true, "avx2 amx_bf16": false} {
		cpu := parseProcessor("model\t: 1\nmodel name\t: Chip 9\nflags\t\t: " + flags + "\n")
		text := page([]entry{e}, cpu, time.Time{})
		if strings.Contains(text, "(#lib) †") != noted || strings.Contains(text, "none of `amx_bf16`, `avx512_bf16`.") != noted || !strings.Contains(text, "(Chip 9)") {
			t.Errorf("with %s:\n%s", flags, text)
		}
	}
}

func TestAFlakyKnownFailureIsAbsentOnlyIfNothingShowsIt(t *testing.T) {
	for _, test := range []struct {
		flaky  bool
		cases  int
		script string
		want   bool
	}{{true, 0, "absent", true}, {true, 0, "confirmed", false}, {true, 1, "absent", false}, {false, 0, "absent", false}} {
		e := failing(result.WrongValue, "pairs: They saturate.", "pairs: got 0: "+test.script)
		f := e.results.Findings[0]
		f.Flaky, f.Cases = test.flaky, test.cases
		if got := e.absent(f); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestAConfirmedMalformedReplyIsTheLibrarys(t *testing.T) {
	if got := failing(result.Malformed, "slice: An axis is lost.", "slice: got (2): confirmed").cell("value"); got != "**wrong**" {
		t.Errorf("got %s, want **wrong**", got)
	}
}
