package process

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/spec"
)

// followTranscript is a harness that expects the file's > lines, and prints its < lines.
func followTranscript(path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	requests := bufio.NewScanner(os.Stdin)
	for line := range strings.Lines(string(text)) {
		if want := strings.TrimSpace(line[2:]); line[0] == '<' {
			fmt.Println(want)
		} else if requests.Scan(); requests.Text() != want {
			log.Fatalf("got  %s\nwant %s", requests.Text(), want)
		}
	}
}

// The transcript is of the first release. Harnesses depend on it: never change it to make this test pass.
func TestTranscript(t *testing.T) {
	const path = "testdata/transcript.txt"
	var trace bytes.Buffer
	c, ctx := self("transcript", path), t.Context()
	c.Trace = &trace
	e := open(t, c)
	check := func(err error, got, want any) {
		t.Helper()
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%v\n%s\n%s", err, diff, e.Log())
		}
	}
	check(nil, e.Info(), spec.Info{
		Name: "mine", Version: "1.2", Forms: []spec.Form{"graph", "layers", "onnx"}, Precision: spec.Float64,
		Activations: []string{"identity", "leaky_relu"}, Timing: true, Limits: spec.Limits{Width: 16}, Remote: true,
	})
	check(nil, e.IgnoredKeys(), []string{"colour", "limits.height"})

	graph := &spec.Graph{
		Inputs: []string{"x"}, Outputs: []string{"y"}, Edges: []spec.Edge{{From: "x", To: "y", Weight: 2}},
		Vertices: []spec.Vertex{{ID: "x"}, {ID: "y", Activation: spec.Activation{Name: spec.LeakyReLU, Alpha: 0.25}}},
	}
	p, err := e.Load(ctx, spec.Model{Form: spec.FormGraph, Network: graph})
	check(err, nil, nil)
	loadTime, _ := p.(spec.Timer).LoadTime()
	check(nil, loadTime, 1500*time.Nanosecond)

	y := filled(2, 1, 0)
	check(p.Eval(ctx, [][]float64{{1}, {-1e300}}, y), y, [][]float64{{2}, {-5e299}})
	elapsed, outputs, err := p.(spec.Timer).Time(ctx, [][][]float64{{{1}}, {{2}, {3}}}, 1000)
	check(err, []any{elapsed, outputs}, []any{81234 * time.Nanosecond, [][][]float64{{{2}}, {{4}, {6}}}})

	// An answer to a wrong row or an invalid network may have any shape.
	check(p.Eval(ctx, [][]float64{{1, 2}, nil}, y), nil, nil)
	ragged := load(t, e, spec.Layers{{Weights: [][]float64{{math.NaN()}, nil}, Activation: spec.Named(spec.Identity)}})
	check(ragged.Eval(ctx, filled(1, 1, 1), filled(1, 2, 0)), nil, nil)
	check(errors.Join(p.Close(), p.Close()), nil, nil)

	file := &spec.ONNXFile{Bytes: []byte{8, 8}, Input: "x", Output: "y", Shape: []int{-1, 1}}
	_, err = e.Load(ctx, spec.Model{Form: spec.FormONNX, Network: graph, File: file})
	wantError(t, err, errors.ErrUnsupported, "no such operator")
	wantError(t, ragged.Close(), spec.ErrFailed, "KeyError: 2")

	e.Close()
	check(nil, e.Log(), "a banner")
	stored, err := os.ReadFile(path)
	exchange := regexp.MustCompile(`[<>] \{.*\}`)
	check(err, exchange.FindAllString(trace.String(), -1), exchange.FindAllString(string(stored), -1))
	check(nil, strings.HasSuffix(trace.String(), fmt.Sprintf("%[1]d # a banner\n%[1]d # ended: exit status 0\n", e.conn.child.Pid())), true)
}

func TestTheONNXFormSendsAnExport(t *testing.T) {
	var trace bytes.Buffer
	c := self("broken", "correct", "eval")
	c.Trace = &trace
	e, m := open(t, c), spec.Model{Form: spec.FormONNX, Network: double}
	e.Load(t.Context(), m)
	file, err := onnx.Export(m, e.Info())
	if err != nil || !strings.Contains(trace.String(), `"onnx":"`+base64.StdEncoding.EncodeToString(file.Bytes)+`"`) {
		t.Errorf("%v, with the trace:\n%s", err, &trace)
	}
}

func TestWhatCannotBeSentIsNotARejection(t *testing.T) {
	e := openBroken(t, "correct", "eval")
	custom := double.Clone().(spec.Layers)
	custom[0].Activation = spec.Activation{Name: "cube root", Custom: &spec.Custom{Func: math.Cbrt}}
	for _, form := range []spec.Form{spec.FormLayers, spec.FormONNX} {
		_, err := e.Load(t.Context(), spec.Model{Form: form, Network: custom})
		wantError(t, err, errors.ErrUnsupported, "")
	}
	_, _, err := load(t, e, double).(spec.Timer).Time(t.Context(), [][][]float64{{{1}}}, 1)
	wantError(t, err, errors.ErrUnsupported, "timing")
}

func BenchmarkEval(b *testing.B) {
	for _, rows := range []int{1, 10_000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			p, x, y := load(b, openBroken(b, "correct", "eval"), double), filled(rows, 1, math.Pi), filled(rows, 1, 0)
			for b.Loop() {
				if err := p.Eval(b.Context(), x, y); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkLoadAMillionWeights(b *testing.B) {
	e := openBroken(b, "correct", "eval")
	ls := spec.Layers{{Weights: filled(1000, 1000, math.Pi), Biases: make([]float64, 1000), Activation: spec.Named(spec.ReLU)}}
	for b.Loop() {
		load(b, e, ls).Close()
	}
}
