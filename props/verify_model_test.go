package props_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

var rightEngine = onnxEngine{precision: spec.Float32, errorFor: func(spec.Model) float64 { return 0 }}

func TestVerifyHoldsBackAHugeFixedBatch(t *testing.T) {
	for batch, sent := range map[int]bool{5000: true, 800_000: false, 10_000_000: false} {
		file, err := onnx.Export(spec.Model{Network: untrained(10, 1), Encoding: spec.Encoding{FixedBatch: true}, Batch: batch}, spec.Info{Precision: spec.Float32})
		if err != nil {
			t.Fatal(err)
		}
		r := wantVerified(t, rightEngine.open, importedModel(t, file.Bytes), 0)
		if r.Verification.OwnFile != sent || hasNotice(r, fmt.Sprint("fixes a batch of ", batch)) == sent {
			t.Errorf("a batch of %d: %+v", batch, r.Verification)
		}
	}
}

func TestVerifyJudgesAMixedFileByItsOwnWeights(t *testing.T) {
	data, err := os.ReadFile("../internal/files/model/testdata/mixed.onnx")
	if err != nil {
		t.Fatal(err)
	}
	m := importedModel(t, data)
	if r := wantVerified(t, rightEngine.open, m, 0); !r.Verification.OwnFile || hasNotice(r, "rounded") {
		t.Errorf("%+v", r.Verification)
	}
}

func TestVerifySaysWhatKeepsAModelFromAForm(t *testing.T) {
	mixed, skipping := untrained(2, 3, 3, 1), untrained(2, 3, 1).Graph()
	mixed[1].Activation = spec.Named(spec.Tanh)
	skipping.Edges = append(skipping.Edges, spec.Edge{From: skipping.Inputs[0], To: skipping.Outputs[0], Weight: 1})
	for want, n := range map[string]spec.Network{
		"mlp form: layer 1 has relu and layer 2 has tanh": mixed,
		"mlp form: not layers: the edge":                  skipping,
	} {
		open := spec.LayersFunc(spec.Info{Forms: []spec.Form{spec.FormMLP}}, reference.Layers)
		if _, err := (props.Config{}).Verify(t.Context(), open, props.Model{Network: n}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

// A barometer gives the chance of rain from a pressure near 1013, which it standardises in a vertex of its own or in its weights.
func barometer(apart bool) spec.Network {
	rain := spec.Layer{Weights: [][]float64{{-0.125}}, Biases: []float64{127}, Activation: spec.Named(spec.Sigmoid)}
	if !apart {
		return spec.Layers{rain}
	}
	rain.Weights, rain.Biases = [][]float64{{-1}}, []float64{0.375}
	return spec.Layers{{Weights: [][]float64{{0.125}}, Biases: []float64{-126.625}, Activation: spec.Named(spec.Identity)}, rain}.Graph()
}

func TestVerifyDoesNotPassOnRowsThatSaturateTheModel(t *testing.T) {
	always := spec.GraphFunc(spec.Info{Activations: spec.AllActivationNames()}, func(g *spec.Graph, x []float64) ([]float64, error) {
		return reference.Graph(g, []float64{min(x[0], 100)})
	})
	wantVerified(t, reference.Open, props.Model{Network: barometer(true)}, 0)
	wantVerified(t, always, props.Model{Network: barometer(true)}, 1)
	if r := wantVerified(t, always, props.Model{Network: barometer(false)}, 2); !strings.Contains(r.Incomplete, "give --inputs") {
		t.Errorf("got %q", r.Incomplete)
	}
	wantVerified(t, reference.Open, props.Model{Network: barometer(false), Inputs: [][]float64{{0}, {1}}}, 0)
}

func TestVerifyDoesNotPassOnOwnRowsWhoseOutputsAreLostInRounding(t *testing.T) {
	cancelling := func(bias float64) props.Model {
		l := spec.Layer{Weights: [][]float64{{0.1, -0.1, 0x1p-40}}, Biases: []float64{bias}, Activation: spec.Named(spec.Identity)}
		return props.Model{Network: spec.Layers{l}, Inputs: [][]float64{{0.3, 0.3, 1}, {0.7, 0.7, -2}}}
	}
	if r := wantVerified(t, gonum.Open32, cancelling(0), 2); !strings.Contains(r.Incomplete, "0 would pass") {
		t.Errorf("got %q", r.Incomplete)
	}
	if notes := wantVerified(t, gonum.Open32, cancelling(1), 0).Properties[0].Notes; !slices.Contains(notes, "one answer would pass for every row") {
		t.Errorf("got %q", notes)
	}
	dead := props.Model{Network: spec.Layers{spec.Neuron{Weights: []float64{1}, Bias: 1, Activation: spec.Named(spec.Step)}.Layer()}, Inputs: [][]float64{{1}, {2}}}
	if notes := wantVerified(t, gonum.Open, dead, 0).Properties[0].Notes; !slices.Contains(notes, "one answer would pass for every row") {
		t.Errorf("got %q", notes)
	}
	if notes := wantVerified(t, gonum.Open, cancelling(0), 0).Properties[0].Notes; notes != nil {
		t.Errorf("got %q", notes)
	}
}

// A boundEngine repeats each program's first answer.
type boundEngine struct{ onnxEngine }

type boundProgram struct {
	spec.Program
	first [][]float64
}

func (e boundEngine) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.onnxEngine.Load(ctx, m)
	return &boundProgram{Program: p}, err
}

func (p *boundProgram) Eval(ctx context.Context, x, y [][]float64) error {
	if len(p.first) != len(x) {
		p.first = edit.CloneRows(x)
	}
	return p.Program.Eval(ctx, p.first, y)
}

func TestVerifyCallsAFixedBatchTwice(t *testing.T) {
	for _, batch := range []int{20, 100, 128} {
		file, err := onnx.Export(spec.Model{Network: untrained(3, 4, 2), Encoding: spec.Encoding{FixedBatch: true}, Batch: batch}, spec.Info{Precision: spec.Float32})
		if err != nil {
			t.Fatal(err)
		}
		m := importedModel(t, file.Bytes)
		wantVerified(t, rightEngine.open, m, 0)
		if v := wantVerified(t, func(context.Context) (spec.Evaluator, error) { return boundEngine{rightEngine}, nil }, m, 1).Verification; v.WrongRows == 0 || v.WrongRows > v.Rows {
			t.Errorf("a batch of %d: got %+v", batch, v)
		}
	}
}
