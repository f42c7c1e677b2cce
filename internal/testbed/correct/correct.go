// Package correct holds evaluators that are right, each in its own way. A finding against one is a false alarm.
//
// They share no evaluation code with the reference. Each refuses, as a failure, whatever it did not declare.
package correct

import (
	"context"
	"slices"
	"sync/atomic"

	"example.com/ffcheck/spec"
)

// An Evaluator is one correct evaluator. Its Open method is a [spec.Factory].
type Evaluator struct {
	Name string
	Info spec.Info

	style   style
	refusal atomic.Pointer[error]
}

// A style is the choices that the definition leaves to an evaluator.
type style struct {
	order    order
	formulas formulas
	fma      bool
	wide     bool // accumulate in twice the precision
	keepWide bool // a float32 evaluator that rounds only its outputs
	flush    flush
	dense    bool // give every earlier vertex a weight, mostly 0
	resort   bool // mend a wrong order
	lazy     bool // reject at the first call
	wary     bool // refuse a call that overflows
	short    *shortStyle

	// A quantised evaluator has one of these: see quantized.go.
	requantize requantizer
	floatLanes int
}

// Open opens a fresh instance.
func (e *Evaluator) Open(context.Context) (spec.Evaluator, error) {
	return &instance{Evaluator: e}, nil
}

// Refusal returns the first request outside its declaration that any instance got, or nil.
// It shows even those for which a failure is tolerated.
func (e *Evaluator) Refusal() error {
	if first := e.refusal.Load(); first != nil {
		return *first
	}
	return nil
}

// All returns [Varied], [Limited], [Short], [Quantized] and [Differentiating].
func All() []*Evaluator {
	return slices.Concat(Varied(), Limited(), Short(), Quantized(), Differentiating())
}

// Named returns the evaluator with that name. It panics if there is none.
func Named(name string) *Evaluator {
	for _, e := range All() {
		if e.Name == name {
			return e
		}
	}
	panic("no correct evaluator is named " + name)
}

// Varied returns evaluators that take everything and differ in arithmetic.
// Each comes in both precisions, as in forward32 and forward64.
func Varied() []*Evaluator {
	var all []*Evaluator
	for _, v := range []struct {
		name string
		style
	}{
		{"forward", style{order: biasFirst}},
		{"backward", style{order: backward, formulas: branching, lazy: true}},
		{"bias-last", style{order: biasLast, formulas: algebraic, wary: true}},
		{"pairwise", style{order: pairwise, formulas: branching, resort: true}},
		{"lanes", style{order: lanes, formulas: algebraic, fma: true}},
		{"ascending", style{order: ascending, formulas: sloppy}},
		{"by-sign", style{order: bySign, formulas: branching}},
		{"dense", style{order: lanes, dense: true}},
		{"fma", style{order: biasFirst, formulas: sloppy, fma: true}},
		{"wide", style{order: biasLast, wide: true}},
		{"flush-results", style{order: pairwise, formulas: algebraic, flush: results}},
		{"flush-operands", style{order: backward, formulas: branching, flush: operands}},
		{"flush", style{order: lanes, fma: true, flush: operands | results}},
	} {
		all = append(all,
			newEvaluator(v.name+"32", v.style, spec.Info{Precision: spec.Float32}),
			newEvaluator(v.name+"64", v.style, spec.Info{Precision: spec.Float64}))
	}
	return append(all, newEvaluator("double-inside32", style{keepWide: true}, spec.Info{Precision: spec.Float32}))
}

// Limited returns evaluators that declare little.
func Limited() []*Evaluator {
	var (
		graph   = []spec.Form{spec.FormGraph}
		layers  = []spec.Form{spec.FormLayers}
		mlp     = []spec.Form{spec.FormMLP}
		sigmoid = []string{spec.Sigmoid}
		eights  = spec.Limits{Depth: 2, MinDepth: 2, WidthMultiple: 8}
		all     []*Evaluator
	)
	for i, info := range []spec.Info{
		{Name: "only-graph", Forms: graph},
		{Name: "only-layers", Forms: layers},
		{Name: "only-mlp", Forms: mlp},
		{Name: "sigmoid-graph", Forms: graph, Activations: sigmoid},
		{Name: "sigmoid-layers", Forms: layers, Activations: sigmoid, Precision: spec.Float32},
		{Name: "sigmoid-mlp", Forms: mlp, Activations: sigmoid},
		{Name: "relu-mlp32", Forms: mlp, Activations: []string{spec.ReLU}, Precision: spec.Float32},
		{Name: "one-activation", OneActivation: true},
		{Name: "small", Limits: spec.Limits{Width: 16, Depth: 3, Batch: 1}},
		{Name: "small-mlp32", Forms: mlp, Precision: spec.Float32, Limits: spec.Limits{Width: 16, Depth: 3, Batch: 1}},
		{Name: "two-layers", Forms: layers, OneActivation: true, Limits: eights},
		{Name: "two-layer-mlp32", Forms: mlp, Precision: spec.Float32, Activations: []string{spec.Tanh}, OneActivation: true, Limits: eights},
		{Name: "fixed-alphas", Precision: spec.Float32, Alphas: map[string][]float64{spec.LeakyReLU: {0.01, 0.2}, spec.ELU: {1}}},
		{Name: "approximate", Precision: spec.Float32, ActivationError: map[string]float64{spec.Sigmoid: 1e-3, spec.GELU: 1e-4}},
		{Name: "live-1", Limits: spec.Limits{Live: 1}},
		{Name: "few-parameters", Limits: spec.Limits{Parameters: 40}},
		{Name: "small-sums", Precision: spec.Float32, Limits: spec.Limits{Sum: 150}},
		{Name: "width-1", Limits: spec.Limits{Width: 1}},
		{Name: "depth-1", Limits: spec.Limits{Depth: 1}},
		{Name: "sigmoid-table", Precision: spec.Float32, Activations: sigmoid, ActivationError: map[string]float64{spec.Sigmoid: 0.02}},
	} {
		all = append(all, newEvaluator(info.Name, style{order: order(i) % orders, formulas: formulas(i) % sloppy}, info))
	}
	return all
}

// newEvaluator fills in what info leaves out with the most that can be declared.
func newEvaluator(name string, s style, info spec.Info) *Evaluator {
	info.Name, info.Threads, info.Concurrent = name, 1, true
	info.Heads = []spec.Head{spec.Softmax, spec.LogSoftmax}
	if info.Forms == nil {
		info.Forms = []spec.Form{spec.FormGraph, spec.FormLayers}
	}
	if info.Precision == "" {
		info.Precision = spec.Float64
	}
	if info.Activations == nil {
		info.Activations = spec.AllActivationNames()
	}
	return &Evaluator{Name: name, Info: info, style: s}
}
