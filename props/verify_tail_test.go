package props_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

func classifierModel(t *testing.T) props.Model {
	t.Helper()
	data, err := os.ReadFile("../adapters/onnx/testdata/trained/sklearn-classifier.onnx")
	if err != nil {
		t.Fatal(err)
	}
	m, err := onnx.Import(bytes.NewReader(data), nil)
	if err != nil {
		t.Fatal(err)
	}
	return props.Model{Network: m.Network, File: m.File, Folds: m.Folds, Tails: m.Tails}
}

// A tailEngine computes the network that comes with a file, and ends as the file's operators say.
type tailEngine struct {
	operators []string
	softmax   func(logits []float64) []float64
	best      func(scores []float64) float64
	model     spec.Model
}

func (e tailEngine) open(context.Context) (spec.Evaluator, error) { return e, nil }

func (e tailEngine) Info() spec.Info {
	return spec.Info{Forms: []spec.Form{spec.FormONNX}, Precision: spec.Float32, Activations: spec.AllActivationNames(), Operators: e.operators}
}

func (e tailEngine) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	if e.model = m; m.Head != "" {
		return nil, fmt.Errorf("the head %s is not declared", m.Head)
	}
	return e, nil
}

func (e tailEngine) Eval(_ context.Context, x, y [][]float64) error {
	has := func(operator string) bool {
		return e.model.File != nil && bytes.Contains(e.model.File.Bytes, []byte(operator))
	}
	for i, row := range x {
		outputs, err := reference.Eval(e.model.Network, row)
		if err != nil {
			return err
		}
		if has("ArgMax") && e.best == nil {
			return errors.New("an index is out of range")
		} else if has("ArgMax") {
			outputs = slices.Repeat([]float64{float64(slices.Index(outputs, e.best(outputs)))}, len(outputs))
		} else if has("Softmax") {
			outputs = e.softmax(outputs)
		}
		copy(y[i], outputs)
	}
	return nil
}

func (tailEngine) Close() error { return nil }

func TestVerifyJudgesAClassifierToItsEnd(t *testing.T) {
	m := classifierModel(t)
	right := tailEngine{softmax: func(s []float64) []float64 { return reference.Head(spec.Softmax, s) }, best: slices.Max[[]float64]}
	if v := wantVerified(t, right.open, m, 0).Verification; !slices.Equal(v.Judged, []string{"logits", "softmax", "labels"}) || !v.Rewritten ||
		len(v.Notices) != 1 || !strings.Contains(v.Notices[0], "only judged apart") {
		t.Errorf("%+v", v)
	}
	noSoftmax, argMin, few := right, right, right
	noSoftmax.softmax, argMin.best = slices.Clone[[]float64], slices.Min[[]float64]
	for hint, e := range map[string]tailEngine{"final softmax": noSoftmax, "ArgMax": argMin} {
		if r := wantVerified(t, e.open, m, 1); r.Verification.WrongRows != 20 || !strings.Contains(strings.Join(r.Findings[0].Hints, ""), hint) {
			t.Errorf("%+v\n%v", r.Verification, r.Findings)
		}
	}
	broken := right
	broken.best = nil
	r := wantVerified(t, broken.open, m, 1)
	if replayed, err := (props.Config{}).Replay(t.Context(), broken.open, r.Findings[0].Case); err != nil || replayed.ExitStatus() != 2 {
		t.Errorf("a replay without the file gives %+v, %v", replayed, err)
	}
	few.operators = []string{"ai.onnx.ml.Scaler", "Cast", "MatMul", "Add", "Relu", "Tanh", "Sigmoid"}
	if r := wantVerified(t, few.open, m, 0); !r.Verification.OwnFile || !hasNotice(r, "left off the final Softmax, which is not judged: it has the operator") {
		t.Errorf("%+v", r.Verification)
	}
}

func TestVerifyUsesADeclaredHead(t *testing.T) {
	m := classifierModel(t)
	if r := wantVerified(t, gonum.Open32, m, 0); !slices.Contains(r.Verification.Judged, "softmax") || !hasNotice(r, "left off the final ArgMax") {
		t.Errorf("%+v", r.Verification)
	}
	if r := wantVerified(t, spec.GraphFunc(spec.Info{}, reference.Graph), m, 0); !hasNotice(r, "does not declare the head softmax") {
		t.Errorf("%+v", r.Verification)
	}
	if f := wantVerified(t, faults.Named("head-wrong-axis").Draw(1).Open, m, 1).Findings[0]; f.Needs[0].Feature != "head" {
		t.Errorf("%v", f)
	}
}

