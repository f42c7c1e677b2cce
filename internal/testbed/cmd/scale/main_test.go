package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestMeasurePrintsARow(t *testing.T) {
	file := filepath.Join(t.TempDir(), "network.json")
	for _, graph := range []bool{false, true} {
		if err := write(file, 3, 2, graph); err != nil {
			t.Fatal(err)
		}
		var row strings.Builder
		if err := measure(&row, file); err != nil || !regexp.MustCompile(`^\| 0 MB (\| [\d.]+ s ){4}\| \d+ MB \|\n$`).MatchString(row.String()) {
			t.Errorf("got %q, %v", &row, err)
		}
	}
}
