package props_test

import (
	"context"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// byTable declares only a sigmoid that may be off by so much.
func byTable(allowance float64) spec.Info {
	return spec.Info{Activations: []string{spec.Sigmoid}, ActivationError: map[string]float64{spec.Sigmoid: allowance}}
}

func TestAllowancesHideNoLostTermBetweenHiddenLayers(t *testing.T) {
	t.Parallel()
	for name, info := range map[string]spec.Info{
		"a fine table":   byTable(0.002),
		"a coarse table": byTable(0.02),
		"float16":        {Activations: []string{spec.Sigmoid}, Precision: spec.Float16},
	} {
		for longest, want := range map[int]bool{64: true, 1 << 20: false} {
			if finds(t, props.Config{Run: []string{"value/large"}}, losingLastTerm(info, longest)) != want {
				t.Errorf("%s, past %d terms: found is not %v", name, longest, want)
			}
		}
	}
}

// losingLastTerm drops the last term of a longer sum between hidden layers.
func losingLastTerm(info spec.Info, longest int) spec.Factory {
	return spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		ls = ls.Clone().(spec.Layers)
		for i := 1; i < len(ls)-1; i++ {
			for _, row := range ls[i].Weights {
				if len(row) > longest {
					row[len(row)-1] = 0
				}
			}
		}
		y, err := reference.Layers(ls, x)
		if info.Precision != "" {
			info.Precision.RoundRows([][]float64{y})
		}
		return y, err
	})
}

func TestAllowancesHideNoLostRowOfAGradient(t *testing.T) {
	for least, want := range map[int]bool{200: true, 1 << 20: false} {
		open := func(ctx context.Context) (spec.Evaluator, error) {
			e, err := spec.GradientFunc(byTable(0.02), reference.Layers, referenceGradient)(ctx)
			return byThetaAlone{ignoring{e, func(cotangents [][]float64, row int) bool { return row >= least && row == len(cotangents)-1 }}}, err
		}
		if finds(t, props.Config{Run: []string{"gradient/batch"}}, open) != want {
			t.Errorf("from row %d on: found is not %v", least, want)
		}
	}
}

// byThetaAlone declares no gradient by the inputs, in which a lost row would be plain to see.
type byThetaAlone struct{ spec.Evaluator }

func (e byThetaAlone) Info() spec.Info {
	info := e.Evaluator.Info()
	info.Gradients = []spec.Gradient{spec.ByTheta}
	return info
}
