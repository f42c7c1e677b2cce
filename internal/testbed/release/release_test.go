package release

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const first = "testdata/da74f5d"

var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "ffcheck-release-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "ffcheck")
	if out, err := exec.Command("go", "build", "-o", program, "example.com/ffcheck/cmd/ffcheck").CombinedOutput(); err != nil {
		log.Fatalf("go build: %v\n%s", err, out)
	}
	m.Run()
}

// ffcheck runs the command in the release's folder, and checks its exit status.
func ffcheck(t *testing.T, status int, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil && strings.Contains(strings.Join(args, " "), ".py") {
		t.Skip("python3 is not installed")
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = first, append(os.Environ(), "TMPDIR="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != status {
		t.Fatalf("ffcheck %s: %v, want status %d\n%s", strings.Join(args, " "), err, status, out)
	}
	return string(out)
}

func stored(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(first, name))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestGoAPIIsCompatible(t *testing.T) {
	cmd := exec.Command("go", "tool", "apidiff", "-m", "-incompatible", first+"/api.zip", "example.com/ffcheck")
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GOARCH=") })
	var log bytes.Buffer
	cmd.Stderr = &log
	if changes, err := cmd.Output(); err != nil || len(changes) > 0 {
		t.Errorf("apidiff: %v\n%s%s", err, changes, &log)
	}
}

func TestFlagsRemain(t *testing.T) {
	for line := range strings.Lines(string(stored(t, "flags.txt"))) {
		words := strings.Fields(line)
		help := ffcheck(t, 0, words[0], "--help")
		for _, flag := range words[1:] {
			if !regexp.MustCompile(`(?m)^ +(-., )?` + flag + ` `).MatchString(help) {
				t.Errorf("%s has lost %s", words[0], flag)
			}
		}
	}
}

func TestPropertyAndFeatureNamesRemain(t *testing.T) {
	listing := ffcheck(t, 0, "list")
	for line := range strings.Lines(string(stored(t, "names.txt"))) {
		kind, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.HasPrefix(name, "not-") && !strings.Contains(listing, "\n  "+name+" ") {
			t.Errorf("list does not show the %s %s", kind, name)
		}
		if kind == "feature" { // reject/input applies whatever is left out, or else nothing is judged: either way the name was read
			out, _ := exec.Command(program, "check", "--without", name, "--run", "reject/input", "--cases", "1").CombinedOutput()
			if !bytes.Contains(out, []byte("--without "+name)) {
				t.Errorf("--without %s:\n%s", name, out)
			}
		}
	}
}

func TestActivationNamesAreTheFirstTwelve(t *testing.T) {
	want := strings.Fields("identity relu leaky_relu step sigmoid tanh softplus elu gelu silu sin gaussian")
	if diff := cmp.Diff(want, spec.ActivationNames()); diff != "" {
		t.Error(diff)
	}
	evaluator, err := spec.GraphFunc(spec.Info{}, nil)(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, evaluator.Info().Activations); diff != "" {
		t.Errorf("an empty declaration: %s", diff)
	}
}

// Each file is read and written again. Nothing may be lost on the way.
func TestFilesOpenWhole(t *testing.T) {
	formats := map[string]func(path string, text []byte, w io.Writer) error{
		"networks/*": func(_ string, text []byte, w io.Writer) error {
			n, err := spec.ReadNetwork(bytes.NewReader(text))
			return errors.Join(err, json.NewEncoder(w).Encode(n))
		},
		"cases/*": func(_ string, text []byte, w io.Writer) error {
			c, err := spec.ReadCase(bytes.NewReader(text))
			return errors.Join(err, json.NewEncoder(w).Encode(c))
		},
		"known.json": func(_ string, text []byte, w io.Writer) error {
			entries, err := result.ReadKnown(bytes.NewReader(text))
			return errors.Join(err, result.WriteKnown(w, entries))
		},
		"results/*": func(path string, _ []byte, w io.Writer) error {
			r, err := reports.ReadFile(path)
			if err != nil {
				return err
			}
			return reports.JSON(w, r)
		},
	}
	for pattern, rewrite := range formats {
		paths, _ := filepath.Glob(filepath.Join(first, pattern))
		if len(paths) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			var rewritten bytes.Buffer
			var before, after any
			if err := errors.Join(rewrite(path, text, &rewritten), json.Unmarshal(text, &before), json.Unmarshal(rewritten.Bytes(), &after)); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if diff := cmp.Diff(before, after); diff != "" {
				t.Errorf("%s (-stored +rewritten):\n%s", path, diff)
			}
		}
	}
}

func TestStoredResultsKeepTheirVerdicts(t *testing.T) {
	ffcheck(t, 1, "report", "results/check.json", "--out", t.TempDir())
	ffcheck(t, 1, "report", "results/comparison.json", "--out", t.TempDir())
	ffcheck(t, 0, "report", "results/shard-1.json", "results/shard-2.json", "--out", t.TempDir())
	ffcheck(t, 0, "report", "results/verify.json", "results/bench.json", "--out", t.TempDir())
}

func TestBenchTakesStoredFiles(t *testing.T) {
	out := ffcheck(t, 0, "bench", "--run", "xor/batch=1", "--rounds", "2", "--baseline", "results/bench.json", "--margin", "900")
	if strings.Contains(out, "not compared") {
		t.Errorf("the stored baseline was not used:\n%s", out)
	}
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	if out := ffcheck(t, 0, "bench", "--run", "xor/batch=1", "--rounds", "2", "--evaluators", "evaluators.json"); !strings.Contains(out, "gonum, float32") {
		t.Errorf("an evaluator is missing:\n%s", out)
	}
}

// faultyHarness returns the release's harness with the two bugs that known.json and cases/ record.
func faultyHarness(t *testing.T) string {
	text := strings.NewReplacer(
		`lambda x, _: sigmoid(x),`, `lambda x, _: sigmoid(x) if x < 3 else 1.0,`,
		"for row in rows:\n", "for row in rows[:32] + rows[:1] * (len(rows) - 32):\n",
	).Replace(string(stored(t, "harness.py")))
	path := filepath.Join(t.TempDir(), "faulty.py")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestStoredFailuresMeanTheSame(t *testing.T) {
	faulty := faultyHarness(t)
	for _, name := range []string{"cases/batch-wrong-value.json", "cases/sigmoid-wrong-value.json"} {
		ffcheck(t, 1, "replay", name, "--", "python3", faulty)
		ffcheck(t, 0, "replay", name, "--", "python3", "harness.py")
	}
	check := strings.Fields("check --run value/activation/sigmoid,value/layers,reject/cycle --cases 8 --known-failures known.json -- python3")
	ffcheck(t, 0, append(check, faulty)...)
	if out := ffcheck(t, 1, append(check, "harness.py")...); !strings.Contains(out, "2 stale known failures") {
		t.Errorf("want both entries to be stale:\n%s", out)
	}
}

// The release's harness passes, and is sent no op, form, field or activation that came later.
func TestReleasedHarnessPasses(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace")
	ffcheck(t, 0, "check", "--strict", "--cases", "30", "--trace", trace, "--", "python3", "harness.py")
	text, err := os.ReadFile(trace)
	if err != nil {
		t.Fatal(err)
	}
	released := map[string]string{
		"key":        "seq op protocol id form network format inputs outputs vertices edges layers bias activation alpha from to weight weights biases",
		"op":         "hello load eval close",
		"form":       "graph layers",
		"activation": strings.Join(spec.ActivationNames(), " ") + " unknown relu7 tan sigmoid_fast", // those four are for reject/malformed
	}
	field, requests := regexp.MustCompile(`"(\w+)":(?:"(\w*)")?`), 0
	for line := range strings.Lines(string(text)) {
		if strings.Fields(line)[1] != ">" { // a line starts with the process id and the direction
			continue
		}
		requests++
		for _, match := range field.FindAllStringSubmatch(line, -1) {
			key, value := match[1], match[2]
			if values, limited := released[key]; !slices.Contains(strings.Fields(released["key"]), key) || limited && !slices.Contains(strings.Fields(values), value) {
				t.Fatalf("the harness was sent %s in %.200s", match[0], line)
			}
		}
	}
	if requests < 1000 {
		t.Errorf("the trace has only %d requests", requests)
	}
}
