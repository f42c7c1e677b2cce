// Command slips measures what a default run finds under narrow declarations. See docs/power.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

func main() {
	var (
		pattern    = flag.String("declarations", ".*", "regular expression for the whole `name` of the declarations to run")
		count      = flag.Uint64("drawn", 40, "number of declarations drawn at random")
		firstDrawn = flag.Uint64("from", 3000, "number of the first of those")
		seed       = flag.Uint64("seed", 0, "seed of the runs")
		tablePath  = flag.String("table", "", "write the table to this Markdown `file`, in place of standard output")
	)
	flag.Parse()
	log.SetFlags(0)
	wanted, err := regexp.Compile("^(?:" + *pattern + ")$")
	if err != nil {
		log.Fatal(err)
	}
	debug.SetGCPercent(400) // as the check command does

	var random []spec.Info
	for i := range *count {
		random = append(random, drawn(*firstDrawn+i))
	}
	page := fmt.Sprintf("# Slips that a default run misses\n\nWritten by `make power-slips`, on seed %d. [Power](../docs/power.md#under-narrow-declarations) has the method.\n", *seed)
	for _, group := range []struct {
		title        string
		declarations []spec.Info
	}{{"Drawn at random", random}, {"Tuned on", chosen()}} {
		scores, err := scoreAll(slices.DeleteFunc(group.declarations, func(info spec.Info) bool { return !wanted.MatchString(info.Name) }), *seed)
		if err != nil {
			log.Fatal(err)
		}
		page += markdown(group.title, scores)
	}
	if *tablePath == "" {
		fmt.Print(page)
	} else if err := disk.Write(*tablePath, []byte(page)); err != nil {
		log.Fatal(err)
	}
}

func scoreAll(declarations []spec.Info, seed uint64) ([]score, error) {
	scores := make([]score, len(declarations))
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, info := range declarations {
		group.Go(func() (err error) {
			scores[i], err = scoreOf(ctx, info, props.Config{Seed: seed})
			return err
		})
	}
	return scores, group.Wait()
}
