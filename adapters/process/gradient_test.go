package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/ffcheck/spec"
)

func TestRepliesToVJP(t *testing.T) {
	const start = `> {"seq":1,"op":"hello","protocol":1}
< {"seq":1,"protocol":1,"name":"mine","forms":["layers"],"precision":"float64","activations":["identity"],"gradients":["theta","inputs"]}
> {"seq":2,"op":"load","id":1,"form":"layers","network":{"format":"ffcheck/1","layers":[{"weights":[[2.0]],"biases":[1.0],"activation":"identity"}]}}
< {"seq":2}
> {"seq":3,"op":"vjp","id":1,"inputs":[[3.0]],"cotangents":[[0.5]]}
< {"seq":3,`
	for reply, want := range map[string]string{
		`"theta":[1.5,0.5],"inputs":[[1]]`:                  "[1.5 0.5] [[1]] 0s false",
		`"theta":[1.5,0.5],"inputs":[[1]],"nanoseconds":70`: "[1.5 0.5] [[1]] 70ns true",
		`"theta":[1.5],"inputs":[[1]]`:                      `"theta" has the wrong shape: 1 number, want 2`,
		`"theta":[[1.5,0.5]],"inputs":[[1]]`:                "one flat array",
		`"theta":[1.5,0.5],"inputs":[1]`:                    "an array of rows",
		`"theta":[1.5,0.5],"inputs":[[1],[1]]`:              "2 rows, want 1",
		`"theta":[1.5,0.5],"inputs":[[1,1]]`:                "2 numbers in row 1, want 1",
		`"theta":[1.5,0.5]`:                                 `no "inputs"`,
	} {
		path := filepath.Join(t.TempDir(), "transcript.txt")
		if err := os.WriteFile(path, []byte(start+reply+"}\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		network := spec.Layers{spec.Neuron{Weights: []float64{2}, Bias: 1, Activation: spec.Named(spec.Identity)}.Layer()}
		e := open(t, self("transcript", path))
		p, err := e.Load(t.Context(), spec.Model{Form: spec.FormLayers, Network: network})
		if err != nil {
			t.Fatal(err, e.Log())
		}
		theta, inputs := []float64{0, 0}, [][]float64{{0}}
		err = p.(spec.Differentiator).VJP(t.Context(), [][]float64{{3}}, [][]float64{{0.5}}, theta, inputs)
		elapsed, said := p.(*program).VJPTime()
		if got := fmt.Sprint(theta, inputs, elapsed, said); err == nil && got != want || err != nil && !(errors.Is(err, spec.ErrMalformed) && strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", reply, got, err, want)
		}
	}
}
