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
	"example.com/ffcheck/internal/system/shipped"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

const defaultEvaluator = "gonum"

// builtIns are the evaluators that --evaluator can name, beside the shipped engines.
var builtIns = map[string]spec.Factory{
	"gonum": gonum.Open, "gonum32": gonum.Open32, "reference": reference.Open,
	"reference:int8": reference.OpenQuantized(spec.Int8), "reference:uint8": reference.OpenQuantized(spec.Uint8),
}

var builtInNames = strings.Join(slices.Sorted(maps.Keys(builtIns)), ", ")

// evaluatorFlags are the flags of every command that takes an evaluator.
type evaluatorFlags struct {
	names []string
	trace string
	// several says that every name counts, and not only the last.
	several bool
}

// A chosenEvaluator is a built-in evaluator, a shipped engine or a harness.
type chosenEvaluator struct {
	open spec.Factory
	// named has one for each name that counts. The last is open.
	named []spec.Factory
	// words select it on a command line: "--evaluator" and its name, or "--" and its command.
	words []string
	// builtIn says that it was chosen by name, so that several may run at once.
	builtIn bool
	trace   io.Writer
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
	names := slices.Concat(slices.Sorted(maps.Keys(builtIns)), shipped.Names())
	cmd.Flags().StringArrayVar(&f.names, "evaluator", nil, "use the evaluator `NAME` (default: "+defaultEvaluator+"); a harness's command goes after --")
	cmd.SetUsageTemplate(cmd.UsageTemplate() + "\nBuilt-in evaluators: " + builtInNames + "\n\n" + shipped.Help())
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

func (f *evaluatorFlags) chooseBuiltIn(cmd *cobra.Command) (e chosenEvaluator, err error) {
	if len(f.names) == 0 {
		f.names = []string{defaultEvaluator}
	} else if last := f.names[len(f.names)-1:]; len(f.names) > 1 && !f.several {
		notify(cmd, "--evaluator: only the last, "+last[0]+", is used")
		f.names = last
	}
	for _, name := range f.names {
		if e.open, err = e.lookUp(cmd, "ffcheck: "+name+":", name); err != nil {
			return e, fmt.Errorf("--evaluator %w; for a harness, end the line with -- COMMAND", err)
		}
		e.named, e.words, e.builtIn = append(e.named, e.open), append(e.words, "--evaluator", name), true
	}
	if slices.ContainsFunc(f.names, func(name string) bool { return builtIns[name] == nil }) {
		err = f.startTrace(&e)
	} else if f.trace != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "ffcheck: --trace records nothing: %s is built in, and has no harness\n", f.names[0])
	}
	return e, err
}

// lookUp returns a built-in evaluator, or a shipped engine whose exit is watched.
func (e *chosenEvaluator) lookUp(cmd *cobra.Command, prefix, name string) (spec.Factory, error) {
	if open, ok := builtIns[name]; ok {
		return open, nil
	}
	engine, ok := shipped.Find(name)
	if !ok {
		return nil, fmt.Errorf("%q is not one of the engines (%s), and the built-in evaluators are %s", name, strings.Join(shipped.Names(), ", "), builtInNames)
	}
	return e.watchExit(cmd, prefix, func(ctx context.Context) (spec.Evaluator, error) { return engine.Open(ctx, e.trace) }), nil
}

func (f *evaluatorFlags) chooseHarness(cmd *cobra.Command, args []string) (e chosenEvaluator, err error) {
	if err := f.startTrace(&e); err != nil {
		return e, err
	}
	e.open, e.words = e.watchExit(cmd, "ffcheck:", process.Command{Args: args, Trace: e.trace}.Open), append([]string{"--"}, args...)
	return e, nil
}

func (f *evaluatorFlags) startTrace(e *chosenEvaluator) error {
	if f.trace != "" {
		trace, err := newTraceFile(f.trace)
		if err != nil {
			return fmt.Errorf("--trace: %w", err)
		}
		e.trace, e.closers = trace, append(e.closers, trace.close)
	}
	return nil
}

// watchExit makes close say, after the prefix, if the last harness opened did not exit cleanly.
func (e *chosenEvaluator) watchExit(cmd *cobra.Command, prefix string, open spec.Factory) spec.Factory {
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
		opened, err := open(ctx)
		if err == nil {
			latest.Store(opened)
			context.AfterFunc(cmd.Context(), opened.(interface{ Kill() }).Kill) // it may be slow to exit by itself
		}
		return opened, err
	}
}
