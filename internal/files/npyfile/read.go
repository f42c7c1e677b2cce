// Package npyfile reads rows of numbers from NumPy's .npy and .npz files.
//
// It does not use sbinet/npyio, which allocates what a header claims, panics on a damaged one, and links an unpickler.
package npyfile

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

const magic = "\x93NUMPY"

// Is reports whether a file starts like an array, or like a zip archive.
func Is(file []byte) bool {
	return slices.ContainsFunc([]string{magic, "PK\x03\x04", "PK\x05\x06"}, func(start string) bool { return bytes.HasPrefix(file, []byte(start)) })
}

// Rows returns one or more rows of finite numbers: the items along the array's first axis, each flattened.
// An archive must hold one array.
func Rows(file []byte) ([][]float64, error) {
	if bytes.HasPrefix(file, []byte(magic)) {
		return readArray(bytes.NewReader(file))
	}
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, fmt.Errorf("the .npz archive is damaged or cut short: %w", err)
	}
	var names []string
	for _, member := range archive.File {
		name, isArray := strings.CutSuffix(member.Name, ".npy")
		if names = append(names, name); !isArray {
			return nil, fmt.Errorf("the file is a zip archive, but not an .npz: it holds %.80q. Save the rows with np.save, or as CSV", name)
		}
	}
	if len(names) != 1 {
		return nil, fmt.Errorf("the archive holds %d arrays, %.40q: save the inputs alone", len(names), names[:min(len(names), 8)])
	}
	rows, err := readMember(archive.File[0])
	if err != nil {
		return nil, fmt.Errorf("array %.40q: %w", names[0], err)
	}
	return rows, nil
}

func readMember(member *zip.File) ([][]float64, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readArray(r)
}

func readArray(r io.Reader) ([][]float64, error) {
	h, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	decode := decoders[h.kind]
	if decode == nil {
		return nil, unreadable(h.kind)
	}
	// Memory grows with what is there, not with what the header claims. Reaching the end checks an archive's checksum.
	size, count := int(h.kind[1]-'0'), h.rows*h.columns
	data, err := io.ReadAll(io.LimitReader(r, int64(size*count)+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) < size*count:
		return nil, fmt.Errorf("%w: it has %d of the array's %d numbers", errCutShort, len(data)/size, count)
	case len(data) > size*count:
		return nil, fmt.Errorf("more follows the array's %d numbers: save one array in a file", count)
	}
	numbers := make([]float64, count)
	for i := range numbers {
		x := decode(h.order, data[size*h.place(i):])
		if numbers[i] = x; math.IsNaN(x) || math.IsInf(x, 0) {
			return nil, fmt.Errorf("row %d, column %d: %v is not a real number", i/h.columns+1, i%h.columns+1, x)
		}
	}
	return slices.Collect(slices.Chunk(numbers, h.columns)), nil
}
