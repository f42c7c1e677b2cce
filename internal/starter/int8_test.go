package starter_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/adapters/process"
	"example.com/ffcheck/internal/starter"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
)

// checkInt8 checks the C starter's int8 example, after an edit.
func checkInt8(t *testing.T, edit *strings.Replacer) *result.Results {
	h, err := starter.Write("c", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := exec.LookPath(h.Build[0]); err != nil {
		t.Skip(err)
	}
	source, _ := os.ReadFile(h.Files[1])
	if err := os.WriteFile(h.Files[1], []byte(edit.Replace(string(source))), 0o666); err != nil {
		t.Fatal(err)
	}
	flags := slices.Concat(h.Build[1:], []string{"-DQUANTIZED", "-std=c99", "-Wall", "-Wextra", "-Werror"})
	if out, err := exec.Command(h.Build[0], flags...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	results, err := props.Config{Cases: 30, Strict: true}.Check(t.Context(), process.Command{Args: h.Run}.Open)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestTheInt8ExampleInC(t *testing.T) {
	floors := []string{"(scaled + (INT64_C(1) << (n->shift - 1)))", "scaled"}
	for name, c := range map[string]struct {
		edits []string
		fails bool
	}{
		"as written":         {},
		"floors":             {floors, true},
		"floors and says so": {edits: append(floors, `\"per_channel\"`, `\"rounding\":\"down\",\"per_channel\"`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := checkInt8(t, strings.NewReplacer(c.edits...))
			passed := slices.ContainsFunc(r.Properties, func(p result.Property) bool { return p.Name == "value/layers" && p.Status == result.Pass })
			if failed := len(r.Findings) > 0; failed != c.fails || !failed && !passed {
				t.Errorf("findings: %v\nproperties: %v", r.Findings, r.Properties)
			}
		})
	}
}
