package outdir

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func benchmark(t *testing.T) *result.Results {
	t.Helper()
	r, err := reports.ReadFile(filepath.Join("..", "..", "..", "reports", "testdata", "v1", "bench.json"))
	must(t, err)
	return r
}

// finding returns a finding on one neuron with so many inputs.
func finding(name string, inputs int) result.Finding {
	layer := spec.Neuron{Weights: make([]float64, inputs), Activation: spec.Named(spec.Identity)}.Layer()
	c := spec.Case{Property: "value/layers", Network: spec.Layers{layer}, Inputs: [][]float64{make([]float64, inputs)}}
	return result.Finding{Name: name, Symptom: result.Failed, Case: c}
}

// run returns the results of a check with one property, which has these findings.
func run(findings ...result.Finding) *result.Results {
	p := result.Property{Name: "value/layers", Status: result.Fail}
	for _, f := range findings {
		p.Findings = append(p.Findings, f.Name)
	}
	info := spec.Info{Name: "mine", Forms: []spec.Form{spec.FormONNX}, Precision: spec.Float64, Activations: []string{spec.Identity}}
	return &result.Results{Command: "check", Evaluator: info, Properties: []result.Property{p}, Findings: findings}
}

func (f Folder) read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(f.Path, name))
	must(t, err)
	return data
}

func (f Folder) put(t *testing.T, name string, data []byte) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(f.Path, name), data, 0o666))
}

// expectFiles checks what the folder holds besides the four reports.
func (f Folder) expectFiles(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(os.DirFS(f.Path), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, path)
		}
		return err
	}))
	want = append(want, "junit.xml", "report.html", "report.md", "results.json")
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestASecondRunRemovesOnlyItsOwnFiles(t *testing.T) {
	f := Folder{Path: t.TempDir()}
	must(t, f.Write(benchmark(t)))
	f.expectFiles(t, "bench.txt", "speed.svg")

	inONNX := finding("stale", 1)
	inONNX.Case.Form = spec.FormONNX
	must(t, f.Write(run(inONNX, finding("edited", 1), finding("input", 1), finding("again", 1))))
	f.expectFiles(t, "failures/stale.json", "failures/stale.onnx", "failures/edited.json", "failures/input.json", "failures/again.json")

	f.put(t, "failures/copy.json", f.read(t, "failures/stale.json"))
	f.put(t, "failures/edited.json", []byte("mine"))
	f.put(t, "bench.txt", []byte("mine"))
	f.Keep = []string{filepath.Join(f.Path, "failures", "..", "failures", "input.json")}
	must(t, f.Prepare("check"))
	second := run(finding("again", 2), finding("edited", 2))
	must(t, f.Write(second))
	f.expectFiles(t, "bench.txt", "failures/copy.json", "failures/edited.json", "failures/edited-2.json", "failures/input.json", "failures/.ffcheck-kept", "failures/again.json")
	if got := second.Properties[0].Findings; string(f.read(t, "failures/edited.json")) != "mine" || !slices.Equal(got, []string{"again", "edited-2"}) {
		t.Errorf("the user's file was changed, or the property names the findings %v", got)
	}

	must(t, f.Write(run()))
	f.expectFiles(t, "bench.txt", "failures/copy.json", "failures/edited.json", "failures/input.json", "failures/.ffcheck-kept")
	f.Keep = nil
	must(t, f.Write(run()))
	f.expectFiles(t, "bench.txt", "failures/copy.json", "failures/edited.json")
}

func TestAFileInTheWayIsFoundBeforeTheRunAndKept(t *testing.T) {
	for _, name := range []string{"results.json", "junit.xml", "report.md", "report.html", "bench.txt", "speed.svg", "failures"} {
		f := Folder{Path: t.TempDir()}
		f.put(t, name, []byte("mine"))
		r := benchmark(t)
		r.Findings = []result.Finding{finding("bug", 1)}
		for _, err := range []error{f.Prepare("bench"), f.Write(r)} {
			if err == nil || !strings.Contains(err.Error(), name) || string(f.read(t, name)) != "mine" {
				t.Errorf("%s: got %v", name, err)
			}
		}
		f.read(t, resultsFile)
	}
}

func TestNamesCannotLeaveTheFolderOrCollide(t *testing.T) {
	f := Folder{Path: t.TempDir()}
	must(t, f.Write(run(finding("../../a/b", 1), finding("A-B", 2), finding("", 1))))
	f.expectFiles(t, "failures/a-b.json", "failures/A-B-2.json", "failures/finding.json")
}

func TestCaseFilesHoldTheCase(t *testing.T) {
	f := Folder{Path: t.TempDir(), Replay: func(_ *result.Results, path string) string { return "replay " + filepath.Base(path) }}
	r := run(finding("bug", 3), finding("replayed", 1))
	r.Findings[1].Replay = "as it was"
	c := &r.Findings[0].Case
	c.Form, c.Encoding.FixedBatch, c.Inputs = spec.FormONNX, true, [][]float64{{1.0 / 3, 5e-324, 1e308}, {0, 0, 0}}
	for steps, batch := range []int{2, 0} {
		c.Steps = slices.Repeat([]spec.Call{{Inputs: c.Inputs[:1]}}, steps)
		must(t, f.Write(r))
		model, err := onnx.Export(spec.Model{Network: c.Network, Encoding: c.Encoding, Batch: batch}, r.Evaluator)
		must(t, err)
		if !bytes.Equal(f.read(t, "failures/bug.onnx"), model.Bytes) {
			t.Errorf("the model does not have the batch %d", batch)
		}
	}
	got, err := spec.ReadCase(bytes.NewReader(f.read(t, "failures/bug.json")))
	must(t, err)
	if diff := cmp.Diff(*c, got); diff != "" {
		t.Error(diff)
	}
	stored, err := reports.ReadFile(filepath.Join(f.Path, resultsFile))
	must(t, err)
	if got := []string{stored.Findings[0].Replay, stored.Findings[1].Replay}; !slices.Equal(got, []string{"replay bug.json", "as it was"}) {
		t.Errorf("the replay commands are %q", got)
	}
}
