package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/files/model"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// evaluation is the layout of eval --json. An end is null where the row may overflow.
type evaluation struct {
	Outputs spec.Rows    `json:"outputs"`
	Lower   [][]*float64 `json:"lower"`
	Upper   [][]*float64 `json:"upper"`
}

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval NETWORK --inputs FILE",
		Short: "Print a network's outputs, and the intervals that hold every correct answer",
		Long: `Print a network's outputs, and the intervals that hold every correct answer at a precision.
NETWORK is a network file or an ONNX file.`,
		Example: "  ffcheck eval model.onnx --inputs rows.csv --precision float32",
		Args:    exactly("NETWORK"),
	}
	inputs := cmd.Flags().String("inputs", "", "read the rows from `FILE`, which is JSON, CSV, .npy or .npz")
	precision := addPrecisionFlag(cmd, spec.Float64, "give intervals for `P`: %s")
	accumulator := cmd.Flags().String("accumulator", "", "give a narrow float's intervals for sums in `FORMAT`: same or float32 (default same)")
	rounding := cmd.Flags().String("rounding", "", "give intervals for rounding by `RULE`: nearest, down or zero (default nearest)")
	asJSON := cmd.Flags().Bool("json", false, `print {"outputs":...,"lower":...,"upper":...}`)
	withHead := cmd.Flags().Bool("head", false, "print a classifier's probabilities, and not its logits")
	cobra.CheckErr(cmd.MarkFlagRequired("inputs"))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p := spec.Precision(*precision)
		m, err := model.Read(args[0])
		if err != nil {
			return err
		}
		q, quantized := m.Network.(*spec.Quantized)
		if quantized && !cmd.Flags().Changed("precision") {
			p = q.Type
		}
		if _, err := arithmetic.NewMachine(string(p), *accumulator, *rounding); err != nil {
			return fmt.Errorf("--%w", err)
		}
		var head spec.Head
		if *withHead {
			if head, err = m.Head(); err != nil {
				return fmt.Errorf("--head: %s: %w", args[0], err)
			}
			if m.KeepTails(); quantized {
				m.Notices = append(m.Notices, fmt.Sprintf("applied %s in float32 to what those stand for, and did not quantise the result", head))
			}
		}
		rows, err := m.ReadInputs(*inputs)
		if err != nil {
			return err
		}
		if rows, err = m.Quantize(rows); err != nil {
			return fmt.Errorf("%s: %w", *inputs, err)
		}
		if err := m.Round(p, rows); err != nil {
			return err
		}
		notify(cmd, m.Notices...)
		held := interval.Arithmetic{Precision: p, Accumulator: *accumulator, Rounding: *rounding, Folds: m.Folds}
		e, err := evaluate(cmd, m.Network, head, rows, judge.Standard{Arithmetic: held, Tight: true, ONNX: m.File != nil})
		if err != nil {
			return err
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(e)
		}
		if m.Precision != "" && m.Precision != p && !cmd.Flags().Changed("precision") {
			notify(cmd, fmt.Sprintf("the model computes in %s: add --precision %[1]s for the intervals of an engine that runs it", m.Precision))
		}
		return e.writeTable(cmd.OutOrStdout())
	}
	return cmd
}

func evaluate(cmd *cobra.Command, n spec.Network, head spec.Head, rows [][]float64, standard judge.Standard) (e evaluation, err error) {
	j, err := standard.For(n)
	if err != nil {
		return e, err
	}
	for _, x := range rows {
		if cmd.Context().Err() != nil {
			return e, errors.New("interrupted")
		}
		y, err := reference.Eval(n, x)
		if err != nil {
			return e, err
		}
		intervals := j.Outputs(x)
		if q, quantized := n.(*spec.Quantized); quantized && head != "" {
			y, intervals = q.InputOf(q.Depth()).Reals(y), judge.QuantizedHead(head, q.InputOf(q.Depth()), intervals)
		} else {
			intervals = j.Head(head, intervals)
		}
		lower, upper := make([]*float64, len(y)), make([]*float64, len(y))
		for i, v := range intervals {
			if from, to := v.Ends(); v.Bounded() {
				lower[i], upper[i] = &from, &to
			}
		}
		e.Outputs, e.Lower, e.Upper = append(e.Outputs, reference.Head(head, y)), append(e.Lower, lower), append(e.Upper, upper)
	}
	return e, nil
}

func (e evaluation) writeTable(w io.Writer) error {
	buffer := bufio.NewWriter(w)
	table := tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "row\toutput\tvalue\tacceptable")
	for row, y := range e.Outputs {
		for i, value := range y {
			acceptable := "anything: the row may overflow"
			if e.Lower[row][i] != nil {
				acceptable = describe.Interval(*e.Lower[row][i], *e.Upper[row][i])
			}
			fmt.Fprintf(table, "%d\t%d\t%s\t%s\n", row+1, i+1, describe.Number(value), acceptable)
		}
	}
	return errors.Join(table.Flush(), buffer.Flush())
}
