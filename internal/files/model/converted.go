package model

import (
	"io"
	"os"
	"path/filepath"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/files/disk"
)

// UseConverted makes the ONNX file at path, which a converter made of the model, its File.
func (m *Model) UseConverted(path string) error {
	converted, err := disk.Read(path, func(file io.Reader) (*onnx.Converted, error) {
		d, r := m.Network.Dims()
		return onnx.ReadConverted(file, os.DirFS(filepath.Dir(path)), d, r)
	})
	if err != nil {
		return err
	}
	m.File = converted.File
	for _, notice := range converted.Notices {
		m.Notices = append(m.Notices, path+": "+notice)
	}
	return nil
}
