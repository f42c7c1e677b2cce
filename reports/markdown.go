package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reports/result"
)

// markdownMark lets a later run know the file as one that it may replace.
const markdownMark = "<!-- Written by ffcheck. -->"

// GitHub drops a job summary of more than 1 MiB. This leaves room for the notice that it was cut.
const maxMarkdownBytes = 1000 << 10

// Markdown writes r as GitHub Flavored Markdown that fits a job summary. It has no drawings or charts.
func Markdown(w io.Writer, r *result.Results) error {
	m := new(markdown)
	m.page(pageOf(r), "#")
	if m.cut {
		m.WriteString("**The rest does not fit a job summary. See report.html.**\n\n")
	}
	_, err := io.WriteString(w, m.String()+markdownMark+"\n")
	return err
}

type markdown struct {
	strings.Builder
	cut bool
}

// block adds one, unless the page is full.
func (m *markdown) block(format string, args ...any) {
	text := strings.TrimRight(fmt.Sprintf(format, args...), "\n")
	if m.cut = m.cut || m.Len()+len(text) > maxMarkdownBytes; !m.cut && text != "" {
		m.WriteString(text + "\n\n")
	}
}

func (m *markdown) page(p page, level string) {
	m.block("%s %s %s: %s", level, marks[p.Verdict.Status], p.Verdict.Word, literal(p.Verdict.Subject))
	m.block("%s", literal(p.Verdict.Detail))
	for _, warning := range p.Warnings {
		m.block("> %s", literal(warning))
	}
	m.block("%s", strings.Join(mapped(p.Facts, func(f fact) string {
		if f.Label == "" {
			return "  - " + literal(f.Text)
		}
		return fmt.Sprintf("- **%s:** %s", f.Label, literal(f.Text))
	}), "\n"))
	for _, s := range p.Sections {
		m.section(s, level+"#")
	}
	for _, run := range p.Runs {
		m.page(run, level+"#")
	}
}

func (m *markdown) section(s section, level string) {
	for _, c := range s.Charts {
		if c.Caption != "" {
			s.Items = append(s.Items, c.Title+". "+c.Caption)
		}
	}
	if len(s.Findings)+len(s.Tables)+len(s.Items) == 0 {
		return
	}
	if s.Folded {
		m.block("<details><summary>%s</summary>", s.Title)
		defer m.WriteString("</details>\n\n")
	} else {
		m.block("%s %s", level, s.Title)
	}
	for _, f := range s.Findings {
		text, fence := f.String(), "```"
		for strings.Contains(text, fence) {
			fence += "`"
		}
		m.block("%s# %s\n\n%stext\n%s\n%[3]s", level, literal(f.Name), fence, text)
	}
	for _, t := range s.Tables {
		m.table(t)
	}
	m.block("%s", strings.Join(mapped(s.Items, func(item string) string { return "- " + literal(item) }), "\n"))
}

func (m *markdown) table(t table) {
	var b strings.Builder
	line := func(cells []string) { b.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	line(mapped(t.Columns, func(c column) string { return literal(c.Title) }))
	line(mapped(t.Columns, func(c column) string {
		if c.Numeric {
			return "--:"
		}
		return "---"
	}))
	for _, r := range t.Rows {
		if r.Heading != "" {
			line(append([]string{"**" + literal(r.Heading) + "**"}, make([]string, len(t.Columns)-1)...))
		}
		line(mapped(r.Cells, func(c cell) string { return literal(c.Marked()) }))
	}
	m.block("%s", b.String())
	for _, note := range t.Notes {
		m.block("%s", literal(note))
	}
}

var (
	// markup matches what could start emphasis, code, a link, a tag, an entity, a cell, maths, a mention or an emoji.
	markup = regexp.MustCompile("[\\\\`*~\\[\\]|#$@&]|\\b_+|_+\\b|:[A-Za-z/+-]|:\\d[A-Za-z\\d]{2}")
	// blockStart matches what would turn a line into a list or a rule, and the dot that would make a link.
	blockStart = regexp.MustCompile(`^(\d+)([.)](?: |$))|(?i:(www))(\.)|^([-+=])`)
	tags       = strings.NewReplacer("<", "&lt;", ">", "&gt;")
)

// literal escapes text, so that it is shown as it is.
func literal(text string) string {
	text = markup.ReplaceAllStringFunc(strings.TrimSpace(escape.Line(describe.Clip(text, 4000))), func(special string) string {
		return strings.ReplaceAll(special, special[:1], `\`+special[:1])
	})
	return tags.Replace(blockStart.ReplaceAllString(text, `$1$3\$2$4$5`))
}
