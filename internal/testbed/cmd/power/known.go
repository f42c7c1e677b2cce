package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
)

// A knownTally says how well known-failures files tell their own bug from others.
type knownTally struct {
	sync.Mutex
	runs, pairs int
	// red lists the runs that failed on the recorded fault alone, and hidden the second faults that gave no finding.
	red, hidden []string
}

// measureKnown records each chosen fault on the first seed. With that file, it checks the same evaluator
// on further seeds, and the evaluator with each other fault of its precision added.
func measureKnown(ctx context.Context, chosen, added []faults.Fault, firstSeed uint64, seeds, jobs int) (*knownTally, error) {
	tally := new(knownTally)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	for _, f := range chosen {
		group.Go(func() error {
			recorded := f.Draw(firstSeed)
			results, err := configFor(props.Config{}, recorded).Check(ctx, recorded.Open)
			if err != nil {
				return err
			}
			config := props.Config{Known: results.Updated(nil), FailFast: true}
			for k := 1; k < seeds && err == nil; k++ {
				err = tally.again(ctx, config, recorded, firstSeed+uint64(k))
			}
			for _, second := range added {
				if err == nil && second.Name != f.Name && second.Precision == f.Precision {
					err = tally.with(ctx, config, recorded, second.Draw(firstSeed))
				}
			}
			return err
		})
	}
	return tally, group.Wait()
}

func (t *knownTally) again(ctx context.Context, config props.Config, recorded faults.Instance, seed uint64) error {
	config = configFor(config, recorded)
	config.Seed = seed
	results, err := config.Check(ctx, recorded.Open)
	if err != nil {
		return err
	}
	t.Lock()
	defer t.Unlock()
	if t.runs++; results.ExitStatus() != 0 {
		t.red = append(t.red, fmt.Sprintf("`%s` on seed %d", recorded.Name, seed))
		log.Printf("%s is red on seed %d: stale %v, %v", recorded.Name, seed, results.Stale, results.Findings)
	}
	return nil
}

func (t *knownTally) with(ctx context.Context, config props.Config, recorded, second faults.Instance) error {
	config, found := configFor(config, recorded, second), false
	// The second fault's own property has the cases that it has in a whole run, and is far quicker.
	for _, config.Run = range [][]string{{second.Property}, nil} {
		results, err := config.Check(ctx, faults.Combine(recorded, second))
		if err != nil {
			return err
		}
		if found = slices.ContainsFunc(results.Findings, func(f result.Finding) bool { return !f.Known }); found {
			break
		}
	}
	t.Lock()
	defer t.Unlock()
	if t.pairs++; !found {
		t.hidden = append(t.hidden, fmt.Sprintf("`%s` hides `%s`", recorded.Name, second.Name))
		log.Print(recorded.Name, " hides ", second.Name)
	}
	return nil
}

func (t *knownTally) markdown(command string) string {
	list := func(items []string) string {
		return "- " + strings.Join(slices.Sorted(slices.Values(items)), "\n- ") + "\n"
	}
	page := fmt.Sprintf("# Known failures, pair by pair\n\nWritten by `%s`. [The manual](../docs/power.md) gives the method.\n\n"+
		"| Figure | Runs |\n| --- | --- |\n| Green on another seed | %s |\n| Red with a second fault | %s |\n",
		command, ratio(t.runs-len(t.red), t.runs), ratio(t.pairs-len(t.hidden), t.pairs))
	if t.red != nil {
		page += "\n## Red on the recorded fault alone\n\n" + list(t.red)
	}
	if t.hidden != nil {
		page += "\n## Green with a second fault\n\n" + list(t.hidden)
	}
	return page
}
