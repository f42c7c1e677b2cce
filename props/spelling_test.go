package props_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// anONNXEngine computes with the reference, once look has seen the model and its file.
type anONNXEngine struct {
	spec.Evaluator
	look func(m spec.Model, file []byte) error
}

var onnxInfo = spec.Info{
	Name: "engine", Forms: []spec.Form{spec.FormONNX}, Precision: spec.Float64, Activations: spec.AllActivationNames(), Tensors: true,
	Heads: []spec.Head{spec.Softmax},
}

func (e anONNXEngine) open(ctx context.Context) (_ spec.Evaluator, err error) {
	e.Evaluator, err = reference.Open(ctx)
	return e, err
}

func (anONNXEngine) Info() spec.Info { return onnxInfo }

func (e anONNXEngine) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	if file, err := onnx.Export(m, onnxInfo); err == nil {
		if err := e.look(m, file.Bytes); err != nil {
			return nil, err
		}
	}
	return e.Evaluator.Load(ctx, m)
}

// A spelling counts as sent only if the file would be another without it.
func TestADefaultRunSendsEverySpelling(t *testing.T) {
	t.Parallel()
	const least = 10
	var mutex sync.Mutex
	sent := map[string]int{}
	engine := anONNXEngine{look: func(m spec.Model, file []byte) error {
		mutex.Lock()
		defer mutex.Unlock()
		if m.Network.Validate() != nil && m.Encoding != spelling.Basic(m.Encoding) {
			t.Errorf("an invalid network has the encoding %+v", m.Encoding)
		}
		for _, s := range spelling.All {
			if without := m; s.In(m.Encoding) && sent[s.Name] < least {
				s.Simplify(&without.Encoding)
				if other, err := onnx.Export(without, onnxInfo); err == nil && !bytes.Equal(file, other.Bytes) {
					sent[s.Name]++
				}
			}
		}
		return nil
	}}
	if r := check(t, props.Config{Skip: []string{"value/large"}}, engine.open); len(r.Findings) > 0 {
		t.Errorf("got %v", r.Findings)
	}
	for _, s := range spelling.All {
		if s.Declared(onnxInfo) && sent[s.Name] < least {
			t.Errorf("%s changed %d files, want %d", s.Name, sent[s.Name], least)
		}
	}
}

func TestEverySeedHasWhatOptimisersRewrite(t *testing.T) {
	for seed := range uint64(3) {
		var mutex sync.Mutex
		seen := map[string]bool{}
		engine := anONNXEngine{look: func(m spec.Model, file []byte) error {
			mutex.Lock()
			defer mutex.Unlock()
			g, e, count := m.Network.Graph(), m.Encoding, func(operator string) int { return bytes.Count(file, []byte(operator+"_")) }
			nearOne := func(edge spec.Edge) bool { return edge.Weight != 1 && math.Abs(edge.Weight-1) < 1e-6 }
			for kind, has := range map[string]bool{
				"a shared output":   len(g.Outputs) == len(onnxInfo.Activations) && spelling.SeveralOutputs.In(e) && e.SpeltOut && count("Sigmoid") == 1,
				"a scalar near 1":   e.Elementwise && e.ScalarBias && slices.ContainsFunc(g.Edges, nearOne),
				"three branches":    len(g.Inputs) == 1 && len(g.Outputs) == 3 && len(g.Vertices) == 4 && count("MatMul") == 3,
				"a residual block":  spelling.Residual.In(e) && count("Gemm") == 2 && count("Relu") == 2 && count("Add") == 2,
				"a scale on alpha":  spelling.Alpha.In(e) && spelling.ScaleAfter.In(e) && count("Mul") > 0 && bytes.Contains(file, []byte("alpha")),
				"many channels":     len(g.Outputs) > 64 && count("BatchNormalization") == 1,
				"sums as outputs":   len(g.Outputs) == 2*len(onnxInfo.Activations) && spelling.SeveralOutputs.In(e) && count("MatMul") == len(onnxInfo.Activations),
				"an output to fold": len(g.Vertices) == 3 && len(g.Outputs) == 2 && len(g.Edges) == 2 && e.More == "norm-before several-outputs",
				"both layouts":      e.Mix != 0 && e.More == "shared-weights" && count("Gemm") == 2 && bytes.Count(file, []byte("transB")) == 1 && len(g.Outputs) > 1,
				"alpha without C":   e.More == "bare-product gemm-alpha gemm-beta",
			} {
				if has {
					seen[kind] = true
				}
			}
			return nil
		}}
		if check(t, props.Config{Run: []string{"value/graph"}, Cases: 500, Seed: seed}, engine.open); len(seen) != 10 {
			t.Errorf("seed %d has only %v", seed, seen)
		}
	}
}

