package fuzz_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/fuzz"
	"example.com/ffcheck/internal/system/gotest"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// open is gonum, unless the tests below ask for a fault.
func open(ctx context.Context) (spec.Evaluator, error) {
	if name := os.Getenv("FAULT"); name != "" {
		return faults.Named(name).Draw(1).Open(ctx)
	}
	return gonum.Open(ctx)
}

func FuzzValues(f *testing.F)      { fuzz.Run(f, open, "value") }
func FuzzOrders(f *testing.F)      { fuzz.Run(f, open, "order") }
func FuzzComposition(f *testing.F) { fuzz.Run(f, open, "compose") }
func FuzzState(f *testing.F)       { fuzz.Run(f, open, "state") }
func FuzzRejection(f *testing.F)   { fuzz.Run(f, open, "reject") }
func FuzzGradients(f *testing.F)   { fuzz.Run(f, open, "gradient") }

// failing runs this binary with a fault in a folder of its own, and returns the one case that it saves.
func failing(t *testing.T, fault string, args ...string) (c spec.Case, output string) {
	t.Helper()
	if err := gotest.CanIsolate(); err != nil {
		t.Skip("the test binary cannot run itself:", err)
	}
	self, _ := os.Executable()
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "FAULT="+fault)
	text, err := cmd.CombinedOutput()
	files, _ := filepath.Glob(filepath.Join(cmd.Dir, "testdata", "ffcheck", "*", "*.json"))
	if err == nil || len(files) == 0 {
		t.Fatalf("got %v, and the case files %v\n%s", err, files, text)
	}
	stored, _ := os.ReadFile(files[0])
	if c, err = spec.ReadCase(bytes.NewReader(stored)); err != nil {
		t.Fatal(err)
	}
	return c, string(text)
}

func TestAFailingInputBecomesASmallestCaseFile(t *testing.T) {
	c, output := failing(t, "output-feeds", "-test.run=^FuzzOrders$")
	fault := faults.Named("output-feeds").Draw(1)
	r, err := props.Config{}.Replay(t.Context(), fault.Open, c)
	if err != nil || r.ExitStatus() != 1 || fault.Size(c) != fault.Minimum || !strings.Contains(output, "FFCHECK_REPLAY=") {
		t.Errorf("replay gives %+v, %v\n%s", r, err, output)
	}
}

// Go reuses a pass unless something in this log has changed.
func TestGoSeesWhatTheEvaluatorReads(t *testing.T) {
	if err := gotest.CanIsolate(); err != nil {
		t.Skip("the test binary cannot run itself:", err)
	}
	self, _ := os.Executable()
	log := filepath.Join(t.TempDir(), "log")
	output, err := exec.Command(self, "-test.run=^FuzzOrders$", "-test.testlogfile="+log).CombinedOutput()
	if read, _ := os.ReadFile(log); err != nil || !bytes.Contains(read, []byte("getenv FAULT")) {
		t.Errorf("got %v, and the log %q\n%s", err, read, output)
	}
}

func TestAHangFailsASearch(t *testing.T) {
	c, output := failing(t, "cycle-hangs", "-test.run=^$", "-test.fuzz=^FuzzRejection$", "-test.fuzztime=2m", "-test.parallel=1", "-test.fuzzcachedir=cache")
	if c.Network.Validate() == nil || !strings.Contains(output, "no answer within") {
		t.Errorf("got %v\n%s", c, output)
	}
}

func TestAByteChangesOneChoiceAndKeepsTheOthers(t *testing.T) {
	var choices []string
	recorder := spec.LayersFunc(spec.Info{}, func(ls spec.Layers, x []float64) ([]float64, error) {
		choices = []string{fmt.Sprint(len(x))}
		for _, l := range ls {
			choices = append(choices, fmt.Sprint(len(l.Biases)), l.Activation.Name)
		}
		return reference.Layers(ls, x)
	})
	prober, err := props.Config{Run: []string{"value/layers"}}.NewProber(t.Context(), recorder)
	if err != nil {
		t.Fatal(err)
	}
	defer prober.Close()
	try := func(data []byte) []string {
		if finding, err := prober.Try(t.Context(), data); finding != nil || err != nil {
			t.Fatalf("got %v, %v", finding, err)
		}
		return choices
	}
	try(nil)
	changed := 0
	for _, seed := range prober.Seeds() {
		before := try(seed)
		for i := range seed {
			mutant := slices.Clone(seed)
			mutant[i]++
			after, differences := try(mutant), 0
			for k := range min(len(before), len(after)) {
				if before[k] != after[k] {
					differences++
				}
			}
			if changed += differences; differences > 1 {
				t.Fatalf("byte %d of %v turns %v into %v", i, seed, before, after)
			}
		}
	}
	if changed < 40 {
		t.Errorf("only %d mutations changed a choice", changed)
	}
}

func ExampleRun() {
	_ = func(f *testing.F) { // func FuzzConformance(f *testing.F)
		fuzz.Run(f, gonum.Open)
	}
}

// faultHere is set by a test, so the copies of the binary, which skip that test, do not have it.
var faultHere bool

func TestSetsAVariable(*testing.T) { faultHere = os.Getenv("HERE") != "" }

