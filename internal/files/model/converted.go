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
	notices := converted.Notices
	_, quantized := m.Network.(*spec.Quantized)
	switch narrow := converted.Narrow; {
	case narrow == nil:
		m.File = converted.File
	case quantized || narrow.Precision == m.Precision:
		m.File, m.Tails = narrow.File, nil // which gives the logits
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
