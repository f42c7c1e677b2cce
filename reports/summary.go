package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// This file words what every format says alike.

// statuses are ordered from the one that most needs attention.
var statuses = []result.Status{result.Fail, result.KnownFailure, result.Inconclusive, result.Pass, result.NotRun, result.NotApplicable}

var statusWords = map[result.Status]string{
	result.Fail: "failed", result.KnownFailure: "known to fail", result.Inconclusive: "inconclusive",
	result.Pass: "passed", result.NotRun: "not run", result.NotApplicable: "not applicable",
}

// A verdict is the first thing that a report says.
type verdict struct {
	Word    string
	Status  result.Status // chooses the colour and the mark
	Subject string
	Detail  string
}

func verdictOf(r *result.Results) verdict {
	v := verdict{"PASS", result.Pass, subject(r), strings.Join(verdictDetails(r), "; ")}
	switch status := r.ExitStatus(); {
	case status == 1:
		v.Word, v.Status = "FAIL", result.Fail
	case status == 2 && r.Incomplete == "" && len(r.Runs) == 0 && (r.Shard.Count > 0 || len(withStatus(r.Properties, result.NotRun)) == 0):
		v.Word, v.Status = "NOTHING JUDGED", result.Inconclusive
	case status == 2:
		v.Word, v.Status = "INCOMPLETE", result.Inconclusive
	}
	return v
}

func subject(r *result.Results) string {
	if len(r.Runs) > 0 {
		return "comparison of " + describe.Count(len(r.Runs), "run")
	}
	if r.Benchmark != nil && len(r.Benchmark.Evaluators) > 1 {
		return "benchmark of " + describe.Count(len(r.Benchmark.Evaluators), "evaluator")
	}
	return cmp.Or(evaluatorName(r.Evaluator), r.Command)
}

func evaluatorName(info spec.Info) string {
	return strings.TrimSpace(describe.Clip(info.Name, 60) + " " + describe.Clip(info.Version, 40))
}

func verdictDetails(r *result.Results) (details []string) {
	if len(r.Runs) > 0 {
		words := map[string]int{}
		for _, run := range r.Runs {
			words[strings.ToLower(verdictOf(run).Word)]++
		}
		for _, word := range slices.Sorted(maps.Keys(words)) {
			details = append(details, fmt.Sprint(words[word], " ", word))
		}
		return []string{strings.Join(details, ", ")}
	}
	if r.Benchmark != nil {
		details = benchmarkDetails(r.Benchmark)
	}
	if r.Verification != nil && len(r.Properties) > 0 {
		o := r.Properties[0].Outputs
		details = append(details, fmt.Sprintf("%s of %s judged", describe.Integer(o.Judged), describe.Count(o.Judged+o.Inconclusive+o.Unjudged, "output")))
	}
	fresh, known := splitFindings(r)
	add := func(n int, noun string) {
		if n > 0 {
			details = append(details, describe.Count(n, noun))
		}
	}
	add(len(fresh), "finding")
	add(len(known), "known failure")
	add(len(r.Stale), "stale known failure")
	if r.Strict {
		add(len(notes(r)), "note")
	}
	var counts []string
	for _, status := range statuses {
		if n := len(withStatus(r.Properties, status)); n > 0 && counts == nil {
			counts = append(counts, describe.Count(n, "property")+" "+statusWords[status])
		} else if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", statusWords[status]))
		}
	}
	if counts != nil {
		details = append(details, strings.Join(counts, ", "))
	}
	return details
}

func splitFindings(r *result.Results) (fresh, known []result.Finding) {
	for _, f := range r.Findings {
		if f.Known {
			known = append(known, f)
		} else {
			fresh = append(fresh, f)
		}
	}
	return fresh, known
}

func withStatus(properties []result.Property, status result.Status) []result.Property {
	return filtered(properties, func(p result.Property) bool { return p.Status == status })
}

func families(properties []result.Property) []group[result.Property] {
	return groupBy(properties, func(p result.Property) string {
		family, _, _ := strings.Cut(p.Name, "/")
		return family
	})
}

// joinNames lists properties, and gives a shared parent once: "value/activation/{elu, sin}".
func joinNames(properties []result.Property, trim string) string {
	var parts []string
	parent := func(p result.Property) string { return p.Name[:strings.LastIndex(p.Name, "/")+1] }
	for _, g := range groupBy(properties, parent) {
		leaves := mapped(g.Items, func(p result.Property) string { return p.Name[len(g.Key):] })
		if prefix := strings.TrimPrefix(g.Key, trim); len(leaves) > 1 && prefix != "" {
			parts = append(parts, prefix+"{"+strings.Join(leaves, ", ")+"}")
		} else {
			parts = append(parts, prefix+strings.Join(leaves, ", "))
		}
	}
	return strings.Join(parts, ", ")
}

var aside = regexp.MustCompile(`^(.*\()([^()]*)(\).*)$`)

