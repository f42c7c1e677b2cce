package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/files/outdir"
	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
)

// output is where a command's results go: the terminal, and the folder that --out names.
type output struct {
	dir, command string
	// reads lists the files that the command reads, which it must not write over.
	reads []string
}

func addOutputFlag(cmd *cobra.Command) *output {
	o := &output{command: cmd.Name()}
	cmd.Flags().StringVar(&o.dir, "out", "", "write results.json, reports and case files into `DIR`")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return o
}

// prepare finds out before the run whether its results can be written.
func (o *output) prepare(reads ...string) error {
	if o.reads = reads; o.dir == "" {
		return nil
	}
	if err := (outdir.Folder{Path: o.dir, Keep: reads}).Prepare(o.command); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// outdateResults keeps a run that could not start from leaving the verdict of the one before it in --out.
func outdateResults(cmd *cobra.Command) {
	if out := cmd.Flag("out"); out != nil && out.Changed && cmd.Flag("baseline") == nil && cmd.Flag("evaluator") != nil {
		_ = outdir.Folder{Path: out.Value.String()}.Outdate() // the command has failed already
	}
}

// spareBaseline keeps a baseline in the folder, unless the run passed and timed all that the baseline has.
// The reports then go to a temporary folder.
func (o *output) spareBaseline(cmd *cobra.Command, r, baseline *result.Results) (err error) {
	if o.dir == "" || !(outdir.Folder{Path: o.dir, Keep: o.reads}).KeepsResults() {
		return nil
	}
	if r != nil && r.ExitStatus() == 0 && results.TimesAllOf(r, baseline) {
		o.reads = slices.DeleteFunc(o.reads, func(path string) bool { return disk.Same(path, filepath.Join(o.dir, "results.json")) })
		return nil
	}
	notify(cmd, o.dir+" stays as it is: only a complete run that passed may replace its baseline")
	o.dir, err = os.MkdirTemp("", "ffcheck-")
	return err
}

// abort ends a command that has no results. If that is due to a signal, it writes as much, in place of the run before.
func (o *output) abort(cmd *cobra.Command, evaluatorWords []string, err error) error {
	if cmd.Context().Err() == nil {
		return err
	}
	r := &result.Results{Command: o.command, Started: time.Now().UTC(), Incomplete: results.ErrUnstarted.Error()}
	return o.finish(cmd, evaluatorWords, r)
}

// finish writes the files, prints the summary, and returns the command's exit status.
func (o *output) finish(cmd *cobra.Command, evaluatorWords []string, r *result.Results) error {
	if hasResults.Store(true); evaluatorWords != nil {
		r.EvaluatorArgs = evaluatorWords
	}
	if words := timeoutWords(cmd); words != nil {
		r.TimeoutArgs = words
	}
	saveErr := o.save(cmd, r) // first, since a closed pipe would end the program
	summarise := reports.Text
	if isTerminal(cmd.OutOrStdout()) && os.Getenv("NO_COLOR") == "" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "") {
		summarise = reports.ColorText
	}
	err := errors.Join(saveErr, summarise(cmd.OutOrStdout(), r))
	if o.dir != "" && err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), "Report   ", escape.Line(filepath.Join(o.dir, "report.html")))
	}
	status := r.ExitStatus()
	if err != nil && status == 1 { // a failed property always gives 1
		cmd.PrintErrln("ffcheck:", escape.Lines(err.Error()))
	} else if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}

func (o *output) save(cmd *cobra.Command, r *result.Results) (err error) {
	folder := outdir.Folder{Path: o.dir, Keep: slices.Concat(o.reads, cmd.Flags().Args()), Replay: replayLine}
	if o.dir != "" {
		replays := replaysOf(r)
		if err = folder.Write(r); err == nil {
			return nil
		}
		for finding, replay := range replays { // their cases may not be in the folder
			finding.Replay = replay
		}
	}
	return errors.Join(err, saveCases(folder, r))
}

func replaysOf(r *result.Results) map[*result.Finding]string {
	replays := map[*result.Finding]string{}
	for i, f := range r.Findings {
		replays[&r.Findings[i]] = f.Replay
	}
	return replays
}

// saveCases puts the cases of new findings in a temporary folder.
func saveCases(folder outdir.Folder, r *result.Results) (err error) {
	if !slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return !f.Known && f.Replay == "" }) {
		return nil
	}
	if folder.Path, err = os.MkdirTemp("", "ffcheck-"); err != nil {
		return err
	}
	return folder.WriteCases(r)
}

// replayLine returns the shell command that replays a case file as the run did.
func replayLine(run *result.Results, caseFile string) string {
	if strings.HasPrefix(caseFile, "-") {
		caseFile = "." + string(filepath.Separator) + caseFile
	}
	return escape.Command(slices.Concat([]string{programName(), "replay", caseFile}, run.TimeoutArgs, run.EvaluatorArgs))
}

func timeoutWords(cmd *cobra.Command) (words []string) {
	replay, _, _ := cmd.Root().Find([]string{"replay"})
	for _, name := range []string{"timeout", "load-timeout"} {
		if cmd.Flags().Changed(name) && replay.Flag(name) != nil {
			words = append(words, "--"+name, cmd.Flag(name).Value.String())
		}
	}
	return words
}

// programName returns the word that starts this program again.
func programName() string {
	typed := os.Args[0]
	if found, err := exec.LookPath("ffcheck"); err == nil && found == typed || strings.Contains(typed, "go-build") {
		return "ffcheck" // go run leaves no program behind
	}
	return typed
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// notify tells the user of what the command did on its own account.
func notify(cmd *cobra.Command, notices ...string) {
	for _, notice := range notices {
		fmt.Fprintln(cmd.ErrOrStderr(), "ffcheck:", escape.Line(notice))
	}
}
