package reports

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"io"
	"math"
	"regexp"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
)

// A chart is a few series on two axes. Both axes are linear: a series holds logarithms where they are wanted.
type chart struct {
	Title, Caption string
	x, y           axis
	series         []series
	// height is that of the plot alone, without its legend.
	height vg.Length
}

type axis struct {
	label    string
	min, max float64
	ticks    []plot.Tick
}

type series struct {
	name   string // in the legend, if set
	points plotter.XYs
	glyph  draw.GlyphStyle
	line   draw.LineStyle
}

// A chart is as wide as a phone.
const (
	chartWidth   vg.Length = 360
	chartMargin  vg.Length = 8
	legendHeight vg.Length = 15
)

// The style sheet replaces ink and rule by the page's own colours. The others can be read on light and dark alike.
var (
	ink     = color.RGBA{1, 1, 1, 255}
	rule    = color.RGBA{2, 2, 2, 255}
	alarm   = color.RGBA{0xe5, 0x39, 0x35, 255}
	palette = []color.RGBA{
		{0x2b, 0x7b, 0xd6, 255}, {0xd9, 0x73, 0x00, 255}, {0x00, 0x9e, 0x73, 255}, {0xc4, 0x5a, 0xb3, 255},
		{0x85, 0x85, 0x85, 255}, {0xa8, 0x8f, 0x00, 255}, {0x00, 0xa2, 0xc2, 255},
	}
	shapes = []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.PyramidGlyph{}, draw.SquareGlyph{}, draw.CrossGlyph{},
		draw.TriangleGlyph{}, draw.RingGlyph{}, draw.PlusGlyph{}, draw.BoxGlyph{},
	}
	dashes = [][]vg.Length{nil, {5, 2}, {1.5, 2}}
)

// Text is laid out for Liberation Sans, so any font that stands in for it is scaled to the width of its digits.
const chartStyle = `.chart{color:#1f2328}.chart .paper{fill:#fff}` +
	`.chart text{font-family:"Liberation Sans",Arial,Helvetica,sans-serif;font-size-adjust:ch-width .556}` +
	`@media (prefers-color-scheme:dark){.chart{color:#e6edf3}.chart .paper{fill:#0d1117}}`

// styled returns the i-th series, which differs from the others in shape as well as colour.
func styled(i int, name string, joined bool) series {
	s := series{name: name, glyph: draw.GlyphStyle{Color: palette[i%len(palette)], Radius: 3.6, Shape: shapes[i%len(shapes)]}}
	if joined {
		s.line = draw.LineStyle{Color: s.glyph.Color, Width: 1.2, Dashes: dashes[i%len(dashes)]}
	}
	return s
}

