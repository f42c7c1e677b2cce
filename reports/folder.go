package reports

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"example.com/ffcheck/internal/atomicfile"
	"example.com/ffcheck/reports/result"
)

// ResultsFile is the name of the results within a [Folder].
const ResultsFile = "results.json"

// A Folder takes the reports of one run, and the case files of its findings in failures/.
// It replaces or removes only what an earlier run wrote.
type Folder struct {
	Path string
	// Keep lists case files that must stay as they are, even if an earlier run wrote them.
	Keep []string
	// Replay, if set, returns the command that replays a case file of that run. A finding that has a command keeps it.
	Replay func(run *result.Results, caseFile string) string
}

var formats = []struct {
	name  string
	write func(io.Writer, *result.Results) error
	// mark shows that ffcheck wrote a file.
	mark *regexp.Regexp
}{
	{ResultsFile, JSON, regexp.MustCompile(`"ffcheck-results/`)},
	{"junit.xml", JUnit, regexp.MustCompile(`\A<\?xml.*\s*<testsuites name="ffcheck"`)},
	{"report.md", Markdown, regexp.MustCompile(`(?m)^` + markdownMark + `\s*\z`)},
	{"report.html", HTML, regexp.MustCompile(`<meta name="generator" content="ffcheck">`)},
}

// Prepare creates the folder, and returns any reason that Write would fail for, so that no run is wasted.
func (f Folder) Prepare() error {
	if err := os.MkdirAll(f.Path, 0o777); err != nil {
		return err
	}
	if err := checkWritable(f.Path); err != nil {
		return err
	}
	if err := checkWritable(f.failures()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, format := range formats {
		if err := checkOurs(filepath.Join(f.Path, format.name), format.mark); err != nil {
			return err
		}
	}
	return nil
}

func checkWritable(dir string) error {
	probe, err := os.CreateTemp(dir, ".ffcheck-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func checkOurs(path string, mark *regexp.Regexp) error {
	stat, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && stat.Mode().IsRegular() {
		var data []byte
		if data, err = os.ReadFile(path); err == nil && (len(data) == 0 || mark.Match(data)) {
			return nil
		}
	}
	return cmp.Or(err, fmt.Errorf("%s is in the way, and ffcheck did not write it: move it, or choose another folder", path))
}

// Write writes every report and case file, each whole or not at all, and removes the case files of the run before.
// It does what [Folder.WriteCases] does to r.
func (f Folder) Write(r *result.Results) error {
	if err := os.MkdirAll(f.Path, 0o777); err != nil {
		return err
	}
	problems := []error{f.WriteCases(r)} // one file's failure must not cost the others
	for _, format := range formats {
		var b bytes.Buffer
		path := filepath.Join(f.Path, format.name)
		err := errors.Join(checkOurs(path, format.mark), format.write(&b, r))
		if err == nil {
			err = atomicfile.Write(path, b.Bytes())
		}
		problems = append(problems, err)
	}
	return errors.Join(append(problems, f.writeChart(r))...)
}

var chartMark = regexp.MustCompile(`\A<svg [^>]*data-generator="ffcheck"`)

// writeChart writes speed.svg if r has timings, and otherwise removes that of an earlier run.
func (f Folder) writeChart(r *result.Results) error {
	var b bytes.Buffer
	path := filepath.Join(f.Path, "speed.svg")
	foreign, err := checkOurs(path, chartMark), speedSVG(&b, r)
	switch {
	case err == nil && foreign == nil:
		return atomicfile.Write(path, b.Bytes())
	case !errors.Is(err, errNothingToChart):
		return errors.Join(foreign, err)
	case foreign == nil:
		return remove(path)
	}
	return nil
}

func (f Folder) failures() string { return filepath.Join(f.Path, "failures") }

func (f Folder) keeps(path string) bool {
	return slices.ContainsFunc(f.Keep, func(kept string) bool { return sameFile(path, kept) })
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
