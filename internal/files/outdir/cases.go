package outdir

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// WriteCases writes each finding's case file, and its ONNX file if it failed in that form, in place of those of the
// run before. It sets each finding's Replay, and renames a finding whose name is taken.
func (f Folder) WriteCases(r *result.Results) error {
	c, err := f.caseChange(r)
	return errors.Join(err, c.apply())
}

func (f Folder) caseChange(r *result.Results) (*change, error) {
	c, stale, taken := &change{write: map[string][]byte{}}, f.earlierCases(), map[string]bool{}
	f.spareKept(c, stale)
	var problems []error
	for _, run := range results.Runs(r) {
		renamed := map[string]string{}
		for i := range run.Findings {
			finding := &run.Findings[i]
			name, err := f.addCase(c, finding, run.Evaluator, stale, taken)
			if problems = append(problems, err); err != nil {
				continue
			}
			renamed[finding.Name], finding.Name = name, name
			if finding.Replay == "" && f.Replay != nil {
				finding.Replay = f.Replay(run, filepath.Join(f.failures(), name+".json"))
			}
		}
		results.RenameFindings(run, renamed)
	}
	c.remove = slices.AppendSeq(c.remove, maps.Keys(stale))
	return c, errors.Join(problems...)
}

// addCase adds a finding's files under the first name that is free, and takes them off the stale list.
func (f Folder) addCase(c *change, finding *result.Finding, info spec.Info, stale, taken map[string]bool) (string, error) {
	files, err := caseFiles(finding.Case, info)
	if err == nil {
		err = os.MkdirAll(f.failures(), 0o777)
	}
	if err != nil {
		return "", err
	}
	name := describe.FreeName(fileName(finding.Name), func(name string) bool {
		for extension, data := range files {
			path := filepath.Join(f.failures(), name+extension)
			if _, err := os.Lstat(path); err == nil && !stale[path] && !holds(path, data) {
				return false
			}
		}
		return !taken[strings.ToLower(name)] // some file systems ignore case
	})
	taken[strings.ToLower(name)] = true
	for extension, data := range files {
		path := filepath.Join(f.failures(), name+extension)
		if delete(stale, path); !holds(path, data) {
			c.write[path] = data
		}
	}
	return name, nil
}

func holds(path string, data []byte) bool {
	held, err := os.ReadFile(path)
	return err == nil && bytes.Equal(held, data)
}

// caseFiles returns the contents of a case's files, by extension.
func caseFiles(c spec.Case, info spec.Info) (map[string][]byte, error) {
	text, err := jsonfile.Marshal(c)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{".json": text}
	if c.Form == spec.FormONNX {
		model := spec.Model{Form: c.Form, Network: c.Network, Head: c.Head, Encoding: c.Encoding, Batch: edit.FixedBatch(c, 0)}
		if file, err := onnx.Export(model, info); err == nil { // some invalid networks have no model
			files[".onnx"] = file.Bytes
		}
	}
	return files, nil
}

// earlierCases returns the files of the findings in the folder's results and those that it spared, unless they were changed since.
func (f Folder) earlierCases() map[string]bool {
	ours := f.sparedCases()
	earlier, err := reports.ReadFile(filepath.Join(f.Path, resultsFile))
	if err != nil {
		return ours
	}
	for _, run := range results.Runs(earlier) {
		for _, finding := range run.Findings {
			files, _ := caseFiles(finding.Case, run.Evaluator) // a case that was read can be written
			stem := filepath.Join(f.failures(), fileName(finding.Name))
			for extension, data := range files {
				if path := stem + extension; holds(path, data) {
					ours[path] = true
				}
			}
		}
	}
	return ours
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.+-]+`)

func fileName(name string) string {
	name = strings.TrimLeft(unsafeInName.ReplaceAllString(name, "-"), "-.")
	if name == "" {
		return "finding"
	}
	return name[:min(len(name), 200)]
}
