package spec_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/ffcheck/internal/files/limit"
	"example.com/ffcheck/spec"
)

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "huge.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(1<<30 + 1); err != nil {
		t.Fatal(err)
	}
	_, err = spec.ReadNetwork(file)
	wantError(t, "a file", err, "larger than the limit of 1024 MiB")
	if offset, err := file.Seek(0, 1); offset != 0 {
		t.Errorf("%d bytes were read (%v)", offset, err)
	}
}

func TestAnEndlessStreamIsRefused(t *testing.T) {
	lowerLimits(t)
	_, err := spec.ReadInputs(rand.Reader)
	wantError(t, "a stream", err, "larger than the limit")
}

func TestDeepNestingIsRefused(t *testing.T) {
	_, err := readNetwork(`{"layers":` + strings.Repeat("[", 1_000_000))
	wantError(t, "arrays", err, "line 1, column 10010: nested deeper than the limit of 10000")
}

func TestCountsAreLimited(t *testing.T) {
	lowerLimits(t)
	steps := func(n int) spec.Case {
		c := caseOf(storedLayers())
		c.Steps = make([]spec.Call, n)
		return c
	}
	for _, test := range []struct {
		within, past spec.Case
		want         string
	}{
		{caseOf(sketch(strings.Repeat("h ", 10), "")), caseOf(sketch(strings.Repeat("h ", 11), "")), "vertices: 11 entries are more than the limit of 10"},
		{caseOf(sketch("", strings.Repeat("x>y ", 20))), caseOf(sketch("", strings.Repeat("x>y ", 21))), "edges: 21 entries are more than the limit of 20"},
		{caseOf(dense(relu, 20, 1)), caseOf(dense(relu, 21, 1)), "weights[0]: 21 entries are more than the limit of 20"},
		{caseOf(dense(relu, 1, 10)), caseOf(dense(relu, 1, 11)), "weights: 11 entries are more than the limit of 10"},
		{caseOf(dense(relu, 6, 6)), caseOf(dense(relu, 7, 7)), "all arrays together than the limit of 50"},
		{steps(5), steps(6), "steps: 6 entries are more than the limit of 5"},
	} {
		roundTrip(t, test.within)
		text, _ := json.Marshal(test.past)
		_, err := spec.ReadCase(bytes.NewReader(text))
		wantError(t, "past a limit", err, test.want)
	}
}

func TestTablesAreLimited(t *testing.T) {
	lowerLimits(t)
	for text, want := range map[string]string{
		strings.Repeat("1\n", 10):           "",
		strings.Repeat("1\n", 11):           "line 11: more than the limit of 10 rows",
		strings.Repeat("1,2,3,4,5,6\n", 9):  "line 9: more than the limit of 10 rows or 50 numbers",
		strings.Repeat("1,", 10) + "1":      "line 1: more cells than the limit of 10",
		strings.Repeat("a\n", 1001) + "1\n": "lines 1 to 1001: there is no row of numbers",
	} {
		_, err := spec.ReadInputs(strings.NewReader(text))
		wantError(t, want, err, want)
	}
}

func TestASparseGraphIsNotFilledPastTheLimit(t *testing.T) {
	lowerLimits(t)
	g := sketch("x1 x2 x3 x4 x5 y1 y2 y3 y4 y5", "")
	_, err := g.Layers()
	wantError(t, "as layers", err, "25 weights, above the limit of 20")
	if layered, _ := g.IsMLP(); !layered {
		t.Error("the limit kept the graph from being an MLP")
	}
}

// A recursion on depth would overflow this stack, which ends the test binary.
func TestNothingRecursesOnDepth(t *testing.T) {
	const depth = 20_000
	defer debug.SetMaxStack(debug.SetMaxStack(256 << 10))
	text, _ := dense(identity, slices.Repeat([]int{1}, depth+1)...).Graph().MarshalJSON()
	n, err := readNetwork(string(text))
	if err != nil {
		t.Fatal(err)
	}
	g := n.Graph()
	if ls, err := g.Layers(); err != nil || len(ls) != depth || g.Depth() != depth {
		t.Errorf("got %d layers, depth %d, %v", len(ls), g.Depth(), err)
	}
	g.Edges = append(g.Edges, spec.Edge{From: "y1", To: "h1_1"})
	cycle := problems(g).Problems[0]
	if len(cycle.Vertices) != depth+1 || !strings.Contains(cycle.Detail, strconv.Itoa(depth-100)+" more") {
		t.Errorf("got a cycle of %d: %s", len(cycle.Vertices), cycle.Detail)
	}
}

// lowerLimits makes the limits small enough to reach, for the length of a test.
func lowerLimits(t *testing.T) {
	bytes, vertices, edges, entries, steps := limit.FileBytes, limit.Vertices, limit.Edges, limit.Entries, limit.Steps
	t.Cleanup(func() {
		limit.FileBytes, limit.Vertices, limit.Edges, limit.Entries, limit.Steps = bytes, vertices, edges, entries, steps
	})
	limit.FileBytes, limit.Vertices, limit.Edges, limit.Entries, limit.Steps = 1<<20, 10, 20, 50, 5
}
