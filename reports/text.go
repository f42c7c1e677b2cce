package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reports/result"
)

// Text writes a summary for a terminal. It fits 80 columns, except for replay commands.
func Text(w io.Writer, r *result.Results) error { return writeText(w, r, false) }

// ColorText is like [Text], with ANSI colours.
func ColorText(w io.Writer, r *result.Results) error { return writeText(w, r, true) }

func writeText(w io.Writer, r *result.Results, color bool) error {
	t := &terminal{color: color}
	t.run(r)
	_, err := io.WriteString(w, t.String())
	return err
}

type terminal struct {
	strings.Builder
	color bool
}

var ansiColors = map[result.Status]string{result.Pass: "1;32", result.Fail: "1;31", result.KnownFailure: "33", result.Inconclusive: "1;33"}

// paint colours the first occurrence of word in text.
func (t *terminal) paint(text, word string, status result.Status) string {
	if !t.color || ansiColors[status] == "" || word == "" {
		return text
	}
	return strings.Replace(text, word, "\x1b["+ansiColors[status]+"m"+word+"\x1b[0m", 1)
}

func labelled(label, text string, hang int) string {
	return describe.Wrap(fmt.Sprintf("%-9s ", label), text, hang)
}

func (t *terminal) facts(facts []fact) {
	for _, f := range facts {
		t.WriteString(labelled(f.Label, f.Text, 0))
	}
}

// paragraph starts a new one, unless that was just done.
func (t *terminal) paragraph() {
	if !strings.HasSuffix(t.String(), "\n\n") {
		t.WriteString("\n")
	}
}

func (t *terminal) verdict(v verdict) {
	t.WriteString(t.paint(describe.Wrap(v.Word+"  ", strings.TrimSuffix(v.Subject+": "+v.Detail, ": "), 0), v.Word, v.Status))
}

func (t *terminal) run(r *result.Results) {
	v := verdictOf(r)
	t.verdict(v)
	t.facts(openingFacts(r))
	t.paragraph()
	t.comparison(r.Runs)
	if b := benchmarkOf(r); b != nil {
		t.benchmark(b)
	}
	for _, family := range families(r.Properties) {
		t.family(family)
	}
	fresh, known := splitFindings(r)
	for _, f := range fresh {
		t.paragraph()
		t.WriteString(t.paint(f.String(), f.Name, result.Fail) + "\n")
	}
	t.paragraph()
	for _, f := range known {
		text := fmt.Sprintf("%s (%s)", f.Name, describe.Count(f.Cases, "case"))
		t.WriteString(labelled("Known", strings.TrimSuffix(text+": "+describe.Clip(f.Comment, 200), ": "), 2))
	}
	for _, note := range notes(r) {
		t.WriteString(labelled("Note", note, 2))
	}
	t.facts(closingFacts(r))
	for _, warning := range warnings(r) {
		label, text, _ := strings.Cut(warning, ": ")
		t.WriteString(t.paint(labelled(label, text, 0), label, result.Inconclusive))
	}
	if len(fresh) > 0 || strings.Count(t.String(), "\n") > 40 { // the verdict has scrolled away
		t.paragraph()
		t.verdict(v)
	}
}

// family counts the properties that passed, and names the others.
func (t *terminal) family(family group[result.Property]) {
	label := describe.Clip(describe.Name(family.Key), 20)
	for _, status := range statuses {
		properties := withStatus(family.Items, status)
		if len(properties) == 0 {
			continue
		}
		groups := groupBy(properties, reasonOf)
		if len(groups) > 3 && status == result.NotApplicable {
			groups = []group[result.Property]{{Key: `"ffcheck list" says why`, Items: properties}}
		}
		for _, g := range groups {
			head := fmt.Sprint(len(g.Items), " ", statusWords[status])
			text := head
			if status != result.Pass || g.Key != "" {
				text += ": " + joinNames(g.Items, family.Key+"/")
			}
			if g.Key != "" {
				text += " (" + describe.Clip(g.Key, 200) + ")"
			}
			t.WriteString(t.paint(labelled(label, text, 2), head, status))
			label = ""
		}
	}
}

// comparison gives a line to each run, and to each of its new findings.
func (t *terminal) comparison(runs []*result.Results) {
	if len(runs) == 0 {
		return
	}
	t.table(comparisonTables(runs)[0])
	for i, name := range runNames(runs) {
		fresh, _ := splitFindings(runs[i])
		lines := warnings(runs[i])
		for _, f := range fresh {
			lines = append(lines, f.Name+": "+describe.Clip(f.Message, 200))
		}
		if len(lines) > 0 {
			t.paragraph()
			t.WriteString(describe.Wrap("", name, 2))
		}
		for _, line := range lines {
			t.WriteString(describe.Wrap("  ", line, 2))
		}
	}
	t.paragraph()
}

// benchmark has a table of the plain workloads, and gives each sweep a line for each evaluator.
func (t *terminal) benchmark(b *result.Benchmark) {
	sweeps, others := splitSweeps(b)
	if len(others) == 0 {
		sweeps, others = nil, sweeps
	}
	for _, table := range slices.Concat(timingTables(b, others), singleTables(b, others)) {
		t.table(table)
		t.paragraph()
	}
	for _, sweep := range groupBy(sweeps, func(w result.Workload) string { return w.Sweep }) {
		t.table(sweepTable(b, sweep))
		t.paragraph()
	}
	for _, line := range benchmarkFailures(b) {
		t.WriteString(t.paint(labelled("Failed", line, 2), "Failed", result.Fail))
	}
}

// table leaves out the columns that do not fit.
func (t *terminal) table(table table) {
	lines := [][]cell{mapped(table.Columns, func(c column) cell { return cell{Text: c.Title} })}
	grouped := slices.ContainsFunc(table.Rows, func(r row) bool { return r.Heading != "" })
	for _, r := range table.Rows {
		if r.Heading != "" {
			lines = append(lines, textCells(r.Heading))
		}
		if lines = append(lines, slices.Clone(r.Cells)); grouped {
			lines[len(lines)-1][0].Text = "  " + r.Cells[0].Text
		}
	}
	widths := make([]int, len(table.Columns))
	for _, line := range lines {
		for i := range line {
			if line[i].Text = describe.Clip(escape.Line(line[i].Text), 30); len(line) > 1 {
				widths[i] = max(widths[i], describe.Width(line[i].Text))
			}
		}
	}
	for _, line := range lines {
		var text string
		for i, used := 0, 0; i < len(line) && used+widths[i] <= describe.Columns; i++ {
			padding, painted := strings.Repeat(" ", max(widths[i]-describe.Width(line[i].Text), 0)), t.paint(line[i].Text, line[i].Text, line[i].Status)
			if used += widths[i] + 2; table.Columns[i].Numeric {
				text += padding + painted + "  "
			} else {
				text += painted + padding + "  "
			}
		}
		t.WriteString(strings.TrimRight(text, " ") + "\n")
	}
	for _, note := range table.Notes {
		t.WriteString(describe.Wrap("", note, 2))
	}
}
