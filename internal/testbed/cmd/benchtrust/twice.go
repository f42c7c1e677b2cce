package main

import (
	"context"
	"log"

	"example.com/ffcheck/adapters/process"
	"example.com/ffcheck/bench"
	"example.com/ffcheck/reports/result"
)

// twice makes a default run of a NumPy harness. It reports on one that does its work twice, and on the same again.
func twice(python string) {
	run := func(times string, baseline *result.Results) *result.Results {
		harness := process.Command{
			Args: []string{python, "internal/testbed/cmd/benchtrust/repeat.py", times},
			Env:  []string{"PYTHONPATH=adapters/python", "OPENBLAS_NUM_THREADS=1"},
		}
		r, err := bench.Config{Baseline: baseline}.Time(context.Background(), bench.Evaluator{Open: harness.Open})
		must(err)
		if doubt := r.Benchmark.Evaluators[0].ClockDoubt; doubt != "" {
			log.Fatal("a right clock is doubted: ", doubt)
		}
		return r
	}
	baseline := run("1", nil)
	slower, others := verdicts(run("2", baseline))
	report(len(others) == 0, "a harness that works twice: slower on %d of %d workloads (target: all) %v", len(slower), len(slower)+len(others), others)
	slower, others = verdicts(run("1", baseline))
	report(len(slower) == 0, "that harness against itself: slower on %d of %d workloads (target: none) %v", len(slower), len(slower)+len(others), slower)
}

func verdicts(r *result.Results) (slower, others []string) {
	for _, t := range r.Benchmark.Timings {
		if t.Change != nil && t.Change.Verdict == result.Slower {
			slower = append(slower, t.Workload)
		} else if t.Status != result.NotApplicable {
			others = append(others, t.Workload)
		}
	}
	return slower, others
}