func TestVerifyJudgesAConvertedFileOrNothing(t *testing.T) {
	converted := func(n, to spec.Network, p spec.Precision) props.Model {
		file, err := onnx.Export(spec.Model{Network: to}, spec.Info{Precision: p})
		if err != nil {
			t.Fatal(err)
		}
		d, r := n.Dims()
		c, err := onnx.ReadConverted(bytes.NewReader(file.Bytes), nil, d, r)
		if err != nil {
			t.Fatal(err)
		}
		return props.Model{Network: n, File: c.File, Converted: "b.onnx"}
	}
	linear := func(weights ...[]float64) spec.Layer {
		return spec.Layer{Weights: weights, Biases: make([]float64, len(weights)), Activation: spec.Named(spec.Identity)}
	}
	two := spec.Layers{linear([]float64{0.1}, []float64{0.7}), linear([]float64{70, -9.9})}
	if v := wantVerified(t, rightEngine.open, converted(two, spec.Layers{linear([]float64{0.07})}, spec.Float32), 0).Verification; v.Rewritten || v.Converted != "b.onnx" {
		t.Errorf("%+v", v)
	}
	wantVerified(t, rightEngine.open, converted(two, spec.Layers{linear([]float64{0.071})}, spec.Float32), 1)
	for want, open := range map[string]spec.Factory{"does not take the onnx form": gonum.Open, "it computes in float64": rightEngine.open} {
		if _, err := (props.Config{}).Verify(t.Context(), open, converted(two, two, spec.Float64)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestATailThatCannotBeJudgedFailsAStrictRun(t *testing.T) {
	m := classifierModel(t)
	m.Tails = []onnx.Tail{{Operator: "Softmax", File: func(spec.Info) (*spec.ONNXFile, error) { return nil, errors.New("it runs along another axis") }}}
	for want, strict := range []bool{false, true} {
		if r, err := (props.Config{Strict: strict}).Verify(t.Context(), tailEngine{}.open, m); err != nil || r.ExitStatus() != want {
			t.Errorf("strict %v: %v, %+v", strict, err, r.Properties)
		}
	}
}

// A namedOutputs gives a file's logits, probabilities and labels by their names. Where it has several, it may give another kind for some.
type namedOutputs struct {
	tailEngine
	logits        spec.Network
	kinds, mixUps map[string]string
}

func (e namedOutputs) open(context.Context) (spec.Evaluator, error) { return e, nil }

func (e namedOutputs) Info() spec.Info {
	info := e.tailEngine.Info()
	info.Tensors = true
	return info
}

func (e namedOutputs) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	e.model = m
	return e, nil
}

func (e namedOutputs) Eval(_ context.Context, x, y [][]float64) error {
	outputs := e.model.File.Outputs
	for i, input := range x {
		logits, err := reference.Eval(e.logits, input)
		if err != nil {
			return err
		}
		label := slices.Repeat([]float64{float64(slices.Index(logits, slices.Max(logits)))}, len(logits))
		values, row := map[string][]float64{"logits": logits, "softmax": reference.Head(spec.Softmax, logits), "label": label}, []float64{}
		for _, output := range outputs {
			kind := e.kinds[output.Name]
			if other, ok := e.mixUps[kind]; ok && len(outputs) > 1 {
				kind = other
			}
			row = append(row, values[kind]...)
		}
		copy(y[i], row)
	}
	return nil
}

func TestVerifyRunsLabelsAndProbabilitiesTogether(t *testing.T) {
	m := classifierModel(t)
	e := namedOutputs{logits: m.Network, kinds: map[string]string{"add_result2": "logits", "out_activations_result": "softmax", "output_label/ffcheck_rows": "label"}}
	if v := wantVerified(t, e.open, m, 0).Verification; v.Notices != nil {
		t.Errorf("%+v", v)
	}
	e.mixUps = map[string]string{"softmax": "logits"} // ArgMax has no need of the Softmax before it
	if f := wantVerified(t, e.open, m, 1).Findings[0]; !strings.Contains(f.Hints[0], "not together") {
		t.Errorf("%v", f)
	}
}

func TestVerifyRunsLogitsAndProbabilitiesTogether(t *testing.T) {
	network := spec.Layers{{Weights: [][]float64{{0.5, -1}, {2, 0.25}}, Biases: []float64{1, 0}, Activation: spec.Named(spec.Identity)}}
	file, err := onnx.Export(spec.Model{Network: network, Head: spec.Softmax}, spec.Info{Precision: spec.Float32})
	if err != nil {
		t.Fatal(err)
	}
	// A message that comes again is merged into the first, so this gives the graph the further output t3, which Softmax reads.
	m, err := onnx.Import(bytes.NewReader(append(file.Bytes, "\x3a\x06\x62\x04\x0a\x02t3"...)), nil)
	if err != nil {
		t.Fatal(err)
	}
	model := props.Model{Network: m.Network, File: m.File, Tails: m.Tails}
	e := namedOutputs{logits: network, kinds: map[string]string{"t3": "logits", "y": "softmax"}}
	if v := wantVerified(t, e.open, model, 0).Verification; v.Notices != nil {
		t.Errorf("%+v", v)
	}
	e.mixUps = map[string]string{"logits": "softmax"}
	if f := wantVerified(t, e.open, model, 1).Findings[0]; !strings.Contains(f.Hints[0], "in place") {
		t.Errorf("%v", f)
	}
}

func TestALabelThatIsNotFollowedToItsEndFailsAStrictRun(t *testing.T) {
	right := tailEngine{softmax: func(s []float64) []float64 { return reference.Head(spec.Softmax, s) }, best: slices.Max[[]float64]}
	for notice, change := range map[string]func(*onnx.Tail){
		"left off the final Cast":        func(tail *onnx.Tail) { tail.LeftOff = "Cast" },
		"cannot hold the label 16777217": func(tail *onnx.Tail) { tail.Labels[0] = 1<<24 + 1 },
	} {
		m := classifierModel(t)
		change(&m.Tails[1])
		for want, strict := range []bool{false, true} {
			if r, err := (props.Config{Strict: strict}).Verify(t.Context(), right.open, m); err != nil || r.ExitStatus() != want || !hasNotice(r, notice) {
				t.Errorf("%s, strict %v: %v, %+v", notice, strict, err, r.Verification)
			}
		}
	}
}

func TestALabelThatOnlyFFCheckCannotSendFailsAStrictRun(t *testing.T) {
	e := tailEngine{softmax: func(s []float64) []float64 { return reference.Head(spec.Softmax, s) }}
	own := []string{"ai.onnx.ml.Scaler", "Cast", "MatMul", "Add", "Relu", "Tanh", "Sigmoid", "Softmax", "Identity", "Reshape"}
	for want, operators := range [][]string{own, append(own, "ArgMax", "ai.onnx.ml.ArrayFeatureExtractor")} {
		e.operators = operators
		if r, err := (props.Config{Strict: true}).Verify(t.Context(), e.open, classifierModel(t)); err != nil || r.ExitStatus() != want {
			t.Errorf("%v: %v, %+v", operators, err, r.Verification)
		}
	}
}

func TestAConvertedFileWithTwoHeadsIsJudgedOnBothOrRefused(t *testing.T) {
	m := classifierModel(t)
	m.Converted, m.Tails[1] = "b.onnx", m.Tails[0]
	m.Tails[1].Head = spec.LogSoftmax
	e := tailEngine{softmax: func(s []float64) []float64 { return reference.Head(spec.Softmax, s) }}
	if _, err := (props.Config{}).Verify(t.Context(), e.open, m); !strings.Contains(fmt.Sprint(err), "two different heads") {
		t.Errorf("got %v", err)
	}
	m.OwnTails = true
	if f := wantVerified(t, e.open, m, 1).Findings[0]; f.Case.Head != spec.LogSoftmax {
		t.Errorf("%v", f)
	}
}

func TestAnAxisThatIsHeldAtOneFailsAStrictRun(t *testing.T) {
	m := classifierModel(t)
	own := m.File
	m.Tails, m.File = nil, func(info spec.Info) (*spec.ONNXFile, error) {
		file, err := own(info)
		file.HeldAxes = []int{1}
		return file, err
	}
	for want, strict := range []bool{false, true} {
		if r, err := (props.Config{Strict: strict}).Verify(t.Context(), tailEngine{}.open, m); err != nil || r.ExitStatus() != want || !hasNotice(r, "axis 1") {
			t.Errorf("strict %v: %v, %+v", strict, err, r.Verification)
		}
	}
}
