package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/files/model"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/spec"
)

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate NETWORK",
		Short: "Say whether a network is valid, or give every reason why not",
		Long: `Say whether a network is valid, or give every reason why not. NETWORK is a network file or an ONNX file.
The exit status is 0 if it is valid, 1 if it is invalid, and 2 if it cannot be read.`,
		Args: exactly("NETWORK"),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := model.Read(args[0])
			if _, invalid := errors.AsType[*spec.InvalidError](err); invalid {
				fmt.Fprintln(cmd.OutOrStdout(), escape.Lines(err.Error()))
				return exitStatus(1)
			}
			if err == nil {
				notify(cmd, m.Notices...)
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: valid: %s\n", escape.Line(args[0]), describe.Size(m.Network))
			}
			return err
		},
	}
}
