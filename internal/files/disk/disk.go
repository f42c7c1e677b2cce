// Package disk reads a file with its name in every error, and writes one whole or not at all.
package disk

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Write replaces the contents of the file at path, or creates it. After an error the file is as it was.
// Like [os.WriteFile], it follows a symbolic link and keeps an existing file's permissions.
func Write(path string, data []byte) error { return WriteAll(map[string][]byte{path: data}) }

// WriteAll is like Write for several files. It replaces none before all their contents are on the disk.
func WriteAll(files map[string][]byte) error {
	named := func(path string, err error) error { // the user's file, not the temporary one
		return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	paths, commits := slices.Sorted(maps.Keys(files)), map[string]func() error{}
	for _, path := range paths {
		temporary, commit, err := stage(path, files[path])
		if temporary != "" {
			defer os.Remove(temporary)
		}
		if commits[path] = commit; err != nil {
			return named(path, err)
		}
	}
	for _, path := range paths {
		if err := commits[path](); err != nil {
			return named(path, err)
		}
	}
	return nil
}

// stage writes data to a temporary file, which commit puts in the place of path.
func stage(path string, data []byte) (temporary string, commit func() error, err error) {
	old, err := os.Stat(path)
	exists := err == nil
	if exists {
		if !old.Mode().IsRegular() { // a device or pipe must not be replaced
			return "", func() error { return os.WriteFile(path, data, 0o666) }, nil
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return "", nil, err
		}
	}
	temporary = filepath.Join(filepath.Dir(path), ".ffcheck-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", nil, err
	}
	if _, err = file.Write(data); err == nil && exists {
		err = file.Chmod(old.Mode().Perm())
	}
	return temporary, func() error { return os.Rename(temporary, path) }, cmp.Or(err, file.Sync(), file.Close())
}

// Read opens the file at path, and returns what read makes of it.
func Read[T any](path string, read func(io.Reader) (T, error)) (content T, err error) {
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

// Same reports whether two paths name one file that exists.
func Same(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// WriteWith is like Write, for contents that write makes.
func WriteWith(path string, write func(io.Writer) error) error {
	var contents bytes.Buffer
	if err := write(&contents); err != nil {
		return err
	}
	return Write(path, contents.Bytes())
}
