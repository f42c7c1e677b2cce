// Package naming keeps the names of findings and evaluators apart.
package naming

import (
	"fmt"
	"slices"

	"example.com/ffcheck/reports/result"
)

// Free returns name, or else the first of name-2, name-3, ... that is free.
func Free(name string, free func(string) bool) string {
	candidate := name
	for i := 2; !free(candidate); i++ {
		candidate = fmt.Sprint(name, "-", i)
	}
	return candidate
}

// RenameFindings updates what refers to findings by name.
func RenameFindings(r *result.Results, renamed map[string]string) {
	for i := range r.Properties {
		var names []string
		for _, name := range r.Properties[i].Findings {
			if to, ok := renamed[name]; ok {
				name = to
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		r.Properties[i].Findings = names
	}
}