func TestAFindingShrinksToTheSpellingsThatItNeeds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		operators, needs string
		want             spec.Encoding
		vertices         int
	}{
		{"Unsqueeze", "squeeze-chain", spec.Encoding{More: "squeeze-chain"}, 2},
		{"BatchNormalization Sin MatMul", "sin norm-after", spec.Encoding{MatMul: true, More: "norm-after"}, 2},
		{"Gemm MatMul", "matmul mix", spec.Encoding{MatMul: true, Mix: 1}, 3},
	} {
		engine := anONNXEngine{look: func(m spec.Model, file []byte) error {
			lacks := func(operator string) bool { return !bytes.Contains(file, []byte(operator+"_")) } // a node's name
			if slices.ContainsFunc(strings.Fields(c.operators), lacks) || spelling.NormBefore.In(m.Encoding) {
				return nil
			}
			return errors.New("the planted fault")
		}}
		f := only(t, check(t, props.Config{Run: []string{"value/graph", "value/layers"}}, engine.open))
		got, needs := f.Case.Encoding, []string{}
		got.Mix = min(got.Mix, 1)
		for _, need := range f.Needs {
			needs = append(needs, need.Feature)
		}
		unmet := slices.ContainsFunc(strings.Fields(c.needs), func(name string) bool { return !slices.Contains(needs, name) })
		if vertices, _ := edit.Size(f.Case.Network); got != c.want || vertices != c.vertices || unmet {
			t.Errorf("%s: got %v", c.operators, f)
		}
	}
}

// A slightlyOff engine is 3% too large on a model that has BatchNormalization.
type slightlyOff struct{ anONNXEngine }

func (e slightlyOff) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	if spelling.NormAfter.In(m.Encoding) {
		m.Network = m.Network.Clone()
		(&edit.Net{Network: m.Network}).Numbers(edit.Weight, func(w *float64) { *w *= 1.03 })
	}
	return e.Evaluator.Load(ctx, m)
}

func TestABugOfOneSpellingIsNotTakenForAWiderOne(t *testing.T) {
	t.Parallel()
	open := func(ctx context.Context) (_ spec.Evaluator, err error) {
		var e slightlyOff
		e.Evaluator, err = reference.Open(ctx)
		return e, err
	}
	f := only(t, check(t, props.Config{Run: []string{"value/graph"}, Cases: 100, FailFast: true}, open))
	if len(f.Needs) != 1 || f.Needs[0].Feature != spelling.NormAfter.Name {
		t.Errorf("got %v", f)
	}
}

func TestEverySeedLeavesEachDefaultOutAndFoldsIntoEachProduct(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		seen := map[string]bool{}
		engine := anONNXEngine{look: func(m spec.Model, file []byte) error {
			if m.Encoding.More == "" || m.Encoding.Mix != 0 {
				return nil
			}
			has := func(text string) bool { return bytes.Contains(file, []byte(text)) }
			count := func(operator string) int { return bytes.Count(file, []byte(operator+"_")) }
			for kind, is := range map[string]bool{
				"epsilon":            has("BatchNormalization") && !has("epsilon") && len(m.Network.Graph().Outputs) > 4,
				"alphas":             m.Encoding.More == "omitted-defaults" && has("LeakyRelu") && has("Elu") && len(m.Network.Graph().Outputs) == len(onnxInfo.Activations),
				"alpha on the left":  m.Encoding.More == "gemm-alpha gemm-beta weights-left" && has("alpha"),
				"a norm, transposed": m.Encoding.More == "norm-after trans-a" && has("transA") && has("transB"),
				"two norms in a row": m.Encoding.More == "norm-after norm-before" && count("BatchNormalization") == 4 && count("Gemm") == 2,
				"one product, twins": m.Encoding.More == "shared-nodes" && count("MatMul") == 2 && count("LeakyRelu") == 2 && count("Elu") == 2,
				"a scale on Sub":     m.Encoding.More == "scale-after sub swapped-operands" && has("Sub"),
			} {
				if is {
					seen[kind] = true
				}
			}
			return nil
		}}
		if check(t, props.Config{Run: []string{"value/graph"}, Cases: 1800, Seed: seed, Jobs: 1}, engine.open); len(seen) != 7 {
			t.Errorf("seed %d has only %v", seed, seen)
		}
	}
}

func TestEachSpellingMeetsFullTilesAndAProductSeveralReaders(t *testing.T) {
	t.Parallel()
	var mutex sync.Mutex
	seen := map[string]bool{}
	engine := anONNXEngine{look: func(m spec.Model, file []byte) error {
		mutex.Lock()
		defer mutex.Unlock()
		g, products := m.Network.Graph(), bytes.Count(file, []byte("Gemm_"))
		if m.Network.Validate() != nil {
			return nil
		}
		if len(g.Inputs) == 1 && len(g.Outputs) == 2 && len(g.Edges) == products && m.Encoding.More == "several-outputs" {
			seen[fmt.Sprint(products, " products")] = true
		}
		for _, s := range spelling.Further() {
			if len(g.Inputs) > 64 && len(g.Outputs) > 64 && s.In(m.Encoding) {
				seen[s.Name] = true
			}
		}
		return nil
	}}
	check(t, props.Config{Run: []string{"value/graph"}}, engine.open)
	wanted := []string{"2 products", "3 products"}
	for _, s := range spelling.Further() {
		if s.Declared(onnxInfo) {
			wanted = append(wanted, s.Name)
		}
	}
	if missed := slices.DeleteFunc(wanted, func(name string) bool { return seen[name] }); len(missed) > 0 {
		t.Errorf("no case has %v", missed)
	}
}
