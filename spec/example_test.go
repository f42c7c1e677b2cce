package spec_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"strings"

	"example.com/ffcheck/spec"
)

func ExampleReadNetwork() {
	n, err := spec.ReadNetwork(strings.NewReader(`{"format": "ffcheck/1",
		"layers": [{"weights": [[1, -1], [0.5, 2]], "biases": [0, 1], "activation": "ReLU"}]}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(n.Validate(), n.Theta())

	_, err = spec.ReadNetwork(strings.NewReader(`{"format": "ffcheck/1", "layers": [{"bias": [0]}]}`))
	fmt.Println(err)
	// Output:
	// <nil> [1 -1 0.5 2 0 1]
	// line 1, column 37: layers[0]: unknown key "bias" (the keys here are weights, biases, activation, alpha)
}

func ExampleReadInputs() {
	fmt.Println(spec.ReadInputs(strings.NewReader("length;mass\n1,5;2\n0,25;3e2\n")))
	fmt.Println(spec.ReadInputs(strings.NewReader("1.5,2O\n0.25,300\n")))
	// Output:
	// [[1.5 2] [0.25 300]] <nil>
	// [] line 1, column 2: "2O" is not a number
}

func ExampleReadCase() {
	neuron := spec.Neuron{Weights: []float64{2}, Bias: 1, Activation: spec.Named(spec.ELU)}
	text, err := json.Marshal(spec.Case{Property: "value/layers", Network: spec.Layers{neuron.Layer()}, Inputs: [][]float64{{-3}}})
	if err != nil {
		log.Fatal(err)
	}
	c, err := spec.ReadCase(strings.NewReader(string(text)))
	fmt.Println(c.Property, c.Network.Theta(), c.Inputs, err)
	// Output: value/layers [2 1] [[-3]] <nil>
}

func ExampleGraph_Validate() {
	g := &spec.Graph{
		Inputs:   []string{"x"},
		Outputs:  []string{"y"},
		Vertices: []spec.Vertex{{ID: "x"}, {ID: "h", Activation: spec.Named("swish")}, {ID: "y", Activation: spec.Named(spec.Tanh)}},
		Edges:    []spec.Edge{{From: "h", To: "y", Weight: 1}, {From: "y", To: "h", Weight: 1}},
	}
	fmt.Println(g.Validate())
	// Output:
	// cycle: "h" -> "y" -> "h" (clause 6.1)
	// unknown-activation: "h" has the activation "swish" (clause 6.12)
}

func ExampleLayers_Graph() {
	g := spec.Layers{
		{Weights: [][]float64{{1}, {2}}, Biases: []float64{0, 0}, Activation: spec.Named(spec.ReLU)},
		{Weights: [][]float64{{3, 4}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)},
	}.Graph()
	fmt.Println(g.Edges)
	fmt.Println(g.IsMLP())
	g.Edges = g.Edges[1:]
	fmt.Println(g.IsMLP())
	// Output:
	// [{x1 h1_1 1} {x1 h1_2 2} {h1_1 y1 3} {h1_2 y1 4}]
	// true true
	// true false
}

func ExampleCustom() {
	softsign := spec.Activation{Name: "softsign", Custom: &spec.Custom{
		Func:  func(x float64) float64 { return x / (1 + math.Abs(x)) },
		Slope: 1, Curvature: 2,
	}}
	fmt.Println(softsign, softsign.Apply(3))
	// Output: softsign 0.75
}

func ExampleGraphFunc() {
	mine := func(*spec.Graph, []float64) ([]float64, error) { return nil, nil } // call your library here
	open := spec.GraphFunc(spec.Info{Name: "mine", Activations: []string{spec.Sigmoid}}, mine)

	e, err := open(context.Background()) // props.Run does this
	if err != nil {
		log.Fatal(err)
	}
	info := e.Info()
	fmt.Println(info.Forms, info.Precision, info.Activations)
	// Output: [graph] float64 [sigmoid]
}
