package reports

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
)

func eachKind(text string) []*result.Results {
	all := everything(text)
	return append([]*result.Results{all}, all.Runs...)
}

func TestTextFitsATerminal(t *testing.T) {
	for _, r := range eachKind(hostile + strings.Repeat("神", 90)) {
		for line := range strings.SplitSeq(render(t, Text, r), "\n") {
			if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) || describe.Width(line) > 80 && !strings.HasPrefix(line, "  Replay") {
				t.Errorf("%s: %q", r.Command, line)
			}
		}
	}
}

func TestColourOnlyAddsEscapes(t *testing.T) {
	for _, r := range eachKind("text") {
		colored := render(t, ColorText, r)
		if bare := regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, ""); bare == colored || bare != render(t, Text, r) {
			t.Errorf("got\n%s", colored)
		}
	}
}

func TestForeignTextStaysText(t *testing.T) {
	tags := func(text string) []string {
		return regexp.MustCompile(`</?(script|img|pre|title|svg)\b`).FindAllString(text, -1)
	}
	harmless := eachKind("harmless text")
	for i, r := range eachKind(hostile) {
		page := render(t, HTML, r)
		if got, want := tags(page), tags(render(t, HTML, harmless[i])); !slices.Equal(got, want) || strings.ContainsAny(page, "\x00\x1b\u202e") {
			t.Errorf("%s: the page has the tags %v, want %v", r.Command, got, want)
		}
		outsideCode := regexp.MustCompile("(?s)\n````text\n.*?\n````\n").ReplaceAllString(render(t, Markdown, r), "")
		if found := regexp.MustCompile("<script|<img|[^\\\\][`\\[]|\x1b").FindString(outsideCode); found != "" {
			t.Errorf("%s: the Markdown has %q:\n%s", r.Command, found, outsideCode)
		}
	}
}

