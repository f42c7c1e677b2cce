package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
)

// benchmarkOf returns r's benchmark; or for a comparison, those of its runs side by side; or nil.
func benchmarkOf(r *result.Results) *result.Benchmark {
	var benchmarks []*result.Benchmark
	for _, run := range results.Runs(r) {
		if run.Benchmark != nil {
			benchmarks = append(benchmarks, run.Benchmark)
		}
	}
	if len(benchmarks) < 2 {
		return cmp.Or(benchmarks...)
	}
	joined := &result.Benchmark{Machine: benchmarks[0].Machine}
	joined.Warnings = []string{"These timings come from separate runs, so a change in the machine's load shows as a difference between evaluators."}
	if slices.ContainsFunc(benchmarks, func(b *result.Benchmark) bool { return hardware(b.Machine) != hardware(joined.Machine) }) {
		return nil // times from two machines are not to be ranked
	}
	for _, b := range benchmarks {
		join(joined, b)
	}
	return joined
}

// join adds b's evaluators, under names of their own, and its workloads to all.
func join(all, b *result.Benchmark) {
	names, reshaped := map[string]string{}, map[string]string{}
	for _, c := range b.Evaluators {
		name := describe.FreeName(c.Name, func(name string) bool { return contender(all, name).Name == "" })
		names[c.Name], c.Name = name, name
		all.Evaluators = append(all.Evaluators, c)
	}
	for _, w := range b.Workloads {
		if i := slices.IndexFunc(all.Workloads, func(other result.Workload) bool { return other.Name == w.Name }); i < 0 {
			all.Workloads = append(all.Workloads, w)
		} else if all.Workloads[i] != w {
			reshaped[w.Name] = w.Shape
		}
	}
	for _, t := range b.Timings {
		t.Evaluator, t.Adapted, t.Change = names[t.Evaluator], cmp.Or(t.Adapted, reshaped[t.Workload]), nil
		all.Timings = append(all.Timings, t)
	}
}

func contender(b *result.Benchmark, name string) result.Contender {
	if i := slices.IndexFunc(b.Evaluators, func(c result.Contender) bool { return c.Name == name }); i >= 0 {
		return b.Evaluators[i]
	}
	return result.Contender{}
}

func timingsOf(b *result.Benchmark, w result.Workload) []result.Timing {
	return filtered(b.Timings, func(t result.Timing) bool { return t.Workload == w.Name })
}

func timed(t result.Timing) bool { return t.Status == result.Pass && t.Call.Median > 0 }

// ranked reports whether t can be set against the other evaluators' timings.
func ranked(b *result.Benchmark, t result.Timing) bool {
	c := contender(b, t.Evaluator)
	return timed(t) && t.Adapted == "" && c.Clock != result.Pipe && c.ClockDoubt == ""
}

func slower(t result.Timing) bool { return t.Change != nil && t.Change.Verdict == result.Slower }

func hardware(m result.Machine) string {
	return strings.TrimPrefix(fmt.Sprintf("%s, %s, %s/%s", m.CPU, describe.Count(m.Cores, "core"), m.OS, m.Arch), ", ")
}

func benchmarkDetails(b *result.Benchmark) []string {
	var counts []string
	for _, status := range statuses {
		n := len(filtered(b.Timings, func(t result.Timing) bool { return t.Status == status }))
		if status == result.Pass {
			counts = append(counts, describe.Count(n, "workload")+" timed and right")
		} else if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", statusWords[status]))
		}
	}
	details := []string{strings.Join(counts, ", ")}
	if b.Baseline != nil {
		compared := filtered(b.Timings, func(t result.Timing) bool { return t.Change != nil })
		details = append(details, fmt.Sprintf("%d of %d slower than the baseline by over %s%%", len(filtered(compared, slower)), len(compared), digits(100*b.Baseline.Margin)))
	}
	return details
}

