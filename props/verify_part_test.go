package props_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// actorCritic has one output for a value, and then three for a policy.
var actorCritic = spec.Layers{{
	Weights: [][]float64{{0.5, -1}, {2, 0.25}, {-1, 1}, {0.75, 0.5}}, Biases: []float64{-3, 0, 1, 0.5}, Activation: spec.Named(spec.Identity),
}}

// fileOf names some of actorCritic's tensors. It has a fixed batch, or -1.
func fileOf(batch int, outputs ...string) func(spec.Info) (*spec.ONNXFile, error) {
	file := &spec.ONNXFile{Input: "x", Shape: []int{batch, 2}, Output: outputs[0]}
	for _, name := range outputs {
		file.Outputs = append(file.Outputs, spec.ONNXTensor{Name: name, Shape: []int{batch, map[string]int{"value": 1, "logits": 3, "policy": 3}[name]}})
	}
	return func(spec.Info) (*spec.ONNXFile, error) { return file, nil }
}

func actorCriticModel(batch int) props.Model {
	policy := onnx.Tail{Operator: "Softmax", Head: spec.Softmax, File: fileOf(batch, "policy"), Together: fileOf(batch, "value", "policy")}
	return props.Model{Network: actorCritic, File: fileOf(batch, "value", "logits"), Tails: []onnx.Tail{{Operator: "Softmax", Part: &onnx.Part{Tail: policy, From: 1, To: 4}}}}
}

// A policyEngine runs the files of actorCritic, and lets spoil change a policy that is one of so many outputs.
type policyEngine struct {
	namedOutputs
	spoil func(policy []float64, outputs int)
}

func (e policyEngine) open(context.Context) (spec.Evaluator, error) { return e, nil }

func (e policyEngine) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	e.model = m
	return e, nil
}

func (e policyEngine) Eval(_ context.Context, x, y [][]float64) error {
	for i, input := range x {
		all, err := reference.Eval(actorCritic, input)
		if err != nil {
			return err
		}
		values, row := map[string][]float64{"value": all[:1], "logits": all[1:], "policy": reference.Head(spec.Softmax, all[1:])}, []float64{}
		if e.spoil != nil {
			e.spoil(values["policy"], len(e.model.File.Outputs))
		}
		for _, output := range e.model.File.Outputs {
			row = append(row, values[output.Name]...)
		}
		if copy(y[i], row); len(y[i]) != len(row) {
			return fmt.Errorf("a row of %d for %d numbers", len(y[i]), len(row))
		}
	}
	return nil
}

func TestVerifyJudgesAHeadOnSomeOutputs(t *testing.T) {
	for _, batch := range []int{-1, 4} {
		m := actorCriticModel(batch)
		if v := wantVerified(t, policyEngine{}.open, m, 0).Verification; v.Notices != nil || !slices.Equal(v.Judged, []string{"logits", "softmax"}) {
			t.Errorf("%+v", v)
		}
		for hint, among := range map[string]int{"final softmax": 1, "not together": 2} {
			e := policyEngine{spoil: func(policy []float64, outputs int) {
				if outputs == among {
					slices.Reverse(policy)
				}
			}}
			if f := wantVerified(t, e.open, m, 1).Findings[0]; !strings.Contains(strings.Join(f.Hints, ""), hint) {
				t.Errorf("%v", f)
			}
		}
	}
	if r := wantVerified(t, gonum.Open32, actorCriticModel(-1), 0); !hasNotice(r, "it takes only some of the outputs") {
		t.Errorf("%+v", r.Verification)
	}
}

func TestAnOutputThatAConversionAddedFailsAStrictRun(t *testing.T) {
	for want, leavesOut := range []bool{false, true} {
		m := props.Model{Network: actorCritic, Converted: "b.onnx", File: fileOf(-1, "value", "logits")}
		file, _ := m.File(spec.Info{})
		file.LeavesOut = leavesOut
		if r, err := (props.Config{Strict: true}).Verify(t.Context(), policyEngine{}.open, m); err != nil || r.ExitStatus() != want {
			t.Errorf("%v: %v, %+v", leavesOut, err, r.Properties)
		}
	}
}

func TestAConvertedFileIsJudgedWithAHeadOnSomeOutputs(t *testing.T) {
	m := actorCriticModel(-1)
	m.Converted, m.File = "b.onnx", fileOf(-1, "value", "policy")
	wantVerified(t, policyEngine{}.open, m, 0)
	wantVerified(t, policyEngine{spoil: func(policy []float64, _ int) { slices.Reverse(policy) }}.open, m, 1)
	m.File = fileOf(-1, "value", "logits")
	wantVerified(t, policyEngine{}.open, m, 1)

	for want, change := range map[string]func(*props.Model){
		"no output in the place":    func(m *props.Model) { m.File = fileOf(-1, "value", "logits", "policy") },
		"and not their logits":      func(m *props.Model) { m.Tails[0].Part.Labels = []float64{0, 1, 2} },
		"outputs that the network ": func(m *props.Model) { m.Tails[0].Part.To++ },
	} {
		m := actorCriticModel(-1)
		m.Converted = "b.onnx"
		change(&m)
		if _, err := (props.Config{}).Verify(t.Context(), policyEngine{}.open, m); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
