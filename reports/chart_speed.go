package reports

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
)

// featured are the networks that the one chart of a benchmark shows, if it has them.
var featured = []string{"xor", "acas", "mnist", "sparse-1000"}

// SpeedSVG writes one picture that sums up r's benchmark, or nothing if it has no timings to draw.
func SpeedSVG(w io.Writer, r *result.Results) error {
	b := benchmarkOf(r)
	if b == nil {
		return nil
	}
	sweeps, plain := splitSweeps(b)
	all := networks(plain)
	if chosen := filtered(all, func(g group[result.Workload]) bool { return slices.Contains(featured, g.Key) }); len(b.Evaluators) > 1 && len(chosen) == len(featured) {
		all = chosen
	}
	charts := speedCharts(b, all)
	if len(charts) == 0 {
		charts = scalingCharts(b, sweeps)
	}
	if len(charts) == 0 {
		return nil
	}
	return writeCharts(w, charts, 2)
}

// charted reports whether t belongs in a chart. One that sets evaluators side by side ranks them.
func charted(b *result.Benchmark, t result.Timing) bool {
	return ranked(b, t) || len(b.Evaluators) == 1 && timed(t)
}

func chartCaveat(b *result.Benchmark) string {
	if slices.ContainsFunc(b.Timings, func(t result.Timing) bool { return timed(t) && !charted(b, t) }) {
		return "The charts leave out timings that cannot be ranked. The tables have them."
	}
	return ""
}

// clockLabel qualifies the axis of a chart of one evaluator.
func clockLabel(b *result.Benchmark, label string) string {
	if len(b.Evaluators) == 1 && b.Evaluators[0].Clock == result.Pipe {
		return label + ", over the pipe"
	}
	return label
}

// A speed is one mark on a chart of rows per second.
type speed struct {
	line  string
	batch int
	rate  float64
}

// speedCharts sets the evaluators side by side on each network, or a lone evaluator's networks side by side.
func speedCharts(b *result.Benchmark, networks []group[result.Workload]) (charts []chart) {
	var all []speed
	batches := map[int]bool{}
	for _, network := range networks {
		for _, w := range network.Items {
			batches[w.Batch] = true
		}
	}
	add := func(title string, speeds []speed) {
		if len(speeds) > 0 {
			charts = append(charts, speedChart(title, clockLabel(b, "rows per second"), speeds, slices.Sorted(maps.Keys(batches))))
		}
	}
	for _, network := range networks {
		var speeds []speed
		for _, w := range network.Items {
			for _, t := range timingsOf(b, w) {
				if charted(b, t) && t.RowsPerSecond > 0 {
					speeds, all = append(speeds, speed{t.Evaluator, w.Batch, t.RowsPerSecond}), append(all, speed{w.Network, w.Batch, t.RowsPerSecond})
				}
			}
		}
		if len(b.Evaluators) > 1 {
			slices.SortStableFunc(speeds, func(a, b speed) int { return cmp.Compare(b.rate, a.rate) })
			add(network.Key+": "+network.Items[0].Shape, speeds)
		}
	}
	if len(b.Evaluators) == 1 {
		add(b.Evaluators[0].Name, all)
	}
	return charts
}

func speedChart(title, label string, speeds []speed, batches []int) chart {
	lines := groupBy(speeds, func(s speed) string { return s.line })
	c := chart{Title: title, y: axis{min: -0.4, max: float64(len(lines)) - 0.6}, height: 90 + 19*vg.Length(len(lines))}
	for i, batch := range batches {
		c.series = append(c.series, styled(i, "batch "+describe.Integer(batch), false))
	}
	low, high := math.Inf(1), math.Inf(-1)
	for i, line := range lines {
		y := float64(len(lines) - 1 - i)
		c.y.ticks = append(c.y.ticks, plot.Tick{Value: y, Label: chartText(line.Key, 26)})
		for _, s := range line.Items {
			x, j := math.Log10(s.rate), slices.Index(batches, s.batch)
			// A little apart, so that equal speeds do not hide each other.
			offset := 0.5 * (0.5 - (float64(j)+0.5)/float64(len(batches)))
			c.series[j].points = append(c.series[j].points, plotter.XY{X: x, Y: y + offset})
			low, high = min(low, x), max(high, x)
		}
	}
	c.x = decades(label, low, high, scaled)
	c.dropEmptySeries()
	return c
}

// scalingCharts shows the time of a call along each sweep.
func scalingCharts(b *result.Benchmark, sweeps []result.Workload) (charts []chart) {
	for _, sweep := range groupBy(sweeps, func(w result.Workload) string { return w.Sweep }) {
		c := chart{Title: fmt.Sprint("Time against ", sweep.Key), x: axis{label: sweep.Key, min: math.Inf(1)}, height: 270}
		for i, e := range b.Evaluators {
			c.series = append(c.series, styled(i, e.Name, true))
		}
		low, high := math.Inf(1), math.Inf(-1)
		for _, w := range sweep.Items {
			x := math.Log10(float64(max(w.Size, 1)))
			c.x.min, c.x.max, c.x.ticks = min(c.x.min, x-0.05), max(c.x.max, x+0.05), append(c.x.ticks, plot.Tick{Value: x, Label: describe.Integer(w.Size)})
			for _, t := range timingsOf(b, w) {
				if i := slices.IndexFunc(c.series, func(s series) bool { return s.name == t.Evaluator }); i >= 0 && charted(b, t) {
					y := math.Log10(t.Call.Median)
					c.series[i].points, low, high = append(c.series[i].points, plotter.XY{X: x, Y: y}), min(low, y), max(high, y)
				}
			}
		}
		if c.dropEmptySeries(); len(c.series) > 0 {
			c.y = decades(clockLabel(b, "time of a call"), low, high, duration)
			charts = append(charts, c)
		}
	}
	return charts
}
