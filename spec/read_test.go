package spec_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"example.com/ffcheck/spec"
)

// The files in testdata/stored are never rewritten: every release must open them.
func TestStoredFilesStillOpen(t *testing.T) {
	for name, want := range map[string]spec.Network{"graph": storedGraph(), "layers": storedLayers()} {
		got, err := readNetwork(contents(t, "stored/"+name+".json"))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
	got, err := spec.ReadCase(strings.NewReader(contents(t, "stored/case.json")))
	if diff := cmp.Diff(storedCase(), got); err != nil || diff != "" {
		t.Errorf("case: %v %s", err, diff)
	}
}

func TestNetworksAsPeopleSaveThem(t *testing.T) {
	clean := contents(t, "stored/graph.json")
	for name, text := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"UTF-16LE":        utf16(clean, unicode.LittleEndian),
		"UTF-16BE":        utf16(clean, unicode.BigEndian),
		"CRLF and tabs":   strings.NewReplacer("\n", "\r\n", " ", "\t").Replace(clean),
		"capitals":        strings.NewReplacer("leaky_relu", "LeakyReLU", "identity", "IDENTITY").Replace(clean),
		"hyphen":          strings.ReplaceAll(clean, "leaky_relu", "Leaky-ReLU"),
		"escapes":         strings.NewReplacer(`"id": "h"`, `"\u0069d": "\u0068"`, "0.5", "5E-1").Replace(clean),
		"sorted keys":     sortKeys(t, clean),
	} {
		got, err := readNetwork(text)
		if diff := cmp.Diff(storedGraph(), got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func sortKeys(t *testing.T, text string) string {
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.MarshalIndent(value, "", " ")
	return string(sorted)
}

func TestActivationsInFiles(t *testing.T) {
	for typed, want := range map[string]spec.Activation{
		`"ReLU"`:                   relu,
		`"leaky_relu"`:             {Name: spec.LeakyReLU, Alpha: 0.01},
		`"ELU"`:                    {Name: spec.ELU, Alpha: 1},
		`"elu", "alpha": 0`:        {Name: spec.ELU},
		`"Swish", "alpha": 2`:      {Name: "Swish"},
		`"LeakyReLU", "alpha": -3`: {Name: spec.LeakyReLU, Alpha: -3},
	} {
		got, err := readNetwork(strings.Replace(contents(t, "stored/layers.json"), `"tanh"`, typed, 1))
		if err != nil || got.(spec.Layers)[0].Activation != want {
			t.Errorf("%s: got %v, %v", typed, got, err)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for file, tests := range map[string][]struct{ old, new, want string }{
		"graph": {
			{`"weight": -1`, `"wieght": -1`, `line 6, column 77: edges[1]: unknown key "wieght" (the keys here are from, to, weight)`},
			{`"bias": 0.5`, `"Bias": 0.5`, `line 4, column 27: vertices[2]: unknown key "Bias"`},
			{`"bias": 0.5`, `"bias": 0.5, "bias": 1`, `line 4, column 40: vertices[2]: the key "bias" is repeated`},
			{`"outputs"`, `"inputs"`, `line 2, column 26: the key "inputs" is repeated`},
			{`"bias": 0, `, ``, `line 5, column 15: vertices[3]: the key "bias" is missing, and "y" is not an input`},
			{`, "activation": "identity"`, ``, `vertices[3]: the key "activation" is missing`},
			{`, "weight": 3`, ``, `line 7, column 12: edges[2]: the key "weight" is missing`},
			{` "outputs": ["y"],`, ``, `line 1, column 1: the key "outputs" is missing`},
			{`"weight": 2`, `"weight": "2"`, `line 6, column 48: edges[0].weight: want a number, found the string "2"`},
			{`"weight": 2`, `"weight": null`, `edges[0].weight: want a number, found null`},
			{`"weight": 2`, `"weight": 2,5`, `line 6, column 50: invalid character '5'`},
			{`"weight": 2`, `"weight": NaN`, `line 6, column 48: NaN and Infinity are not real numbers`},
			{`"weight": 2`, `"weight": 2, `, `line 6, column 51: JSON allows no comma before a closing bracket`},
			{`"weight": 2`, `"weight": 2 // two`, `line 6, column 50: JSON has no comments`},
			{`["y"]`, `[“y”]`, `invalid character '“'`},
			{`["y"]`, "[\x93y\x94]", `this byte is not UTF-8`},
			{`["y"]`, `["\é"]`, `invalid character 'é' after a backslash`},
			{`["y"]`, `[7]`, `outputs[0]: want a string in UTF-8, found 7`},
			{`["y"]`, "[\"\xe4\"]", `outputs[0]: want a string in UTF-8`},
			{`"edges"`, `"layers": [], "edges"`, `"layers" or "inputs", not both`},
			{`3}]}`, `3}`, `line 7, column 49: unexpected end`},
			{`3}]}`, `3}]} {}`, `line 7, column 53: invalid character '{' after top-level value`},
		},
		"layers": {
			{`[0.5, 2]`, `[0.5, [2]]`, `line 2, column 41: layers[0].weights[1][1]: want a number, found an array`},
			{`[[1, 1]]`, `[1, 1]`, `layers[1].weights[0]: want an array, found 1`},
			{`"biases": [0], `, ``, `line 3, column 13: layers[1]: the key "biases" is missing`},
			{`"tanh"`, `"tanh", "alpha": 1`, `layers[0]: tanh takes no "alpha"`},
			{`"format": "ffcheck/1",`, ``, `line 1, column 1: the key "format" is missing: want "ffcheck/1"`},
			{`"format": "ffcheck/1"`, `"new": {"a": [1]}, "format": "ffcheck/2"`, `line 1, column 31: the format "ffcheck/2" is newer than this ffcheck`},
			{`ffcheck/1`, `ffcheck-case/1`, `the format is "ffcheck-case/1", want "ffcheck/1"`},
		},
		"case": {
			{`ffcheck-case/1`, `ffcheck-case/12`, `the format "ffcheck-case/12" is newer than this ffcheck`},
			{`ffcheck/1`, `ffcheck/2`, `line 3, column 24: network: the format "ffcheck/2" is newer`},
			{`"property"`, `"propery"`, `line 2, column 2: unknown key "propery"`},
			{`"onnx"`, `"tensor"`, `line 4, column 10: form: "tensor" is not one of`},
			{`[[1.0], [-3e-05]]`, `[]`, `line 5, column 12: inputs: there are no rows`},
			{`-3e-05`, `1e999`, `line 5, column 21: inputs[1][0]: an input must be a real number`},
			{`"network": 1`, `"network": 2`, `steps[0] uses network 2, but there are 1 others`},
			{`"network": 1`, `"network": -1`, `steps[0].network: want a whole number`},
			{`"close": true`, `"close": 1`, `steps[0].close: want true or false`},
			{`"callers": 4`, `"callers": 65`, `callers: want a whole number from 0 to 64`},
		},
	} {
		for _, test := range tests {
			text := strings.Replace(strings.TrimSpace(contents(t, "stored/"+file+".json")), test.old, test.new, 1)
			_, err := readNetwork(text)
			if file == "case" {
				_, err = spec.ReadCase(strings.NewReader(text))
			}
			wantError(t, file, err, test.want)
		}
	}
	for text, want := range map[string]string{" \n": "the file is empty", "[]": "want an object", `{"format":"ffcheck/1"}`: `needs "layers", or`} {
		_, err := readNetwork(text)
		wantError(t, text, err, want)
	}
}

type fataler interface{ Fatalf(string, ...any) }

// roundTrip asserts that c comes back from a file unchanged.
func roundTrip(t fataler, c spec.Case) {
	text, err := json.Marshal(c)
	var got spec.Case
	if err == nil {
		err = json.Unmarshal(text, &got)
	}
	if diff := cmp.Diff(c, got, bitForBit); err != nil || diff != "" {
		t.Fatalf("%s: %v %s", text, err, diff)
	}
}

func caseOf(n spec.Network) spec.Case { return spec.Case{Network: n, Inputs: [][]float64{{}}} }

func TestNumbersAndNamesSurviveBitForBit(t *testing.T) {
	roundTrip(t, storedCase())
	number := rapid.OneOf(
		rapid.Map(rapid.Uint64(), math.Float64frombits),
		rapid.Float64(),
		rapid.SampledFrom([]float64{math.Copysign(0, -1), 1e21, math.MaxFloat64, math.Inf(1), math.NaN()}))
	rapid.Check(t, func(t *rapid.T) {
		g := storedGraph()
		g.Vertices[2].ID, g.Vertices[2].Activation.Alpha = "h"+rapid.String().Draw(t, "name"), number.Draw(t, "alpha")
		for _, n := range []spec.Network{g, storedLayers()} {
			count := len(n.Theta())
			if err := n.SetTheta(rapid.SliceOfN(number, count, count).Draw(t, "theta")); err != nil {
				t.Fatal(err)
			}
			roundTrip(t, caseOf(n))
		}
	})
}

func TestInvalidNetworksSurviveAFile(t *testing.T) {
	for _, test := range problemsOf {
		if _, err := json.Marshal(test.network); err == nil {
			roundTrip(t, caseOf(test.network))
		} else {
			wantError(t, test.want, err, "a custom activation cannot be written")
		}
	}
}

func TestWhatAFileCannotHoldIsRefused(t *testing.T) {
	_, err := json.Marshal(sketch("x \xff y", ""))
	wantError(t, "a name", err, "not UTF-8")
	_, err = json.Marshal(spec.Case{})
	wantError(t, "no network", err, "no network")
}

func TestSpelling(t *testing.T) {
	for want, value := range map[string]any{
		`[[1.0,-0.0,1e+21,0.1],["NaN","Infinity","-Infinity"],[]]`:                                            spec.Rows{{1, math.Copysign(0, -1), 1e21, 0.1}, {math.NaN(), math.Inf(1), math.Inf(-1)}, nil},
		`{"format":"ffcheck/1","inputs":[],"outputs":[],"vertices":[],"edges":[]}`:                            new(spec.Graph),
		`{"format":"ffcheck/1","layers":[{"weights":[[0.0]],"biases":[0.0],"activation":"elu","alpha":1.0}]}`: dense(spec.Named(spec.ELU), 1, 1),
	} {
		if got, err := json.Marshal(value); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestAGraphByValueIsWrittenAsANetworkFile(t *testing.T) {
	text, err := json.Marshal(spec.Graph{Inputs: []string{"x"}})
	if err == nil {
		_, err = spec.ReadNetwork(strings.NewReader(string(text)))
	}
	if err != nil {
		t.Errorf("%s: %v", text, err)
	}
}
