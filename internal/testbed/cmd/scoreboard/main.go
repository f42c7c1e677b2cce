// Command scoreboard checks every third-party evaluator, confirms each finding without ffcheck, and writes
// reports/scoreboard.md. Run it from the repository's root.
//
// Given libraries or variants as arguments, it checks only those, and prints the page instead.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/testbed/thirdparty"
	"example.com/ffcheck/internal/text/escape"
)

var (
	out    = flag.String("out", filepath.Join("ffcheck-out", "scoreboard"), "the `folder` for each variant's reports")
	cases  = flag.Int("cases", 0, "cases per property, for a shorter run; the page says so")
	resume = flag.Bool("resume", false, "keep the complete results that the folder has already, those of a run with --update too")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), flag.Args()); err != nil {
		log.Fatal(escape.Lines(err.Error()))
	}
}

func run(ctx context.Context, targets []string) error {
	variants, err := thirdparty.Find(".", targets...)
	if err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", "bin/", "./cmd/ffcheck").CombinedOutput(); err != nil {
		return fmt.Errorf("building ffcheck: %w\n%s", err, output)
	}
	var entries []entry
	var problems []error
	for _, v := range variants {
		start := time.Now()
		e := measure(ctx, v, filepath.Join(*out, v.String()))
		log.Printf("%v: %s (%.0f s)", v, escape.Line(e.summary()), time.Since(start).Seconds())
		entries = append(entries, e)
		problems = append(problems, e.problems()...)
	}
	if text := page(entries, thisProcessor(), time.Now()); len(targets) > 0 {
		_, err = os.Stdout.WriteString(text)
	} else {
		err = disk.Write(filepath.Join("reports", "scoreboard.md"), []byte(text))
	}
	return errors.Join(append(problems, err)...)
}
