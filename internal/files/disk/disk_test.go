package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links and permission bits are Unix's")
	}
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	must(t, Write(target, []byte("old")))
	must(t, os.Chmod(target, 0o600))
	must(t, os.Symlink(target, link))
	before, err := os.Open(target)
	must(t, err)
	defer before.Close()

	must(t, Write(link, []byte("new")))

	var seen bytes.Buffer
	_, err = seen.ReadFrom(before)
	must(t, err)
	if seen.String() != "old" {
		t.Errorf("an earlier reader saw %q: the file was written in place", &seen)
	}
	data, err := os.ReadFile(target)
	must(t, err)
	stat, err := os.Stat(target)
	must(t, err)
	entries, err := os.ReadDir(dir)
	must(t, err)
	if string(data) != "new" || stat.Mode().Perm() != 0o600 || len(entries) != 2 {
		t.Errorf("got %q with mode %v among %v", data, stat.Mode(), entries)
	}
}

func TestErrorNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "results.json")
	err := Write(path, nil)
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}
