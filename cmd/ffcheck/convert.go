package main

import (
	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/files/model"
	"example.com/ffcheck/spec"
)

func convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Write a network as JSON, ONNX, DOT or SVG",
		Long: `Write a network in the format that OUT's name ends in: .json, .onnx, .dot or .svg.
IN is a network file or an ONNX file. An invalid network can be drawn, but not written as JSON or ONNX.`,
		Example: "  ffcheck convert model.onnx model.json\n  ffcheck convert --precision float32 net.json net.onnx",
		Args:    exactly("IN", "OUT"),
	}
	precision := addPrecisionFlag(cmd, "", "round to `P`: %s (default: as IN is)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		notices, err := model.Convert(args[0], args[1], spec.Precision(*precision))
		notify(cmd, notices...)
		return err
	}
	return cmd
}
