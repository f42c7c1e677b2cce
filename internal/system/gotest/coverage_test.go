package gotest

import "testing"

func FuzzCoverageCanBeReset(f *testing.F) {
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, _ []byte) {
		if ResetCoverage(t.Context()) || !ResetCoverage(WithCoverageReset(t.Context(), f)) {
			t.Error("want a reset with the context for it, and only then")
		}
	})
}
