// Package pattern selects properties and workloads by name.
package pattern

import (
	"path"
	"strings"
)

// Matches reports whether name is what the pattern names, or lies under it. A * matches within one segment.
func Matches(pattern, name string) bool {
	pattern = strings.Trim(strings.TrimSpace(pattern), "/")
	segments := strings.Split(name, "/")
	matched, _ := path.Match(pattern, strings.Join(segments[:min(strings.Count(pattern, "/")+1, len(segments))], "/"))
	return matched
}
