package trial_test

import (
	"strings"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/testbed/cases"
	"example.com/ffcheck/spec"
)

func TestFitRefusesAnUnknownSpelling(t *testing.T) {
	c := spec.Case{Network: spec.Layers{edit.PassThrough(1, spec.Named(spec.ReLU))}, Inputs: [][]float64{{1}}, Encoding: spec.Encoding{More: "trans-c"}}
	if _, _, err := cases.Rules(cases.Unlimited).Fit(c); err == nil || !strings.Contains(err.Error(), `unknown spelling "trans-c"`) {
		t.Errorf("got %v", err)
	}
}
