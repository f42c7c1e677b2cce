package draw

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/spec"
)

// An Option adds to a drawing.
type Option func(*options)

type options struct {
	x       []float64
	output  int
	got     float64
	caption []string
	// vertex and from are set if got is a gradient.
	vertex, from string
}

// At shows the reference's value at each vertex for the input x, if the network is valid and x fits it.
func At(x []float64) Option { return func(o *options) { o.x = x } }

// Wrong marks an output, counting from 0, with the value that an evaluator gave for it.
func Wrong(output int, got float64) Option {
	return func(o *options) { o.output, o.got = output, got }
}

// WrongGradient marks a vertex, or the edge into it from another, with the gradient that an evaluator gave for it.
func WrongGradient(vertex, from string, got float64) Option {
	return func(o *options) { o.vertex, o.from, o.got = vertex, from, got }
}

// Caption adds a paragraph below the drawing.
func Caption(text string) Option { return func(o *options) { o.caption = append(o.caption, text) } }

// Head says below the drawing that the outputs go through a head, if one is set.
func Head(head spec.Head) Option {
	if head == "" {
		return func(*options) {}
	}
	return Caption(fmt.Sprintf("then %s: the outputs above are its logits, and the evaluator's answer comes after it", head))
}

// The drawing has its own background, so it can be read on any page. Nothing is told by colour alone.
const style = `.net text{font:12px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;text-anchor:middle;fill:#1f2328;white-space:pre}
.net .strong{font-weight:700}.net .paper{fill:#fff}
.net .box rect{fill:#f6f8fa;stroke:#59636e}.net .output rect{stroke-width:2.5}.net .gap rect{fill:none;stroke-dasharray:4 3}
.net path{fill:none;stroke:#59636e;stroke-width:1.2}.net polygon{fill:#59636e}.net .elided path{stroke-dasharray:4 3}
.net .wrong rect,.net .wrong path{stroke:#c0182a;stroke-width:2.5}.net .wrong polygon,.net .got{fill:#c0182a}
@media (prefers-color-scheme:dark){.net text{fill:#e6edf3}.net .paper{fill:#0d1117}
.net .box rect{fill:#1c222b;stroke:#9198a1}.net .gap rect{fill:none}.net path{stroke:#9198a1}.net polygon{fill:#9198a1}
.net .wrong rect,.net .wrong path{stroke:#ff7b72}.net .wrong polygon,.net .got{fill:#ff7b72}}`

const margin = 14

// SVG draws n from its inputs down. The middle of a deep or wide network is left out, and counted.
// The result is a file of its own, and can also stand inside an HTML page.
func SVG(w io.Writer, n spec.Network, with ...Option) error {
	o := options{output: -1}
	for _, option := range with {
		option(&o)
	}
	g := newGraph(n)
	l := newLayout(annotatedScene(g, o))
	labels, width := l.labels(), l.width
	for _, label := range labels {
		width = max(width, 2*math.Abs(label.x)+textWidth(label.text))
	}
	if slices.ContainsFunc(l.boxOf, func(b *box) bool { return b.vertex < 0 }) {
		o.caption = append([]string{"part of " + describe.Size(n)}, o.caption...)
	}
	caption := wrap(append(g.verdicts(), o.caption...), max(40, int(width/charWidth)))
	width = math.Ceil(max(width, textWidth(caption...)) + 2*margin)
	height := l.height + 2*margin + float64(len(caption)+min(len(caption), 1))*lineHeight

	b := bufio.NewWriter(w)
	fmt.Fprintf(b, `<svg xmlns="http://www.w3.org/2000/svg" class="net" role="img" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g">`, width, height)
	fmt.Fprintf(b, "\n<title>%s</title>\n<style>%s</style>\n", xmlText(describe.Size(n)), style)
	fmt.Fprintf(b, `<rect class="paper" width="100%%" height="100%%" rx="6"/>`+"\n"+`<g transform="translate(%g %d)">`+"\n", width/2, margin)
	for _, a := range l.arrows {
		l.writeArrow(b, a)
	}
	for _, label := range labels {
		width := textWidth(label.text) + 2
		fmt.Fprintf(b, `<rect class="paper" x="%.1f" y="%.1f" width="%.1f" height="16"/>`, label.x-width/2, label.y-8.5, width)
		writeText(b, "weight", label.x, label.y+4, label.text)
	}
	for _, row := range l.rows {
		for _, box := range row {
			writeBox(b, box)
		}
	}
	for i, line := range caption {
		writeText(b, "caption", 0, l.height+float64(i+2)*lineHeight-4, line)
	}
	b.WriteString("</g>\n</svg>\n")
	return b.Flush()
}

