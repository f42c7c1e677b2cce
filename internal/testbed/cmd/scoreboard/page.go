package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.com/ffcheck/internal/testbed/thirdparty"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const introduction = "# Scoreboard\n\n" +
	"Written by `make scoreboard` on %s, on %s/%s (%s). Each row is one `ffcheck check` with the default seed.\n" +
	"[The properties](../docs/properties.md) explains the columns, and\n" +
	"[Third-party evaluators](../adapters/thirdparty/README.md) how to repeat a row.\n\n" +
	"A row with a time beside its cases ran as many as fitted in that budget, which depends on the machine. Its passes say less\n" +
	"than those of a default check, and another run may find more. Only the bold [verdicts](#verdicts) are bugs.\n"

const legend = `
## Verdicts

| Verdict | Meaning |
|---|---|
| pass | Every property that applies held. |
| **wrong** | It returned a value or a shape that no correct evaluator could. |
| **accepts** | It returned values for a cycle, or for a row of the wrong length. |
| **unsupported** | It declined a valid network within what its harness declares. |
| **crashed** | It panicked, raised an error by accident, or died. |
| **hung** | It gave no answer within the time limit. |
| **harness broke** | The harness did not keep to the protocol. That says nothing about the library. |
| by design | It departs from the definition on purpose, in a way that a harness cannot declare. |
| allowed | It departs from the definition, but the file format permits that. |
| inconclusive | A property had no case that could be judged. |
| n/a | No property applies to what the harness declares. |

A finding marks the columns nearest to its cause. Below, each is listed once, with its smallest
network and with what a script saw that calls the library directly.
`

func page(entries []entry, cpu processor, now time.Time) string {
	var b strings.Builder
	fmt.Fprintf(&b, introduction, now.UTC().Format(time.DateOnly), runtime.GOOS, runtime.GOARCH, markdownText(cpu.name))
	writeSummary(&b, entries, cpu)
	var libraries []*thirdparty.Library
	byLibrary := map[*thirdparty.Library][]entry{}
	for _, e := range entries {
		library := e.variant.Library
		if byLibrary[library] == nil {
			libraries = append(libraries, library)
		}
		byLibrary[library] = append(byLibrary[library], e)
	}
	b.WriteString(legend)
	for _, library := range libraries {
		writeLibrary(&b, library, byLibrary[library])
	}
	return b.String()
}

func writeLibrary(b *strings.Builder, library *thirdparty.Library, entries []entry) {
	fmt.Fprintf(b, "\n## %s\n\n[The harness](../adapters/thirdparty/%[1]s/README.md) is in %s.\n\n", library.Name, library.Language)
	var declarations, findings grouped
	for _, e := range entries {
		declarations.add(e.declaration(), e.variant.Name)
		for _, f := range e.bugs() {
			_, description, _ := bug(f)
			if f.Cases == 0 {
				description += " No generated case showed it in this run."
			}
			seen, ok := e.confirmation(f)
			if seen = markdownText(seen); !ok {
				seen = "**not confirmed**"
			}
			findings.add(strings.Join([]string{strings.Join(e.verdicts(f), ", "), markdownText(description), size(f), seen}, " | "), e.variant.Name)
		}
	}
	for _, g := range declarations {
		fmt.Fprintf(b, "- %s: %s\n", strings.Join(g.variants, ", "), markdownText(g.text))
	}
	for _, departure := range library.ByDesign {
		fmt.Fprintf(b, "- **By design:** %s\n", markdownText(departure))
	}
	if len(findings) > 0 {
		b.WriteString("\n")
		writeHeader(b, "Variants", "Verdict", "Finding", "Smallest network", "Called directly")
	}
	for _, g := range findings {
		writeRow(b, strings.Join(g.variants, ", "), g.text)
	}
}

