package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A knownTally says how well known-failures files tell their own bug from others.
type knownTally struct {
	sync.Mutex
	runs, pairs, unmet int
	// added counts the second faults that were tried, of so many addable ones.
	added, addable int
	// recorded counts the faults, and several lists those that did not give exactly one finding.
	recorded int
	several  []string
	// red lists the runs that failed on the recorded fault alone.
	red []string
	// hidden lists, for each recorded fault, the second faults that gave no finding.
	hidden map[string][]string
}

// measureKnown records each chosen fault on the first seed. With that file, it checks the same evaluator on further seeds,
// and the evaluator with each other fault of its precision added. Those come in a shuffled order, and none starts after the deadline.
func measureKnown(ctx context.Context, chosen, added []faults.Fault, firstSeed uint64, seeds, jobs int, deadline time.Time) (*knownTally, error) {
	tally, configs := &knownTally{hidden: map[string][]string{}, addable: len(added)}, make([]props.Config, len(chosen))
	var recording, adding errgroup.Group
	recording.SetLimit(jobs)
	for i, f := range chosen {
		recording.Go(func() error {
			recorded := f.Draw(firstSeed)
			results, err := configFor(props.Config{}, recorded).Check(ctx, recorded.Open)
			if err != nil {
				return err
			}
			tally.record(f.Name, len(results.Findings))
			configs[i] = props.Config{Known: results.Updated(nil), FailFast: true}
			for k := 1; k < seeds && err == nil; k++ {
				err = tally.again(ctx, configs[i], recorded, firstSeed+uint64(k))
			}
			return err
		})
	}
	if err := recording.Wait(); err != nil {
		return nil, err
	}
	adding.SetLimit(jobs)
	for _, k := range rand.New(rand.NewPCG(firstSeed, 0)).Perm(len(added)) {
		if !deadline.IsZero() && time.Now().After(deadline) {
			break
		}
		tally.added++
		log.Printf("adding %s, %d of %d", added[k].Name, tally.added, len(added))
		for i, f := range chosen {
			if second := added[k]; second.Name != f.Name && second.Precision == f.Precision {
				adding.Go(func() error { return tally.with(ctx, configs[i], f.Draw(firstSeed), second.Draw(firstSeed)) })
			}
		}
	}
	return tally, adding.Wait()
}

func (t *knownTally) record(name string, findings int) {
	t.Lock()
	defer t.Unlock()
	if t.recorded++; findings != 1 {
		t.several = append(t.several, fmt.Sprintf("`%s` gives %d", name, findings))
	}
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
	config = configFor(config, recorded, second)
	found, err := findsNew(ctx, config, faults.Combine(recorded, second), second.Property)
	findable := found
	if !found && err == nil { // with two forms declared, each gets fewer cases, and a rare fault may be missed anyway
		config.Known = nil
		findable, err = findsNew(ctx, config, faults.Combine(recorded.Mended(), second), second.Property)
	}
	t.Lock()
	defer t.Unlock()
	if !findable {
		t.unmet++
	} else if t.pairs++; !found {
		t.hidden[recorded.Name] = append(t.hidden[recorded.Name], second.Name)
		log.Print(recorded.Name, " hides ", second.Name)
	}
	return err
}

// findsNew tries one property first, which has the cases that it has in a whole run, and is far quicker.
func findsNew(ctx context.Context, config props.Config, open spec.Factory, likely string) (bool, error) {
	for _, config.Run = range [][]string{{likely}, nil} {
		results, err := config.Check(ctx, open)
		if err != nil || slices.ContainsFunc(results.Findings, func(f result.Finding) bool { return !f.Known }) {
			return true, err
		}
	}
	return false, nil
}

func (t *knownTally) markdown(command string) string {
	var lines []string
	hidden := 0
	for name, seconds := range t.hidden {
		lines, hidden = append(lines, fmt.Sprintf("`%s` hides %s", name, strings.Join(seconds, ", "))), hidden+len(seconds)
	}
	list := func(title string, items []string) string {
		return "\n## " + title + "\n\n- " + cmp.Or(strings.Join(slices.Sorted(slices.Values(items)), "\n- "), "None.") + "\n"
	}
	return fmt.Sprintf("# Known failures, pair by pair\n\nWritten by `%s`. [The manual](../docs/power.md) gives the method.\n\n"+
		"| Figure | Runs |\n| --- | --- |\n| Recorded as one finding | %s |\n| Green on another seed | %s |\n| Second faults tried | %s |\n| Red with a second fault | %s |\n"+
		"| Left out, since the second fault is not met even without the first | %d |\n",
		command, ratio(t.recorded-len(t.several), t.recorded), ratio(t.runs-len(t.red), t.runs), ratio(t.added, t.addable), ratio(t.pairs-hidden, t.pairs), t.unmet) +
		list("Not one finding", t.several) + list("Red on the recorded fault alone", t.red) + list("Green with a second fault", lines)
}
