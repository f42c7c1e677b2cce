// Soak checks the correct evaluators on fresh seeds, to show that ffcheck raises no false alarm.
// docs/soak.md describes the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/props"
)

func main() {
	log.SetFlags(0)
	var (
		flags   = flag.NewFlagSet("soak", flag.ExitOnError) // the default set has rapid's flags
		outputs = flags.Int64("outputs", 100_000_000, "judge at least this many outputs")
		seed    = flags.Uint64("seed", rand.Uint64N(1<<48), "the first run's seed (default: fresh)")
		cases   = flags.Int("cases", 0, "cases for each property in a run (default: as ffcheck check)")
		jobs    = flags.Int("jobs", runtime.GOMAXPROCS(0), "runs at once")
		only    = flags.String("evaluators", "", "a regular expression that selects evaluators by name")
		most    = flags.Float64("inconclusive", mostInconclusive, "fail at this share of inconclusive outputs")
	)
	flags.Parse(os.Args[1:])
	selected, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	evaluators := slices.DeleteFunc(correct.All(), func(e *correct.Evaluator) bool { return !selected.MatchString(e.Name) })
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	t, err := soak(ctx, os.Stderr, evaluators, props.Config{Seed: *seed, Cases: *cases, Jobs: 1}, *outputs, max(*jobs, 1))
	fmt.Printf("%d runs of %d evaluators, from seed %d\n\n", t.runs, len(evaluators), *seed)
	t.print(os.Stdout)
	if err == nil {
		err = t.verdict(*most)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// soak runs whole rounds of the evaluators, each run on the next seed, until enough outputs are judged.
func soak(ctx context.Context, progress io.Writer, evaluators []*correct.Evaluator, config props.Config, outputs int64, jobs int) (*tally, error) {
	var (
		t    = newTally()
		lock sync.Mutex
	)
	for t.total.Judged < outputs {
		before := t.total.Judged
		round, ctx := errgroup.WithContext(ctx)
		round.SetLimit(jobs)
		for _, e := range evaluators {
			run := config
			config.Seed++
			round.Go(func() error {
				results, err := run.Check(ctx, e.Open)
				if err != nil {
					return fmt.Errorf("%s, seed %d: %w", e.Name, run.Seed, err)
				}
				lock.Lock()
				defer lock.Unlock()
				for _, alarm := range t.add(results, e.Refusal()) {
					fmt.Fprintf(progress, "FALSE ALARM on %s, seed %d: %s\n", e.Name, run.Seed, alarm)
				}
				fmt.Fprintf(progress, "%-18s seed %d, %5.1f s: %d judged so far\n", e.Name, run.Seed, results.Seconds, t.total.Judged)
				return ctx.Err()
			})
		}
		if err := round.Wait(); err != nil {
			return t, err
		}
		if t.total.Judged == before {
			return t, fmt.Errorf("a round of %d evaluators judged nothing", len(evaluators))
		}
	}
	return t, nil
}
