package props_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestCheckReadsTheKnownFile(t *testing.T) {
	open, c := offAt([2]float64{3.1, 3.2}), props.Config{Run: []string{"value/activation"}}
	var text bytes.Buffer
	if err := result.WriteKnown(&text, check(t, c, open).Updated(nil)); err != nil {
		t.Fatal(err)
	}
	c.KnownFile = filepath.Join(t.TempDir(), "known.json")
	if _, err := c.Check(t.Context(), open); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if err := os.WriteFile(c.KnownFile, text.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	if r := check(t, c, open); r.ExitStatus() != 0 || !only(t, r).Known {
		t.Errorf("exit status %d, with %v", r.ExitStatus(), r.Findings)
	}
}

func TestAFlakyKnownFailureDoesNotHideAnEvaluatorThatNeverWorks(t *testing.T) {
	open := spec.LayersFunc(spec.Info{}, func(spec.Layers, []float64) ([]float64, error) { return nil, spec.ErrFailed })
	c := props.Config{Run: []string{"value/layers"}, Cases: 5}
	c.Known = check(t, c, open).Updated(nil)
	c.Known[0].Flaky, c.Known[0].Case.Inputs = true, [][]float64{{7}}
	if r := check(t, c, open); r.ExitStatus() != 1 {
		t.Errorf("exit status %d, with %v", r.ExitStatus(), r.Findings)
	}
}
