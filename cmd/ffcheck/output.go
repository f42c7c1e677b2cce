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

	"example.com/ffcheck/internal/files/outdir"
	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
)

// output is where a command's results go: the terminal, and the folder that --out names.
type output struct{ dir, command string }

func addOutputFlag(cmd *cobra.Command) *output {
	o := &output{command: cmd.Name()}
	cmd.Flags().StringVar(&o.dir, "out", "", "write results.json, reports and case files into `DIR`")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return o
}

// prepare finds out before the run whether its results can be written.
func (o *output) prepare() error {
	if o.dir == "" {
		return nil
	}
	if err := (outdir.Folder{Path: o.dir}).Prepare(o.command); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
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
	if evaluatorWords != nil {
		r.EvaluatorArgs = evaluatorWords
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
	folder := outdir.Folder{Path: o.dir, Keep: cmd.Flags().Args(), Replay: func(run *result.Results, caseFile string) string {
		return replayLine(cmd, run, caseFile)
	}}
	if o.dir != "" {
		return folder.Write(r)
	}
	if !slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return !f.Known && f.Replay == "" }) {
		return nil
	}
	if folder.Path, err = os.MkdirTemp("", "ffcheck-"); err != nil {
		return err
	}
	return folder.WriteCases(r)
}

// replayLine returns the shell command that replays a case file as cmd ran it.
func replayLine(cmd *cobra.Command, run *result.Results, caseFile string) string {
	if strings.HasPrefix(caseFile, "-") {
		caseFile = "." + string(filepath.Separator) + caseFile
	}
	words := []string{programName(), "replay", caseFile}
	replay, _, _ := cmd.Root().Find([]string{"replay"})
	for _, name := range []string{"timeout", "load-timeout"} { // they decide what counts as a hang
		if cmd.Flags().Changed(name) && replay.Flag(name) != nil {
			words = append(words, "--"+name, cmd.Flag(name).Value.String())
		}
	}
	return escape.Command(append(words, run.EvaluatorArgs...))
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
