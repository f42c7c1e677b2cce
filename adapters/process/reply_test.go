package process

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/spec"
)

func readOutputs(line []byte, p spec.Precision) ([][]float64, error) {
	r, refusal, err := parseReply(line, 1)
	if err := cmp.Or(refusal, err); err != nil {
		return nil, err
	}
	return r.outputs(p, 1)
}

func TestOutputs(t *testing.T) {
	for fields, want := range map[string]string{
		`"outputs" : [ [ 1 , -0.0 ] , [ ] , [2e0] ]`:            "[[1 -0] [] [2]]",
		`"outputs":[["NaN","Infinity","-Infinity"]]`:            "[[NaN +Inf -Inf]]",
		`"note":"\"NaN","outputs":[[NaN, Infinity, -Infinity]]`: "[[NaN +Inf -Inf]]",
		`"outputs":[[null,1e999,-1e999,1e-999]]`:                "[[NaN +Inf -Inf 0]]",
		`"outputs":[[1,-nan]]`:                                  `write a non-finite number as "NaN"`,
		`"outputs":[[1,]]`:                                      "broken JSON",
		`"outputs":[[1]]} {"seq":2`:                             "broken JSON",
		`"Outputs":[[1]]`:                                       `no "outputs"`,
		`"outputs":null`:                                        "found null",
		`"outputs":[null]`:                                      "found null",
		`"outputs":[1,2]`:                                       "found 1,2]",
		`"outputs":[[[1]]]`:                                     "found [1]",
		`"outputs":[["1.5"]]`:                                   `found "1.5"`,
		`"outputs":[[true]]`:                                    "found true",
		`"outputs":[` + strings.Repeat("[],", 1<<20+9) + `[]]`:  "far more than was asked for",
		`"error":"no"`:                                          `"error" is not an object`,
		`"error":{"kind":"Invalid"}`:                            `"error" is not an object`,
		`"outputs":[[1]],"error":{"kind":"failed"}`:             "failed: the harness gave no message",
		`"x":NaN,"error":{"kind":"failed","message":"a NaN"}`:   "failed: a NaN",
	} {
		rows, err := readOutputs([]byte(`{"seq":1,`+fields+"}\n"), spec.Float64)
		if err == nil && fmt.Sprint(rows) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %.60s, %v; want %s", fields, fmt.Sprint(rows), err, want)
		}
	}
}

func TestTheShortestDigitsOfAFloat32ReadBack(t *testing.T) {
	// Through a float64, these digits give the next float32.
	rows, err := readOutputs([]byte(`{"seq":1,"outputs":[[7.038531e-26]]}`), spec.Float32)
	if err != nil || rows[0][0] != float64(math.Float32frombits(0x15ae43fd)) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestTimingNeedsADuration(t *testing.T) {
	for _, ns := range []string{`null`, `-1`, `"soon"`, `1e30`} {
		if _, _, err := (reply{"nanoseconds": []byte(ns), "outputs": []byte("[[[1]]]")}).timing(spec.Float64, 1); err == nil {
			t.Errorf("%s nanoseconds were accepted", ns)
		}
	}
}

const goodHello = `{"seq":1,"protocol":1,"forms":["graph"],"precision":"float32","activations":["relu"]`

func TestABadHelloIsExplained(t *testing.T) {
	for fields, want := range map[string]string{
		`"protocol":2,"forms":7`:    "speaks protocol version 2, and this ffcheck only version 1",
		`"protocol":null`:           `lacks "protocol":1`,
		`"forms":"graph"`:           `forms: got "graph", want an array, each item a string`,
		`"forms":["dag"]`:           `forms: "dag" is not one of`,
		`"precision":"double"`:      `precision: "double"`,
		`"activations":["swish"]`:   `activations: "swish"`,
		`"limits":{"width":1.5}`:    "limits.width: got 1.5, want a whole number",
		`"limits":[]`:               "limits: got [], want an object",
		`"timing":1`:                "timing: got 1, want true or false",
		`"alphas":{"elu":[NaN]}`:    "alphas: got",
		`"limits":{"depth":1e9999}`: "limits.depth: got 1e9999",
	} {
		r, _, _ := parseReply([]byte(goodHello+","+fields+"}"), 1)
		if _, _, err := r.hello(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", fields, err, want)
		}
	}
}

func TestAHarnessIsRemoteAndNeverConcurrent(t *testing.T) {
	r, _, _ := parseReply([]byte(goodHello+`,"concurrent":true,"remote":false,"limits":null,"Timing":true}`), 1)
	info, ignored, err := r.hello()
	if err != nil || info.Concurrent || !info.Remote || info.Timing || !slices.Equal(ignored, []string{"Timing", "concurrent", "remote"}) {
		t.Errorf("got %+v, %q, %v", info, ignored, err)
	}
}

func TestABraceInsideALongBannerIsNotAReply(t *testing.T) {
	long := "{" + strings.Repeat("x", 200<<10) + "}\n"
	lines := newLineReader(strings.NewReader(strings.Repeat(" ", 64<<10)+"{banner}\n"+long), io.Discard)
	if line, err := lines.next(len(long)); string(line) != long {
		t.Errorf("got %.20q, %v", line, err)
	}
}

// FuzzReply checks that no output makes the reader panic, and that it reads numbers as encoding/json does.
func FuzzReply(f *testing.F) {
	f.Add([]byte("banner\n" + `{"seq":1,"outputs":[[1.5, -2e3],[]]}` + "\r\n"))
	f.Add([]byte(`{"seq":1,"outputs":[[NaN,"-Infinity",null]],"note":"\"NaN"}` + "\n"))
	f.Add([]byte(`{"seq":1,"nanoseconds":5,"outputs":[[[1]]]}` + "\n"))
	f.Add([]byte(`{"seq":1,"error":{"kind":"invalid","message":"no"}}` + "\n"))
	f.Add([]byte(goodHello + `,"limits":{"width":8},"alphas":{"elu":[1]}}` + "\n"))
	f.Fuzz(func(t *testing.T, output []byte) {
		line, err := newLineReader(bytes.NewReader(output), io.Discard).next(1 << 10)
		if err != nil {
			return
		}
		r, _, err := parseReply(line, 1)
		if err != nil {
			return
		}
		r.timing(spec.Float32, 1)
		got, err := r.outputs(spec.Float64, 1)
		var want [][]float64
		if json.Unmarshal(r["outputs"], &want) == nil && !bytes.Contains(r["outputs"], []byte("null")) {
			if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("got %v, %v; want %v", got, err, want)
			}
		}
		if info, _, err := r.hello(); err == nil && (info.Validate() != nil || info.Concurrent) {
			t.Errorf("the declaration %+v was accepted", info)
		}
	})
}
