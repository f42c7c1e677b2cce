package props_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/internal/system/gotest"
	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// broken are evaluators for TestAsAUserWould, by the value of BROKEN.
var broken = map[string]func(*spec.Graph, []float64) ([]float64, error){
	"recursion": func(g *spec.Graph, x []float64) ([]float64, error) {
		if invalid, ok := errors.AsType[*spec.InvalidError](g.Validate()); ok && invalid.Has(spec.Cycle) {
			debug.SetMaxStack(1 << 20) // only to be quick
			recurse(0)
		}
		return reference.Graph(g, x)
	},
	"loop": func(g *spec.Graph, x []float64) ([]float64, error) {
		for slices.ContainsFunc(g.Edges, func(e spec.Edge) bool { return e.From == e.To }) {
		}
		return reference.Graph(g, x)
	},
	"value": func(g *spec.Graph, x []float64) ([]float64, error) {
		println("a banner")
		os.Stdout.WriteString("half a line")
		y, err := reference.Graph(g, x)
		slices.Reverse(y)
		return y, err
	},
	"worse": func(g *spec.Graph, x []float64) ([]float64, error) {
		if len(g.Outputs) > 1 {
			panic("several outputs")
		}
		return reference.Graph(g, x)
	},
	"mended": reference.Graph,
}

func recurse(depth int) int {
	var frame [4096]byte
	if frame[depth%len(frame)]++; depth < 0 {
		return 0
	}
	return recurse(depth+1) + int(frame[1])
}

// TestAsAUserWould passes, unless the tests below run it with a broken evaluator.
func TestAsAUserWould(t *testing.T) {
	eval, isBroken := broken[os.Getenv("BROKEN")]
	if loop := os.Getenv("LOOP"); loop != "" {
		for name, eval := range map[string]func(*spec.Graph, []float64) ([]float64, error){"right": reference.Graph, "wrong": broken["value"]} {
			info := map[string]spec.Info{"named": {Name: name}, "unnamed": {}}[loop]
			props.Config{Cases: 8, Run: []string{"value/graph"}, CaseDir: os.Getenv("CASES")}.Test(t, spec.GraphFunc(info, eval))
		}
		return
	} else if os.Getenv("SIBLING") != "" {
		eval = reference.Graph
		t.Run("optimise", func(*testing.T) {
			eval = func(g *spec.Graph, x []float64) ([]float64, error) {
				if len(g.Edges) == 0 || g.Edges[0].Weight != 1 || len(g.Vertices) != 3 || g.Vertices[1].Activation.Name != spec.Gaussian {
					return reference.Graph(g, x)
				}
				return make([]float64, len(g.Outputs)), nil // in none of the first eighth of the cases
			}
		})
		t.Run("check", func(t *testing.T) {
			props.Config{Cases: 80, Run: []string{"value/graph"}}.Test(t, spec.GraphFunc(spec.Info{}, eval))
		})
		return
	} else if os.Getenv("GUARD") != "" {
		props.Config{Cases: 80, Run: []string{"value/graph"}, CaseDir: os.Getenv("CASES"), ShrinkTime: time.Nanosecond}.Test(t, spec.GraphFunc(spec.Info{}, func(g *spec.Graph, x []float64) ([]float64, error) {
			if len(g.Outputs) > 8 && os.Getenv("FFCHECK_SERVE") != "" {
				t.Error("a guard was overwritten")
			}
			return reference.Graph(g, x)
		}))
		return
	} else if os.Getenv("GLOBAL") != "" {
		left := 0.0 // no evaluator's own
		c := props.Config{Run: []string{"value/layers"}, CaseDir: os.Getenv("CASES"), KnownFile: os.Getenv("KNOWN")}
		c.Test(t, spec.LayersFunc(spec.Info{Activations: []string{spec.Identity, spec.ReLU}, Limits: spec.Limits{Width: 16, Depth: 4}}, func(ls spec.Layers, x []float64) ([]float64, error) {
			y, err := reference.Layers(ls, x)
			if len(y) > 4 {
				y[4], left = y[4]+left, y[4]
			}
			return y, err
		}))
		return
	} else if !isBroken {
		props.Config{Cases: 3}.Test(t, gonum.Open)
		props.Config{Cases: 3, Run: []string{"order"}}.Test(t, gonum.Open32)
		return
	}
	c := props.Config{
		Cases: 20, Run: []string{"value/graph", "order/edges", "reject/cycle", "reject/input", "reject/malformed/no-outputs"},
		CaseDir: os.Getenv("CASES"), KnownFile: os.Getenv("KNOWN"),
	}
	if os.Getenv("BROKEN") == "loop" {
		c.Timeout = time.Second
	}
	c.Test(t, spec.GraphFunc(spec.Info{}, eval))
}

