package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/ffcheck/reports/result"
)

// pair gives each job its timing in the baseline. It returns warnings about what differs, and the gaps
// that keep the run from passing: what the baseline timed, and this run was asked for but cannot compare.
func (c Config) pair(jobs []*job, now *result.Benchmark) (warnings, gaps []string) {
	before := c.Baseline.Benchmark
	isMissing := func(old result.Contender) bool {
		return !slices.ContainsFunc(now.Evaluators, func(e result.Contender) bool { return e.Name == old.Name })
	}
	if a, b := describe(before.Machine), describe(now.Machine); a != b {
		warnings = append(warnings, fmt.Sprintf("the baseline is from another machine: %s, not %s", a, b))
	}
	for _, e := range now.Evaluators {
		i := slices.IndexFunc(before.Evaluators, func(old result.Contender) bool { return old.Name == e.Name })
		if i < 0 && len(before.Evaluators) == 1 && len(now.Evaluators) == 1 {
			i = 0
			warnings = append(warnings, fmt.Sprintf("the baseline is of %s, not %s", before.Evaluators[0].Name, e.Name))
		}
		switch {
		case i < 0 && slices.ContainsFunc(before.Evaluators, isMissing): // it may have been renamed
			gaps = append(gaps, e.Name+" is not compared: the baseline lacks it, and has another in its place")
		case i < 0:
			warnings = append(warnings, e.Name+" is not compared: the baseline lacks it")
		case before.Evaluators[i].Clock != e.Clock:
			gaps = append(gaps, fmt.Sprintf("%s is not compared: its clock is %s, but was %s", e.Name, e.Clock, before.Evaluators[i].Clock))
		default:
			warnings = append(warnings, differences(e, before.Evaluators[i])...)
			unmatched, unknown := c.pairTimings(jobs, e.Name, before.Evaluators[i].Name)
			gaps = append(gaps, uncompared(e.Name, unmatched, "the baseline has no time for the same network")...)
			warnings = append(warnings, uncompared(e.Name, unknown, "the baseline has no time for that")...)
		}
	}
	for _, old := range before.Evaluators {
		if isMissing(old) && len(before.Evaluators) > 1 {
			warnings = append(warnings, old.Name+" is in the baseline, but was not timed")
		}
	}
	return warnings, gaps
}

func differences(now, old result.Contender) []string {
	if now.Info.Precision == old.Info.Precision && now.Info.Threads == old.Info.Threads {
		return nil
	}
	return []string{fmt.Sprintf("%s declares %s and %d threads, but the baseline %s and %d",
		now.Name, now.Info.Precision, now.Info.Threads, old.Info.Precision, old.Info.Threads)}
}

// pairTimings returns the selected workloads of the baseline that this run has with another network or not at all,
// and those of this run that the baseline did not time.
func (c Config) pairTimings(jobs []*job, name, oldName string) (unmatched, unknown []string) {
	for i, old := range c.Baseline.Benchmark.Timings {
		if old.Evaluator != oldName || !usable(old.Samples) || !c.selects(old.Workload) {
			continue
		}
		k := slices.IndexFunc(jobs, func(j *job) bool { return j.Evaluator == name && j.Workload == old.Workload })
		if k < 0 || jobs[k].active() && jobs[k].Fingerprint != old.Fingerprint {
			unmatched = append(unmatched, old.Workload)
		} else {
			jobs[k].before = &c.Baseline.Benchmark.Timings[i]
		}
	}
	for _, j := range jobs {
		if j.Evaluator == name && j.active() && j.before == nil && !slices.Contains(unmatched, j.Workload) {
			unknown = append(unknown, j.Workload)
		}
	}
	return unmatched, unknown
}

func uncompared(evaluator string, workloads []string, why string) []string {
	if len(workloads) == 0 {
		return nil
	} else if len(workloads) > 1 {
		workloads[0] += fmt.Sprintf(" and %d more", len(workloads)-1)
	}
	return []string{fmt.Sprintf("%s is not compared on %s: %s", evaluator, workloads[0], why)}
}

// usable reports whether samples, which come from a file, can be compared with.
func usable(samples []result.Sample) bool {
	return len(samples) > 0 && !slices.ContainsFunc(samples, func(s result.Sample) bool { return !(s.Ns > 0 && s.Yardstick > 0) })
}

func describe(m result.Machine) string {
	return fmt.Sprintf("%s/%s %s with %d cores", m.OS, m.Arch, m.CPU, m.Cores)
}

// confirm goes on timing what seems slower than the baseline: a busy spell passes, and a regression stays.
// What is then still in doubt gets as long again to itself.
func (c Config) confirm(ctx context.Context, jobs []*job) {
	c.resample(ctx, slices.Clone(jobs))
	c.resample(ctx, slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool {
		change := j.timing().Change
		return change == nil || change.Verdict != result.Unchanged
	}))
}

// resample times the suspects in turn, for a while, or until none is left.
func (c Config) resample(ctx context.Context, suspects []*job) {
	deadline := time.Now().Add(time.Duration(c.Rounds) * 8 * roundTime)
	for ctx.Err() == nil {
		suspects = slices.DeleteFunc(suspects, func(j *job) bool { return !j.active() || !isSuspect(j.timing(), c.Margin) })
		if len(suspects) == 0 || time.Now().After(deadline) {
			return
		}
		for i, j := range suspects {
			c.lateProgress(i, len(suspects), "confirming "+j.Workload)
			j.takeSamples(ctx)
		}
	}
}

// isSuspect also holds if a slow yardstick excuses t, but no burst has yet come near the baseline's fastest.
func isSuspect(t result.Timing, margin float64) bool {
	return seemsSlower(t, margin) || t.Change != nil && newSeries(t.Samples).times[0] > (1+margin)*t.Change.BeforeFastest
}

func seemsSlower(t result.Timing, margin float64) bool {
	return t.Change != nil && t.Change.Ratio > 1+margin
}

// noiseWarnings says so if the machine ran at another speed than for the baseline, or left a slowdown in doubt.
func noiseWarnings(timings []result.Timing, margin float64) (warnings []string) {
	var drifts []float64
	doubts := 0
	for _, t := range timings {
		if t.Change != nil {
			drifts = append(drifts, t.Change.Drift)
		}
		if seemsSlower(t, margin) && t.Change.Verdict == result.Unchanged {
			doubts++
		}
	}
	if len(drifts) == 0 {
		return nil
	}
	if drift := median(drifts); max(drift, 1/drift) > 1+margin {
		warnings = append(warnings, fmt.Sprintf("the machine took %.2f times as long over fixed work as it did for the baseline", drift))
	}
	if doubts > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of the timings seem slower, but are too noisy to tell: try more rounds, or a quieter machine", doubts))
	}
	return warnings
}