const gotMark = "✗ got "

func annotatedScene(g *graph, o options) *scene {
	focus := -1
	if o.output >= 0 && o.output < len(g.Outputs) {
		focus = g.position[g.Outputs[o.output]]
	}
	mark := gotMark
	if v, ok := g.position[o.vertex]; ok && o.vertex != "" {
		if focus, mark = v, gotMark+"the gradient "; o.from != "" {
			mark = gotMark + "for " + describe.Name(o.from) + "'s weight the gradient "
		}
	}
	s := newScene(g, focus)
	if from, ok := g.position[o.from]; ok && o.from != "" && focus >= 0 {
		for _, a := range s.arrows {
			a.wrong = a.wrong || a.from == s.boxOf[from] && a.to == s.boxOf[focus]
		}
	}
	if o.x != nil {
		for v, value := range g.values(o.x) {
			if b := s.boxOf[v]; v == focus {
				b.lines = append(b.lines, "= "+describe.Number(value))
			} else if b.vertex == v {
				b.lines = append(b.lines, strings.Replace("= "+short(value), "= ≈", "≈ ", 1))
			}
		}
	}
	if focus >= 0 {
		b := s.boxOf[focus]
		b.lines, b.class = append(b.lines, mark+describe.Number(o.got)), b.class+" wrong"
	}
	return s
}

func wrap(paragraphs []string, columns int) (lines []string) {
	for _, paragraph := range paragraphs {
		lines = append(lines, describe.Lines(paragraph, columns, columns)...)
	}
	return lines
}

func xmlText(text string) string { return html.EscapeString(escape.Line(text)) }

func writeText(w io.Writer, class string, x, y float64, text string) {
	fmt.Fprintf(w, `<text class="%s" x="%.1f" y="%.1f">%s</text>`+"\n", class, x, y, xmlText(text))
}

func writeBox(w io.Writer, b *box) {
	if b.lines == nil {
		return
	}
	corner := 3
	if b.class == "input" {
		corner = 14
	}
	top := b.y - b.h/2
	fmt.Fprintf(w, `<g class="box %s"><rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%d"/>`+"\n", b.class, b.x-b.w/2, top, b.w, b.h, corner)
	for i, line := range b.lines {
		class := "plain"
		switch {
		case strings.HasPrefix(line, gotMark):
			class = "strong got"
		case i == 0 || strings.HasPrefix(line, "=") || strings.HasPrefix(line, "≈"):
			class = "strong"
		}
		writeText(w, class, b.x, top+float64(i+1)*lineHeight, line)
	}
	fmt.Fprint(w, "</g>\n")
}

func (l *layout) writeArrow(w io.Writer, a *arrow) {
	class := "edge"
	if a.elided() {
		class += " elided"
	}
	if a.wrong {
		class += " wrong"
	}
	fmt.Fprintf(w, `<g class="%s"><title>%s</title>`, class, xmlText(a.from.lines[0]+" to "+a.to.lines[0]+": "+a.label()))
	if a.from == a.to {
		x, y := a.from.x+a.from.w/2, a.from.y
		fmt.Fprintf(w, `<path d="M%.1f %.1f h7 c14 0 14 24 0 24"/><polygon points="%.1f,%.1f %.1f,%.1f %.1f,%.1f"/></g>`+"\n", x, y-12, x, y+12, x+8, y+8, x+8, y+16)
		return
	}
	first, last := a.hops[0], a.hops[len(a.hops)-1]
	start, end := first.upper.y+first.upper.h/2, last.lower.y-last.lower.h/2
	fmt.Fprintf(w, `<path d="M%.1f %.1f`, first.x0, start)
	for _, h := range a.hops {
		top := l.bottoms[h.upper.row]
		fmt.Fprintf(w, " V%.1f C%.1f %.1f %.1f %.1f %.1f %.1f", top, h.x0, top+rowGap/2, h.x1, top+rowGap/2, h.x1, top+rowGap)
	}
	x, tip, base := last.x1, end, end-8
	if a.from.row > a.to.row {
		x, tip, base = first.x0, start, start+8
	}
	fmt.Fprintf(w, ` V%.1f"/><polygon points="%.1f,%.1f %.1f,%.1f %.1f,%.1f"/></g>`+"\n", end, x, tip, x-4, base, x+4, base)
}
