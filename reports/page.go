package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
)

// A page is the content of a report, which HTML and Markdown lay out in their own ways.
type page struct {
	Verdict  verdict
	Warnings []string
	Facts    []fact
	Sections []section
	// Runs are the pages of a comparison's runs.
	Runs []page
}

type section struct {
	Title    string
	Text     string
	Findings []result.Finding
	Charts   []chart
	Tables   []table
	Items    []string
	// Folded sections start closed.
	Folded bool
}

type table struct {
	Columns []column
	Rows    []row
	Notes   []string
}

type column struct {
	Title   string
	Numeric bool
}

type row struct {
	// Heading, if set, starts a group of rows with this one.
	Heading string
	Cells   []cell
}

type cell struct {
	Text   string
	Status result.Status // adds a colour and a mark
}

// marks tell statuses apart without colour.
var marks = map[result.Status]string{
	result.Pass: "✓", result.Fail: "✗", result.KnownFailure: "!", result.Inconclusive: "?", result.NotRun: "–", result.NotApplicable: "–",
}

// Marked returns the text after its status's mark.
func (c cell) Marked() string { return strings.TrimSpace(marks[c.Status] + " " + c.Text) }

func statusCell(status result.Status) cell { return cell{statusWords[status], status} }

func textCells(texts ...string) []cell {
	return mapped(texts, func(text string) cell { return cell{Text: text} })
}

// newTable takes the columns' titles. One that starts with ">" holds numbers.
func newTable(titles ...string) table {
	return table{Columns: mapped(titles, func(title string) column {
		title, numeric := strings.CutPrefix(title, ">")
		return column{title, numeric}
	})}
}

func (t *table) add(cells ...cell) { t.Rows = append(t.Rows, row{Cells: cells}) }

// trimmed returns t without its empty columns.
func (t table) trimmed() table {
	for i := range slices.Backward(slices.Clone(t.Columns)) {
		if !slices.ContainsFunc(t.Rows, func(r row) bool { return r.Cells[i].Text != "" }) {
			t.drop(i)
		}
	}
	return t
}

func (t *table) drop(column int) {
	t.Columns = slices.Delete(t.Columns, column, column+1)
	for i, r := range t.Rows {
		t.Rows[i].Cells = slices.Delete(r.Cells, column, column+1)
	}
}

func pageOf(r *result.Results) page {
	p := page{Verdict: verdictOf(r), Warnings: warnings(r), Facts: slices.Concat(openingFacts(r), closingFacts(r))}
	if !r.Started.IsZero() {
		p.Facts = append(p.Facts, fact{"Started", r.Started.UTC().Format(time.DateTime + " MST")})
	}
	if r.Verification != nil {
		p.Facts = append(p.Facts, mapped(r.Verification.Notices, func(notice string) fact { return fact{"Notice", notice} })...)
	}
	benchmark := benchmarkOf(r)
	if benchmark != nil && slices.ContainsFunc(r.Runs, func(run *result.Results) bool { return run.Benchmark == benchmark }) {
		p.Facts, benchmark = nil, nil // the only one, which its own run shows
	}
	fresh, known := splitFindings(r)
	p.Sections = slices.Concat(
		[]section{
			{Title: "Runs", Tables: comparisonTables(r.Runs)},
			{Title: "Findings", Findings: fresh},
			{Title: "Known failures", Findings: known, Folded: true},
			{Title: "Notes", Items: notes(r)},
			{Title: "Properties", Tables: propertyTables(r.Properties)},
		},
		benchmarkSections(benchmark),
		coverageSections(r.Coverage))
	p.Sections = slices.DeleteFunc(p.Sections, func(s section) bool { return len(s.Findings)+len(s.Charts)+len(s.Tables)+len(s.Items) == 0 })
	for i, name := range runNames(r.Runs) {
		p.Runs = append(p.Runs, pageOf(r.Runs[i]))
		p.Runs[i].Verdict.Subject = name
	}
	return p
}

func propertyTables(properties []result.Property) []table {
	if len(properties) == 0 {
		return nil
	}
	t := newTable("Property", "Result", ">Cases", ">Failed", ">Outputs judged", ">Inconclusive", "Detail")
	for _, p := range properties {
		detail := strings.TrimSpace(strings.Join(p.Findings, ", ") + " " + describe.Clip(p.Reason, 400))
		if p.SetAside > 0 {
			detail = strings.TrimSpace(detail + " " + describe.Count(p.SetAside, "case") + " set aside")
		}
		t.add(append([]cell{{Text: p.Name}, statusCell(p.Status)},
			textCells(unlessZero(p.Cases), unlessZero(p.Failures), unlessZero(p.Outputs.Judged), unlessZero(p.Outputs.Inconclusive), detail)...)...)
	}
	return []table{t.trimmed()}
}

func unlessZero[T int | int64](n T) string {
	if n == 0 {
		return ""
	}
	return describe.Integer(n)
}

var dimensionNotes = map[string]string{
	"inputs": " (of a graph)", "outputs": " (of a graph)", "level-width": " (vertices at one depth)",
	"span": " (vertices that an edge passes)", "work": " (batch times weights)",
}

func coverageSections(c result.Coverage) []section {
	covered := section{Title: "What was covered"}
	if len(c.Sizes) > 0 {
		t := newTable("Dimension", ">Largest", ">Sizes", "Which")
		for _, name := range slices.Sorted(maps.Keys(c.Sizes)) {
			sizes := c.Sizes[name]
			count, which := describe.Integer(len(sizes)), spans(sizes)
			if len(sizes) == 1 { // of a count, only the largest is kept
				count, which = "", ""
			}
			t.add(textCells(name+dimensionNotes[name], describe.Integer(slices.Max(append([]int{0}, sizes...))), count, which)...)
		}
		covered.Tables = append(covered.Tables, t)
	}
	if len(c.Features) > 0 {
		t := newTable("Feature", ">Cases")
		for _, name := range slices.Sorted(maps.Keys(c.Features)) {
			t.add(textCells(name, describe.Integer(c.Features[name]))...)
		}
		covered.Tables = append(covered.Tables, t)
	}
	return []section{errorSection(c.Curves), covered}
}

// spans spells ascending sizes as "1-17, 31-33, 64".
func spans(sizes []int) string {
	var parts []string
	for i, end := 0, 0; i < len(sizes); i = end {
		for end = i + 1; end < len(sizes) && sizes[end] == sizes[end-1]+1; end++ {
		}
		if parts = append(parts, fmt.Sprint(sizes[i])); end > i+1 {
			parts[len(parts)-1] += fmt.Sprint("-", sizes[end-1])
		}
	}
	return describe.List(len(parts), 6, func(i int) string { return parts[i] })
}
