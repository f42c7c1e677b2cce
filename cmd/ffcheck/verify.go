package main

import (
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/props"
)

func init() { commands = append(commands, verifyCommand) }

func verifyCommand() *cobra.Command {
	var config props.Config
	cmd := &cobra.Command{
		Use:   "verify NETWORK [flags] [-- COMMAND [ARG...]]",
		Short: "Check an evaluator on your own model",
		Long: `Run your own model on an evaluator, judge every output, and shrink a failure to a small network.
NETWORK is a network file or an ONNX file.`,
		Example: `  ffcheck verify model.onnx --evaluator gonum32
  ffcheck verify model.onnx --inputs rows.csv --out report -- python3 harness.py`,
	}
	flags := cmd.Flags()
	inputs := flags.String("inputs", "", "read the rows from `FILE`, which is JSON or CSV (default: 100 generated rows)")
	flags.Uint64Var(&config.Seed, "seed", 0, "choose the generated rows by `N`")
	flags.BoolVar(&config.Strict, "strict", false, "also fail if any output could not be judged")
	flags.DurationVar(&config.ShrinkTime, "shrink-time", 20*time.Second, "shrink a finding for at most this long")
	addRequestLimits(cmd, &config)
	evaluator, output := addEvaluatorFlags(cmd), addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := requirePositive(cmd, "timeout", "load-timeout"); err != nil {
			return err
		}
		if config.ShrinkTime == 0 { // which a Config would take for its default
			config.ShrinkTime = time.Nanosecond
		}
		e, files, err := evaluator.choose(cmd, args)
		if err != nil {
			return err
		}
		m, err := readUsersModel(cmd, files, *inputs)
		if err != nil {
			return err
		}
		if err := output.prepare(); err != nil {
			return err
		}
		var stop func()
		config.Progress, stop = newProgress(cmd)
		r, err := config.Verify(cmd.Context(), e.open, m.Model)
		stop()
		if traceErr := e.close(); traceErr != nil {
			notify(cmd, traceErr.Error())
		}
		if err != nil {
			return output.abort(cmd, e.words, err)
		}
		notify(cmd, r.Verification.Notices...)
		r.Verification.Notices = slices.Concat(m.notices, r.Verification.Notices)
		if r.Verification.OnlyOwnFile {
			r.Findings[0].Replay = escape.Command(slices.Concat([]string{programName()}, os.Args[1:]))
		}
		return output.finish(cmd, e.words, r)
	}
	return cmd
}

type usersModel struct {
	props.Model
	notices []string
}

func readUsersModel(cmd *cobra.Command, files []string, inputs string) (m usersModel, err error) {
	if err := exactly("NETWORK")(cmd, files); err != nil {
		return m, err
	}
	imported, err := readModel(files[0])
	if err != nil {
		return m, err
	}
	notify(cmd, imported.Notices...)
	m = usersModel{props.Model{Name: files[0], Network: imported.Network, Folds: imported.Folds}, imported.Notices}
	if imported.Precision != "" { // it came from ONNX
		m.File = imported.File
	}
	if cmd.Flags().Changed("inputs") {
		m.Inputs, err = readInputs(inputs, m.Network)
	}
	return m, err
}
