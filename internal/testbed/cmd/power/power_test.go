package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
)

// rowOf returns trials of a fault whose minimum is 2, with a finding of each size. 0 is a miss.
func rowOf(sizes ...int) row {
	r := row{Fault: faults.Named("sourceless")}
	for _, size := range sizes {
		t := trial{Instance: r.Draw(1), cases: 10 * size}
		if size > 0 {
			t.findings = []finding{{size: size, real: true, replays: true}}
		}
		r.trials = append(r.trials, t)
	}
	return r
}

func TestTargets(t *testing.T) {
	minimal := slices.Repeat([]int{2}, 18)
	falseAlarm := rowOf(2)
	falseAlarm.trials[0].findings[0].real = false
	for _, test := range []struct {
		row  row
		want string
	}{
		{rowOf(append(minimal, 2, 0)...), ""},
		{rowOf(append(minimal, 0, 0)...), "sourceless was found on 18 of 20 seeds"},
		{rowOf(append(minimal, 2, 3)...), ""},
		{rowOf(append(minimal, 3, 3)...), "18 of 20 findings are at the minimum, under 95%"},
		{rowOf(append(minimal, 2, 1)...), "sourceless, seed 1: 1 vertices, below the minimum of 2"},
		{falseAlarm, "sourceless, seed 1: a false alarm"},
	} {
		if got := strings.Join(missedTargets([]row{test.row}), "\n"); got != test.want {
			t.Errorf("missed targets: got %q, want %q", got, test.want)
		}
	}
}

func TestTable(t *testing.T) {
	page := markdown([]row{rowOf(2, 2, 5, 0)}, "power", false)
	if want := "| **All** | 1 | 3/4 | 2/3 | 20 | 0/4 | - |\n"; !strings.Contains(page, want) {
		t.Errorf("the table lacks %q:\n%s", want, page)
	}
}

func TestHandWritten(t *testing.T) {
	for name, want := range map[string]bool{"square-transposed": true, "narrow-layer": true, "sourceless": false, "single-sums": false} {
		if n, err := handWritten(t.Context(), faults.Named(name).Draw(1)); err != nil || (n > 0) != want {
			t.Errorf("%s: first failure %d, error %v; want found to be %v", name, n, err, want)
		}
	}
}

func TestKnownFailuresAreMeasuredBothWays(t *testing.T) {
	recorded := faults.Named("relu-cap")
	tally, err := measureKnown(t.Context(), []faults.Fault{recorded}, []faults.Fault{recorded, faults.Named("hidden-hole"), faults.Named("sourceless")}, 1, 2, 1, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	results, err := props.Config{Run: []string{recorded.Property}}.Check(t.Context(), recorded.Draw(1).Open)
	if err != nil {
		t.Fatal(err)
	}
	// A run with no entry is red, and an entry hides the same fault.
	err = errors.Join(tally.again(t.Context(), props.Config{FailFast: true}, recorded.Draw(1), 2),
		tally.with(t.Context(), props.Config{Known: results.Updated(nil), Cases: 50}, recorded.Draw(1), recorded.Draw(1)))
	for _, want := range []string{"one finding | 1/1 |", "another seed | 1/2 |", "second fault | 1/2 |", "`relu-cap` on seed 2", "`relu-cap` hides relu-cap"} {
		if page := tally.markdown("power"); err != nil || !strings.Contains(page, want) {
			t.Errorf("%v; no %q in:\n%s", err, want, page)
		}
	}
}

func TestNoSecondFaultIsAddedAfterTheDeadline(t *testing.T) {
	tally, err := measureKnown(t.Context(), nil, []faults.Fault{faults.Named("sourceless")}, 1, 1, 1, time.Now())
	if err != nil || !strings.Contains(tally.markdown(""), "| Second faults tried | 0/1 |") {
		t.Errorf("got %v, %v", tally, err)
	}
}
