package fuzz_test

import (
	"cmp"
	"os"
	"strconv"
	"testing"
	"time"

	"example.com/ffcheck/fuzz"
	"example.com/ffcheck/internal/testbed/hidden"
	"example.com/ffcheck/props"
)

var chosen = hidden.Faults[cmp.Or(os.Getenv("HIDDEN"), "six-mixed")]

func FuzzHidden(f *testing.F) { fuzz.Run(f, chosen.Open, chosen.Property) }

func TestHidden(t *testing.T) {
	cases, err := strconv.Atoi(cmp.Or(os.Getenv("CASES"), "100"))
	if err != nil {
		t.Fatal(err)
	}
	c := props.Config{Run: []string{chosen.Property}, Cases: cases, FailFast: true, ShrinkTime: time.Nanosecond}
	if r, err := c.Check(t.Context(), chosen.Open); err != nil {
		t.Fatal(err)
	} else if len(r.Findings) > 0 {
		t.Errorf("case %d fails: %v", r.Properties[0].FirstFailure, r.Findings)
	}
}
