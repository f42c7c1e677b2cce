package starter_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/adapters/process"
	"example.com/ffcheck/internal/starter"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func TestHarnesses(t *testing.T) {
	for _, language := range starter.Languages() {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			command := build(t, language)
			e, err := process.Command{Args: command}.Open(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			defer e.(io.Closer).Close()
			t.Run("activations", func(t *testing.T) { testActivations(t, e) })
			t.Run("time", func(t *testing.T) { testTime(t, e) })
			t.Run("unknown op", func(t *testing.T) { testUnknownOp(t, command) })
		})
	}
}

// build writes a harness and follows the commands that a user is given.
func build(t *testing.T, language string) (command []string) {
	h, err := starter.Write(language, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := exec.LookPath(append(h.Build, h.Run...)[0]); err != nil {
		t.Skip(err)
	}
	if source, _ := os.ReadFile(h.Files[0]); strings.Count(string(source), "YOUR LIBRARY") != 2 {
		t.Error("want one marked place")
	}
	if h.Build != nil {
		if out, err := exec.Command(h.Build[0], h.Build[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	return h.Run
}

func load(t *testing.T, e spec.Evaluator, ls spec.Layers) spec.Program {
	p, err := e.Load(t.Context(), spec.Model{Form: spec.FormLayers, Network: ls})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func testActivations(t *testing.T, e spec.Evaluator) {
	var x, y [][]float64
	for s := -40.0; s < 40; s += 0.037 {
		x, y = append(x, []float64{s}), append(y, make([]float64, 1))
	}
	for _, name := range spec.ActivationNames() {
		ls := spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(name)}}
		judge, _ := interval.New(ls, interval.Declared(e.Info()))
		p := load(t, e, ls)
		if err := errors.Join(p.Eval(t.Context(), x, y), p.Close()); err != nil {
			t.Fatal(err)
		}
		for i := range x {
			if want := judge.Forward(x[i])[0]; !want.Contains(y[i][0]) {
				t.Fatalf("%s(%v) = %v, want %v", name, x[i], y[i], want)
			}
		}
	}
}

func testTime(t *testing.T, e spec.Evaluator) {
	ls := spec.Layers{{Weights: [][]float64{{2}, {-1}}, Biases: []float64{0, 1}, Activation: spec.Named(spec.ReLU)}}
	timer := load(t, e, ls).(spec.Timer)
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
