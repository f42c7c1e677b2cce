package reports

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/draw"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var (
	//go:embed report.html.tmpl
	htmlSource string
	//go:embed report.css
	htmlStyle string
)

var htmlTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(htmlStyle) },
		"text":    escape.Line,
		"mark":    func(status result.Status) string { return marks[status] },
		"finding": newFindingView,
		"chart": func(c chart) (template.HTML, error) {
			return inline(func(w io.Writer) error { return writeCharts(w, []chart{c}, 1) })
		},
	}).Parse(htmlSource))
})

// HTML writes r as one page, which has no script and loads nothing.
func HTML(w io.Writer, r *result.Results) error { return htmlTemplate().Execute(w, pageOf(r)) }

// inline takes a drawing, which has escaped its own text.
func inline(write func(io.Writer) error) (template.HTML, error) {
	var b strings.Builder
	err := write(&b)
	return template.HTML(b.String()), err
}

// A findingView is a finding, ready for the page.
type findingView struct {
	result.Finding
	Facts   []fact
	Drawing template.HTML
	Parts   []describe.Part
	Answers []table
}

func newFindingView(f result.Finding) (v findingView, err error) {
	v.Finding = f
	v.Message = describe.Clip(f.Message, 2000)
	v.Facts = facts(
		fact{"Known", f.Comment},
		fact{"Clause", strings.TrimSuffix(f.Clause+": "+f.Rule, ": ")},
		fact{"Needs", strings.Join(mapped(f.Needs, func(n result.Need) string { return n.Text }), "; and ")})
	if len(f.Properties) > 0 {
		failed := mapped(f.Properties, func(name string) result.Property { return result.Property{Name: name} })
		v.Facts = append(v.Facts, fact{"Fails", fmt.Sprintf("%s (%s)", joinNames(failed, ""), describe.Count(f.Cases, "case"))})
	}
	if f.Flaky {
		v.Facts = append(v.Facts, fact{"Flaky", "The case does not fail every time."})
	}
	for _, hint := range f.Hints {
		v.Facts = append(v.Facts, fact{"Hint", hint})
	}
	row, output := max(f.Row, 0), -1
	options := []draw.Option{draw.Head(f.Case.Head)}
	if got, ok := describe.At(f.Got, f.Row, f.Output); ok && f.Symptom == result.WrongValue {
		output, options = f.Output, append(options, draw.Wrong(f.Output, got))
	} else if got, ok := describe.At(f.Got, 0, 0); ok && f.Gradient != nil {
		row, options = f.Gradient.Row, append(options, draw.WrongGradient(f.Gradient.Vertex, f.Gradient.From, got))
	}
	if row < len(f.Case.Inputs) {
		options = append(options, draw.At(f.Case.Inputs[row]))
	}
	if len(f.Case.Inputs) > 1 && output >= 0 {
		options = append(options, draw.Caption(fmt.Sprintf("values for row %d of %d", row+1, len(f.Case.Inputs))))
	}
	v.Parts, v.Answers = describe.Case(f.Case, row, output), answerTables(f)
	if f.Log != "" {
		v.Parts = append(v.Parts, describe.Part{Label: "Log", Lines: describe.Log(f.Log, 40)})
	}
	if f.Case.Network != nil {
		v.Drawing, err = inline(func(w io.Writer) error { return draw.SVG(w, f.Case.Network, options...) })
	}
	return v, err
}

// answerTables sets the first wrong value, and the next few, against their intervals. If none is wrong, it lists the first few.
func answerTables(f result.Finding) []table {
	const limit = 4
	type place struct{ row, output int }
	var wrong, all []place
	for i, row := range f.Got {
		for j, got := range row {
			lower, ok := describe.At(f.Lower, i, j)
			upper, _ := describe.At(f.Upper, i, j)
			if all = append(all, place{i, j}); ok && describe.Outside(got, lower, upper) {
				wrong = append(wrong, place{i, j})
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	t, listed, status := newTable("Row", "Output", "Got", "Wanted", "Acceptable"), all, result.Status("")
	if len(wrong) > 0 {
		listed = wrong
	}
	if len(wrong) > 0 || f.Symptom == result.Accepted {
		status = result.Fail
	}
	for _, p := range listed[:min(len(listed), limit)] {
		spell := func(rows spec.Rows) string {
			if x, ok := describe.At(rows, p.row, p.output); ok {
				return describe.Number(x)
			}
			return ""
		}
		cells := textCells("", "", spell(f.Got), spell(f.Want), "")
		if f.Symptom == result.Accepted {
			cells[3].Text = "a rejection"
		}
		if cells[2].Status = status; len(f.Got) > 1 {
			cells[0].Text = fmt.Sprint(p.row + 1)
		}
		if len(f.Got[p.row]) > 1 {
			cells[1].Text = fmt.Sprint(p.output + 1)
		}
		if lower, ok := describe.At(f.Lower, p.row, p.output); ok {
			upper, _ := describe.At(f.Upper, p.row, p.output)
			cells[4].Text = describe.Interval(lower, upper)
		}
		t.add(cells...)
	}
	if len(wrong) > 0 && len(all) > 1 {
		t.Notes = []string{fmt.Sprintf("Wrong: %s of %s.", describe.Integer(len(wrong)), describe.Count(len(all), "output"))}
	} else if len(listed) > limit {
		t.Notes = []string{"And " + describe.Count(len(listed)-limit, "more output") + "."}
	}
	return []table{t.trimmed()}
}
