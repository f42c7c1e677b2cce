package main

import (
	"os"
	"slices"
	"strings"
)

// A processor decides which of a library's kernels run.
type processor struct {
	name  string
	flags []string
}

func thisProcessor() processor {
	text, _ := os.ReadFile("/proc/cpuinfo") // without it, no variant is said to run natively
	return parseProcessor(string(text))
}

func parseProcessor(cpuinfo string) processor {
	p := processor{name: "an unknown processor"}
	for line := range strings.Lines(cpuinfo) {
		switch key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) {
		case "model name":
			p.name = strings.TrimSpace(value)
		case "flags", "Features":
			p.flags = strings.Fields(value)
		}
	}
	return p
}

// lacks reports whether some flags are named, and the processor has none of them.
func (p processor) lacks(flags []string) bool {
	return len(flags) > 0 && !slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(p.flags, flag) })
}
