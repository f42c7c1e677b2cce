package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func replayCommand() *cobra.Command {
	var config props.Config
	cmd := &cobra.Command{
		Use:     "replay CASE... [flags] [-- COMMAND [ARG...]]",
		Short:   "Run stored cases again",
		Example: "  ffcheck replay report/failures/*.json -- python3 harness.py",
	}
	addRequestLimits(cmd, &config)
	evaluator, output := addEvaluatorFlags(cmd), addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, paths, err := evaluator.choose(cmd, args)
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			return fmt.Errorf("want one or more case files\nusage: %s", cmd.UseLine())
		}
		cases := make([]spec.Case, len(paths))
		for i, path := range paths {
			if cases[i], err = disk.Read(path, spec.ReadCase); err != nil {
				return err
			}
		}
		if err := output.prepare(); err != nil {
			return err
		}
		r, err := config.Replay(cmd.Context(), e.open, cases...)
		if err = errors.Join(err, e.close()); err != nil {
			return output.abort(cmd, e.words, err)
		}
		r.EvaluatorArgs, r.TimeoutArgs = e.words, timeoutWords(cmd)
		found := 0
		for i, p := range r.Properties {
			for _, note := range p.Notes {
				notify(cmd, paths[i]+": "+note)
			}
			if p.Failures > 0 {
				f, name := &r.Findings[found], strings.TrimSuffix(filepath.Base(paths[i]), ".json")
				if !slices.ContainsFunc(r.Findings, func(other result.Finding) bool { return other.Name == name }) {
					f.Name, p.Findings[0] = name, name
				}
				f.Replay = replayLine(r, paths[i])
				found++
			}
		}
		return output.finish(cmd, e.words, r)
	}
	return cmd
}