func runAsUser(t *testing.T, pattern string, env ...string) (output string, passed bool) {
	t.Helper()
	if err := gotest.CanIsolate(); err != nil {
		t.Skip("the test binary cannot run itself:", err)
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^TestAsAUserWould$"+pattern)
	cmd.Env = append(os.Environ(), env...)
	text, err := cmd.CombinedOutput()
	return string(text), err == nil
}

func wantAll(t *testing.T, output string, wants ...string) {
	t.Helper()
	if missing := slices.DeleteFunc(wants, func(want string) bool { return strings.Contains(output, want) }); len(missing) > 0 {
		t.Errorf("no %q in:\n%s", missing, output)
	}
}

func TestAStackOverflowOrAnEndlessLoopIsAFinding(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]string{"recursion": "stack", "loop": "no answer within"} {
		dir := t.TempDir()
		output, passed := runAsUser(t, "/reject", "BROKEN="+kind, "CASES="+dir)
		wantAll(t, output, "--- FAIL: TestAsAUserWould/reject/cycle", "--- PASS: TestAsAUserWould/reject/input", want, "7.7")
		if files, _ := filepath.Glob(filepath.Join(dir, "*.json")); passed || len(files) != 1 || strings.Contains(output, "value/graph") {
			t.Errorf("%s: passed %v, with case files %v\n%s", kind, passed, files, output)
		}
	}
}

func TestALoopOverAMapChecksEachEvaluatorOnce(t *testing.T) {
	t.Parallel()
	for range 10 {
		for _, loop := range []string{"named", "unnamed"} {
			output, passed := runAsUser(t, "", "LOOP="+loop, "CASES="+t.TempDir())
			if passed || strings.Count(output, "--- FAIL: TestAsAUserWould/value") != 1 || strings.Count(output, "--- PASS: TestAsAUserWould/value") != 1 {
				t.Fatalf("%s: want one failure and one pass:\n%s", loop, output)
			}
		}
	}
}

func TestAnEvaluatorThatDiffersFromItsCopyFails(t *testing.T) {
	output, passed := runAsUser(t, "", "SIBLING=1")
	if wantAll(t, output, "but not in the test's own process"); passed {
		t.Error("it passed")
	}
}

func TestAKnownBugOfStateOutsideTheEvaluatorStaysGreen(t *testing.T) {
	t.Parallel()
	env := []string{"GLOBAL=1", "CASES=" + t.TempDir(), "KNOWN=" + filepath.Join(t.TempDir(), "known.json")}
	if output, passed := runAsUser(t, "", append(env, "FFCHECK_UPDATE=1")...); passed {
		t.Fatalf("nothing was recorded:\n%s", output)
	}
	if output, passed := runAsUser(t, "", env...); !passed {
		t.Error(output)
	}
}

func TestAnEvaluatorThatFailsTheTestInItsCopyFails(t *testing.T) {
	t.Parallel()
	output, passed := runAsUser(t, "", "GUARD=1", "CASES="+t.TempDir())
	if wantAll(t, output, "the evaluator failed the test"); passed {
		t.Error("it passed")
	}
}

func TestFromAFindingToAKnownFailure(t *testing.T) {
	dir := t.TempDir()
	known := "KNOWN=" + filepath.Join(dir, "known.json")
	output, passed := runAsUser(t, "", "BROKEN=value", "CASES="+dir, known, "FFCHECK_UPDATE=1")
	wantAll(t, output, "2 or more outputs", "FFCHECK_REPLAY=", "cases set aside", "a banner", "--- PASS: TestAsAUserWould/reject/cycle")
	replay := "FFCHECK_REPLAY=" + filepath.Join(dir, "outputs-wrong-value.json")
	for _, step := range []struct {
		env    []string
		passes bool
		says   string
	}{
		{[]string{"BROKEN=value", replay}, false, "Clause"},
		{[]string{"BROKEN=mended", replay}, true, "PASS"},
		{[]string{"BROKEN=value", known}, true, "known failure: outputs-wrong-value"},
		{[]string{"BROKEN=mended", known}, false, "now passes"},
	} {
		output, passes := runAsUser(t, "", step.env...)
		if wantAll(t, output, step.says); passes != step.passes || passed {
			t.Errorf("%v: passed %v\n%s", step.env, passes, output)
		}
	}
	if output, passes := runAsUser(t, "/reject/malformed", "BROKEN=worse", "CASES="+dir, known); passes {
		t.Errorf("a known failure got worse, outside the selected subtests:\n%s", output)
	}
}

func TestTimeThatTheSubtestsLeaveGoesToFurtherCases(t *testing.T) {
	loads := 0
	open := hooked{info: &layersOnly, load: func(spec.Model) error { loads++; return nil }}.open
	c := props.Config{Run: []string{"order/neurons"}, InProcess: true}
	t.Run("default", func(t *testing.T) { c.Test(t, open) })
	byDefault := loads
	loads, c.Cases, c.Duration = 0, 600, time.Hour
	if t.Run("longer", func(t *testing.T) { c.Test(t, open) }); loads < 3*byDefault {
		t.Errorf("got %d loads, and %d by default", loads, byDefault)
	}
}

func ExampleRun() {
	evaluate := reference.Graph // yours: func(*spec.Graph, []float64) ([]float64, error)

	_ = func(t *testing.T) { // func TestConformance(t *testing.T)
		props.Run(t, spec.GraphFunc(spec.Info{Name: "mine"}, evaluate))
	}
}

func TestEveryKindOfEvaluatorPassesInACopy(t *testing.T) {
	for _, family := range [][]*correct.Evaluator{correct.Short(), correct.Quantized(), correct.Differentiating()} {
		for _, e := range []*correct.Evaluator{family[0], family[len(family)-1]} {
			t.Run(e.Name, func(t *testing.T) {
				props.Config{Cases: 8, Run: []string{"value/layers", "state/repeat", "reject/input"}}.Test(t, e.Open)
			})
		}
	}
}
