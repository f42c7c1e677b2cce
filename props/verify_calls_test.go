package props_test

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// A blindEngine computes on zeros in the calls that it chooses by their rows, and by those of the program's call before.
type blindEngine struct {
	spec.Evaluator
	blind func(x, before [][]float64) bool
}

type blindProgram struct {
	spec.Program
	blindEngine
	before [][]float64
}

func (e blindEngine) open(context.Context) (spec.Evaluator, error) { return e, nil }

func (e blindEngine) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return &blindProgram{Program: p, blindEngine: e}, err
}

func (p *blindProgram) Eval(ctx context.Context, x, y [][]float64) error {
	blind := p.blind(x, p.before)
	if p.before = edit.CloneRows(x); blind {
		x = edit.NewRows(len(x), len(x[0]), 0)
	}
	return p.Program.Eval(ctx, x, y)
}

func TestVerifyMakesTheCallsThatAModelMeetsInUse(t *testing.T) {
	right, _ := reference.Open(t.Context())
	for name, blind := range map[string]func(x, before [][]float64) bool{
		"a first row":   func(x, before [][]float64) bool { return before == nil && len(x) == 1 },
		"a first batch": func(x, before [][]float64) bool { return before == nil && len(x) > 1 },
		"a row again":   func(x, before [][]float64) bool { return len(x) == 1 && reflect.DeepEqual(x, before) },
		"a batch again": func(x, before [][]float64) bool { return len(x) > 1 && reflect.DeepEqual(x, before) },
		"other rows of one size": func(x, before [][]float64) bool {
			return len(x) > 1 && len(x) == len(before) && !reflect.DeepEqual(x, before)
		},
		"as many as the inputs": func(x, _ [][]float64) bool { return len(x) == 6 },
		"as many as the hidden": func(x, _ [][]float64) bool { return len(x) == 9 },
	} {
		for _, n := range []spec.Network{untrained(6, 9, 2), untrained(6, 9, 2).Graph()} {
			if r, err := (props.Config{ShrinkTime: 1}).Verify(t.Context(), blindEngine{right, blind}.open, props.Model{Network: n}); err != nil || r.ExitStatus() != 1 {
				t.Errorf("%s: %v, %+v", name, err, r.Verification)
			}
		}
	}
}

func TestVerifyOpensAFileOfOneRowWithMoreThanZeros(t *testing.T) {
	file, err := onnx.Export(spec.Model{Network: untrained(3, 4, 2), Encoding: spec.Encoding{FixedBatch: true}, Batch: 1}, spec.Info{Precision: spec.Float32})
	if err != nil {
		t.Fatal(err)
	}
	wantVerified(t, blindEngine{rightEngine, func(_, before [][]float64) bool { return before == nil }}.open, importedModel(t, file.Bytes), 1)
}

func TestVerifyNotesRowsThatAllHaveOneLabel(t *testing.T) {
	m := classifierModel(t)
	e := tailEngine{softmax: func(s []float64) []float64 { return reference.Head(spec.Softmax, s) }, best: slices.Max[[]float64]}
	const note = "one answer of the final ArgMax would pass for every row: give rows of several classes"
	if notes := wantVerified(t, e.open, m, 0).Properties[0].Notes; slices.Contains(notes, note) {
		t.Errorf("got %q", notes)
	}
	m.Inputs = [][]float64{{0, 0, 0, 0}, {0, 0.01, 0, 0}}
	if notes := wantVerified(t, e.open, m, 0).Properties[0].Notes; !slices.Equal(notes, []string{note}) {
		t.Errorf("got %q", notes)
	}
}

func TestVerifySeeksARowWithARareLabel(t *testing.T) {
	rare := spec.Layers{{Weights: [][]float64{{0, 0}, {1, 1}}, Biases: []float64{0, -100}, Activation: spec.Named(spec.Identity)}}
	named := func(text string) func(spec.Info) (*spec.ONNXFile, error) {
		return func(spec.Info) (*spec.ONNXFile, error) {
			return &spec.ONNXFile{Bytes: []byte(text), Shape: []int{-1, 2}}, nil
		}
	}
	m := props.Model{Network: rare, File: named("Gemm"), Tails: []onnx.Tail{{Operator: "ArgMax", Labels: []float64{0, 1}, File: named("ArgMax")}}}
	if notes := wantVerified(t, tailEngine{best: slices.Max[[]float64]}.open, m, 0).Properties[0].Notes; notes != nil {
		t.Errorf("got %q", notes)
	}
	wantVerified(t, tailEngine{best: func(scores []float64) float64 { return scores[0] }}.open, m, 1)

	// Its own units lie so near the end of the format that a multiple overflows.
	m.Network = &spec.Graph{
		Vertices: []spec.Vertex{{ID: "x"}, {ID: "scaled", Activation: spec.Named(spec.Identity)}, {ID: "a", Activation: spec.Named(spec.Identity)}, {ID: "b", Bias: -100, Activation: spec.Named(spec.Identity)}},
		Edges:    []spec.Edge{{From: "x", To: "scaled", Weight: 0x1p-122}, {From: "scaled", To: "a", Weight: -1}, {From: "scaled", To: "b", Weight: 0.125}},
		Inputs:   []string{"x"}, Outputs: []string{"a", "b"},
	}
	wantVerified(t, tailEngine{best: slices.Max[[]float64]}.open, m, 0)
}
