package fuzz

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// When a climber's input fails, Go saves its own input of that moment. A detour is a file that leads from the one
// to the other: the hash of Go's input, and then the climber's. It is written beforehand, since a failure may end the process.
type detour struct {
	file   *os.File
	failed bool
}

const detourSuffix = ".input"

func newDetour(dir string) (*detour, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "*"+detourSuffix)
	return &detour{file: file}, err
}

func (d *detour) lead(from, to []byte) error {
	key := sha256.Sum256(from)
	n, err := d.file.WriteAt(append(key[:], to...), 0)
	return errors.Join(err, d.file.Truncate(int64(n)))
}

// close removes the file, and the folders that were made for it, unless it leads to a failure.
func (d *detour) close() {
	if d.file.Close(); !d.failed {
		os.Remove(d.file.Name())
		for dir := filepath.Dir(d.file.Name()); strings.Contains(dir, "testdata") && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
}

// readDetours returns a function from an input of Go's to the further inputs that are to run with it.
func readDetours(dir string) (func(from []byte) [][]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var detours [][]byte
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), detourSuffix) {
			data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, fmt.Errorf("a saved input: %w", err)
			}
			detours = append(detours, data)
		}
	}
	return func(from []byte) (inputs [][]byte) {
		key := sha256.Sum256(from)
		for _, data := range detours {
			if to, ok := bytes.CutPrefix(data, key[:]); ok {
				inputs = append(inputs, to)
			}
		}
		return inputs
	}, nil
}
