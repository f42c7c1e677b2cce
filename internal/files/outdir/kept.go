package outdir

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// keptFile lists the case files that a run spared, each after its checksum. That run's results do not name them.
const keptFile = ".ffcheck-kept"

// spareKept takes the files that must stay off the stale list, and notes them for the next run.
func (f Folder) spareKept(c *change, stale map[string]bool) {
	var list []byte
	for _, path := range slices.Sorted(maps.Keys(stale)) {
		caseFile := strings.TrimSuffix(path, filepath.Ext(path)) + ".json"
		if f.keeps(path) || f.keeps(caseFile) {
			delete(stale, path)
			list = fmt.Appendln(list, checksum(path), filepath.Base(path))
		}
	}
	if path := filepath.Join(f.failures(), keptFile); list != nil {
		c.write[path] = list
	} else {
		c.remove = append(c.remove, path)
	}
}

// sparedCases returns the files that the run before spared, unless they were changed since.
func (f Folder) sparedCases() map[string]bool {
	spared := map[string]bool{}
	list, _ := os.ReadFile(filepath.Join(f.failures(), keptFile)) // there seldom is one
	for line := range strings.Lines(string(list)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if path := filepath.Join(f.failures(), filepath.Base(name)); sum != "" && sum == checksum(path) {
			spared[path] = true
		}
	}
	return spared
}

// checksum is empty if the file cannot be read.
func checksum(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}
