package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// runOnFiles runs a command in a folder that holds the files.
func runOnFiles(t *testing.T, cmd *cobra.Command, files map[string][]byte, args ...string) (stdout []byte, err error) {
	t.Helper()
	dir := t.TempDir()
	for i, name := range args {
		if data, ok := files[name]; ok {
			args[i] = filepath.Join(dir, name)
			if err := os.WriteFile(args[i], data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	var out bytes.Buffer
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	err = cmd.ExecuteContext(t.Context())
	return out.Bytes(), err
}

func TestVectorsHoldOnTheCommandLine(t *testing.T) {
	var vectors struct {
		Valid, Invalid []struct {
			Name, Reason    string
			Network, Inputs json.RawMessage
			Outputs         [][]float64
		}
	}
	text, err := os.ReadFile("../../spec/testdata/definition.json")
	if err = errors.Join(err, json.Unmarshal(text, &vectors)); err != nil || len(vectors.Valid) == 0 || len(vectors.Invalid) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, v := range vectors.Valid {
		var got struct{ Outputs, Lower, Upper [][]float64 }
		printed, err := runOnFiles(t, evalCommand(), map[string][]byte{"net": v.Network, "rows": v.Inputs}, "net", "--inputs", "rows", "--json")
		if err = errors.Join(err, json.Unmarshal(printed, &got)); err != nil {
			t.Fatalf("%s: %v", v.Name, err)
		}
		for row, outputs := range v.Outputs {
			for i, want := range outputs {
				value, lower, upper := got.Outputs[row][i], got.Lower[row][i], got.Upper[row][i]
				if min(want, value) < lower || max(want, value) > upper || upper-lower >= 1e-9*max(1, math.Abs(want)) {
					t.Errorf("%s: %v, from %v to %v; want %v", v.Name, value, lower, upper, want)
				}
			}
		}
	}
	for _, v := range vectors.Invalid {
		printed, err := runOnFiles(t, validateCommand(), map[string][]byte{"net": v.Network}, "net")
		if err != exitStatus(1) || !strings.Contains(string(printed), "\n"+v.Reason+": ") {
			t.Errorf("%s: %v, %s; want %s", v.Name, err, printed, v.Reason)
		}
	}
}
