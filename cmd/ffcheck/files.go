package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/spec"
)

// readNetwork reads a network file or an ONNX file, shows any notices, and refuses an invalid network.
func readNetwork(cmd *cobra.Command, path string) (spec.Network, error) {
	m, err := readModel(path)
	if err != nil {
		return nil, err
	}
	notify(cmd, m.Notices...)
	return m.Network, nil
}

// readModel is like readNetwork, and leaves the notices to its caller. A network file gives only
// a Network. An invalid network comes back with its error.
func readModel(path string) (*onnx.Imported, error) {
	return readFile(path, func(r io.Reader) (m *onnx.Imported, err error) {
		if isONNX(path, r) {
			m, err = onnx.Import(r, os.DirFS(filepath.Dir(path)))
		} else {
			m = &onnx.Imported{}
			m.Network, err = spec.ReadNetwork(r)
		}
		if err == nil {
			err = m.Network.Validate()
		}
		if _, invalid := errors.AsType[*spec.InvalidError](err); invalid {
			return m, fmt.Errorf("the network is invalid:\n%w", err)
		}
		return m, err
	})
}

// isONNX goes by the name, or else by the first byte, which in a model is the tag of its version.
func isONNX(path string, r io.Reader) bool {
	var first [1]byte
	if file, ok := r.(io.ReaderAt); ok {
		_, _ = file.ReadAt(first[:], 0) // a pipe cannot be read twice, so it goes by its name
	}
	return strings.EqualFold(filepath.Ext(path), ".onnx") || first[0] == 0x08
}

// readInputs reads rows for n.
func readInputs(path string, n spec.Network) ([][]float64, error) {
	return readFile(path, func(r io.Reader) ([][]float64, error) {
		rows, err := spec.ReadInputs(r)
		if err != nil {
			return nil, err
		}
		d, _ := n.Dims()
		if len(rows[0]) == d {
			return rows, nil
		}
		hint := ""
		if len(rows[0]) > d {
			hint = "\nRemove any column of indices or labels. If 1,5 is one number, add the first line sep=;"
		}
		return nil, fmt.Errorf("a row has %s, but the network has %s%s", describe.Count(len(rows[0]), "number"), describe.Count(d, "input"), hint)
	})
}

func readFile[T any](path string, read func(io.Reader) (T, error)) (content T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return content, err
	}
	defer file.Close()
	if content, err = read(file); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return content, err
}

// notify tells the user of what the command did on its own account.
func notify(cmd *cobra.Command, notices ...string) {
	for _, notice := range notices {
		fmt.Fprintln(cmd.ErrOrStderr(), "ffcheck:", escape.Line(notice))
	}
}

// exactly takes one argument for each of the names.
func exactly(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != len(names) {
			return fmt.Errorf("want %s, but got %s\nusage: %s", strings.Join(names, " and "), describe.Count(len(args), "argument"), cmd.UseLine())
		}
		return nil
	}
}
