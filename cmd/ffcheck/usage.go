package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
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