func TestLiteral(t *testing.T) {
	for text, want := range map[string]string{
		"leaky_relu: 0.5 (ok)": "leaky_relu: 0.5 (ok)", "__a__ *b* a|b": `\_\_a\_\_ \*b\* a\|b`, "1. x": `1\. x`, "1.5x": "1.5x", "- x": `\- x`,
		"http://a www.b :tada: @c #1": `http\://a www\.b \:tada: \@c \#1`, `<b>&amp;\`: `&lt;b&gt;\&amp;\\`, "a\nb": `a\\nb`,
	} {
		if got := literal(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMarkdownFitsAJobSummary(t *testing.T) {
	f := finding("bug", 1)
	f.Log = strings.Repeat(strings.Repeat("word ", 40)+"\n", 12)
	text := render(t, Markdown, run(slices.Repeat([]result.Finding{f}, 400)...))
	if expect(t, text, "# ✗ FAIL: mine", "does not fit"); len(text) > 1<<20 {
		t.Errorf("the summary has %d bytes", len(text))
	}
}

func TestVerdictAndJUnitAgreeWithTheExitStatus(t *testing.T) {
	status := func(s result.Status) func(*result.Results) {
		return func(r *result.Results) {
			r.Properties = append(r.Properties, result.Property{Name: "other", Status: s})
		}
	}
	for _, c := range []struct {
		change func(*result.Results)
		want   string // the verdict, then failures, errors and skipped tests
	}{
		{func(*result.Results) {}, "PASS 0 0 0"},
		{status(result.KnownFailure), "PASS 0 0 1"},
		{status(result.Inconclusive), "PASS 0 0 1"},
		{status(result.NotApplicable), "PASS 0 0 1"},
		{status(result.Fail), "FAIL 1 0 0"},
		{func(r *result.Results) { r.Strict = true; status(result.Inconclusive)(r) }, "FAIL 1 0 0"},
		{func(r *result.Results) { r.Strict, r.Properties[0].Notes = true, []string{"a note"} }, "FAIL 1 0 0"},
		{func(r *result.Results) { r.Stale = []string{"old"} }, "FAIL 1 0 0"},
		{func(r *result.Results) { r.Incomplete = "interrupted" }, "INCOMPLETE 0 1 0"},
		{func(r *result.Results) { r.Properties[0].Status = result.Inconclusive }, "NOTHING 0 1 1"},
		{func(r *result.Results) { r.Properties[0].Outputs.Judged = 0 }, "NOTHING 0 1 0"},
		{status(result.NotRun), "INCOMPLETE 0 1 1"},
		{func(r *result.Results) { *r = *benchmark() }, "PASS 0 0 0"},
		{func(r *result.Results) {
			*r = *benchmark()
			r.Benchmark.Timings[1].Change = &result.Change{Verdict: result.Slower}
		}, "FAIL 1 0 0"},
		{func(r *result.Results) { *r = *everything(hostile) }, "FAIL 3 1 1"},
	} {
		r := run()
		c.change(r)
		var suites struct {
			Failures []string `xml:"testsuite>testcase>failure"`
			Errors   []string `xml:"testsuite>testcase>error"`
			Skipped  []string `xml:"testsuite>testcase>skipped"`
		}
		text := render(t, JUnit, r)
		must(t, xml.Unmarshal([]byte(text), &suites))
		failures, errors, skipped := len(suites.Failures), len(suites.Errors), len(suites.Skipped)
		expect(t, strings.Split(text, "\n")[1], fmt.Sprintf(`failures="%d" errors="%d" time=`, failures, errors))
		if slices.Contains(suites.Failures, "") || slices.Contains(suites.Errors, "") {
			t.Errorf("a failure has no text:\n%s", text)
		}
		got := fmt.Sprint(strings.Fields(render(t, Text, r))[0], " ", failures, errors, skipped)
		if got != c.want || (r.ExitStatus() == 0) != (failures+errors == 0) {
			t.Errorf("got %s with exit status %d, want %s", got, r.ExitStatus(), c.want)
		}
	}
}

func TestOnlyComparableTimesAreRanked(t *testing.T) {
	r := benchmark()
	text := strings.Join(strings.Fields(render(t, Text, r)), " ")
	if !regexp.MustCompile(`quick 3 µs tie 1-2 1x .* slow 9 µs tie 1-2 3x .* piped 1 µs\* 0 `).MatchString(text) {
		t.Errorf("got %s", text)
	}
	if chart := render(t, SpeedSVG, r); strings.Contains(chart, "piped") || !strings.Contains(chart, ">slow<") {
		t.Errorf("got %s", chart)
	}
	r.Benchmark.Timings[1].Adapted = "8-8-8"
	if text := render(t, Text, r); strings.Contains(text, "Ratio") || !strings.Contains(text, "xor is 8-8-8") {
		t.Errorf("got %s", text)
	}
}

func TestBenchmarksOfTwoMachinesAreNotRanked(t *testing.T) {
	r := &result.Results{Command: "report", Runs: []*result.Results{benchmark(), benchmark()}}
	expect(t, render(t, Text, r), "quick-2", "separate runs")
	r.Runs[1].Benchmark.Machine.Cores++
	if text := render(t, Text, r); strings.Contains(text, "Ratio") || !strings.Contains(text, "different machines") {
		t.Errorf("got %s", text)
	}
}

func TestNotesThatDifferInBracketsShareALine(t *testing.T) {
	r := run()
	r.Properties = []result.Property{{Name: "a", Notes: []string{"takes (x)", "other"}}, {Name: "b", Notes: []string{"takes (y)", "takes (x)"}}}
	if got, want := notes(r), []string{"a, b: takes (x, y)", "a: other"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAVerifyThatJudgedNothingClaimsNoIntervals(t *testing.T) {
	r := run()
	r.Command, r.Verification = "verify", &result.Verification{Model: "m.json", Rows: 1}
	expect(t, render(t, Text, r), "median ±0")
	r.Properties[0].Outputs = result.Outputs{Unjudged: 1}
	expect(t, render(t, Text, r), "none, since no output was judged")
}

func TestAJUnitClassOutlivesARelease(t *testing.T) {
	r := run()
	r.Evaluator.Version = "1.2.3"
	expect(t, render(t, JUnit, r), `classname="mine"`, "1.2.3")
}
