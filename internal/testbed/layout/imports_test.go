package layout

import (
	"bytes"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/ffcheck/internal/engine/feature"
)

// The libraries for charts and terminals belong to the command: a user's test must not have to build them.
func TestImportsStayLight(t *testing.T) {
	heavy := regexp.MustCompile(`gonum\.org/v1/plot|spf13/\w+|progressbar|golang\.org/x/(term|image)`)
	for pkg, want := range map[string]bool{"spec": false, "gen": false, "props": false, "fuzz": false, "bench": false, "cmd/ffcheck": true} {
		deps, err := exec.Command("go", "list", "-deps", "example.com/ffcheck/"+pkg).CombinedOutput()
		if err != nil {
			t.Fatalf("go list: %v\n%s", err, deps)
		}
		if found := heavy.Find(deps); (found != nil) != want {
			t.Errorf("%s: found the import %q; want one to be found: %v", pkg, found, want)
		}
	}
}

// levels lists the packages from the bottom up. One may import those of its own level and below. A * matches a folder.
var levels = [][]string{
	{"internal/activation", "internal/arithmetic", "internal/placement", "internal/files/limit", "internal/files/jsonfile", "internal/files/csvfile",
		"internal/files/npyfile", "internal/files/inputs", "internal/files/disk",
		"internal/text/escape", "internal/system/child", "internal/starter", "internal/starter/*"},
	{"spec"},
	{"reference", "reference/interval"},
	{"internal/text/describe", "internal/text/draw", "reports/result", "internal/files/results"},
	{"internal/engine/*"},
	{"internal/system/gotest"},
	{"gen", "props", "fuzz", "bench", "reports", "adapters/*"},
	{"internal/files/model", "internal/files/outdir", "internal/files/evaluators", "internal/system/shipped"},
	{"cmd/ffcheck"},
	{"internal/testbed/*", "internal/testbed/cmd/*"},
}

// imports returns what each of the project's packages imports from the project, tests aside.
func imports(t *testing.T) map[string][]string {
	const module = "example.com/ffcheck/"
	list, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(string(list)) {
		paths := slices.DeleteFunc(strings.Fields(line), func(path string) bool { return !strings.HasPrefix(path, module) })
		paths = strings.Fields(strings.ReplaceAll(strings.Join(paths, " "), module, ""))
		all[paths[0]] = paths[1:]
	}
	return all
}

func TestImportsRunDown(t *testing.T) {
	level := func(pkg string) int {
		return slices.IndexFunc(levels, func(patterns []string) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool { matched, _ := path.Match(pattern, pkg); return matched })
		})
	}
	for pkg, imported := range imports(t) {
		if level(pkg) < 0 {
			t.Errorf("%s has no level", pkg)
		}
		for _, other := range imported {
			if level(other) > level(pkg) {
				t.Errorf("%s imports %s, which lies above it", pkg, other)
			}
			if other == "reference/interval" && strings.HasPrefix(pkg, "internal/engine/") && pkg != "internal/engine/judge" {
				t.Errorf("%s must reach the intervals through package judge", pkg)
			}
		}
	}
}

func TestInternalHasAtMostTenFolders(t *testing.T) {
	if folders, err := os.ReadDir("../.."); err != nil || len(folders) > 10 {
		t.Errorf("got %d, %v", len(folders), err)
	}
}

func TestTriageNamesNoFeature(t *testing.T) {
	files, _ := filepath.Glob("../../engine/triage/*.go")
	if len(files) == 0 {
		t.Fatal("triage has moved")
	}
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
		source, _ := os.ReadFile(file)
		for _, need := range feature.All() {
			if bytes.Contains(source, []byte(strconv.Quote(need.Feature))) {
				t.Errorf("%s names the feature %s", file, need.Feature)
			}
		}
	}
}