// bugs returns the smallest finding of each name, with the cases and symptoms of all: known failures can share a cause.
func (e entry) bugs() (bugs []result.Finding) {
	for _, f := range e.results.Findings {
		name, _, _ := bug(f)
		i := slices.IndexFunc(bugs, func(other result.Finding) bool {
			otherName, _, _ := bug(other)
			return name == otherName
		})
		if i < 0 {
			bugs = append(bugs, f)
			continue
		}
		other := bugs[i]
		if len(other.Case.Network.Theta()) <= len(f.Case.Network.Theta()) {
			f, other = other, f
		}
		f.Cases, f.Also = f.Cases+other.Cases, slices.Concat(f.Also, other.Also, []result.Symptom{other.Symptom})
		bugs[i] = f
	}
	return bugs
}

// declaration says what the variant was checked on, or why it was not.
func (e entry) declaration() string {
	switch {
	case e.notInstalled != nil:
		return fmt.Sprintf("not installed (%v).", e.notInstalled)
	case e.broke != nil:
		return fmt.Sprintf("the harness broke (%v).", e.broke)
	}
	info := e.results.Evaluator
	var forms []string
	for _, form := range info.Forms {
		forms = append(forms, string(form))
	}
	text := fmt.Sprintf("version %s; the %s form, with %s", info.Version, strings.Join(forms, " or "), activations(info.Activations))
	if limits, _ := json.Marshal(info.Limits); info.Limits != (spec.Limits{}) {
		text += "; limits " + string(limits)
	}
	if errors, _ := json.Marshal(info.ActivationError); len(info.ActivationError) > 0 {
		text += "; declared errors " + string(errors)
	}
	if ulps, _ := json.Marshal(info.ActivationULPs); len(info.ActivationULPs) > 0 {
		text += "; promised ulps " + string(ulps)
	}
	if len(info.Heads) > 0 {
		text += "; heads"
	}
	if info.Tensors {
		text += "; tensors"
	}
	if info.Folds {
		text += "; may fold"
	}
	if others := strings.Fields(duration.ReplaceAllString(e.results.Settings, "")); len(others) > 0 {
		text += "; run with " + strings.Join(others, " ")
	}
	if i := slices.Index(e.variant.Flags, "--load-timeout"); i >= 0 { // not among the settings, since it chooses no case
		text += "; loads limited to " + e.variant.Flags[i+1]
	}
	return text + "."
}

// activations names those that are declared, or those that are not if they are fewer.
func activations(declared []string) string {
	missing := slices.DeleteFunc(slices.Clone(spec.AllActivationNames()), func(name string) bool { return slices.Contains(declared, name) })
	switch {
	case len(missing) == 0:
		return "every activation"
	case len(missing) < len(declared):
		return "every activation but " + strings.Join(missing, ", ")
	}
	return strings.Join(declared, ", ")
}

func size(f result.Finding) string {
	if layers, ok := f.Case.Network.(spec.Layers); ok {
		return "widths " + strings.Trim(fmt.Sprint(layers.Widths()), "[]")
	}
	g := f.Case.Network.Graph()
	edges := fmt.Sprintf("%d edges", len(g.Edges))
	if len(g.Edges) == 1 {
		edges = "1 edge"
	}
	return fmt.Sprintf("%d vertices, %s", len(g.Vertices), edges)
}

// grouped lists texts in the order of their first use, each with the variants that share it.
type grouped []group

type group struct {
	text     string
	variants []string
}

func (gs *grouped) add(text, variant string) {
	i := slices.IndexFunc(*gs, func(g group) bool { return g.text == text })
	if i < 0 {
		*gs = append(*gs, group{text, []string{variant}})
	} else if g := &(*gs)[i]; !slices.Contains(g.variants, variant) {
		g.variants = append(g.variants, variant)
	}
}

func writeHeader(b *strings.Builder, cells ...string) {
	writeRow(b, cells...)
	fmt.Fprintf(b, "%s|\n", strings.Repeat("|---", len(cells)))
}

func writeRow(b *strings.Builder, cells ...string) {
	fmt.Fprintf(b, "| %s |\n", strings.Join(cells, " | "))
}

var markup = regexp.MustCompile("[\\\\`*_<>\\[\\]|&~$]")

// escape keeps a library's text from being read as Markdown.
func markdownText(text string) string { return markup.ReplaceAllString(escape.Line(text), `\$0`) }