// notes returns each note once, after the properties that made it. Notes that differ only within brackets share a line.
func notes(r *result.Results) []string {
	var each []result.Property
	for _, p := range r.Properties {
		for _, note := range p.Notes {
			each = append(each, result.Property{Name: p.Name, Reason: describe.Clip(note, 400)})
		}
	}
	alike := groupBy(each, func(p result.Property) string { return aside.ReplaceAllString(p.Reason, "$1\x00$3") })
	return mapped(alike, func(g group[result.Property]) string {
		asides := union(nil, mapped(g.Items, func(p result.Property) string { return aside.ReplaceAllString(p.Reason, "$2") }))
		names := union(nil, mapped(g.Items, func(p result.Property) string { return p.Name }))
		if len(asides) == 1 {
			return describe.Properties(names) + ": " + g.Items[0].Reason
		}
		return describe.Properties(names) + ": " + strings.Replace(g.Key, "\x00", strings.Join(asides, ", "), 1)
	})
}

func reasonOf(p result.Property) string { return p.Reason }

// warnings returns what a reader must know before trusting the verdict.
func warnings(r *result.Results) (lines []string) {
	if r.Incomplete != "" {
		lines = append(lines, "Incomplete: "+r.Incomplete)
	}
	for _, name := range r.Stale {
		lines = append(lines, "Stale: the known failure "+name+" now passes. Remove it, or run with --update.")
	}
	for _, f := range filtered(r.Findings, func(f result.Finding) bool { return f.Broad }) {
		lines = append(lines, "Broad: the known failure "+f.Name+" could excuse another bug. --update would narrow it.")
	}
	for _, f := range filtered(r.Findings, feature.ExcusesMuch) {
		lines = append(lines, "Warning: "+describe.Indistinct(f.Name)+".")
	}
	if b := benchmarkOf(r); b != nil {
		lines = append(lines, mapped(benchmarkWarnings(b), func(warning string) string { return "Warning: " + warning })...)
	} else if slices.ContainsFunc(r.Runs, func(run *result.Results) bool { return run.Benchmark != nil }) {
		lines = append(lines, "Warning: the benchmarks ran on different machines, so they are not ranked against each other.")
	}
	return lines
}

