// Package disk reads a file with its name in every error, and writes one whole or not at all.
package disk

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the contents of the file at path, or creates it. After an error the file is as it was.
// Like [os.WriteFile], it follows a symbolic link and keeps an existing file's permissions.
func Write(path string, data []byte) error {
	err := write(path, data)
	if cause := errors.Unwrap(err); cause != nil { // name the user's file, not the temporary one
		return &fs.PathError{Op: "write", Path: path, Err: cause}
	}
	return err
}

func write(path string, data []byte) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists {
		if !old.Mode().IsRegular() { // a device or pipe must not be replaced
			return os.WriteFile(path, data, 0o666)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temporary := filepath.Join(filepath.Dir(path), ".ffcheck-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	defer file.Close()
	if exists {
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return os.Rename(temporary, path)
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