// decades returns an axis for logarithms to base 10, which spans whole powers of ten.
func decades(label string, low, high float64, spell func(float64) string) axis {
	a := axis{label: label, min: math.Floor(low), max: math.Floor(high) + 1}
	for power, step := a.min, math.Ceil((a.max-a.min)/7); power <= a.max; power += step {
		a.ticks = append(a.ticks, plot.Tick{Value: power, Label: spell(math.Pow(10, power))})
	}
	return a
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func chartText(text string, limit int) string { return describe.Clip(escape.Line(text), limit) }

func (a axis) apply(to *plot.Axis) {
	to.Min, to.Max, to.Tick.Marker, to.Label.Text = a.min, a.max, plot.ConstantTicks(a.ticks), chartText(a.label, 60)
	to.Label.Padding = 3
	to.Label.TextStyle.Font, to.Tick.Label.Font = sans(11), sans(11)
	to.Label.TextStyle.Color, to.Tick.Label.Color, to.Color, to.Tick.Color = ink, ink, rule, rule
}

func (c *chart) dropEmptySeries() {
	c.series = filtered(c.series, func(s series) bool { return len(s.points) > 0 })
}

func (c chart) legend() []series {
	return filtered(c.series, func(s series) bool { return s.name != "" })
}

// legendColumns is 3 for a few short names, and otherwise 2.
func (c chart) legendColumns() int {
	for _, s := range c.legend() {
		if len(s.name) > 14 {
			return 2
		}
	}
	return 3
}

func (c chart) legendSpace() vg.Length {
	return legendHeight * vg.Length((len(c.legend())+c.legendColumns()-1)/c.legendColumns())
}

func (c chart) draw(on draw.Canvas) {
	on = draw.Crop(on, chartMargin, -2*chartMargin, chartMargin, -chartMargin)
	p, grid := plot.New(), plotter.NewGrid()
	p.BackgroundColor, p.Title.Text, p.Title.Padding = nil, chartText(c.Title, 54), 6
	p.Title.TextStyle.Font, p.Title.TextStyle.Color = sans(13), ink
	grid.Vertical = draw.LineStyle{Color: rule, Width: 0.8}
	grid.Horizontal = grid.Vertical
	p.Add(grid)
	for _, s := range c.series {
		if s.line.Width > 0 {
			p.Add(&plotter.Line{XYs: s.points, LineStyle: s.line})
		}
		if s.glyph.Shape != nil {
			p.Add(&plotter.Scatter{XYs: s.points, GlyphStyle: s.glyph})
		}
	}
	c.x.apply(&p.X)
	c.y.apply(&p.Y)
	p.Draw(draw.Crop(on, 0, 0, c.legendSpace(), 0))

	text := p.X.Tick.Label
	text.XAlign, text.YAlign = draw.XLeft, draw.YCenter
	for i, s := range c.legend() {
		columns := c.legendColumns()
		at := vg.Point{
			X: on.Min.X + 12 + vg.Length(i%columns)*on.Size().X/vg.Length(columns),
			Y: on.Min.Y + c.legendSpace() - legendHeight*(vg.Length(i/columns)+0.8),
		}
		if s.line.Width > 0 {
			on.StrokeLine2(s.line, at.X-10, at.Y, at.X+10, at.Y)
		}
		on.DrawGlyph(s.glyph, at)
		on.FillText(text, vg.Point{X: at.X + 14, Y: at.Y + 1}, chartText(s.name, 28))
	}
}

var (
	// Only attributes are recoloured. Text cannot look like one, since its quotes are escaped.
	styleAttribute = regexp.MustCompile(`style="[^"]*"`)
	recolor        = strings.NewReplacer("#010101", "currentColor", "stroke:#020202", "stroke:#808080;stroke-opacity:.35", "font-family:Liberation Sans;", "",
		"stroke-width:0.5", "stroke-width:1.3") // hollow glyphs have hairlines, and no setting for them
)

// writeCharts draws charts as one SVG, so many to a row. It is a file of its own, and can also stand inside a page.
func writeCharts(w io.Writer, charts []chart, columns int) error {
	var cell vg.Length
	for _, c := range charts {
		cell = max(cell, c.height+c.legendSpace())
	}
	tiles := draw.Tiles{Cols: min(columns, len(charts)), Rows: (len(charts) + columns - 1) / columns}
	width, height := chartWidth*vg.Length(tiles.Cols), cell*vg.Length(tiles.Rows)
	canvas := vgsvg.New(width, height)
	for i, c := range charts {
		c.draw(tiles.At(draw.New(canvas), i%columns, i/columns))
	}
	var b bytes.Buffer
	if _, err := canvas.WriteTo(&b); err != nil {
		return err
	}
	_, body, _ := strings.Cut(b.String(), "<g ") // after its own header, which only suits a file
	title := strings.Join(mapped(charts, func(c chart) string { return c.Title }), "; ")
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" class="chart" data-generator="ffcheck" role="img" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g">`+
		"\n<title>%s</title>\n<style>%s</style>\n"+`<rect class="paper" width="100%%" height="100%%" rx="6"/>`+"\n<g %s",
		width, height, html.EscapeString(escape.Line(title)), chartStyle, styleAttribute.ReplaceAllStringFunc(body, recolor.Replace))
	return err
}
