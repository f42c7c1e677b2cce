package props_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

func TestEachKernelOfAnONNXEngineMeetsALargeLayer(t *testing.T) {
	t.Parallel()
	has := func(m spec.Model, names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(strings.Fields(m.Encoding.More), name) })
	}
	vector := func(m spec.Model) bool {
		return m.Encoding.MatMul && m.Encoding.FixedBatch && m.Batch == 1 && has(m, "rank-1")
	}
	unmet := map[string]func(m spec.Model, l spec.Layer) bool{
		"a matrix times a vector": func(m spec.Model, l spec.Layer) bool {
			return vector(m) && has(m, "weights-left") && len(l.Weights[0]) > 1000
		},
		"both transposes": func(m spec.Model, l spec.Layer) bool {
			return !m.Encoding.MatMul && m.Encoding.TransB && has(m, "trans-a") && len(l.Weights[0]) > 1000
		},
		"alpha on a long sum": func(m spec.Model, l spec.Layer) bool {
			return !m.Encoding.MatMul && has(m, "gemm-alpha") && len(l.Weights[0]) > 1000
		},
		"a bias before Sub": func(m spec.Model, l spec.Layer) bool {
			return m.Encoding.MatMul && has(m, "sub", "swapped-operands") && len(l.Biases) > 64
		},
		"a bound before Max": func(m spec.Model, l spec.Layer) bool {
			return has(m, "max", "swapped-operands") && l.Activation.Name == spec.ReLU && len(l.Biases) > 128
		},
		"a vector that is split": func(m spec.Model, l spec.Layer) bool { return vector(m) && has(m, "split-chain") && len(l.Biases) > 64 },
		"the softmax of a vector": func(m spec.Model, l spec.Layer) bool {
			return vector(m) && m.Head == spec.Softmax && len(l.Biases) > 1000
		},
	}
	info := spec.Info{
		Forms: []spec.Form{spec.FormONNX}, Precision: spec.Float32, Activations: []string{spec.Identity, spec.ReLU}, Heads: []spec.Head{spec.Softmax},
		Tensors: true, Limits: spec.Limits{Width: 1100, Depth: 1, Batch: 4},
	}
	r := check(t, props.Config{Run: []string{"value/large", "value/head"}}, hooked{info: &info, eval: func(_ context.Context, m spec.Model, _, _ [][]float64) error {
		for name, meets := range unmet {
			if ls, ok := edit.LayersOf(m.Network); ok && meets(m, ls[0]) {
				delete(unmet, name)
			}
		}
		return nil
	}}.open)
	for name := range unmet {
		t.Errorf("no case has %s, among those with the status %d", name, r.ExitStatus())
	}
}
