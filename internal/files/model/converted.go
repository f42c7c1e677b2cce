package model

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/spec"
)

// UseConverted makes the ONNX file at path, which a converter made of the model, its File.
// A file in a narrower arithmetic is another network, so it takes the model's place, and that becomes the Original.
func (m *Model) UseConverted(path string) error {
	converted, err := disk.Read(path, func(file io.Reader) (*onnx.Converted, error) {
		d, r := m.Network.Dims()
		return onnx.ReadConverted(file, os.DirFS(filepath.Dir(path)), d, r)
	})
	if err != nil {
		return err
	}
	if err := m.wantSameHeads(converted.Narrow); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	notices := converted.Notices
	_, quantized := m.Network.(*spec.Quantized)
	switch narrow := converted.Narrow; {
	case narrow == nil:
		m.File = converted.File
	case quantized:
		m.File, m.Tails = narrow.File, narrow.Tails
	case narrow.Precision == m.Precision:
		m.File = narrow.File
		if i := slices.IndexFunc(m.Tails, isOnlyHead); i >= 0 {
			m.File = narrow.Tails[indexOfHead(narrow.Tails, m.Tails[i].Head)].File
		}
	default:
		if err := narrow.Network.Validate(); err != nil {
			return fmt.Errorf("%s: the network is invalid:\n%w", path, err)
		}
		own := fromONNX(narrow)
		own.KeepTails()
		notices, own.Notices, own.Original = own.Notices, m.Notices, m.Network
		if d, _ := m.Network.Dims(); own.realInputs == nil { // the rows are the original's
			own.realInputs = slices.Repeat([]onnx.Scaling{{Scale: 1}}, d)
		}
		*m = *own
	}
	for _, notice := range notices {
		m.Notices = append(m.Notices, path+": "+notice)
	}
	return nil
}

// wantSameHeads refuses a narrow conversion that lost a head. Its logits are judged apart, so that would not show.
func (m *Model) wantSameHeads(narrow *onnx.Imported) error {
	for _, tail := range m.Tails {
		kept := narrow == nil || tail.BesideLogits && len(narrow.Tails) == 0
		if !kept && isHead(tail) && indexOfHead(narrow.Tails, tail.Head) < 0 {
			return fmt.Errorf("it does not end in a %s of each row, as the network does", tail.Head)
		}
	}
	return nil
}

func isHead(t onnx.Tail) bool     { return t.Head != "" && t.Labels == nil }
func isOnlyHead(t onnx.Tail) bool { return isHead(t) && !t.BesideLogits }

func indexOfHead(tails []onnx.Tail, head spec.Head) int {
	return slices.IndexFunc(tails, func(t onnx.Tail) bool { return isHead(t) && t.Head == head })
}
