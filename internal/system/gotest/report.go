package gotest

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Environment variables that stand in for flags, which a library must not register.
const (
	replayVariable = "FFCHECK_REPLAY"
	updateVariable = "FFCHECK_UPDATE"
)

// packageDir is where go test started the binary.
var packageDir, _ = os.Getwd()

// A Reporter shows the findings of one test.
type Reporter struct {
	// Test is the name of the test that replays them.
	Test string
	// Dir gets the case files. If it is empty, a temporary folder is made that outlives the test.
	Dir string
}

// Fail saves a finding's case, and fails t with it.
func (r *Reporter) Fail(t testing.TB, f result.Finding) {
	t.Helper()
	path, err := r.save(f)
	if err != nil {
		t.Errorf("the case file was not written: %v", err)
	} else {
		f.Replay = r.replayCommand(path)
	}
	t.Error(findingText(f))
}

func findingText(f result.Finding) string {
	if f.Symptom == result.Hung {
		f.Hints = append(slices.Clip(f.Hints), "In a test, those limits are LoadTimeout and Timeout in props.Config.")
	}
	if diff := f.Diff(); diff != "" {
		return fmt.Sprintf("\n%s\nOutputs (-wanted +got):\n%s", f, diff)
	}
	return "\n" + f.String()
}

func (r *Reporter) save(f result.Finding) (path string, err error) {
	if r.Dir == "" {
		r.Dir, err = os.MkdirTemp("", "ffcheck-")
	} else {
		err = os.MkdirAll(r.Dir, 0o777)
	}
	if err != nil {
		return "", err
	}
	text, err := jsonfile.Marshal(f.Case)
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(filepath.Join(r.Dir, f.Name+".json")); err != nil {
		return "", err
	}
	return path, disk.Write(path, text)
}

func (r *Reporter) replayCommand(path string) string {
	var settings []debug.BuildSetting
	if build, ok := debug.ReadBuildInfo(); ok {
		settings = build.Settings
	}
	test := escape.Command(slices.Concat([]string{"go", "-C", packageDir, "test", "-count=1"}, buildFlags(settings), []string{"-run", RunPattern(r.Test)}, ownFlags()))
	if runtime.GOOS == "windows" { // the variable would outlive the command
		return `set "` + replayVariable + "=" + path + `" && ` + test + ` & set "` + replayVariable + `="`
	}
	return replayVariable + "=" + escape.Command([]string{path}) + " " + test
}

// buildFlags are those that can change the evaluator, as when a kernel lies behind a tag.
func buildFlags(settings []debug.BuildSetting) (flags []string) {
	for _, s := range settings {
		if slices.Contains([]string{"-tags", "-race", "-asan", "-msan", "-gcflags", "-asmflags", "-ldflags"}, s.Key) {
			flags = append(flags, s.Key+"="+s.Value)
		}
	}
	return flags
}

// ownFlags are those that the test itself defines and was given.
func ownFlags() (flags []string) {
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") {
			flags = append(flags, "-"+f.Name+"="+f.Value.String())
		}
	})
	if flags == nil {
		return nil
	}
	return append([]string{"-args"}, flags...)
}

// Replaying runs the case that the environment names, if it names one, and reports whether it did.
func Replaying(t testing.TB, replay func(spec.Case) (*result.Results, error)) bool {
	t.Helper()
	path := os.Getenv(replayVariable)
	if path == "" {
		return false
	}
	c, err := disk.Read(path, spec.ReadCase)
	if err != nil {
		t.Fatal(err)
	}
	if r := replayCase(t, path, c, replay); len(r.Findings) == 0 && r.ExitStatus() != 0 {
		t.Errorf("%s was not judged: %s %s", path, r.Incomplete, r.Properties[0].Reason)
	}
	return true
}

// ReplayIfCase fails t if a file holds a case that fails or is damaged. Its folder may hold other files, and other evaluators' cases.
func ReplayIfCase(t testing.TB, path string, replay func(spec.Case) (*result.Results, error)) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	_, firstFormat, _ := bytes.Cut(text, []byte(`"ffcheck-`))
	if c, err := spec.ReadCase(bytes.NewReader(text)); err == nil {
		replayCase(t, path, c, replay)
	} else if bytes.HasPrefix(firstFormat, []byte("case/")) {
		t.Fatalf("%s: %v", path, err)
	}
}

func replayCase(t testing.TB, path string, c spec.Case, replay func(spec.Case) (*result.Results, error)) *result.Results {
	t.Helper()
	r, err := replay(c)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Findings) > 0 {
		f := r.Findings[0]
		f.Name = strings.TrimSuffix(filepath.Base(path), ".json")
		t.Error(findingText(f))
	}
	return r
}

// Updating reports whether the known-failures file is to be rewritten.
func Updating() bool { return os.Getenv(updateVariable) != "" && os.Getenv(updateVariable) != "0" }

// KnownFile returns the known-failures file to read: path, or none if this run is to start it.
func KnownFile(t testing.TB, path string) string {
	t.Helper()
	if _, err := os.Stat(path); path == "" || !errors.Is(err, fs.ErrNotExist) {
		return path
	} else if !Updating() {
		t.Fatalf("%v; run once with %s=1 to start the file", err, updateVariable)
	}
	return ""
}

// WriteKnown rewrites a known-failures file.
func WriteKnown(t testing.TB, path string, entries []result.Known) {
	t.Helper()
	write := func(w io.Writer) error { return result.WriteKnown(w, entries) }
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), disk.WriteWith(path, write)); err != nil {
		t.Fatal(err)
	}
	t.Logf("%s now lists %s", path, describe.Count(len(entries), "known failure"))
}
