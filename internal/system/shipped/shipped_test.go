package shipped

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/adapters/python"
	"example.com/ffcheck/internal/testbed/thirdparty"
)

func TestFind(t *testing.T) {
	for name, want := range map[string]string{
		"onnxruntime": "float32", "onnxruntime:float32": "float32", "onnxruntime:float64": "float64", "neat-python": "float64",
		"onnxruntime:": "", "ncnn:float64": "", "onnx": "", "": "",
	} {
		if e, ok := Find(name); ok != (want != "") || ok && e.variant != want {
			t.Errorf("%q: got %v, %v; want %q", name, e, ok, want)
		}
	}
}

func TestTheTableAgreesWithTheHarnessesTheScoreboardAndTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/python.md")
	if err != nil {
		t.Fatal(err)
	}
	files := []string{"ffcheck/engines/__init__.py", "ffcheck/engines/_optimiser.py"}
	for _, l := range libraries {
		files = append(files, "ffcheck/engines/"+strings.ReplaceAll(l.name, "-", "_")+".py")
		pinned, err := thirdparty.Find("../../..", l.name)
		if err != nil {
			t.Fatal(err)
		}
		var variants []string
		for _, v := range pinned {
			variants = append(variants, v.Args...)
		}
		if slices.Sort(variants); !slices.Equal(slices.Compact(variants), slices.Sorted(slices.Values(l.variants))) {
			t.Errorf("%s has the variants %v, but the scoreboard checks %v", l.name, l.variants, variants)
		}
		if !strings.Contains(string(manual), "\n| `"+l.name+"` |") {
			t.Errorf("the manual lacks %s", l.name)
		}
	}
	embedded, _ := fs.Glob(python.Source(), "ffcheck/engines/*")
	if diff := cmp.Diff(files, embedded); diff != "" {
		t.Error(diff)
	}
}

func TestOpenLeavesNoFile(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("FFCHECK_PYTHON", self)
	t.Setenv(asPython, "1")
	e, _ := Find("ncnn")
	if _, err := e.Open(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "read "+dir) {
		t.Errorf("want the interpreter's last words, got %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

const asPython = "SHIPPED_AS_PYTHON"

func TestMain(m *testing.M) {
	if os.Getenv(asPython) == "" {
		m.Run()
	} else if _, err := os.Stat(os.Args[1]); err == nil {
		os.Stderr.WriteString("read " + os.Args[1] + "\n")
	}
}