// benchmarkWarnings adds to b's own what keeps its evaluators from being compared.
func benchmarkWarnings(b *result.Benchmark) []string {
	lines := slices.Clone(b.Warnings)
	for _, c := range filtered(b.Evaluators, func(c result.Contender) bool { return c.ClockDoubt != "" }) {
		lines = append(lines, fmt.Sprintf("the clock of %s disagrees with ffcheck's, so its times are in doubt, and not ranked: %s", c.Name, c.ClockDoubt))
	}
	declaring := filtered(b.Evaluators, func(c result.Contender) bool { return c.Info.Threads > 0 })
	if groups := groupBy(declaring, func(c result.Contender) string { return describe.Count(c.Info.Threads, "thread") }); len(groups) > 1 {
		counts := mapped(groups, func(g group[result.Contender]) string {
			return g.Key + " for " + describe.List(len(g.Items), 2, func(i int) string { return g.Items[i].Name })
		})
		lines = append(lines, "the setups differ: "+strings.Join(counts, "; ")+". GOMAXPROCS=1 gives an evaluator in Go one thread")
	}
	return lines
}

var clockWords = map[result.Clock]string{result.InProcess: "timed in process", result.Harness: "timed by its harness", result.Pipe: "timed over the pipe"}

func benchmarkFacts(b *result.Benchmark) []fact {
	all := []fact{{"Machine", strings.TrimSuffix(hardware(b.Machine)+"; "+b.Machine.Go+"; ffcheck "+b.Machine.Version, "; ffcheck ")}}
	if b.Baseline != nil {
		all = append(all, fact{"Baseline", hardware(b.Baseline.Machine)})
	}
	for i, c := range b.Evaluators {
		threads := "threads unknown"
		if c.Info.Threads > 0 {
			threads = describe.Count(c.Info.Threads, "thread")
		}
		text := fmt.Sprintf("%s, %s, %s, %s", evaluatorName(c.Info), c.Info.Precision, threads, clockWords[c.Clock])
		if c.PeakBytes > 0 {
			text += ", peak memory " + inUnits(float64(c.PeakBytes), " B", " kB", " MB", " GB")
		}
		if c.Name != c.Info.Name {
			text = c.Name + ": " + text
		}
		all = append(all, fact{[]string{"Timed", ""}[min(i, 1)], text})
	}
	return all
}

func benchmarkSections(b *result.Benchmark) []section {
	if b == nil {
		return nil
	}
	sweeps, plain := splitSweeps(b)
	shapes := newTable("Network", "Shape")
	for _, network := range networks(plain) {
		shapes.add(textCells(network.Key, network.Items[0].Shape)...)
	}
	return []section{
		{Title: "Failed or slower", Items: benchmarkFailures(b)},
		{Title: "Speed", Text: chartCaveat(b), Charts: speedCharts(b, networks(plain))},
		{Title: "Scaling", Charts: scalingCharts(b, sweeps)},
		{Title: "Timings", Tables: timingTables(b, plain)},
		{Title: "Single calls", Tables: singleTables(b, plain)},
		{Title: "Timings of the sweeps", Tables: timingTables(b, sweeps), Folded: len(plain) > 0},
		{Title: "Networks", Tables: filtered([]table{shapes}, func(t table) bool { return len(t.Rows) > 0 })},
	}
}

func splitSweeps(b *result.Benchmark) (sweeps, plain []result.Workload) {
	return filtered(b.Workloads, func(w result.Workload) bool { return w.Sweep != "" }),
		filtered(b.Workloads, func(w result.Workload) bool { return w.Sweep == "" })
}

func networks(workloads []result.Workload) []group[result.Workload] {
	return groupBy(workloads, func(w result.Workload) string { return w.Network })
}

// benchmarkFailures lists the timings that fail the run. Those that failed alike share a line.
func benchmarkFailures(b *result.Benchmark) []string {
	var lines []string
	failed := filtered(b.Timings, func(t result.Timing) bool { return t.Status == result.Fail })
	for _, g := range groupBy(failed, func(t result.Timing) string { return t.Evaluator + "\x00" + string(t.Symptom) }) {
		first := g.Items[0]
		line := fmt.Sprintf("%s on %s: %s", first.Evaluator, first.Workload, describe.Clip(first.Reason, 400))
		if first.Log != "" {
			line += " (log: " + strings.Join(describe.Log(first.Log, 4), " | ") + ")"
		}
		if len(g.Items) > 1 {
			line += fmt.Sprintf("; also %s on %s", first.Symptom, workloadNames(g.Items[1:]))
		}
		lines = append(lines, line)
	}
	for _, t := range filtered(b.Timings, slower) {
		lines = append(lines, fmt.Sprintf("%s on %s: %s", t.Evaluator, t.Workload, slowdown(t)))
	}
	return lines
}

func workloadNames(timings []result.Timing) string {
	return describe.List(len(timings), 2, func(i int) string { return timings[i].Workload })
}
