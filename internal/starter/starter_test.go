package starter_test

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/adapters/process"
	"example.com/ffcheck/internal/starter"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestHarnesses(t *testing.T) {
	for _, language := range starter.Languages() {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			command := build(t, language, nil)
			e, err := process.Command{Args: command}.Open(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			defer e.(io.Closer).Close()
			t.Run("check", func(t *testing.T) { testCheck(t, command) })
			t.Run("time", func(t *testing.T) { testTime(t, e) })
			t.Run("unknown op", func(t *testing.T) { testUnknownOp(t, command) })
		})
	}
}

// A comment that ran on past a mark would swallow what a user puts there.
func TestTheMarksInCAreWholeComments(t *testing.T) {
	source, err := os.ReadFile("c/harness.c")
	if marks := regexp.MustCompile(`(?m)^/\* =+ YOUR LIBRARY: (BEGIN|END) =+ \*/$`).FindAll(source, -1); len(marks) != 2 {
		t.Errorf("got %q, %v", marks, err)
	}
}

// Libraries often flatten a single output.
func TestPythonExplainsFlatOutputs(t *testing.T) {
	command := build(t, "python", nil)
	source, err := os.ReadFile(command[1])
	if err != nil {
		t.Fatal(err)
	}
	flat := strings.Replace(string(source), "return results", "return results[0]", 1)
	cmd := exec.Command(command[0], "-c", flat)
	cmd.Stdin = strings.NewReader(`{"seq":1,"op":"load","id":1,"form":"layers","network":{"layers":[{"weights":[[1.0]],"biases":[0.0],"activation":"relu"}]}}
{"seq":2,"op":"eval","id":1,"inputs":[[1.0]]}
`)
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), "evaluate must return rows of numbers") {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestPythonTimesItsGradients(t *testing.T) {
	e, err := process.Command{Args: build(t, "python", nil)}.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer e.(io.Closer).Close()
	p, err := e.Load(t.Context(), spec.Model{Form: spec.FormLayers, Network: first})
	if err != nil {
		t.Fatal(err)
	}
	theta, inputs := make([]float64, 4), [][]float64{make([]float64, 3)}
	err = p.(spec.Differentiator).VJP(t.Context(), [][]float64{{3, 4, 5}}, [][]float64{{2}}, theta, inputs)
	if diff := cmp.Diff([][]float64{{6, 8, 10, 2}, {2, 0, 0}}, [][]float64{theta, inputs[0]}); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if _, timed := p.(interface{ VJPTime() (time.Duration, bool) }).VJPTime(); !timed {
		t.Error("the vjp was not timed")
	}
}

// build writes a harness and follows the commands that a user is given. A library, if any, goes between the marks.
func build(t *testing.T, language string, library []byte, flags ...string) (command []string) {
	h, err := starter.Write(language, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := exec.LookPath(append(h.Build, h.Run...)[0]); err != nil {
		t.Skip(err)
	}
	source, _ := os.ReadFile(h.Files[0])
	parts := regexp.MustCompile(`.*YOUR LIBRARY.*`).Split(string(source), -1)
	if len(parts) != 3 {
		t.Fatal("want one marked place")
	}
	if library != nil {
		if err := os.WriteFile(h.Files[0], []byte(parts[0]+string(library)+parts[2]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if h.Build != nil {
		if out, err := exec.Command(h.Build[0], append(h.Build[1:], flags...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	return h.Run
}

func testCheck(t *testing.T, command []string) {
	config := props.Config{Cases: 12, Strict: true, MaxWidth: 32, MaxDepth: 1500}
	results, err := config.Check(t.Context(), process.Command{Args: command}.Open)
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range results.Findings {
		t.Error(finding)
	}
	for _, p := range results.Properties {
		inProcessOnly := p.Name == "state/arguments" || p.Name == "state/concurrent"
		if p.Status != result.Pass && !inProcessOnly || len(p.Notes) > 0 {
			t.Errorf("%s: %s %s %q", p.Name, p.Status, p.Reason, p.Notes)
		}
	}
}

func testTime(t *testing.T, e spec.Evaluator) {
	ls := spec.Layers{{Weights: [][]float64{{2}, {-1}}, Biases: []float64{0, 1}, Activation: spec.Named(spec.ReLU)}}
	p, err := e.Load(t.Context(), spec.Model{Form: spec.FormLayers, Network: ls})
	if err != nil {
		t.Fatal(err)
	}
	timer := p.(spec.Timer)
	elapsed, outputs, err := timer.Time(t.Context(), [][][]float64{{{1}}, {{-2}, {3}}}, 1000)
	if diff := cmp.Diff([][][]float64{{{2, 0}}, {{0, 3}, {6, 0}}}, outputs); err != nil || elapsed <= 0 || diff != "" {
		t.Errorf("%v, after %v\n%s", err, elapsed, diff)
	}
	if _, timed := timer.LoadTime(); !timed {
		t.Error("the load was not timed")
	}
}

func testUnknownOp(t *testing.T, command []string) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(`{"seq": 1, "later": [true, null, {}], "op": "dance"}` + "\n")
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), `"unsupported"`) || strings.Count(string(out), "\n") != 1 {
		t.Errorf("got %q, %v", out, err)
	}
}
