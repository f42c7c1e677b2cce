package spec_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/spec"
)

// exercise calls everything that takes a network, which may be invalid.
func exercise(t *testing.T, n spec.Network) {
	roundTrip(t, caseOf(n.Clone()))
	if err := n.SetTheta(n.Theta()); err != nil {
		t.Fatal(err)
	}
	limited := spec.Info{Forms: []spec.Form{spec.FormONNX}, Limits: spec.Limits{Width: 9, Depth: 9, Parameters: 9}}
	if limited.Admits(spec.FormONNX, n) == nil && n.Depth() > 9 {
		t.Fatalf("depth %d was admitted", n.Depth())
	}
	invalid, g := n.Validate(), n.Graph()
	if err := g.Validate(); invalid == nil && err != nil {
		t.Fatalf("a valid network became an invalid graph: %v", err)
	}
	ls, err := g.Layers()
	if layered, _ := g.IsMLP(); err == nil && (ls.Validate() != nil || ls.IsMLP() != layered) {
		t.Fatalf("a graph became the layers %v", ls)
	}
}

func FuzzReadNetwork(f *testing.F) {
	for _, v := range vectors(f) {
		var compact bytes.Buffer
		if json.Compact(&compact, v.Network) == nil && compact.Len() < 600 {
			f.Add(compact.String())
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := readNetwork(text); err == nil {
			exercise(t, n)
		}
	})
}

func FuzzReadCase(f *testing.F) {
	f.Add(contents(f, "stored/case.json"))
	f.Add(`{"format":"ffcheck-case/1","property":"","inputs":[[1,2]],"network":` + contents(f, "stored/graph.json") + `}`)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := spec.ReadCase(strings.NewReader(text)); err == nil {
			roundTrip(t, c.Clone())
			exercise(t, c.Network)
		}
	})
}

func FuzzReadInputs(f *testing.F) {
	for _, text := range savedInputs {
		f.Add(text)
	}
	for text := range refusedInputs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := spec.ReadInputs(strings.NewReader(text))
		if err != nil {
			return
		}
		var clean strings.Builder
		for _, row := range rows {
			for _, x := range row {
				if len(row) != len(rows[0]) || math.IsNaN(x) || math.IsInf(x, 0) {
					t.Fatalf("got %v", rows)
				}
				fmt.Fprintf(&clean, "%+g,", x)
			}
			clean.WriteString("\n")
		}
		again, err := spec.ReadInputs(strings.NewReader(clean.String()))
		if diff := cmp.Diff(rows, again, bitForBit); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}
