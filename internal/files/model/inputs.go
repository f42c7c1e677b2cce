package model

import (
	"fmt"
	"io"
	"slices"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/files/inputs"
	"example.com/ffcheck/internal/text/describe"
)

// ReadInputs reads rows for the model, and adds to its notices.
func (m *Model) ReadInputs(path string) ([][]float64, error) {
	return disk.Read(path, func(r io.Reader) ([][]float64, error) {
		rows, notice, err := inputs.Read(r)
		if err != nil {
			return nil, err
		} else if notice != "" {
			m.Notices = append(m.Notices, path+": "+notice)
		}
		d, _ := m.Network.Dims()
		width, hint := len(rows[0]), ""
		switch {
		case width == d:
			return rows, nil
		case width == 1 && len(rows) == d: // as NumPy saves a vector
			m.Notices = append(m.Notices, fmt.Sprintf("%s: its %d numbers are taken for one row", path, d))
			return [][]float64{slices.Concat(rows...)}, nil
		case width*len(rows) == d:
			hint = "\nIf the file is one input, save x.reshape(1, -1)"
		case width > d:
			hint = "\nRemove any column of indices or labels. If 1,5 is one number, add the first line sep=;"
		}
		return nil, fmt.Errorf("a row has %s, but the network has %s%s", describe.Count(width, "number"), describe.Count(d, "input"), hint)
	})
}
