package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
)

// The share of the allowed error is drawn between these powers of ten. Any other lies on the edge.
const leastShare, greatestShare = -3, 6

// errorSection charts each activation that showed any error, those that failed first.
func errorSection(curves []result.Curve) section {
	s := section{Title: "Activation error", Text: "The worst error in each stretch of x, as a multiple of what the declared arithmetic allows there. Above 1 is a failure."}
	var exact []string
	var right []chart
	for _, curve := range curves {
		if len(curve.Points) == 0 {
			continue
		}
		switch worst := slices.MaxFunc(curve.Points, func(a, b result.Point) int { return cmp.Compare(share(a), share(b)) }); {
		case worst.Error == 0:
			exact = append(exact, curve.Activation)
		case share(worst) > 1:
			s.Charts = append(s.Charts, errorChart(curve, worst))
		default:
			right = append(right, errorChart(curve, worst))
		}
	}
	if s.Charts = append(s.Charts, right...); exact != nil {
		s.Items = []string{"No error to chart: " + strings.Join(exact, ", ") + "."}
	}
	if s.Charts == nil {
		s.Text = ""
	}
	if off := withULPs(curves); len(off) > 0 {
		t := newTable("Activation", ">Worst error in ulps", ">At x")
		for _, curve := range off {
			t.add(textCells(curve.Activation, ulpsText(curve.ULPs), fmt.Sprintf("%.6g", curve.WorstAt))...)
		}
		s.Tables = []table{t}
	}
	return s
}

func share(p result.Point) float64 {
	if p.Error <= 0 {
		return 0
	}
	return p.Error / max(p.Allowed, 0)
}

// squeeze gives most of the axis to small arguments, and still finds room for the largest float.
func squeeze(x float64) float64 {
	size := math.Asinh(math.Abs(x) / 4)
	if knee := math.Asinh(25.0); size > knee {
		size = knee + math.Log1p(size-knee)/4
	}
	return math.Copysign(size, x)
}

func errorChart(curve result.Curve, worst result.Point) chart {
	c := chart{Title: curve.Activation, height: 200, x: axis{label: "x", min: squeeze(-20), max: squeeze(20)}}
	c.Caption = fmt.Sprintf("Worst shown: off by %.2g at x = %.6g, where %.2g is allowed.", worst.Error, worst.X, worst.Allowed)
	if worst.Error == math.MaxFloat64 {
		c.Caption = fmt.Sprintf("Worst shown: not finite at x = %.6g.", worst.X)
	}
	inside := series{glyph: draw.GlyphStyle{Color: palette[0], Radius: 1.5, Shape: draw.BoxGlyph{}}}
	outside := series{glyph: draw.GlyphStyle{Color: alarm, Radius: 3.5, Shape: draw.CrossGlyph{}}}
	drawn := map[plotter.XY]bool{}
	for _, p := range curve.Points {
		xy := plotter.XY{X: squeeze(p.X), Y: min(max(math.Log10(share(p)), leastShare), greatestShare)}
		c.x.min, c.x.max = min(c.x.min, xy.X), max(c.x.max, xy.X)
		spot := plotter.XY{X: math.Round(xy.X * 20), Y: math.Ceil(xy.Y * 10)} // one mark a spot keeps the file small
		switch {
		case drawn[spot]:
		case share(p) > 1:
			outside.points = append(outside.points, xy)
		default:
			inside.points = append(inside.points, xy)
		}
		drawn[spot] = true
	}
	for _, x := range []float64{-1000, -20, -5, 0, 5, 20, 1000} {
		if at := squeeze(x); c.x.min <= at && at <= c.x.max {
			c.x.ticks = append(c.x.ticks, plot.Tick{Value: at, Label: describe.Number(x)})
		}
	}
	c.y = decades("error / allowed", leastShare, min(max(math.Log10(share(worst)), 0), greatestShare-1), scaled)
	c.y.ticks[0].Label = "≤" + c.y.ticks[0].Label
	limit := series{points: plotter.XYs{{X: c.x.min}, {X: c.x.max}}, line: draw.LineStyle{Color: ink, Width: 1, Dashes: dashes[1]}}
	c.series = []series{limit, inside, outside}
	c.dropEmptySeries()
	return c
}
