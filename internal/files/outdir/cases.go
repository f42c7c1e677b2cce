package outdir

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/files/atomicfile"
	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/text/naming"
	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// WriteCases writes each finding's case file, and its ONNX file if it failed in that form, in place of those of the
// run before. It sets each finding's Replay, and renames a finding whose name is taken.
func (f Folder) WriteCases(r *result.Results) error {
	stale, taken := f.earlierCases(), map[string]bool{}
	problems := []error{f.spareKept(stale)}
	for _, run := range runsOf(r) {
		renamed := map[string]string{}
		for i := range run.Findings {
			finding := &run.Findings[i]
			name, err := f.writeCase(finding, run.Evaluator, stale, taken)
			if problems = append(problems, err); err != nil {
				continue
			}
			renamed[finding.Name], finding.Name = name, name
			if finding.Replay == "" && f.Replay != nil {
				finding.Replay = f.Replay(run, filepath.Join(f.failures(), name+".json"))
			}
		}
		naming.RenameFindings(run, renamed)
	}
	for path := range stale {
		problems = append(problems, os.Remove(path))
	}
	return errors.Join(problems...)
}

// writeCase writes a finding's files under the first name that is free, and takes them off the stale list.
func (f Folder) writeCase(finding *result.Finding, info spec.Info, stale, taken map[string]bool) (string, error) {
	files, err := caseFiles(finding.Case, info)
	if err == nil {
		err = os.MkdirAll(f.failures(), 0o777)
	}
	if err != nil {
		return "", err
	}
	name := naming.Free(fileName(finding.Name), func(name string) bool {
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
			err = errors.Join(err, atomicfile.Write(path, data))
		}
	}
	return name, err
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
		model := spec.Model{Form: c.Form, Network: c.Network, Encoding: c.Encoding, Batch: fixedBatch(c)}
		if file, err := onnx.Export(model, info); err == nil { // some invalid networks have no model
			files[".onnx"] = file.Bytes
		}
	}
	return files, nil
}

// fixedBatch returns the rows in every call to the case's network, or 0 if they may vary.
func fixedBatch(c spec.Case) int {
	rows := 0
	for _, step := range c.Steps {
		if !step.Chained {
			rows = len(step.Inputs)
		}
		if step.Network == 0 && rows > 0 && rows != len(c.Inputs) {
			return 0
		}
	}
	if !c.Encoding.FixedBatch {
		return 0
	}
	return len(c.Inputs)
}

// earlierCases returns the files of the findings in the folder's results and those that it spared, unless they were changed since.
func (f Folder) earlierCases() map[string]bool {
	ours := f.sparedCases()
	earlier, err := reports.ReadFile(filepath.Join(f.Path, resultsFile))
	if err != nil {
		return ours
	}
	for _, run := range runsOf(earlier) {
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

// runsOf returns the runs of a comparison, or else r itself.
func runsOf(r *result.Results) []*result.Results {
	if len(r.Runs) == 0 {
		return []*result.Results{r}
	}
	return r.Runs
}
