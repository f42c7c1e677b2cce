package main

import (
	"fmt"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// chosen returns declarations as narrow as real kernels' are. Each leaves the generators without some of their means.
func chosen() []spec.Info {
	var (
		graph, layers, mlp  = []spec.Form{spec.FormGraph}, []spec.Form{spec.FormLayers}, []spec.Form{spec.FormMLP}
		relu, tanh, sigmoid = []string{spec.ReLU}, []string{spec.Tanh}, []string{spec.Sigmoid}
		usual               = []string{spec.Identity, spec.ReLU, spec.Sigmoid, spec.Tanh}
		both                = []spec.Gradient{spec.ByTheta, spec.ByInputs}
		quantized, softmax  = []spec.Form{spec.FormQuantized}, []spec.Head{spec.Softmax}
		fused               = spec.Limits{MinDepth: 2, WidthMultiple: 16, Width: 128}
	)
	return []spec.Info{
		{Name: "layers", Forms: layers, Precision: spec.Float32, Activations: usual},
		{Name: "graph", Forms: graph, Precision: spec.Float64, Activations: usual},
		{Name: "relu-mlp", Forms: mlp, Precision: spec.Float32, Activations: relu},
		{Name: "tanh-mlp", Forms: mlp, Precision: spec.Float32, Activations: tanh},
		{Name: "gelu-mlp", Forms: mlp, Precision: spec.Float32, Activations: []string{spec.GELU}},
		{Name: "relu6-mlp", Forms: mlp, Precision: spec.Float32, Activations: []string{spec.ReLU6}},
		{Name: "relu-layers", Forms: layers, Precision: spec.Float32, Activations: relu},
		{Name: "sigmoid-layers", Forms: layers, Precision: spec.Float32, Activations: sigmoid},
		{Name: "sigmoid-graph", Forms: graph, Precision: spec.Float64, Activations: sigmoid},
		{Name: "step-layers", Forms: layers, Precision: spec.Float32, Activations: []string{spec.Step}},
		{Name: "sigmoid-table", Forms: layers, Precision: spec.Float32, Activations: sigmoid, ActivationError: map[string]float64{spec.Sigmoid: 0.001}},
		{Name: "small-sums", Forms: layers, Precision: spec.Float32, Activations: usual, Limits: spec.Limits{Sum: 150}},
		{Name: "tiny", Forms: mlp, Precision: spec.Float32, Activations: relu, Limits: spec.Limits{Width: 32, Depth: 4, Batch: 1}},
		{Name: "one-hidden", Forms: mlp, Precision: spec.Float32, Activations: sigmoid, Limits: spec.Limits{MinDepth: 2, Depth: 2}},
		{Name: "float16-layers", Forms: layers, Precision: spec.Float16, Activations: usual},
		{Name: "float16-fused", Forms: mlp, Precision: spec.Float16, Activations: relu, Limits: fused},
		{Name: "bfloat16-relu", Forms: mlp, Precision: spec.BFloat16, Accumulator: "float32", Activations: relu},
		{Name: "bfloat16-silu", Forms: mlp, Precision: spec.BFloat16, Accumulator: "float32", Activations: []string{spec.SiLU}},
		{Name: "q8.8-relu", Forms: mlp, Precision: "q8.8", Activations: relu},
		{Name: "q1.15-layers", Forms: layers, Precision: "q1.15", Activations: usual},
		{Name: "q16.16-sigmoid", Forms: layers, Precision: "q16.16", Activations: sigmoid},
		{Name: "int8", Forms: quantized, Precision: spec.Int8, Activations: []string{spec.Identity, spec.ReLU, spec.ReLU6}, PerChannel: true},
		{Name: "uint8-relu", Forms: quantized, Precision: spec.Uint8, Activations: relu},
		{Name: "int8-tiny", Forms: quantized, Precision: spec.Int8, Activations: usual[:2], Limits: spec.Limits{Width: 64, Depth: 4, Batch: 1, WidthMultiple: 4}},
		{Name: "int8-small-sums", Forms: quantized, Precision: spec.Int8, Activations: usual[:2], PerChannel: true, Limits: spec.Limits{Sum: 32767}},
		{Name: "softmax", Forms: layers, Precision: spec.Float32, Activations: usual, Heads: softmax},
		{Name: "softmax-sigmoid", Forms: layers, Precision: spec.Float32, Activations: sigmoid, Heads: softmax},
		{Name: "softmax-fused", Forms: mlp, Precision: spec.Float16, Activations: relu, Limits: fused, Heads: softmax},
		{Name: "softmax-q8.8", Forms: mlp, Precision: "q8.8", Activations: relu, Heads: softmax},
		{Name: "log-softmax-tanh", Forms: mlp, Precision: spec.Float64, Activations: tanh, Heads: []spec.Head{spec.LogSoftmax}},
		{Name: "gradient-layers", Forms: layers, Precision: spec.Float32, Activations: usual, Gradients: both},
		{Name: "gradient-relu", Forms: mlp, Precision: spec.Float32, Activations: relu, Gradients: both[:1]},
		{Name: "gradient-tanh", Forms: mlp, Precision: spec.Float32, Activations: tanh, Gradients: both[:1]},
		{Name: "gradient-sigmoid-graph", Forms: graph, Precision: spec.Float64, Activations: sigmoid, Gradients: both},
		{Name: "gradient-inputs", Forms: mlp, Precision: spec.Float32, Activations: []string{spec.Softplus}, Gradients: both[1:], Limits: fused},
	}
}

// drawn returns a declaration that nobody chose.
func drawn(number uint64) spec.Info {
	s := choice.Seeded(number, "declaration", 0)
	info := spec.Info{
		Forms:     []spec.Form{choice.Pick(s, spec.FormGraph, spec.FormLayers, spec.FormMLP)},
		Precision: choice.Pick(s, spec.Float64, spec.Float32, spec.Float32, spec.Float32, spec.Float16, spec.BFloat16, spec.TF32, "q16.16", "q8.8", "q4.12", "q1.15", "q4.4"),
		Limits: spec.Limits{
			Width: choice.Pick(s, 0, 0, 0, 16, 64, 256, 1024), WidthMultiple: choice.Pick(s, 0, 0, 0, 0, 4, 16),
			Depth: choice.Pick(s, 0, 0, 0, 3, 4, 8, 32), MinDepth: choice.Pick(s, 0, 0, 0, 2, 3),
			Batch: choice.Pick(s, 0, 0, 1, 32), Parameters: choice.Pick(s, 0, 0, 0, 0, 0, 4096, 65536), Sum: choice.Pick(s, 0.0, 0, 0, 0, 8, 150),
		},
		OneActivation: s.Chance(0.2),
	}
	names := spec.AllActivationNames()
	choice.Shuffle(s, names)
	info.Activations = names[:choice.Pick(s, 1, 1, 2, 4)]
	if name := info.Activations[0]; !activation.Named(name).Exact() && s.Chance(0.3) {
		info.ActivationError = map[string]float64{name: choice.Pick(s, 1e-4, 1e-3, 1e-2)}
	}
	switch arithmetic.Of(info.Precision).Kind {
	case arithmetic.Narrow:
		info.Accumulator = choice.Pick(s, "", "float32")
	case arithmetic.Wide:
		info.Gradients = choice.Pick(s, nil, nil, nil, []spec.Gradient{spec.ByTheta}, []spec.Gradient{spec.ByInputs})
	}
	if info.Gradients == nil && s.Chance(0.2) {
		info.Heads = []spec.Head{choice.Pick(s, spec.Softmax, spec.LogSoftmax)}
	}
	if s.Chance(0.1) {
		info = spec.Info{
			Forms: []spec.Form{spec.FormQuantized}, Precision: choice.Pick(s, spec.Int8, spec.Uint8), Limits: info.Limits,
			Activations: []string{spec.ReLU, spec.Identity, spec.ReLU6}[:s.Int(1, 3)], PerChannel: s.Chance(0.5),
		}
		info.Limits.Sum = choice.Pick(s, 0.0, 0, 1<<23)
	}
	info.Name = fmt.Sprint("drawn-", number)
	return info
}
