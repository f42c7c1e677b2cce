package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"example.com/ffcheck/reports/result"
)

// mostInconclusive is the share of all outputs at which the soak fails: wide intervals raise no alarms either.
const mostInconclusive = 0.02

type counts struct {
	result.Outputs
	alarms int
}

func (c counts) inconclusiveShare() float64 {
	return float64(c.Inconclusive) / float64(max(c.Judged+c.Inconclusive, 1))
}

// A tally adds up runs, by the first segment of each property's name.
type tally struct {
	runs     int
	total    counts
	families map[string]counts
	refusals map[error]bool
}

func newTally() *tally { return &tally{families: map[string]counts{}, refusals: map[error]bool{}} }

// add counts a run, whose evaluator may have been asked for what it did not declare, and describes its false alarms.
func (t *tally) add(r *result.Results, refusal error) (alarms []string) {
	t.runs++
	for _, p := range r.Properties {
		name, _, _ := strings.Cut(p.Name, "/")
		family := t.families[name]
		for _, c := range []*counts{&family, &t.total} {
			c.Add(p.Outputs)
			c.alarms += p.Failures
		}
		t.families[name] = family
	}
	for _, f := range r.Findings {
		alarms = append(alarms, f.String())
	}
	if refusal != nil && !t.refusals[refusal] {
		t.refusals[refusal] = true
		t.total.alarms++
		alarms = append(alarms, refusal.Error())
	}
	return alarms
}

func (t *tally) print(w io.Writer) {
	fmt.Fprintln(w, "| Properties | Judged | Exact | Inconclusive | May overflow | False alarms |\n|---|--:|--:|--:|--:|--:|")
	row := func(name string, c counts) {
		fmt.Fprintf(w, "| %s | %d | %d | %.3f%% | %d | %d |\n", name, c.Judged, c.Exact, 100*c.inconclusiveShare(), c.Unjudged, c.alarms)
	}
	for _, name := range slices.Sorted(maps.Keys(t.families)) {
		row("`"+name+"`", t.families[name])
	}
	row("All", t.total)
}

func (t *tally) verdict(mostInconclusive float64) (err error) {
	if t.total.alarms > 0 {
		err = fmt.Errorf("%d false alarms", t.total.alarms)
	}
	if share := t.total.inconclusiveShare(); share >= mostInconclusive {
		err = errors.Join(err, fmt.Errorf("%.1f%% of the outputs are inconclusive", 100*share))
	}
	return err
}
