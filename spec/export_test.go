package spec

import "testing"

// LowerLimits makes the limits small enough to reach, for the length of a test.
func LowerLimits(t *testing.T) {
	bytes, vertices, edges, entries, steps := maxFileBytes, maxVertices, maxEdges, maxEntries, maxSteps
	t.Cleanup(func() {
		maxFileBytes, maxVertices, maxEdges, maxEntries, maxSteps = bytes, vertices, edges, entries, steps
	})
	maxFileBytes, maxVertices, maxEdges, maxEntries, maxSteps = 1<<20, 10, 20, 50, 5
}
