package layout

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// firstOnNode24 has the first major version of each action that runs on Node 24.
var firstOnNode24 = map[string]int{
	"cache/restore": 5, "cache/save": 5, "checkout": 5, "download-artifact": 7, "setup-go": 6, "setup-node": 5, "setup-python": 6, "upload-artifact": 6,
}

func TestWorkflowsUseActionsThatRunOnNode24(t *testing.T) {
	own, _ := filepath.Glob("../../../.github/workflows/*.yml")
	samples, _ := filepath.Glob("../../../docs/*.yml")
	if len(own) == 0 || len(samples) == 0 {
		t.Fatal("there are no workflows")
	}
	for _, path := range append(own, samples...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, use := range regexp.MustCompile(`uses: actions/(\S+)@v(\d+)`).FindAllStringSubmatch(string(text), -1) {
			if version, _ := strconv.Atoi(use[2]); firstOnNode24[use[1]] == 0 || version < firstOnNode24[use[1]] {
				t.Errorf("%s %s", path, use[0])
			}
		}
	}
}
