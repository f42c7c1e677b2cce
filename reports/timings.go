package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
)

// timingTables has a row for each timing. With several evaluators, they are grouped by workload, the fastest first.
func timingTables(b *result.Benchmark, workloads []result.Workload) []table {
	if len(workloads) == 0 {
		return nil
	}
	t := newTable("Workload", ">Call", ">95%", ">Before", ">Change", ">Place", ">Ratio", ">ns/edge", ">Rows/s", ">Load", ">Allocs", ">Bytes")
	const placeColumn = 5
	var shown []result.Timing
	for _, w := range workloads {
		timings := timingsOf(b, w)
		contest := filtered(timings, func(t result.Timing) bool { return ranked(b, t) })
		slices.SortStableFunc(contest, func(a, b result.Timing) int { return cmp.Compare(a.Call.Median, b.Call.Median) })
		for i, timing := range slices.Concat(contest, filtered(timings, func(t result.Timing) bool { return !ranked(b, t) })) {
			r, place, ratio := rowFor(b, timing, i), "", ""
			if i < len(contest) && len(contest) > 1 {
				place, ratio = placeOf(i, contest), digits(timing.Call.Median/contest[0].Call.Median)+"x"
			}
			r.Cells = append(r.Cells, timingCells(b, timing, place, ratio)...)
			t.Rows = append(t.Rows, r)
		}
		shown = append(shown, timings...)
	}
	t.Notes = timingNotes(b, shown)
	if slices.ContainsFunc(t.Rows, func(r row) bool { return strings.HasPrefix(r.Cells[placeColumn].Text, "tie") }) {
		t.Notes = append(t.Notes, "A tie gives the places that the 95% intervals leave open.")
	}
	return []table{t.trimmed()}
}

// placeOf counts only those rivals as faster or slower whose intervals lie clear of the i-th's.
func placeOf(i int, contest []result.Timing) string {
	faster := func(a, b result.Timing) bool { return a.Call.High > 0 && a.Call.High < b.Call.Low }
	best := 1 + len(filtered(contest, func(t result.Timing) bool { return faster(t, contest[i]) }))
	worst := len(contest) - len(filtered(contest, func(t result.Timing) bool { return faster(contest[i], t) }))
	if best == worst {
		return strconv.Itoa(best)
	}
	return fmt.Sprintf("tie %d-%d", best, worst)
}

// singleTables has a row for each timing whose calls were also timed one by one.
func singleTables(b *result.Benchmark, workloads []result.Workload) []table {
	t := newTable("Single calls", ">Median", ">99%", ">Count")
	for _, w := range workloads {
		timings := filtered(timingsOf(b, w), func(t result.Timing) bool { return timed(t) && t.Single != nil })
		slices.SortStableFunc(timings, func(a, b result.Timing) int { return cmp.Compare(a.Single.Median, b.Single.Median) })
		for i, timing := range timings {
			r, s := rowFor(b, timing, i), timing.Single
			r.Cells = append(r.Cells, textCells(duration(s.Median), duration(s.P99), describe.Integer(s.Count))...)
			t.Rows = append(t.Rows, r)
		}
	}
	return filtered([]table{t}, func(t table) bool { return len(t.Rows) > 0 })
}

// rowFor starts the i-th row of a workload, with the cell that names it.
func rowFor(b *result.Benchmark, t result.Timing, i int) (r row) {
	name := t.Workload
	if len(b.Evaluators) > 1 {
		if name = t.Evaluator; i == 0 {
			r.Heading = t.Workload
		}
	}
	if timed(t) && t.Adapted != "" {
		name += "†"
	}
	r.Cells = textCells(name)
	return r
}

