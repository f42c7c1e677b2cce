package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
)

type checkFlags struct {
	props.Config
	shard, knownFile string
	update           bool
	evaluator        *evaluatorFlags
	output           *output
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check [flags] [-- COMMAND [ARG...]]",
		Short: "Check an evaluator against the definition",
		Example: `  ffcheck check --evaluator gonum32
  ffcheck check --run value --out report -- python3 harness.py`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.Uint64Var(&f.Seed, "seed", 0, "choose the cases by `N` (default: 0, or a fresh seed with --duration)")
	flags.IntVar(&f.Cases, "cases", 0, "run `N` cases of each property (default: as list shows)")
	flags.DurationVar(&f.Duration, "duration", 0, "search for this long, such as 10m")
	flags.StringSliceVar(&f.Run, "run", nil, "run only the properties under `PATTERN`; * matches within a segment")
	flags.StringSliceVar(&f.Skip, "skip", nil, "skip the properties under `PATTERN`")
	flags.StringSliceVar(&f.Without, "without", nil, "take `FEATURE` out of every case, such as sourceless-vertex or batch:33")
	flags.StringVar(&f.knownFile, "known-failures", "", "do not fail on the bugs listed in `FILE`")
	flags.BoolVar(&f.update, "update", false, "add new findings to the known-failures file, and drop its stale entries")
	flags.BoolVar(&f.FailFast, "fail-fast", false, "stop at the first finding")
	flags.BoolVar(&f.Strict, "strict", false, "also fail on notes and inconclusive properties")
	flags.IntVar(&f.MaxWidth, "max-width", 0, "send no network wider than `N`")
	flags.IntVar(&f.MaxDepth, "max-depth", 0, "send no network deeper than `N`")
	flags.IntVar(&f.Jobs, "jobs", 0, "run `N` evaluators at once (default: 1 harness, or with --evaluator one for each core)")
	flags.StringVar(&f.shard, "shard", "", "run only part `I/N` of the cases, counting from 1")
	flags.DurationVar(&f.ShrinkTime, "shrink-time", 20*time.Second, "shrink each finding for at most this long")
	completeEntries(cmd, func(l *props.Listing) []props.Entry { return l.Properties }, "run", "skip")
	completeEntries(cmd, func(l *props.Listing) []props.Entry { return l.Features }, "without")
	addRequestLimits(cmd, &f.Config)
	f.evaluator, f.output = addEvaluatorFlags(cmd), addOutputFlag(cmd)
	return cmd
}

func addRequestLimits(cmd *cobra.Command, c *props.Config) {
	cmd.Flags().DurationVar(&c.Timeout, "timeout", 10*time.Second, "wait this long for each reply")
	cmd.Flags().DurationVar(&c.LoadTimeout, "load-timeout", time.Minute, "wait this long for each load")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { // a Config would take a zero for its default
		for _, name := range []string{"cases", "duration", "jobs", "max-width", "max-depth", "timeout", "load-timeout"} {
			if f := cmd.Flag(name); f != nil && f.Changed && (f.Value.String()[0] == '-' || strings.TrimSuffix(f.Value.String(), "s") == "0") {
				return fmt.Errorf("--%s %s: want more than 0", name, f.Value)
			}
		}
		return nil
	}
}

func (f *checkFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.parse(cmd); err != nil {
		return err
	}
	e, err := chooseOnly(cmd, f.evaluator, args)
	if err != nil {
		return err
	}
	if err := f.output.prepare(); err != nil {
		return err
	}
	if f.Jobs == 0 && e.builtIn {
		f.Jobs = runtime.GOMAXPROCS(0)
	}
	defer collectLessOften()()
	hasResults.Store(true) // even an interrupted check has, and it ends promptly
	var stop func()
	f.Progress, stop = newProgress(cmd)
	r, err := f.Check(cmd.Context(), e.open)
	stop()
	if err = errors.Join(err, e.close()); r == nil {
		return err
	}
	if f.update && cmd.Context().Err() != nil { // its findings may be half made
		notify(cmd, f.knownFile+" was not updated, since the run was interrupted")
	} else if f.update {
		err = errors.Join(err, f.updateKnown(cmd, r))
	}
	finished := f.output.finish(cmd, e.words, r)
	if err != nil && r.ExitStatus() == 1 { // a failed property always gives 1
		notify(cmd, err.Error())
	} else if err != nil {
		return err
	}
	return finished
}

// collectLessOften trades some memory for speed: a run makes much garbage, and keeps little.
func collectLessOften() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(400)
	return func() { debug.SetGCPercent(before) }
}

// chooseOnly returns the evaluator of a command that takes no files.
func chooseOnly(cmd *cobra.Command, flags *evaluatorFlags, args []string) (chosenEvaluator, error) {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return chosenEvaluator{}, fmt.Errorf("unexpected argument %q: a harness's command goes after --, as in: ffcheck %s -- python3 harness.py", args[0], cmd.Name())
	}
	e, _, err := flags.choose(cmd, args)
	return e, err
}

func (f *checkFlags) parse(cmd *cobra.Command) (err error) {
	f.ShrinkTime = cmp.Or(f.ShrinkTime, time.Nanosecond) // a Config would take 0 for its default
	if cmd.Flags().Changed("shard") {
		index, count, _ := strings.Cut(f.shard, "/")
		f.Shard.Index, _ = strconv.Atoi(index)
		if f.Shard.Count, _ = strconv.Atoi(count); f.Shard.Index < 1 || f.Shard.Index > f.Shard.Count {
			return fmt.Errorf("--shard %q: want I/N, with I from 1 to N", f.shard)
		}
	}
	if f.Duration > 0 && !cmd.Flags().Changed("seed") {
		f.Seed = uint64(rand.Uint32())
		notify(cmd, fmt.Sprint("the seed is ", f.Seed))
	}
	if f.Updating = f.update; f.knownFile == "" {
		if f.update {
			return errors.New("--update needs --known-failures FILE")
		}
		return nil
	}
	if f.Known, err = disk.Read(f.knownFile, result.ReadKnown); errors.Is(err, fs.ErrNotExist) {
		if !f.update {
			return fmt.Errorf("%w\nAdd --update to start the file", err)
		}
		_, err = os.Stat(filepath.Dir(f.knownFile))
	}
	return err
}

func (f *checkFlags) updateKnown(cmd *cobra.Command, r *result.Results) error {
	entries := r.Updated(f.Known)
	if err := disk.WriteWith(f.knownFile, func(w io.Writer) error { return result.WriteKnown(w, entries) }); err != nil {
		return err
	}
	notify(cmd, fmt.Sprintf("%s now lists %s: %d added, %d dropped", f.knownFile, describe.Count(len(entries), "known failure"), len(entries)-len(f.Known)+len(r.Stale), len(r.Stale)))
	r.Stale = nil
	for i, finding := range r.Findings {
		if r.Findings[i].Broad = false; finding.Broad {
			notify(cmd, "narrowed the known failure "+finding.Name)
		}
	}
	return nil
}
