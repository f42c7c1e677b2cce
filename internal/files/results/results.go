// Package results has what both the reports and their folder do with a run's results.
package results

import (
	"errors"
	"slices"

	"example.com/ffcheck/reports/result"
)

// ErrUnstarted is why a run is incomplete that ended before the evaluator answered.
var ErrUnstarted = errors.New("the run was interrupted before its first case")

// RenameFindings updates what refers to findings by name.
func RenameFindings(r *result.Results, renamed map[string]string) {
	for i := range r.Properties {
		var names []string
		for _, name := range r.Properties[i].Findings {
			if to, ok := renamed[name]; ok {
				name = to
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		r.Properties[i].Findings = names
	}
}

// Runs returns the runs of a comparison, or else r itself.
func Runs(r *result.Results) []*result.Results {
	if len(r.Runs) > 0 {
		return r.Runs
	}
	return []*result.Results{r}
}

// UnfinishedFile marks a folder whose latest run has not written its results. Those beside it are an earlier run's.
const UnfinishedFile = "ffcheck-unfinished.txt"

// TimesAllOf reports whether a benchmark was compared on everything that its baseline has a time for.
func TimesAllOf(r, baseline *result.Results) bool {
	missing := 0
	for _, t := range baseline.Benchmark.Timings {
		if t.Status == result.Pass {
			missing++
		}
	}
	for _, t := range r.Benchmark.Timings {
		if t.Change != nil {
			missing--
		}
	}
	return missing <= 0
}
