package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// refuseEmptyFlags keeps a shell variable that was never set from passing for a flag that was never given.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if len(values) == 0 || slices.Contains(values, "") {
			err = fmt.Errorf("--%s has an empty value", f.Name)
		}
	})
	return err
}

// addHelpAndCompletion adds cobra's own commands, and makes a typo after them an error.
func addHelpAndCompletion(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		topic, rest, err := root.Find(args)
		if err == nil && len(rest) > 0 && topic.HasSubCommands() {
			return cobra.NoArgs(topic, rest)
		}
		return err
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = func(*cobra.Command, []string) error {
		return fmt.Errorf("usage: %s bash|fish|powershell|zsh", completion.CommandPath())
	}
}

// completeEntries completes the flags with the names of properties or of features.
func completeEntries(cmd *cobra.Command, entries func(*props.Listing) []props.Entry, flags ...string) {
	complete := func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		listing, err := props.Config{}.List(cmd.Context(), reference.Open)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		for _, entry := range entries(listing) {
			names = append(names, entry.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	for _, flag := range flags {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
	}
}

// exactly takes one argument for each of the names.
func exactly(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != len(names) {
			return fmt.Errorf("want %s, but got %s\nusage: %s", strings.Join(names, " and "), describe.Count(len(args), "argument"), cmd.UseLine())
		}
		return nil
	}
}

// precisionFlag is the value of --precision.
type precisionFlag spec.Precision

func addPrecisionFlag(cmd *cobra.Command, initial spec.Precision, usage string) *precisionFlag {
	p := precisionFlag(initial)
	cmd.Flags().Var(&p, "precision", fmt.Sprintf(usage, strings.Join(arithmetic.Names(), ", ")))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("precision", cobra.FixedCompletions(arithmetic.Names(), cobra.ShellCompDirectiveNoFileComp)))
	return &p
}

func (p *precisionFlag) Set(text string) error {
	text = strings.ToLower(text)
	if _, err := arithmetic.Parse(text); err != nil {
		return err
	}
	*p = precisionFlag(text)
	return nil
}

func (p *precisionFlag) String() string { return string(*p) }

func (*precisionFlag) Type() string { return "precision" }
