package result

import (
	"fmt"
	"math"
	"strings"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
)

// String returns the finding as plain text. It is the same on every run, holds no control character but line
// breaks, and fits 80 columns, except for the replay command. The middle of a large case is left out.
func (f Finding) String() string {
	var b strings.Builder
	b.WriteString(describe.Wrap("", strings.TrimPrefix(f.Name+": "+describe.Clip(f.Message, 600), ": "), 2))
	add := func(label string, hang int, lines ...string) {
		for _, line := range lines {
			b.WriteString(describe.Wrap(fmt.Sprintf("  %-9s", label), line, hang))
			label = ""
		}
	}
	if f.Known {
		add("Known", 0, describe.Clip(f.Comment, 600))
	}
	if f.Clause != "" {
		add("Clause", 0, f.Clause+": "+f.Rule)
	}
	for i, need := range f.Needs {
		add([]string{"Needs", "  and"}[min(i, 1)], 0, need.Text)
	}
	if len(f.Also) > 0 {
		add("Also", 0, fmt.Sprint("such a call can end as ", describe.List(len(f.Also), len(symptoms), func(i int) string { return string(f.Also[i]) })))
	}
	if len(f.Properties) > 0 {
		add("Fails", 0, fmt.Sprintf("%s (%s)", describe.Properties(f.Properties), describe.Count(f.Cases, "case")))
	}
	row, output := -1, -1
	if f.Symptom == WrongValue {
		row, output = f.Row, f.Output
	}
	parts := append(describe.Case(f.Case, row, output), f.answers(row, output)...)
	if f.Gradient != nil {
		parts = append(describe.Case(f.Case, f.Gradient.Row, -1), f.answers(0, 0)...)
	}
	for _, part := range parts {
		add(part.Label, 4, part.Lines...)
	}
	if f.Flaky {
		add("Flaky", 0, "the case does not fail every time")
	}
	for _, hint := range f.Hints {
		add("Hint", 0, hint)
	}
	if f.Log != "" {
		add("Log", 4, describe.Log(f.Log, 12)...)
	}
	if f.Replay != "" {
		fmt.Fprintf(&b, "  %-9s%s\n", "Replay", escape.Line(f.Replay))
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// String names the place, as in "the weight x1 -> y1".
func (p Place) String() string {
	switch {
	case p.Input:
		return fmt.Sprintf("the input %s of row %d", describe.Name(p.Vertex), p.Row+1)
	case p.From != "":
		return fmt.Sprintf("the weight %s -> %s", describe.Name(p.From), describe.Name(p.Vertex))
	}
	return "the bias of " + describe.Name(p.Vertex)
}

// answers spells the first wrong value against its interval, or else all that was returned.
func (f Finding) answers(row, output int) []describe.Part {
	got, gotOK := describe.At(f.Got, row, output)
	want, wantOK := describe.At(f.Want, row, output)
	if !gotOK || !wantOK {
		var parts []describe.Part
		if len(f.Got) > 0 {
			parts = append(parts, describe.Part{Label: "Got", Lines: describe.Rows(f.Got, row)})
		}
		if f.Symptom == Accepted {
			parts = append(parts, describe.Part{Label: "Wanted", Lines: []string{"a rejection"}})
		} else if len(f.Want) > 0 {
			parts = append(parts, describe.Part{Label: "Wanted", Lines: describe.Rows(f.Want, row)})
		}
		return parts
	}
	gotText, wanted := describe.Number(got), []string{describe.Number(want)}
	if len(f.Got[row]) > 1 {
		gotText += fmt.Sprintf(" at output %d", output+1)
	}
	if len(f.Got) > 1 {
		gotText += fmt.Sprintf(" in row %d", row+1)
	}
	if lower, upper, ok := f.ends(row, output); ok && lower == upper {
		wanted[0] = describe.Interval(lower, upper)
	} else if ok {
		wanted = append(wanted, "or anything "+describe.Interval(lower, upper))
	}
	return []describe.Part{{Label: "Got", Lines: []string{gotText}}, {Label: "Wanted", Lines: wanted}}
}

func (f Finding) ends(row, output int) (lower, upper float64, ok bool) {
	lower, lowerOK := describe.At(f.Lower, row, output)
	upper, upperOK := describe.At(f.Upper, row, output)
	return lower, upper, lowerOK && upperOK
}

// Diff compares the wanted outputs (-) with those that the evaluator gave (+). An output inside its interval
// counts as equal. It is empty unless there are both. The text comes from go-cmp, and changes from build to build.
func (f Finding) Diff() string {
	if len(f.Got) == 0 || len(f.Want) == 0 {
		return ""
	}
	shown := make([][]float64, len(f.Got))
	for i, row := range f.Got {
		for j, got := range row {
			want, wanted := describe.At(f.Want, i, j)
			if lower, upper, ok := f.ends(i, j); wanted && ok && !describe.Outside(got, lower, upper) {
				got = want
			}
			shown[i] = append(shown[i], got)
		}
	}
	sameNaN := cmp.FilterValues(func(a, b float64) bool { return math.IsNaN(a) && math.IsNaN(b) }, cmp.Ignore())
	diff := cmp.Diff([][]float64(f.Want), shown, sameNaN)
	if diff == "" {
		return ""
	}
	return strings.Join(describe.Log(strings.ReplaceAll(diff, "\u00a0", " "), 20), "\n")
}
