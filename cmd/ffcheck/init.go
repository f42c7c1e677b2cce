package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/starter"
	"example.com/ffcheck/internal/text/escape"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init go|python|node|c|rust [DIR]",
		Short: "Write a harness to plug your library into",
		Long: "Write a small harness into DIR, or the current folder. It passes as it stands, and has one\n" +
			"marked place for your library. No file is overwritten.",
		Example: "  ffcheck init python\n  ffcheck check -- python3 harness.py",
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return starter.Languages(), cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: runInit,
	}
}

func runInit(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || len(args) > 2 {
		return errors.New("usage: " + cmd.Parent().Name() + " " + cmd.Use)
	}
	dir := "."
	if len(args) == 2 {
		dir = args[1]
	}
	harness, err := starter.Write(args[0], dir)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Wrote %s. Check it as it stands:\n\n", escape.Line(strings.Join(harness.Files, ", ")))
	if harness.Build != nil {
		fmt.Fprintf(out, "  %s\n", escape.Command(harness.Build))
	}
	fmt.Fprintf(out, "  ffcheck check -- %s\n\n", escape.Command(harness.Run))
	fmt.Fprintf(out, "Then put your library between the YOUR LIBRARY marks in %s.\n", escape.Line(harness.Files[0]))
	return nil
}
