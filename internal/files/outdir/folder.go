// Package outdir keeps the folder that --out names.
package outdir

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

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
)

const resultsFile = "results.json"

// A Folder takes the reports of one run, and the case files of its findings in failures/.
// It replaces or removes only what an earlier run wrote.
type Folder struct {
	Path string
	// Keep lists the files that the command reads. They stay as they are, even if an earlier run wrote them.
	Keep []string
	// Replay, if set, returns the command that replays a case file of that run. A finding that has a command keeps it.
	Replay func(run *result.Results, caseFile string) string
}

type format struct {
	name  string
	write func(io.Writer, *result.Results) error
	// mark is a pattern that shows that ffcheck wrote a file.
	mark string
	// timings says that it is only for a benchmark. For any other results, write writes nothing.
	timings bool
}

var formats = []format{
	{resultsFile, reports.JSON, `"format":\s*"ffcheck-results/`, false},
	{"junit.xml", reports.JUnit, `\A<\?xml.*\s*<testsuites name="ffcheck"`, false},
	{"report.md", reports.Markdown, `<!-- Written by ffcheck\. -->\s*\z`, false},
	{"report.html", reports.HTML, `<meta name="generator" content="ffcheck">`, false},
	{"bench.txt", reports.Benchstat, `\Apkg: ffcheck\r?\n`, true},
	{"speed.svg", reports.SpeedSVG, `\A<svg [^>]*data-generator="ffcheck"`, true},
}

// Prepare creates the folder for the results of a command, such as "check".
// It returns any reason that Write would fail for, so that no run is wasted.
// Until Write succeeds, the folder is marked, so that a report neither overlooks this run nor takes an earlier one for it.
func (f Folder) Prepare(command string) error {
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
		if _, err := f.occupant(format); err != nil && (!format.timings || command == "bench") {
			return err
		}
	}
	if f.KeepsResults() {
		return nil
	}
	return f.markUnfinished()
}

// Outdate marks the results in the folder as those of an earlier run, unless they are among the files to keep.
func (f Folder) Outdate() error {
	if _, err := os.Stat(filepath.Join(f.Path, resultsFile)); err != nil || f.KeepsResults() {
		return nil
	}
	return f.markUnfinished()
}

// KeepsResults reports whether the folder's results.json is among the files to keep.
func (f Folder) KeepsResults() bool { return f.keeps(filepath.Join(f.Path, resultsFile)) }

func (f Folder) keeps(path string) bool {
	return slices.ContainsFunc(f.Keep, func(kept string) bool { return disk.Same(path, kept) })
}

func (f Folder) markUnfinished() error {
	const text = "The latest run of ffcheck has not written its results here. Any others are from an earlier run.\n"
	return os.WriteFile(filepath.Join(f.Path, results.UnfinishedFile), []byte(text), 0o666)
}

func checkWritable(dir string) error {
	probe, err := os.CreateTemp(dir, ".ffcheck-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// occupant reports whether an earlier run's file is in a format's place. Anything else there, but an empty file, is an error.
func (f Folder) occupant(format format) (earlier bool, err error) {
	path := filepath.Join(f.Path, format.name)
	stat, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil && stat.Mode().IsRegular() {
		var data []byte
		if data, err = os.ReadFile(path); err == nil && (len(data) == 0 || regexp.MustCompile(format.mark).Match(data)) {
			return len(data) > 0, nil
		}
	}
	return false, cmp.Or(err, fmt.Errorf("%s is in the way, and ffcheck did not write it: move it, or choose another folder", path))
}

// A change is what a run does to the folder.
type change struct {
	write  map[string][]byte
	remove []string
}

// apply removes nothing unless all was written.
func (c *change) apply() error {
	err := disk.WriteAll(c.write)
	for i := 0; err == nil && i < len(c.remove); i++ {
		if err = os.Remove(c.remove[i]); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	return err
}

// Write writes every report and case file, and removes what only the run before had. If the disk cannot take them all,
// that run's files stay. After any error the folder is marked as unfinished. It changes r as [Folder.WriteCases] does.
func (f Folder) Write(r *result.Results) error {
	if err := os.MkdirAll(f.Path, 0o777); err != nil {
		return err
	}
	c, err := f.caseChange(r)
	for _, format := range formats { // a file in the way must not cost the others
		err = errors.Join(err, f.addReport(c, format, r))
	}
	if err == nil && !f.KeepsResults() {
		c.remove = append(c.remove, filepath.Join(f.Path, results.UnfinishedFile))
	}
	if err = errors.Join(err, c.apply()); err != nil && !f.KeepsResults() {
		_ = f.markUnfinished() // on a full disk it is empty, which marks the folder as well
	}
	return err
}

func (f Folder) addReport(c *change, format format, r *result.Results) error {
	var b bytes.Buffer
	path := filepath.Join(f.Path, format.name)
	if err := format.write(&b, r); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	switch earlier, err := f.occupant(format); {
	case f.keeps(path), b.Len() == 0 && !earlier:
	case b.Len() == 0:
		c.remove = append(c.remove, path)
	case err != nil:
		return err
	default:
		c.write[path] = b.Bytes()
	}
	return nil
}

func (f Folder) failures() string { return filepath.Join(f.Path, "failures") }