// declaration spells what the evaluator was checked within.
func declaration(info spec.Info) string {
	if info.Precision == "" {
		return ""
	}
	parts := []string{string(info.Precision), strings.Join(mapped(info.Forms, func(f spec.Form) string { return string(f) }), ", ")}
	add := func(declared bool, format string, args ...any) {
		if declared {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(len(info.Activations) > 0, "%s", activationList(info.Activations))
	add(info.OneActivation, "one activation in a network")
	for _, name := range slices.Sorted(maps.Keys(info.Alphas)) {
		add(true, "%s with alpha %s", name, strings.Join(mapped(info.Alphas[name], describe.Number), " or "))
	}
	for _, name := range slices.Sorted(maps.Keys(info.ActivationError)) {
		add(true, "%s approximate within %s", name, describe.Number(info.ActivationError[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(info.ActivationULPs)) {
		add(true, "%s within %s ulps", name, describe.Number(info.ActivationULPs[name]))
	}
	l := info.Limits
	add(l.Width > 0, "width up to %d", l.Width)
	add(l.WidthMultiple > 1, "widths in multiples of %d", l.WidthMultiple)
	add(l.MinDepth > 0, "depth from %d", l.MinDepth)
	add(l.Depth > 0, "depth up to %d", l.Depth)
	add(l.Batch > 0, "batch up to %d", l.Batch)
	add(l.Parameters > 0, "up to %s", describe.Count(l.Parameters, "parameter"))
	add(l.Live > 0, "up to %s at once", describe.Count(l.Live, "network"))
	add(l.Sum > 0, "sums up to %s", describe.Number(l.Sum))
	add(len(info.Opsets) > 0, "opsets %s", describe.List(len(info.Opsets), 3, func(i int) string { return fmt.Sprint(info.Opsets[i]) }))
	add(len(info.Operators) > 0, "only %s", describe.Count(len(info.Operators), "operator"))
	add(len(info.Gradients) > 0, "gradients by %s", strings.Join(mapped(info.Gradients, func(g spec.Gradient) string { return string(g) }), " and "))
	add(len(info.Heads) > 0, "%s", strings.Join(mapped(info.Heads, func(h spec.Head) string { return string(h) }), ", "))
	add(info.Concurrent, "concurrent")
	return strings.Join(parts, "; ")
}

// activationList abbreviates all the activations, and the original ones.
func activationList(declared []string) string {
	for _, set := range [][]string{spec.AllActivationNames(), spec.ActivationNames()} {
		others := filtered(declared, func(name string) bool { return !slices.Contains(set, name) })
		if !slices.ContainsFunc(set, func(name string) bool { return !slices.Contains(declared, name) }) {
			return strings.Join(append([]string{fmt.Sprintf("%d activations, %s to %s", len(set), set[0], set[len(set)-1])}, others...), ", ")
		}
	}
	return strings.Join(declared, ", ")
}

// totals says how much was judged, and how much could not be.
func totals(r *result.Results) string {
	var (
		cases, without, setAside int
		outputs                  result.Outputs
	)
	for _, p := range r.Properties {
		cases, without, setAside = cases+p.Cases, without+p.Without, setAside+p.SetAside
		outputs.Add(p.Outputs)
	}
	if cases == 0 {
		return ""
	}
	text := fmt.Sprintf("%s; %s judged (%s exactly), %s inconclusive", describe.Count(cases, "case"),
		describe.Count(outputs.Judged, "output"), describe.Integer(outputs.Exact), describe.Integer(outputs.Inconclusive))
	if outputs.Unjudged > 0 {
		text += fmt.Sprintf(", %s in rows that may overflow", describe.Integer(outputs.Unjudged))
	}
	if without > 0 {
		text += fmt.Sprintf("; %s had a feature taken out", describe.Count(without, "case"))
	}
	if setAside > 0 {
		text += fmt.Sprintf("; %s set aside, under findings of other properties", describe.Count(setAside, "case"))
	}
	return text
}

// worstULPs lists the activations that were off, each with its worst error.
func worstULPs(curves []result.Curve) string {
	return strings.Join(mapped(withULPs(curves), func(c result.Curve) string { return c.Activation + " " + ulpsText(c.ULPs) }), ", ")
}

func withULPs(curves []result.Curve) []result.Curve {
	return filtered(curves, func(c result.Curve) bool { return c.ULPs > 0 })
}

// ulpsText rounds up, so that the number can be promised.
func ulpsText(ulps float64) string {
	switch {
	case ulps < 10:
		return fmt.Sprint(math.Ceil(10*ulps) / 10)
	case ulps < 1e6:
		return fmt.Sprintf("%.0f", math.Ceil(ulps))
	}
	return "over 1e6"
}

// circumstances says what it takes to repeat the run, and how long it took.
func circumstances(r *result.Results) string {
	var parts []string
	if r.Command == "check" || r.Seed != 0 {
		parts = append(parts, fmt.Sprint("seed ", r.Seed))
	}
	if r.Shard.Count > 0 {
		parts = append(parts, fmt.Sprintf("shard %d/%d", r.Shard.Index, r.Shard.Count))
	}
	if r.Settings != "" {
		parts = append(parts, r.Settings)
	}
	if r.Strict {
		parts = append(parts, "strict")
	}
	return strings.Join(append(parts, fmt.Sprintf("%.1f s", r.Seconds)), "; ")
}

// A fact is a labelled line about a run.
type fact struct{ Label, Text string }

func facts(all ...fact) []fact {
	return slices.DeleteFunc(all, func(f fact) bool { return f.Text == "" })
}

// openingFacts stand beside the verdict.
func openingFacts(r *result.Results) []fact {
	if b := benchmarkOf(r); b != nil {
		return benchmarkFacts(b)
	}
	return append(facts(fact{"Declared", declaration(r.Evaluator)}), verificationFacts(r)...)
}

func verificationFacts(r *result.Results) []fact {
	v := r.Verification
	if v == nil {
		return nil
	}
	sent, origin := fmt.Sprintf("sent in the %s form", v.Form), "given"
	if v.Rewritten {
		sent = "sent as its own nodes, in a rewritten file"
	} else if v.OwnFile {
		sent = "sent as it is"
	}
	if v.Converted != "" {
		sent = "converted to " + v.Converted + ", which was " + sent
	}
	if len(v.Judged) > 0 {
		sent += "; judged on " + strings.Join(v.Judged, ", ")
	}
	if v.Generated {
		origin = "generated"
	}
	intervals := fmt.Sprintf("median ±%.2g, widest ±%.2g of max(1, |value|)", v.MedianRadius, v.MaxRadius)
	if slices.ContainsFunc(r.Properties, func(p result.Property) bool { return p.Outputs.Inconclusive > 0 }) {
		intervals += "; the widest are too wide to pass an answer"
	}
	if !slices.ContainsFunc(r.Properties, func(p result.Property) bool { return p.Outputs.Judged+p.Outputs.Inconclusive > 0 }) {
		intervals = "none, since no output was judged"
	}
	facts := []fact{
		{"Model", fmt.Sprintf("%s: %s; %s", v.Model, v.Size, sent)},
		{"Inputs", fmt.Sprintf("%s; wrong on %s", describe.Count(v.Rows, origin+" row"), describe.Integer(v.WrongRows))},
		{"Intervals", intervals},
	}
	if d := v.Departure; d != nil {
		text := fmt.Sprintf("%s departs from %s by at most %.3g, at output %d of row %d", v.Converted, v.Model, d.Largest, d.Output, d.Row)
		if d.Labels > 0 {
			text += fmt.Sprintf("; %s of %s agree", describe.Integer(d.LabelsAgree), describe.Count(d.Labels, "label"))
		}
		facts = append(facts, fact{"Narrowing", text})
	}
	return facts
}

// closingFacts follow the findings.
func closingFacts(r *result.Results) []fact {
	if len(r.Runs) > 0 {
		return nil
	}
	return facts(fact{"Checked", totals(r)}, fact{"In ulps", worstULPs(r.Coverage.Curves)}, fact{"Run", circumstances(r)})
}
