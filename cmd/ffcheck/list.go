package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

func listCommand() *cobra.Command {
	var config props.Config
	cmd := &cobra.Command{
		Use:   "list [flags] [-- COMMAND [ARG...]]",
		Short: "List the properties and features, and which apply to an evaluator",
	}
	cmd.Flags().DurationVar(&config.Timeout, "timeout", 0, "wait this long for the reply to hello (default 10s)")
	evaluator := addEvaluatorFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, err := chooseOnly(cmd, evaluator, args)
		if err != nil {
			return err
		}
		var ignored []string
		listing, err := config.List(cmd.Context(), func(ctx context.Context) (spec.Evaluator, error) {
			opened, err := e.open(ctx)
			if harness, ok := opened.(interface{ IgnoredKeys() []string }); ok && err == nil {
				ignored = harness.IgnoredKeys()
			}
			return opened, err
		})
		if err = errors.Join(err, e.close()); err != nil {
			return err
		}
		printListing(cmd.OutOrStdout(), listing, ignored)
		return nil
	}
	return cmd
}

func printListing(w io.Writer, listing *props.Listing, ignored []string) {
	declaration, _ := json.Marshal(listing.Evaluator) // it was validated
	fmt.Fprintf(w, "Declared\n  %s\n", escape.Line(string(declaration)))
	if len(ignored) > 0 {
		fmt.Fprintf(w, "Ignored in hello\n  %s\n", escape.Line(strings.Join(ignored, ", ")))
	}
	fmt.Fprintln(w, "\nProperties, for --run and --skip")
	for _, p := range listing.Properties {
		if p.NotApplicable != "" {
			fmt.Fprintf(w, "  %-38s not applicable: %s\n", p.Name, escape.Line(p.NotApplicable))
		} else {
			fmt.Fprintf(w, "  %-38s %s\n", p.Name, describe.Count(p.Cases, "case"))
		}
	}
	fmt.Fprintln(w, "\nFeatures, for --without (a size takes its least value, as in batch:33)")
	for i, f := range listing.Features {
		if f.NotApplicable != "" && (i == 0 || listing.Features[i-1].NotApplicable == "") {
			fmt.Fprintln(w, "\nFeatures that do not apply:", f.NotApplicable)
		}
		fmt.Fprintf(w, "  %-22s %s\n", f.Name, f.Text)
	}
}
