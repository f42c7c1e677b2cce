package main

import (
	"errors"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/files/outdir"
	"example.com/ffcheck/reports"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RESULTS... --out DIR",
		Short: "Merge the shards of a run, or compare runs",
		Long: `Report reads results.json files, or the folders that hold them at any depth.
It merges the shards of each run, sets different runs side by side, and writes
the reports. Its exit status is that of the runs together.`,
		Example: "  ffcheck report shard-1 shard-2 --out merged\n  ffcheck report mine/results.json theirs/results.json --out comparison",
	}
	out := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || out.dir == "" {
			return errors.New("usage: ffcheck " + cmd.Use)
		}
		paths, err := outdir.Folder{Path: out.dir}.Sources(args...)
		if err != nil {
			return err
		}
		r, err := reports.Combine(paths...)
		if err != nil {
			return err
		}
		if err := out.prepare(paths...); err != nil {
			return err
		}
		r.Copied = r.Copied || !(outdir.Folder{Path: out.dir, Keep: paths}).KeepsResults()
		return out.finish(cmd, nil, r)
	}
	return cmd
}
