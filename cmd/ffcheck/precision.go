package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ffcheck/spec"
)

// precisionFlag is the value of --precision.
type precisionFlag spec.Precision

func addPrecisionFlag(cmd *cobra.Command, initial spec.Precision, usage string) *precisionFlag {
	p := precisionFlag(initial)
	cmd.Flags().Var(&p, "precision", usage)
	choices := []string{string(spec.Float64), string(spec.Float32)}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("precision", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	return &p
}

func (p *precisionFlag) Set(text string) error {
	precision := spec.Precision(strings.ToLower(text))
	if precision != spec.Float64 && precision != spec.Float32 {
		return errors.New("want float64 or float32")
	}
	*p = precisionFlag(precision)
	return nil
}

func (p *precisionFlag) String() string { return string(*p) }

func (*precisionFlag) Type() string { return "precision" }