// sweepTable has the time of a call for each evaluator and size.
func sweepTable(b *result.Benchmark, sweep group[result.Workload]) table {
	t := newTable(append([]string{"By " + sweep.Key}, mapped(sweep.Items, func(w result.Workload) string { return ">" + describe.Integer(w.Size) })...)...)
	for _, e := range b.Evaluators {
		cells := append(textCells(e.Name), make([]cell, len(sweep.Items))...)
		for i, w := range sweep.Items {
			for _, timing := range filtered(timingsOf(b, w), func(t result.Timing) bool { return t.Evaluator == e.Name }) {
				if cells[i+1] = timingCells(b, timing, "", "")[0]; timing.Status != result.Pass && timing.Status != result.Fail {
					cells[i+1].Text = "-"
				} else if timed(timing) && timing.Adapted != "" {
					cells[i+1].Text += "†"
				}
			}
		}
		t.add(cells...)
	}
	return t
}

func timingCells(b *result.Benchmark, t result.Timing, place, ratio string) []cell {
	if t.Status != result.Pass {
		return append([]cell{statusCell(t.Status)}, make([]cell, 10)...)
	}
	call, spread, load, allocations, bytes := duration(t.Call.Median), "", duration(t.Load.Median), "", ""
	if contender(b, t.Evaluator).Clock == result.Pipe {
		call += "*"
	}
	if t.LoadClock == result.Pipe {
		load += "*"
	}
	if t.Call.High > 0 {
		spread = fmt.Sprintf("±%.0f%%", math.Ceil(100*max(t.Call.High/t.Call.Median-1, 1-t.Call.Low/t.Call.Median)))
	}
	if t.Allocations != nil {
		allocations, bytes = scaled(math.Round(t.Allocations.Count)), scaled(math.Round(t.Allocations.Bytes))
	}
	return slices.Concat(textCells(call, spread), changeCells(b, t),
		textCells(place, ratio, digits(t.NsPerEdge), scaled(t.RowsPerSecond), load, allocations, bytes))
}

func timingNotes(b *result.Benchmark, timings []result.Timing) (lines []string) {
	if slices.ContainsFunc(timings, func(t result.Timing) bool {
		return timed(t) && (t.LoadClock == result.Pipe || contender(b, t.Evaluator).Clock == result.Pipe)
	}) {
		lines = append(lines, "* Timed over the pipe: it includes the protocol, and is not ranked.")
	}
	if slices.ContainsFunc(timings, func(t result.Timing) bool { return t.Change != nil && t.Change.Verdict == result.Unchanged }) {
		lines = append(lines, "~ Within the margin, or put down to the machine: a verdict needs the fastest bursts to differ, and more than fixed work did.")
	}
	adapted := filtered(timings, func(t result.Timing) bool { return timed(t) && t.Adapted != "" })
	for _, g := range groupBy(adapted, func(t result.Timing) string { return t.Evaluator }) {
		shapes := groupBy(g.Items, func(t result.Timing) string { return t.Adapted })
		lines = append(lines, fmt.Sprintf("† Changed to fit %s, and not ranked: %s.", g.Key, strings.Join(mapped(shapes, func(shape group[result.Timing]) string {
			return strings.Split(shape.Items[0].Workload, "/batch=")[0] + " is " + shape.Key
		}), "; ")))
	}
	skipped := filtered(timings, func(t result.Timing) bool { return t.Status != result.Pass && t.Status != result.Fail })
	for _, g := range groupBy(skipped, func(t result.Timing) string { return t.Evaluator + "\x00" + t.Reason }) {
		first := g.Items[0]
		lines = append(lines, fmt.Sprintf("%s on %s: %s (%s).", first.Evaluator, workloadNames(g.Items), statusWords[first.Status], describe.Clip(first.Reason, 200)))
	}
	return lines
}

// digits rounds x to three significant digits.
func digits(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return describe.Number(rounded)
}

// inUnits spells x in the largest of units, each a thousand times the one before, that leaves it at least 1.
func inUnits(x float64, units ...string) string {
	for ; x >= 999.5 && len(units) > 1; units = units[1:] {
		x /= 1000
	}
	return digits(x) + units[0]
}

func duration(ns float64) string { return inUnits(ns, " ns", " µs", " ms", " s") }

func scaled(x float64) string { return inUnits(x, "", "k", "M", "G") }
