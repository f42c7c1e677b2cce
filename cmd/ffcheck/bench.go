package main

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"example.com/ffcheck/adapters/process"
	"example.com/ffcheck/bench"
	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/files/evaluators"
	"example.com/ffcheck/internal/files/model"
	"example.com/ffcheck/reports"
	"example.com/ffcheck/spec"
)

type benchFlags struct {
	config                        bench.Config
	network, baseline, evaluators string
	percent                       float64
	list                          bool
	evaluator                     *evaluatorFlags
	out                           *output
}

func benchCommand() *cobra.Command {
	var f benchFlags
	cmd := &cobra.Command{
		Use:   "bench [flags] [--evaluators FILE | --evaluator NAME... | -- COMMAND [ARG...]]",
		Short: "Time evaluators, and judge the answers that were timed",
		Long: `Time evaluators on standard workloads, or on your own network. The outputs of
the timed calls are judged: a wrong workload gets no time, and the run exits 1.
So does a significant slowdown against --baseline.`,
		Example: `  ffcheck bench --evaluator onnxruntime --evaluator openvino --evaluator gonum32
  ffcheck bench --out before -- python3 harness.py
  ffcheck bench --baseline before/results.json -- python3 harness.py
  ffcheck bench --run mnist --run '*/batch=1' --evaluators evaluators.json`,
		DisableFlagsInUseLine: true,
		RunE:                  f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.config.Run, "run", nil, "time only the workloads that `PATTERN` selects; may be repeated")
	flags.BoolVar(&f.list, "list", false, "print the standard workloads, and time nothing")
	flags.StringVar(&f.network, "network", "", "time the network or ONNX `FILE` in place of the standard workloads")
	flags.StringVar(&f.evaluators, "evaluators", "", "time the evaluators that `FILE` lists, side by side")
	flags.StringVar(&f.baseline, "baseline", "", "compare with the results.json `FILE` of an earlier run")
	flags.Float64Var(&f.percent, "margin", 10, "tolerate a slowdown of `PERCENT` against the baseline")
	flags.IntVar(&f.config.Rounds, "rounds", 40, "visit each workload up to `N` times, for three samples each")
	flags.DurationVar(&f.config.Timeout, "timeout", 10*time.Second, "limit for one request; a batch that would take over a twentieth of it is left out")
	flags.DurationVar(&f.config.LoadTimeout, "load-timeout", time.Minute, "limit for loading one network")
	f.evaluator, f.out = addEvaluatorFlags(cmd), addOutputFlag(cmd)
	f.evaluator.several = true
	flags.Lookup("evaluator").Usage += "; may be repeated"
	cmd.MarkFlagsMutuallyExclusive("evaluators", "evaluator")
	cmd.MarkFlagsMutuallyExclusive("evaluators", "trace")
	return cmd
}

func (f *benchFlags) run(cmd *cobra.Command, args []string) (err error) {
	if f.list {
		return listWorkloads(cmd)
	}
	chosen, stray, err := f.evaluator.choose(cmd, args)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, chosen.close()) }()
	evaluators := []bench.Evaluator{{Open: chosen.open}}
	switch {
	case len(stray) > 0:
		return fmt.Errorf("unexpected argument %q: a network goes after --network, and a harness's command after --", stray[0])
	case f.evaluators != "" && !chosen.builtIn:
		return errors.New("give either --evaluators or a command after --, not both")
	case f.evaluators != "":
		chosen.words = nil
		if evaluators, err = readEvaluators(cmd, f.evaluators, &chosen); err != nil {
			return err
		}
	case len(chosen.named) > 1:
		evaluators = nil
		for i, open := range chosen.named {
			evaluators = append(evaluators, bench.Evaluator{Name: f.evaluator.names[i], Open: open})
		}
	}
	if err := f.configure(cmd); err != nil {
		return err
	}
	if err := f.out.prepare(f.baseline, f.network); err != nil {
		return err
	}
	update, stop := newProgress(cmd)
	f.config.Progress = update
	r, err := f.config.Time(cmd.Context(), evaluators...)
	stop()
	if err == nil || cmd.Context().Err() != nil {
		err = errors.Join(err, f.out.spareBaseline(cmd, r, f.config.Baseline))
	}
	if err != nil {
		return f.out.abort(cmd, chosen.words, err)
	}
	r.Benchmark.Machine.Version = buildVersion()
	return f.out.finish(cmd, chosen.words, r)
}

func (f *benchFlags) configure(cmd *cobra.Command) (err error) {
	// In a Config, zero would mean the default.
	if !(f.percent > 0) || f.config.Rounds < 2 || min(f.config.Timeout, f.config.LoadTimeout) <= 0 {
		return errors.New("--margin, --timeout and --load-timeout must be above 0, and --rounds at least 2")
	}
	f.config.Margin = f.percent / 100
	if f.baseline != "" {
		if f.config.Baseline, err = reports.ReadFile(f.baseline); err != nil {
			return fmt.Errorf("--baseline: %w", err)
		}
	}
	if f.network == "" {
		return nil
	}
	m, err := model.Read(f.network)
	if err != nil {
		return err
	}
	notify(cmd, m.Notices...)
	f.config.Network, f.config.Folds, f.config.File = m.Network, m.Folds, m.File
	return nil
}

// readEvaluators has chosen watch the exits of the harnesses among them.
func readEvaluators(cmd *cobra.Command, path string, chosen *chosenEvaluator) (opened []bench.Evaluator, err error) {
	entries, err := disk.Read(path, evaluators.Read)
	if err != nil {
		return nil, err
	}
	for i, e := range entries {
		var open spec.Factory
		if prefix := "ffcheck: " + e.Name + ":"; e.Evaluator == "" {
			open = chosen.watchExit(cmd, prefix, process.Command{Args: e.Command}.Open)
		} else if open, err = chosen.lookUp(cmd, prefix, e.Evaluator); err != nil {
			return nil, fmt.Errorf("%s: evaluators[%d]: %w", path, i, err)
		}
		opened = append(opened, bench.Evaluator{Name: e.Name, Open: open})
	}
	return opened, nil
}

func listWorkloads(cmd *cobra.Command) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, w := range bench.Workloads() {
		fmt.Fprintf(table, "%s\t%s\tbatch %d\n", w.Name, w.Shape, w.Batch)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	cmd.PrintErrln("An evaluator that declares gradients also gets workloads such as gradient/mnist/batch=32.")
	return nil
}
