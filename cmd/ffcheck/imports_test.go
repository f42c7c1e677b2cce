package main

import (
	"os/exec"
	"regexp"
	"testing"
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
