// Package hidden has faults that only a guided search is likely to find. Go gives a fuzzer no coverage of an external test package.
package hidden

import (
	"context"
	"math"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/spec"
)

// A Fault lies behind comparisons with constants. Its test gets the size of each batch since the load.
type Fault struct {
	Property string
	strikes  func(n spec.Network, batches []int) bool
}

func inLayers(strikes func(ls spec.Layers, w []int, batch int) bool) Fault {
	return Fault{"value/layers", func(n spec.Network, batches []int) bool {
		ls, ok := n.(spec.Layers)
		return ok && strikes(ls, ls.Widths(), batches[0])
	}}
}

// Faults are those on which fuzz/compare.sh compares two ways of finding them.
var Faults = map[string]Fault{
	"one-width": inLayers(func(_ spec.Layers, w []int, _ int) bool { return w[1] == 19 }),
	"five-activations": inLayers(func(ls spec.Layers, _ []int, _ int) bool {
		return len(ls) >= 5 && ls[0].Activation.Name == spec.Tanh && ls[1].Activation.Name == spec.ReLU &&
			ls[2].Activation.Name == spec.GELU && ls[3].Activation.Name == spec.Sin && ls[4].Activation.Name == spec.ELU
	}),
	"six-mixed": inLayers(func(ls spec.Layers, w []int, _ int) bool {
		return len(ls) == 4 && w[0] == 13 && ls[0].Activation.Name == spec.SiLU && w[2] == 24 && ls[2].Activation.Name == spec.Softplus && w[4] == 6
	}),
	"six-sizes": inLayers(func(ls spec.Layers, w []int, batch int) bool {
		return len(ls) == 3 && w[0] == 3 && w[1] == 57 && w[2] == 14 && batch == 7 && w[3] == 21
	}),
	"six-in-a-graph": {"value/graph", func(n spec.Network, _ []int) bool {
		g := n.Graph()
		return len(g.Inputs) == 11 && len(g.Vertices) == 18 && len(g.Outputs) == 3 && g.Vertices[11].Activation.Name == spec.Mish &&
			g.Vertices[13].Activation.Name == spec.Step && g.Vertices[17].Activation.Name == spec.Tanh
	}},
	"six-in-calls": {"state/batch", func(n spec.Network, batches []int) bool {
		d, r := n.Dims()
		return len(batches) == 3 && batches[0] == 9 && batches[1] == 1 && batches[2] == 24 && d == 5 && r == 12
	}},
}

type hidingEvaluator struct {
	spec.Evaluator
	fault Fault
}

// Open is the factory of gonum with the fault.
func (f Fault) Open(ctx context.Context) (spec.Evaluator, error) {
	e, err := gonum.Open(ctx)
	return hidingEvaluator{e, f}, err
}

func (h hidingEvaluator) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := h.Evaluator.Load(ctx, m)
	return &hidingProgram{Program: p, fault: h.fault, network: m.Network.Clone()}, err
}

type hidingProgram struct {
	spec.Program
	fault   Fault
	network spec.Network
	batches []int
}

func (h *hidingProgram) Eval(ctx context.Context, x, y [][]float64) error {
	err := h.Program.Eval(ctx, x, y)
	if h.batches = append(h.batches, len(x)); h.fault.strikes(h.network, h.batches) {
		y[0][0] = math.NaN()
	}
	return err
}
