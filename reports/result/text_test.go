package result_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func ExampleFinding_String() {
	fmt.Println(result.Finding{
		Name: "second-call", Symptom: result.WrongValue, Message: "an output is wrong",
		Clause: "7.2", Rule: "A row's result depends only on the network and that row.",
		Needs: []result.Need{{Text: "an earlier call"}, {Text: "leaky_relu"}},
		Case: spec.Case{
			Network: &spec.Graph{
				Inputs: []string{"x"}, Outputs: []string{"y"},
				Vertices: []spec.Vertex{{ID: "x"}, {ID: "a b", Bias: 1, Activation: spec.Named(spec.LeakyReLU)}, {ID: "y", Activation: spec.Named(spec.Identity)}},
				Edges:    []spec.Edge{{From: "x", To: "y", Weight: -2}, {From: "a b", To: "y", Weight: 0.5}},
			},
			Steps:  []spec.Call{{Inputs: [][]float64{{1}}}},
			Inputs: [][]float64{{0}, {3}},
		},
		Got: spec.Rows{{0.5}, {0}}, Want: spec.Rows{{0.5}, {-5.5}}, Lower: spec.Rows{{0.5}, {-5.75}}, Upper: spec.Rows{{0.5}, {-5.25}}, Row: 1,
		Properties: []string{"state/repeat"}, Cases: 1200, Replay: "ffcheck replay second-call.json",
	})
	// Output:
	// second-call: an output is wrong
	//   Clause   7.2: A row's result depends only on the network and that row.
	//   Needs    an earlier call
	//     and    leaky_relu
	//   Fails    state/repeat (1,200 cases)
	//   Network  a graph of 3 vertices and 2 edges
	//            x = input 1
	//            "a b" = leaky_relu[alpha 0.01](1)
	//            y = identity(-2*x + 0.5*"a b") = output 1
	//   Before   1. call the network with [1]
	//   Input    row 1: [0]
	//            row 2: [3]
	//   Got      0 in row 2
	//   Wanted   -5.5
	//            or anything from -5.75 to -5.25
	//   Replay   ffcheck replay second-call.json
}

func counting(n int) []float64 {
	row := make([]float64, n)
	for i := range row {
		row[i] = float64(i)
	}
	return row
}

func TestStringIsShortPlainAndTelling(t *testing.T) {
	relu, odd := spec.Named(spec.ReLU), "\x1b[2J\n"+strings.Repeat("神", 300)
	unit := spec.Layer{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: relu}
	wide := spec.Layers{{Weights: [][]float64{counting(4096)}, Biases: []float64{0}, Activation: relu}}
	tall := spec.Layers{{Weights: slices.Collect(slices.Chunk(counting(2000), 1)), Biases: make([]float64, 2000), Activation: relu}}
	loop := &spec.Graph{
		Inputs: []string{odd}, Outputs: []string{"y"}, Vertices: []spec.Vertex{{ID: odd}, {ID: "y", Activation: relu}},
		Edges: []spec.Edge{{From: "y", To: "y", Weight: math.NaN()}, {From: "y", To: "nowhere", Weight: 1}},
	}
	custom := spec.Layers{{Weights: unit.Weights, Biases: unit.Biases, Activation: spec.Activation{Custom: &spec.Custom{Func: math.Abs}}}}
	for want, c := range map[string]spec.Case{
		"no network":                    {},
		"... 1,996 more layers ...":     {Network: slices.Repeat(spec.Layers{unit}, 2000)},
		"y1 = relu(1*h1999_1)":          {Network: slices.Repeat(spec.Layers{unit}, 2000).Graph()},
		"x1 ... x4096 = inputs 1 to 40": {Network: wide.Graph()},
		"4094, 4095]":                   {Network: wide},
		"row 1001: [1000]":              {Network: tall},
		"y1001 = relu(1000*x1)":         {Network: tall.Graph()},
		"rows 1 to 999: [0 (99 times)]": {Inputs: slices.Repeat([][]float64{make([]float64, 99)}, 999)},
		"500. load the network":         {Steps: make([]spec.Call, 500)},
		"y = relu(NaN*y) = output 1":    {Network: loop},
		"y->y, y->nowhere":              {Network: loop},
		"invalid: cycle":                {Network: loop},
		"invalid: shape":                {Network: spec.Layers{{Weights: [][]float64{{1}, {}}}}},
		"y1 = custom(1*x1)":             {Network: custom},
		"Encoding opset 13, trans_b":    {Encoding: spec.Encoding{Opset: 13, TransB: true}},
	} {
		text := result.Finding{Symptom: result.WrongValue, Output: 1000, Message: odd, Log: strings.Repeat("line\t\a\n", 99), Case: c}.String()
		lines := strings.Split(text, "\n")
		unfit := func(line string) bool {
			return describe.Width(line) > 80 || strings.ContainsFunc(line, unicode.IsControl)
		}
		if !strings.Contains(text, want) || len(lines) > 50 || slices.ContainsFunc(lines, unfit) {
			t.Errorf("want a short, plain text with %q; got\n%s", want, text)
		}
	}
}

func TestDiffShowsOnlyWhatIsWrong(t *testing.T) {
	f := result.Finding{Got: spec.Rows{{1.125, 7}}, Want: spec.Rows{{1, 2}}, Lower: spec.Rows{{0.5, 2}}, Upper: spec.Rows{{1.5, 2}}}
	if diff := f.Diff(); !strings.Contains(diff, "7") || strings.Contains(diff, "1.125") {
		t.Errorf("got\n%s", diff)
	}
	if f.Got[0][1] = 2; f.Diff() != "" {
		t.Errorf("right answers differ:\n%s", f.Diff())
	}
}
