//go:build !darwin && !windows

package bench

import (
	"os"
	"strings"
)

func processorName() string {
	text, _ := os.ReadFile("/proc/cpuinfo") // without it, the name is unknown
	for line := range strings.Lines(string(text)) {
		if key, name, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(name)
		}
	}
	return ""
}
