package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/files/model"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/props"
)

func verifyCommand() *cobra.Command {
	var config props.Config
	cmd := &cobra.Command{
		Use:   "verify NETWORK [flags] [-- COMMAND [ARG...]]",
		Short: "Check an evaluator on your own model",
		Long: `Run your own model on an evaluator, judge every output, and shrink a failure to a small network.
NETWORK is a network file or an ONNX file.`,
		Example: `  ffcheck verify model.onnx --evaluator gonum32
  ffcheck verify model.onnx --inputs rows.csv --out report -- python3 harness.py
  ffcheck verify model.onnx --converted optimised.onnx --evaluator onnxruntime
  ffcheck verify model.onnx --converted quantised.onnx --evaluator onnxruntime:int8`,
	}
	flags := cmd.Flags()
	inputs := flags.String("inputs", "", "read the rows from `FILE`, which is JSON, CSV, .npy or .npz (default: 100 generated rows)")
	converted := flags.String("converted", "", "send the ONNX file `FILE` as it is, and judge its answers against NETWORK, or against FILE itself if that is narrower")
	flags.Uint64Var(&config.Seed, "seed", 0, "choose the generated rows by `N`")
	flags.BoolVar(&config.Strict, "strict", false, "also fail if any output could not be judged")
	flags.DurationVar(&config.ShrinkTime, "shrink-time", 20*time.Second, "shrink a finding for at most this long")
	addRequestLimits(cmd, &config)
	evaluator, output := addEvaluatorFlags(cmd), addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config.ShrinkTime = cmp.Or(config.ShrinkTime, time.Nanosecond) // a Config would take 0 for its default
		e, files, err := evaluator.choose(cmd, args)
		if err != nil {
			return err
		}
		if err := exactly("NETWORK")(cmd, files); err != nil {
			return err
		}
		m, err := model.Read(files[0])
		if err != nil {
			return err
		}
		if m.KeepTails(); cmd.Flags().Changed("converted") {
			if err := m.UseConverted(*converted); err != nil {
				return fmt.Errorf("--converted: %w", err)
			}
		}
		own := props.Model{Name: files[0], Network: m.Network, File: m.File, Folds: m.Folds, Tails: m.Tails, Converted: *converted, OwnTails: m.OwnTails}
		var rows [][]float64
		if *inputs != "" {
			if rows, err = m.ReadInputs(*inputs); err != nil {
				return err
			}
		}
		if own.Inputs = m.Quantize(rows); m.Original != nil {
			own.Original = &props.Original{Network: m.Original, Inputs: rows, InputFor: m.Dequantize}
		}
		notify(cmd, m.Notices...)
		if err := output.prepare(*inputs, *converted); err != nil {
			return err
		}
		var stop func()
		config.Progress, stop = newProgress(cmd)
		r, err := config.Verify(cmd.Context(), e.open, own)
		stop()
		if traceErr := e.close(); traceErr != nil {
			notify(cmd, traceErr.Error())
		}
		if err != nil {
			return output.abort(cmd, e.words, err)
		}
		notify(cmd, r.Verification.Notices...)
		r.Verification.Notices = slices.Concat(m.Notices, r.Verification.Notices)
		if r.Verification.OnlyOwnFile {
			r.Findings[len(r.Findings)-1].Replay = escape.Command(slices.Concat([]string{programName()}, os.Args[1:]))
		}
		return output.finish(cmd, e.words, r)
	}
	return cmd
}
