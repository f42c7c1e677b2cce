package main

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/testbed/faults"
)

// A row is the trials of one fault.
type row struct {
	faults.Fault
	trials []trial
}

// A tally counts trials.
type tally struct {
	runs, single      int
	findings, minimal int
	// cases and handCases hold, for each run that failed, the cases up to its first failure.
	cases, handCases []int
}

func count(rows ...row) (sum tally) {
	for _, r := range rows {
		for _, t := range r.trials {
			sum.runs++
			if len(t.findings) > 0 {
				sum.cases = append(sum.cases, t.cases)
			}
			if len(t.findings) == 1 {
				sum.single++
			}
			if t.handCases > 0 {
				sum.handCases = append(sum.handCases, t.handCases)
			}
			for _, f := range t.findings {
				if sum.findings++; f.size == t.Minimum {
					sum.minimal++
				}
			}
		}
	}
	return sum
}

// mostly reports whether part is at least 19 in 20, which is both targets.
func mostly(part, whole int) bool { return 20*part >= 19*whole }

func missedTargets(rows []row) (missed []string) {
	for _, r := range rows {
		if sum := count(r); !mostly(len(sum.cases), sum.runs) {
			missed = append(missed, fmt.Sprintf("%s was found on %d of %d seeds", r.Name, len(sum.cases), sum.runs))
		}
		for _, t := range r.trials {
			for _, problem := range t.unsound() {
				missed = append(missed, fmt.Sprintf("%s, seed %d: %s", r.Name, t.Seed, problem))
			}
		}
	}
	if sum := count(rows...); !mostly(sum.minimal, sum.findings) {
		missed = append(missed, fmt.Sprintf("%d of %d findings are at the minimum, under 95%%", sum.minimal, sum.findings))
	}
	return missed
}

// markdown returns the page of results. A whole run does not stop at its first failure, so
// its table counts the runs with one finding in place of the cases.
func markdown(rows []row, command string, whole bool) string {
	var b strings.Builder
	line := func(cells ...string) { b.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	header := func(first ...string) {
		third := "Median cases"
		if whole {
			third = "One finding"
		}
		cells := append(first, "Found", "At the minimum", third, "Hand-written: found", "Median cases")
		line(cells...)
		line(slices.Repeat([]string{"---"}, len(cells))...)
	}
	figures := func(sum tally, first ...string) {
		third := median(sum.cases)
		if whole {
			third = ratio(sum.single, sum.runs)
		}
		line(append(first, ratio(len(sum.cases), sum.runs), ratio(sum.minimal, sum.findings), third,
			ratio(len(sum.handCases), sum.runs), median(sum.handCases))...)
	}
	group := func(name string, member func(row) bool) {
		if members := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !member(r) }); len(members) > 0 {
			figures(count(members...), name, strconv.Itoa(len(members)))
		}
	}

	fmt.Fprintf(&b, "# Power, fault by fault\n\nWritten by `%s`, with %s on %s/%s and %d cores. [The manual](../docs/power.md) gives the method.\n\n",
		command, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	header("Group", "Faults")
	group("**All**", func(row) bool { return true })
	group("**Blind**", func(r row) bool { return r.Blind })
	for i, first := range rows {
		if i == 0 || rows[i-1].Kind != first.Kind {
			group(first.Kind, func(r row) bool { return r.Kind == first.Kind })
		}
	}
	b.WriteString("\nA star marks a blind fault.\n\n")
	header("Fault", "Evaluator", "Bug")
	for _, r := range rows {
		name := "`" + r.Name + "`"
		if r.Blind {
			name += ` \*`
		}
		figures(count(r), name, fmt.Sprint(r.Form, ", ", r.Precision), strings.ReplaceAll(r.Bug, "|", `\|`))
	}
	return b.String()
}

func ratio(part, whole int) string { return fmt.Sprintf("%d/%d", part, whole) }

func median(counts []int) string {
	if len(counts) == 0 {
		return "-"
	}
	return strconv.Itoa(slices.Sorted(slices.Values(counts))[len(counts)/2])
}
