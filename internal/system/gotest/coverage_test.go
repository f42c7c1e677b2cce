package gotest

import (
	"slices"
	"testing"
)

func TestCoverageIsReadShownAndReset(t *testing.T) {
	c := &Coverage{make([]byte, 300), make([]byte, 300)}
	c.counters[7], c.counters[299] = 9, 2
	taken := c.Taken()
	c.counters[100] = 1
	if c.Show(taken); !slices.Equal(c.Taken(), []int{7, 299}) || c.counters[7] != 1 {
		t.Errorf("got %v", c.counters)
	}
	if ResetCoverage(c.In(t.Context())); c.Taken() != nil {
		t.Errorf("after a reset, got %v", c.Taken())
	}
}

func TestAnOrdinaryBinaryHasNoCoverage(t *testing.T) {
	if c := FuzzerCoverage(); c != nil {
		t.Errorf("got %d counters", len(c.counters))
	}
}
