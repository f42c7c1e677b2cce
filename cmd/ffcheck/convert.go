package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/files/atomicfile"
	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/text/draw"
	"example.com/ffcheck/spec"
)

func init() { commands = append(commands, convertCommand) }

func convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Write a network as JSON, ONNX, DOT or SVG",
		Long: `Write a network in the format that OUT's name ends in: .json, .onnx, .dot or .svg.
IN is a network file or an ONNX file. An invalid network can be drawn, but not written as JSON or ONNX.`,
		Example: "  ffcheck convert model.onnx model.json\n  ffcheck convert --precision float32 net.json net.onnx",
		Args:    exactly("IN", "OUT"),
	}
	precision := addPrecisionFlag(cmd, "", "round to `P`: float64 or float32 (default: as IN is)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in, out, format := args[0], args[1], strings.ToLower(filepath.Ext(args[1]))
		if !slices.Contains([]string{".json", ".onnx", ".dot", ".svg"}, format) {
			return fmt.Errorf("%s: the name must end in .json, .onnx, .dot or .svg", out)
		}
		if sameFile(in, out) {
			return fmt.Errorf("%s: IN and OUT are the same file", out)
		}
		m, err := readModel(in)
		if err != nil && (m == nil || format == ".json" || format == ".onnx") {
			return err
		}
		notify(cmd, m.Notices...)
		p := spec.Precision(*precision)
		if p == "" && format == ".onnx" {
			p = m.Precision
		}
		if p != "" {
			rounded, err := edit.RoundModel(p, m.Network, nil)
			if notify(cmd, rounded...); err != nil {
				return err
			}
		}
		data, err := encode(cmd, format, m.Network, p)
		if err != nil {
			return err
		}
		return atomicfile.Write(out, data)
	}
	return cmd
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second) // false if either is missing
}

func encode(cmd *cobra.Command, format string, n spec.Network, p spec.Precision) (data []byte, err error) {
	var drawing bytes.Buffer
	switch format {
	case ".json":
		return jsonfile.Marshal(n)
	case ".dot":
		err = draw.DOT(&drawing, n)
	case ".svg":
		err = draw.SVG(&drawing, n)
	default:
		rounded, err := edit.RoundAlphas(n)
		if notify(cmd, rounded...); err != nil {
			return nil, err
		}
		file, err := onnx.Export(spec.Model{Network: n}, spec.Info{Precision: p})
		if err != nil {
			return nil, err
		}
		return file.Bytes, nil
	}
	return drawing.Bytes(), err
}
