package draw

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/spec"
)

// DOT writes all of n for Graphviz, with every digit. Nodes are named as the vertices are.
func DOT(w io.Writer, n spec.Network) error {
	g, b := newGraph(n), bufio.NewWriter(w)
	b.WriteString("digraph network {\n  rankdir=LR;\n  node [shape=box];\n")
	if len(g.problems) > 0 {
		fmt.Fprintf(b, "  label=%s;\n", dotLabel(g.verdicts()))
	}
	for v, id := range g.ids {
		style := ""
		switch {
		case g.unknown(v):
			style = ", style=dashed"
		case g.inputs[id] != nil:
			style = ", style=rounded"
		case g.outputs[id] != nil:
			style = ", peripheries=2"
		}
		fmt.Fprintf(b, "  %q [label=%s%s];\n", id, dotLabel(g.describe(v, describe.Number)), style)
	}
	for _, e := range g.Edges {
		fmt.Fprintf(b, "  %q -> %q [label=%q];\n", e.From, e.To, describe.Number(e.Weight))
	}
	b.WriteString("}\n")
	return b.Flush()
}

// Graphviz reads both backslashes and HTML entities in a label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotLabel(lines []string) string {
	for i, line := range lines {
		lines[i] = dotEscapes.Replace(escape.Line(line))
	}
	return `"` + strings.Join(lines, `\n`) + `"`
}