func FuzzWithAVariable(f *testing.F) {
	fuzz.RunConfig(f, withVariable, props.Config{Run: []string{"order/edges"}, KnownFile: os.Getenv("KNOWN")})
}

// withVariable has a second fault in every process if KNOWN is set.
var withVariable = spec.GraphFunc(spec.Info{}, func(g *spec.Graph, x []float64) ([]float64, error) {
	y, err := reference.Graph(g, x)
	if os.Getenv("KNOWN") != "" && len(x) > 1 {
		return nil, errors.New("only one input is supported")
	} else if faultHere {
		clear(y)
	}
	return y, err
})

func TestAFailureInTheTestsOwnProcessFailsUnlessItIsKnown(t *testing.T) {
	if err := gotest.CanIsolate(); err != nil {
		t.Skip("the test binary cannot run itself:", err)
	}
	known := filepath.Join(t.TempDir(), "known.json")
	t.Setenv("KNOWN", known)
	results, err := props.Config{Run: []string{"order/edges"}}.Check(t.Context(), withVariable)
	if err != nil || len(results.Findings) == 0 {
		t.Fatal(results, err)
	}
	gotest.WriteKnown(t, known, results.Updated(nil))
	for _, c := range []struct{ here, known string }{{"1", ""}, {"1", known}, {"", known}} {
		cmd := exec.Command(os.Args[0], "-test.run=^(TestSetsAVariable|FuzzWithAVariable)$")
		cmd.Env = append(os.Environ(), "HERE="+c.here, "KNOWN="+c.known)
		output, err := cmd.CombinedOutput()
		if wantRed := c.here != ""; (err != nil) != wantRed || bytes.Contains(output, []byte("not in the test's own process")) != wantRed {
			t.Errorf("%+v: got %v\n%s", c, err, output)
		}
	}
}

func TestASavedCaseFailsWithoutItsInput(t *testing.T) {
	c, _ := failing(t, "output-feeds", "-test.run=^FuzzValues$")
	dir := t.TempDir()
	saved := filepath.Join(dir, "testdata", "ffcheck", "FuzzRejection")
	text, _ := json.Marshal(c)
	if err := errors.Join(os.MkdirAll(saved, 0o777), os.WriteFile(filepath.Join(saved, "earlier.json"), text, 0o666)); err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	for fault, wantRed := range map[string]bool{"output-feeds": true, "": false} {
		cmd := exec.Command(self, "-test.run=^FuzzRejection$/no-seed")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "FAULT="+fault)
		if output, err := cmd.CombinedOutput(); (err != nil) != wantRed || bytes.Contains(output, []byte("earlier:")) != wantRed {
			t.Errorf("%q: got %v\n%s", fault, err, output)
		}
	}
}

func FuzzWithKnownFailures(f *testing.F) {
	fuzz.RunConfig(f, open, props.Config{Run: []string{"reject"}, KnownFile: os.Getenv("KNOWN")})
}

func TestASavedCaseFailsUnlessItIsKnown(t *testing.T) {
	c, _ := failing(t, "output-feeds", "-test.run=^FuzzValues$")
	dir := t.TempDir()
	saved, known := filepath.Join(dir, "testdata", "ffcheck", "FuzzWithKnownFailures"), filepath.Join(dir, "known.json")
	text, _ := json.Marshal(c)
	if err := errors.Join(os.MkdirAll(saved, 0o777), os.WriteFile(filepath.Join(saved, "earlier.json"), text, 0o666)); err != nil {
		t.Fatal(err)
	}
	fixed := result.Known{Case: spec.Case{Network: spec.Layers{spec.Neuron{Weights: []float64{1}, Activation: spec.Named(spec.Identity)}.Layer()}, Inputs: [][]float64{{1}}}}
	self, _ := os.Executable()
	for name, entries := range map[string][]result.Known{"none": nil, "another": {fixed}, "its own": {{Case: c}}} {
		gotest.WriteKnown(t, known, entries)
		cmd := exec.Command(self, "-test.run=^FuzzWithKnownFailures$/no-seed")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "FAULT=output-feeds", "KNOWN="+known)
		output, err := cmd.CombinedOutput()
		if wantRed := name != "its own"; (err != nil) != wantRed || bytes.Contains(output, []byte("earlier:")) != wantRed {
			t.Errorf("%s: got %v\n%s", name, err, output)
		}
	}
}

func TestADamagedCaseFileFailsAndOtherFilesDoNot(t *testing.T) {
	self, _ := os.Executable()
	for text, wantRed := range map[string]bool{
		`{"format": "ffcheck-case/1", "network": {`:                                       true,
		`{"format": "ffcheck-known/1", "failures": [{"case": {"format": "ffcheck-case/1"`: false,
		`// settings`: false,
	} {
		dir := t.TempDir()
		saved := filepath.Join(dir, "testdata", "ffcheck", "FuzzRejection")
		if err := errors.Join(os.MkdirAll(saved, 0o777), os.WriteFile(filepath.Join(saved, "earlier.json"), []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(self, "-test.run=^FuzzRejection$/no-seed")
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); (err != nil) != wantRed || bytes.Contains(output, []byte("earlier.json")) != wantRed {
			t.Errorf("%s: got %v\n%s", text, err, output)
		}
	}
}
