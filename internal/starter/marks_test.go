package starter_test

import (
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"example.com/ffcheck/adapters/process"
	"example.com/ffcheck/internal/starter"
	"example.com/ffcheck/spec"
)

// first gives the first of three inputs.
var first = spec.Layers{{Weights: [][]float64{{1, 0, 0}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}

// open starts a harness that has one of the libraries in testdata between its marks.
func open(t *testing.T, language, library string, buildFlags ...string) spec.Evaluator {
	archive, err := txtar.ParseFile("testdata/libraries.txtar")
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == language+"/"+library })
	if i < 0 {
		t.Fatalf("there is no %s in %s", library, language)
	}
	e, err := process.Command{Args: build(t, language, archive.Files[i].Data, buildFlags...)}.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.(io.Closer).Close() })
	return e
}

// expect checks the outputs of eval and of time, and that the request spends at least the time of encode off the clock.
func expect(t *testing.T, e spec.Evaluator, m spec.Model, want [][]float64, encode time.Duration) {
	p, err := e.Load(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	x, y := [][]float64{{1, 0, 0}, {-4, 0, 0}}, [][]float64{make([]float64, len(want[0])), make([]float64, len(want[0]))}
	if err := p.Eval(t.Context(), x, y); err != nil || !cmp.Equal(want, y) {
		t.Errorf("eval: got %v, %v; want %v", y, err, want)
	}
	start := time.Now()
	elapsed, outputs, err := p.(spec.Timer).Time(t.Context(), [][][]float64{x}, 3)
	if err != nil || !cmp.Equal([][][]float64{want}, outputs) || time.Since(start)-elapsed < encode {
		t.Errorf("time: got %v after %v, %v; want %v, with %v off the clock", outputs, elapsed, err, want, encode)
	}
}

func TestALibraryGetsONNXAndEncodesOffTheClock(t *testing.T) {
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	wide := spec.Layers{{Weights: slices.Repeat(first[0].Weights, 7), Biases: make([]float64, 7), Activation: first[0].Activation}}
	for _, language := range starter.Languages() {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			e := open(t, language, "probe")
			for _, size := range []int{254, 255, 256} { // each padding of base64
				file := &spec.ONNXFile{Bytes: every[:size], Input: "in", Output: "out", Shape: []int{-1, 3}}
				seen := []float64{float64(size), float64(size * (size - 1) / 2), -1, 3, 'i', 'o'}
				expect(t, e, spec.Model{Form: spec.FormONNX, Network: wide, File: file}, [][]float64{append(seen, 2), append(seen, -8)}, 250*time.Millisecond)
			}
		})
	}
}

func TestALibraryNeedsNoEncode(t *testing.T) {
	for _, language := range []string{"c", "go", "node", "python"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			expect(t, open(t, language, "plain"), spec.Model{Form: spec.FormLayers, Network: first}, [][]float64{{1}, {-4}}, 0)
		})
	}
}

func TestInCAReadPastARowMeetsTheNext(t *testing.T) {
	p, err := open(t, "c", "overrun").Load(t.Context(), spec.Model{Form: spec.FormLayers, Network: first})
	if err != nil {
		t.Fatal(err)
	}
	y := [][]float64{{0}, {0}}
	if err := p.Eval(t.Context(), [][]float64{{1, 2, 3}, {4, 5, 6}}, y); err != nil || y[0][0] != 4 {
		t.Errorf("got %v, %v", y, err)
	}
}

func TestInCASanitizerSeesAReadPastTheLastRow(t *testing.T) {
	const flag = "-fsanitize=address"
	probe := exec.Command("cc", flag, "-o", filepath.Join(t.TempDir(), "probe"), "-x", "c", "-")
	probe.Stdin = strings.NewReader("int main(void) { return 0; }")
	if out, err := probe.CombinedOutput(); err != nil {
		t.Skipf("cc has no address sanitizer: %v\n%s", err, out)
	}
	e := open(t, "c", "overrun", flag)
	p, err := e.Load(t.Context(), spec.Model{Form: spec.FormLayers, Network: first})
	if err != nil {
		t.Fatal(err)
	}
	err = p.Eval(t.Context(), [][]float64{{1, 2, 3}}, [][]float64{{0}})
	if log := e.(interface{ Log() string }).Log(); err == nil || log == "" {
		t.Errorf("got %v, and the log %q", err, log)
	}
}
