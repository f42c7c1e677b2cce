package correct_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var (
	aboutLayers = []string{"shape"}
	aboutGraphs = []string{
		"value/graph", "order/vertices", "order/edges", "order/labels", "compose/graph", "gradient/graph", "gradient/fan-out", "reject/cycle", "reject/order",
		"no-inputs", "no-outputs", "duplicate-vertex", "duplicate-edge", "duplicate-label", "input-is-output",
		"unknown-vertex", "edge-into-input", "input-has-parameters",
	}
	// alsoExcused are the properties that may have no case within an evaluator's other limits.
	alsoExcused = map[string][]string{
		"sigmoid-graph":         {"value/exact"},
		"sigmoid-layers":        {"value/exact"},
		"sigmoid-table":         {"value/exact"},
		"small":                 {"state/batch"},
		"small-mlp32":           {"state/batch"},
		"two-layers":            {"compose/layers"},
		"two-layer-mlp32":       {"compose/layers", "value/exact", "value/activation/identity"},
		"gradient-table":        {"value/exact"},
		"gradient-inputs-small": {"state/batch", "state/interleave"},
		"live-1":                {"state/interleave"},
		"width-1":               {"duplicate-edge", "duplicate-label"},
		"depth-1":               {"order/neurons", "compose/layers"},
	}
)

func mayBeInapplicable(info spec.Info, property string) bool {
	property = strings.TrimPrefix(property, "reject/malformed/")
	activation, isSweep := strings.CutPrefix(property, "value/activation/")
	implied := activation == spec.Identity && slices.Contains(info.Forms, spec.FormMLP)
	if info.Precision == spec.Int8 || info.Precision == spec.Uint8 {
		info.Forms = slices.DeleteFunc(slices.Clone(info.Forms), func(f spec.Form) bool { return f == spec.FormONNX })
		if property == "non-finite" || property == "unknown-activation" || property == "shape" && len(info.Forms) == 0 {
			return true
		}
	}
	return slices.Contains(alsoExcused[info.Name], property) ||
		isSweep && !implied && !slices.Contains(info.Activations, activation) ||
		slices.Contains(aboutGraphs, property) && !slices.Contains(info.Forms, spec.FormGraph) ||
		slices.Contains(aboutLayers, property) && slices.Equal(info.Forms, []spec.Form{spec.FormGraph})
}

// mayBeInconclusive holds for curves between whole numbers, and for five cases of a head in a short format.
func mayBeInconclusive(info spec.Info, property string) bool {
	activation, isSweep := strings.CutPrefix(property, "value/activation/")
	return isSweep && info.Precision == "q12.0" && !slices.Contains([]string{spec.Identity, spec.ReLU, spec.ReLU6}, activation) ||
		strings.HasPrefix(property, "value/head/") && info.Precision != spec.Float32 && info.Precision != spec.Float64
}

func TestSoftmaxIsJudgedInEveryFormatOfSixteenBits(t *testing.T) {
	for _, e := range correct.All() {
		if len(e.Info.Heads) == 0 || slices.Contains([]spec.Precision{"q12.0", "q4.4", "q1.7"}, e.Info.Precision) {
			continue
		}
		results, err := props.Config{Run: []string{"value/head/softmax"}, Cases: 16}.Check(t.Context(), e.Open)
		if err != nil {
			t.Fatal(err)
		}
		if outputs := results.Properties[0].Outputs; results.ExitStatus() != 0 || outputs.Judged < outputs.Unjudged {
			t.Errorf("%s: status %d, %+v", e.Name, results.ExitStatus(), outputs)
		}
	}
}

// This is the quick form of internal/testbed/cmd/soak.
func TestEveryOnePasses(t *testing.T) {
	for i, e := range correct.All() {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			config := props.Config{Seed: uint64(i + 1), Cases: 5}
			if i%8 != 0 { // racing callers take most of the time, and all these evaluators share their code
				config.Skip = []string{"state/concurrent"}
			}
			results, err := config.Check(t.Context(), e.Open)
			if err != nil {
				t.Fatal(err)
			}
			for _, finding := range results.Findings {
				t.Errorf("a false alarm: %v", finding)
			}
			for _, p := range results.Properties {
				excused := p.Status == result.NotApplicable && mayBeInapplicable(e.Info, p.Name) || p.Status == result.Inconclusive && mayBeInconclusive(e.Info, p.Name)
				if p.Status != result.Pass && !excused {
					t.Errorf("%s: %s: %s", p.Name, p.Status, p.Reason)
				}
			}
			if results.ExitStatus() != 0 || e.Refusal() != nil {
				t.Errorf("exit status %d, and the refusal %v", results.ExitStatus(), e.Refusal())
			}
		})
	}
}
