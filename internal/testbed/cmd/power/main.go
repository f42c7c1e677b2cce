// Command power measures what a default run finds in the fault catalogue, beside a hand-written test.
// It exits 1 if a target is missed. See docs/power.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
)

func main() {
	var (
		pattern   = flag.String("faults", ".*", "regular expression for the whole `name` or kind of the faults to run")
		blind     = flag.Bool("blind", false, "run only the blind faults")
		unseen    = flag.Bool("unseen", false, "choose among the faults that are kept apart from the catalogue, and set no target")
		loadTime  = flag.Duration("load-time", 0, "make each load take this much longer")
		duration  = flag.Duration("duration", 0, "run for this long, in place of the default cases; with -known, add faults for this long")
		seeds     = flag.Int("seeds", 20, "number of seeds")
		firstSeed = flag.Uint64("seed", 1, "first seed")
		quick     = flag.Bool("quick", false, "run one seed")
		whole     = flag.Bool("whole", false, "go on after the first finding, and count the findings of each fault")
		known     = flag.String("known", "", "record each fault as a known failure, and add each fault that this regular `expression` matches")
		own       = flag.Bool("own", false, "run only the property that each fault is meant to fail")
		jobs      = flag.Int("jobs", runtime.GOMAXPROCS(0), "runs at once")
		verbose   = flag.Bool("v", false, "print every finding")
		tablePath = flag.String("table", "", "write the table to this Markdown `file`, in place of standard output")
	)
	flag.Parse()
	log.SetFlags(0)
	if *quick {
		*seeds = 1
	}
	catalogue := faults.All()
	if *unseen {
		catalogue = faults.Unseen()
	}
	chosen, err := choose(catalogue, *pattern, *blind)
	if err != nil || *seeds < 1 || *jobs < 1 || flag.NArg() > 0 {
		log.Println(cmp.Or(err, errors.New("want flags only, with at least one seed and one job")))
		os.Exit(2)
	}

	debug.SetGCPercent(400) // as the check command does

	command := strings.Join(append([]string{"go run ./internal/testbed/cmd/power"}, os.Args[1:]...), " ")
	if *known != "" {
		added, err := choose(catalogue, *known, false)
		if err != nil {
			log.Fatal(err)
		}
		var deadline time.Time
		if *duration > 0 {
			deadline = time.Now().Add(*duration)
		}
		tally, err := measureKnown(context.Background(), chosen, added, *firstSeed, *seeds, *jobs, deadline)
		if err != nil {
			log.Fatal(err)
		}
		publish(*tablePath, tally.markdown(command))
		return
	}

	rows := make([]row, len(chosen))
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(*jobs)
	for i, f := range chosen {
		rows[i] = row{f, make([]trial, *seeds)}
		config := props.Config{FailFast: !*whole, Duration: *duration}
		if *own {
			config.Run = []string{f.Property}
		}
		for k := range *seeds {
			group.Go(func() (err error) {
				t := &rows[i].trials[k]
				*t, err = try(ctx, f.Draw(*firstSeed+uint64(k)), config, *loadTime)
				if err == nil && (*verbose || t.flaws() != nil) {
					log.Print(t.describe(config, *verbose))
				}
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}

	publish(*tablePath, markdown(rows, command, *whole))
	if *unseen || *duration > 0 {
		return
	} else if missed := missedTargets(rows); missed != nil {
		log.Fatalf("targets missed:\n  %s", strings.Join(missed, "\n  "))
	}
	log.Print("all targets met")
}

// publish writes the page to a file, or else prints it.
func publish(path, page string) {
	if path == "" {
		fmt.Print(page)
	} else if err := disk.Write(path, []byte(page)); err != nil {
		log.Fatal(err)
	}
}

func choose(catalogue []faults.Fault, pattern string, onlyBlind bool) ([]faults.Fault, error) {
	re, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(slices.Clone(catalogue), func(f faults.Fault) bool {
		return onlyBlind && !f.Blind || !re.MatchString(f.Name) && !re.MatchString(f.Kind)
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no fault matches %q", pattern)
	}
	return chosen, nil
}
