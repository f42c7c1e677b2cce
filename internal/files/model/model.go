// Package model reads and writes a user's own network, whatever format its file has.
package model

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/text/draw"
	"example.com/ffcheck/spec"
)

// A Model is a network from a user's file.
type Model struct {
	Network spec.Network
	// Notices say what reading or writing it changed.
	Notices []string
	// These are those of [onnx.Imported], and are only set for an ONNX file.
	Precision, Widest spec.Precision
	Folds             bool
	File              func(spec.Info) (*spec.ONNXFile, error)
	Tails             []onnx.Tail
	// Original is the network that [Model.UseConverted] replaced by a narrower one, if it did.
	Original spec.Network
	// OwnTails says that UseConverted replaced Tails by those of a conversion that was imported, but is no narrower.
	OwnTails bool

	// realInputs is nil unless rows for a quantised network hold real numbers.
	realInputs []onnx.Scaling
	imported   *onnx.Imported
}

// Read reads a network file or an ONNX file. An invalid network comes back with its error.
func Read(path string) (*Model, error) {
	return disk.Read(path, func(r io.Reader) (*Model, error) {
		m, err := decode(path, r)
		if err != nil {
			return nil, err
		}
		if err := m.Network.Validate(); err != nil {
			return m, fmt.Errorf("the network is invalid:\n%w", err)
		}
		return m, nil
	})
}

func decode(path string, r io.Reader) (*Model, error) {
	if !isONNX(path, r) {
		n, err := spec.ReadNetwork(r)
		return &Model{Network: n}, err
	}
	imported, err := onnx.Import(r, os.DirFS(filepath.Dir(path)))
	if err != nil {
		return nil, err
	}
	return fromONNX(imported), nil
}

func fromONNX(m *onnx.Imported) *Model {
	return &Model{
		Network: m.Network, Notices: m.Notices, Precision: m.Precision, Widest: m.Widest, Folds: m.Folds, File: m.File, Tails: m.Tails,
		realInputs: m.RealInputs, imported: m,
	}
}

// isONNX goes by the name, or else by the first byte, which in a model is the tag of its version.
func isONNX(path string, r io.Reader) bool {
	var first [1]byte
	if file, ok := r.(io.ReaderAt); ok {
		_, _ = file.ReadAt(first[:], 0) // a pipe cannot be read twice, so it goes by its name
	}
	return strings.EqualFold(filepath.Ext(path), ".onnx") || first[0] == 0x08
}

// Round brings the network and the rows to a precision, with a notice if that changes them.
// A file that mixes that precision with a wider one keeps its weights, as an engine that runs it does.
func (m *Model) Round(p spec.Precision, rows [][]float64) error {
	if p == m.Precision && p != m.Widest {
		return m.round(p, spec.Layers{}, rows)
	}
	return m.round(p, m.Network, rows)
}

func (m *Model) round(p spec.Precision, n spec.Network, rows [][]float64) error {
	notices, err := edit.RoundModel(p, n, rows)
	m.Notices = append(m.Notices, notices...)
	return err
}

// Convert writes the model at in to out, in the format that out's name ends in, and rounded to p if that is set.
// An invalid network can only be drawn.
func Convert(in, out string, p spec.Precision) (notices []string, err error) {
	format := strings.ToLower(filepath.Ext(out))
	picture := map[string]func(io.Writer, spec.Network) error{
		".dot": draw.DOT, ".svg": func(w io.Writer, n spec.Network) error { return draw.SVG(w, n) },
	}[format]
	if picture == nil && format != ".json" && format != ".onnx" {
		return nil, fmt.Errorf("%s: the name must end in .json, .onnx, .dot or .svg", out)
	} else if disk.Same(in, out) {
		return nil, fmt.Errorf("%s: IN and OUT are the same file", out)
	}
	m, err := Read(in)
	if err != nil && (m == nil || picture == nil) {
		return nil, err
	}
	if format == ".onnx" {
		p = cmp.Or(p, m.Widest)
	}
	if err := m.round(p, m.Network, nil); err != nil {
		return m.Notices, err
	}
	if picture != nil {
		return m.Notices, disk.WriteWith(out, func(w io.Writer) error { return picture(w, m.Network) })
	}
	var data []byte
	if format == ".json" {
		data, err = jsonfile.Marshal(m.Network)
	} else {
		data, err = m.export(p)
	}
	if err != nil {
		return m.Notices, err
	}
	return m.Notices, disk.Write(out, data)
}

func (m *Model) export(p spec.Precision) ([]byte, error) {
	notices, err := edit.RoundAlphas(m.Network)
	if m.Notices = append(m.Notices, notices...); err != nil {
		return nil, err
	}
	file, err := onnx.Export(spec.Model{Network: m.Network}, spec.Info{Precision: p})
	if err != nil {
		return nil, err
	}
	return file.Bytes, nil
}
