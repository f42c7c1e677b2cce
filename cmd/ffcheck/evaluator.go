package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/adapters/process"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

const defaultEvaluator = "gonum"

// builtIns are the evaluators that --evaluator can name.
var builtIns = map[string]spec.Factory{"gonum": gonum.Open, "gonum32": gonum.Open32, "reference": reference.Open}

// evaluatorFlags are the flags of every command that takes an evaluator.
type evaluatorFlags struct{ name, trace string }

// A chosenEvaluator is a built-in evaluator or a harness.
type chosenEvaluator struct {
	open spec.Factory
	// words select it on a command line: "--evaluator" and its name, or "--" and its command.
	words   []string
	builtIn bool
	closers []func() error
}

// close says if a harness did not exit cleanly, and finishes the trace.
func (e *chosenEvaluator) close() (err error) {
	for _, close := range e.closers {
		err = errors.Join(err, close())
	}
	return err
}

func addEvaluatorFlags(cmd *cobra.Command) *evaluatorFlags {
	var f evaluatorFlags
	names := slices.Sorted(maps.Keys(builtIns))
	cmd.Flags().StringVar(&f.name, "evaluator", defaultEvaluator,
		"use the built-in evaluator `NAME` ("+strings.Join(names, ", ")+"); a harness's command goes after --")
	cmd.Flags().StringVar(&f.trace, "trace", "", "record the exchange with the harness in `FILE`")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("evaluator", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
	return &f
}

// choose splits args into the evaluator, whose command follows "--", and the files before that.
func (f *evaluatorFlags) choose(cmd *cobra.Command, args []string) (e chosenEvaluator, files []string, err error) {
	dash := cmd.ArgsLenAtDash()
	switch {
	case dash < 0:
		e, err = f.chooseBuiltIn(cmd)
		return e, args, err
	case cmd.Flags().Changed("evaluator"):
		return e, nil, errors.New("give either --evaluator or a command after --, not both")
	case dash == len(args):
		return e, nil, errors.New("the harness's command is missing after --")
	}
	e, err = f.chooseHarness(cmd, args[dash:])
	return e, args[:dash], err
}

func (f *evaluatorFlags) chooseBuiltIn(cmd *cobra.Command) (chosenEvaluator, error) {
	open, ok := builtIns[f.name]
	if !ok {
		return chosenEvaluator{}, fmt.Errorf("--evaluator %q: the built-in evaluators are %s; for a harness, end the line with -- COMMAND",
			f.name, strings.Join(slices.Sorted(maps.Keys(builtIns)), ", "))
	}
	if f.trace != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "ffcheck: --trace records nothing: %s is built in, and has no harness\n", f.name)
	}
	return chosenEvaluator{open: open, words: []string{"--evaluator", f.name}, builtIn: true}, nil
}

func (f *evaluatorFlags) chooseHarness(cmd *cobra.Command, args []string) (e chosenEvaluator, err error) {
	harness := process.Command{Args: args}
	if f.trace != "" {
		trace, err := newTraceFile(f.trace)
		if err != nil {
			return e, fmt.Errorf("--trace: %w", err)
		}
		harness.Trace, e.closers = trace, []func() error{trace.close}
	}
	e.open, e.words = e.watchExit(cmd, "ffcheck:", harness), append([]string{"--"}, args...)
	return e, nil
}

// watchExit makes close say, after the prefix, if the last harness opened did not exit cleanly.
func (e *chosenEvaluator) watchExit(cmd *cobra.Command, prefix string, harness process.Command) spec.Factory {
	var latest atomic.Value
	e.closers = slices.Insert(e.closers, 0, func() error {
		if last, ok := latest.Load().(io.Closer); ok {
			if err := last.Close(); err != nil { // a leak checker reports only now
				cmd.PrintErrln(escape.Line(prefix), escape.Lines(err.Error()))
			}
		}
		return nil
	})
	return func(ctx context.Context) (spec.Evaluator, error) {
		opened, err := harness.Open(ctx)
		if err == nil {
			latest.Store(opened)
			context.AfterFunc(cmd.Context(), opened.(interface{ Kill() }).Kill) // it may be slow to exit by itself
		}
		return opened, err
	}
}
