// Package starter writes a small harness that passes as it stands, with one marked place for the user's library.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

//go:embed go/main.go python/harness.py node/harness.mjs c/harness.c c/int8.h rust/Cargo.toml rust/src
var templates embed.FS

// sources are each language's files. The first has the place for the library.
var sources = map[string][]string{
	"go": {"main.go"}, "python": {"harness.py"}, "node": {"harness.mjs"}, "c": {"harness.c", "int8.h"},
	"rust": {"src/main.rs", "src/protocol.rs", "src/json.rs", "Cargo.toml"},
}

// Languages returns those that have a template.
func Languages() []string { return slices.Sorted(maps.Keys(sources)) }

// A Harness has been written.
type Harness struct {
	// Files are its paths. The first has the place for the library.
	Files []string
	// Build is the command that compiles it, if it needs one, and Run the command that starts it.
	Build, Run []string
}

// Write writes a harness into dir, which it makes if need be. It never overwrites a file.
func Write(language, dir string) (Harness, error) {
	names, ok := sources[language]
	if !ok {
		return Harness{}, fmt.Errorf("there is no harness for %q: choose one of %s", language, strings.Join(Languages(), ", "))
	}
	if others, _ := fs.Glob(os.DirFS(dir), "*.go"); language == "go" && len(others) > 0 {
		return Harness{}, fmt.Errorf("%s already exists, and a Go harness needs a folder of its own", filepath.Join(dir, others[0]))
	}
	h := commands(language, dir)
	for _, name := range names {
		path := filepath.Join(dir, name)
		text, err := templates.ReadFile(language + "/" + name)
		if err == nil {
			err = create(path, text)
		}
		if err != nil {
			for _, written := range h.Files { // half a harness would get in the way of the next attempt
				os.Remove(written)
			}
			return Harness{}, err
		}
		h.Files = append(h.Files, path)
	}
	// Inside the user's module, the harness can import their library as it is.
	if language == "go" && !inModule(dir) {
		h.Files = append(h.Files, filepath.Join(dir, "go.mod"))
		return h, create(h.Files[1], []byte("module harness\n\ngo 1.23\n"))
	}
	return h, nil
}

func commands(language, dir string) Harness {
	python, program := "python3", "harness"
	if runtime.GOOS == "windows" {
		python, program = "python", "harness.exe"
	}
	source := filepath.Join(dir, sources[language][0])
	h := Harness{Run: []string{filepath.Join(dir, program)}}
	if filepath.Clean(dir) == "." { // or it would be looked for on PATH
		h.Run[0] = "." + string(filepath.Separator) + program
	}
	switch language {
	case "python":
		h.Run = []string{python, source}
	case "node":
		h.Run = []string{"node", source}
	case "c":
		h.Build = []string{"cc", "-O2", "-o", h.Run[0], source, "-lm"}
	case "go":
		h.Build = []string{"go", "build", "-C", dir, "-o", program}
	case "rust":
		target := filepath.Join(dir, "target") // named, since cargo's settings may move it
		h.Build = []string{"cargo", "build", "--release", "--manifest-path", filepath.Join(dir, "Cargo.toml"), "--target-dir", target}
		h.Run = []string{filepath.Join(target, "release", program)}
	}
	return h
}

func create(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists: move it, or name another folder", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

func inModule(dir string) bool {
	dir, _ = filepath.Abs(dir)
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return true
		}
	}
	return false
}
