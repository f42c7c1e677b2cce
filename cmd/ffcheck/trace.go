package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"example.com/ffcheck/internal/files/disk"
)

// A traceFile keeps its first error for the end of the run. It has no buffer, so that a hang can be watched.
type traceFile struct {
	file *os.File
	// started says that the earlier trace is gone. A command that ends in a usage error leaves it.
	started bool
	err     error
}

var traceLine = regexp.MustCompile(`^(\d+ [<>#] |$)`)

// newTraceFile refuses to write over anything but an earlier trace.
func newTraceFile(path string) (*traceFile, error) {
	old, err := os.Stat(path)
	isLog := slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(log *os.File) bool { stat, _ := log.Stat(); return os.SameFile(old, stat) })
	replaces := err == nil && old.Mode().IsRegular() && !isLog
	if replaces {
		start, err := disk.Read(path, func(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, 32)) })
		if err != nil || !traceLine.Match(start) {
			return nil, cmp.Or(err, fmt.Errorf("%s exists, and is not a trace: remove it, or choose another name", path))
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	return &traceFile{file: file, started: !replaces}, err
}

func (t *traceFile) Write(p []byte) (int, error) {
	if !t.started {
		t.started, t.err = true, os.Truncate(t.file.Name(), 0)
	}
	n, err := t.file.Write(p)
	t.err = cmp.Or(t.err, err)
	return n, err
}

func (t *traceFile) close() error {
	if err := cmp.Or(t.err, t.file.Close()); err != nil {
		return fmt.Errorf("--trace: %w", err)
	}
	return nil
}
