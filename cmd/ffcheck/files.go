package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/plain"
	"example.com/ffcheck/spec"
)

// readNetwork reads a network file or an ONNX file, and refuses an invalid network.
func readNetwork(cmd *cobra.Command, path string) (spec.Network, error) {
	n, err := readFile(path, spec.ReadNetwork)
	if err != nil {
		return nil, err
	}
	return n, n.Validate()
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

// notify tells the user of something that the command did on its own account.
func notify(cmd *cobra.Command, notice string) {
	fmt.Fprintln(cmd.ErrOrStderr(), "ffcheck:", plain.Line(notice))
}
