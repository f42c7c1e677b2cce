package props_test

import (
	"context"
	"math"
	"slices"
	"testing"
	"unsafe"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var ofArguments = props.Config{Run: []string{"state/arguments"}, Cases: 40}

func TestRowsLieApartAndHaveSpareCapacity(t *testing.T) {
	appends := hooked{info: &layersOnly, eval: func(_ context.Context, _ spec.Model, x, _ [][]float64) error {
		_ = append(x[0], 1)
		return nil
	}}
	if f := only(t, check(t, ofArguments, appends.open)); f.Symptom != result.ChangedArguments {
		t.Errorf("got %v", f)
	}
	asOneBlock := hooked{info: &layersOnly, eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
		if !slices.Equal(unsafe.Slice(&x[0][0], len(x)*len(x[0])), slices.Concat(x...)) {
			y[0][0] = math.NaN()
		}
		return nil
	}}
	if !finds(t, ofArguments, asOneBlock.open) {
		t.Error("an evaluator that takes the rows for one block passes")
	}
	ownRows := hooked{info: &layersOnly, eval: func(_ context.Context, _ spec.Model, _, y [][]float64) error {
		y[0] = append(make([]float64, 0, len(y[0])+1), y[0]...)
		return nil
	}}
	if finds(t, ofArguments, ownRows.open) {
		t.Error("an evaluator's own row was taken for an overrun")
	}
}

func TestEveryPartOfANetworkIsOverwritten(t *testing.T) {
	for name, c := range map[string]struct {
		form spec.Form
		// keep shares a part of the lent network with its copy.
		keep func(own, lent spec.Network)
	}{
		"outputs": {spec.FormGraph, func(own, lent spec.Network) { own.Graph().Outputs = lent.Graph().Outputs }},
		"inputs":  {spec.FormGraph, func(own, lent spec.Network) { own.Graph().Inputs = lent.Graph().Inputs }},
		"scales": {spec.FormQuantized, func(own, lent spec.Network) {
			own.(*spec.Quantized).Layers[0].WeightScales = lent.(*spec.Quantized).Layers[0].WeightScales
		}},
	} {
		info := spec.Info{Forms: []spec.Form{c.form}, Precision: spec.Float64, Activations: []string{spec.Identity}}
		if c.form == spec.FormQuantized {
			info.Precision = spec.Int8
		}
		if !finds(t, ofArguments, func(context.Context) (spec.Evaluator, error) { return keeping{info, c.keep}, nil }) {
			t.Errorf("an evaluator that keeps the %s passes", name)
		}
		if finds(t, ofArguments, func(context.Context) (spec.Evaluator, error) { return keeping{info, func(_, _ spec.Network) {}}, nil }) {
			t.Errorf("%s: the control fails", name)
		}
	}
}

// A keeping evaluator reads its network again at every call.
type keeping struct {
	info spec.Info
	keep func(own, lent spec.Network)
}

func (e keeping) Info() spec.Info { return e.info }

func (e keeping) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	own := m
	own.Network = m.Network.Clone()
	e.keep(own.Network, m.Network)
	return rereading(own), nil
}

type rereading spec.Model

func (p rereading) Eval(ctx context.Context, x, y [][]float64) error {
	e, _ := reference.Open(ctx)
	loaded, err := e.Load(ctx, spec.Model(p))
	if err != nil {
		return err
	}
	return loaded.Eval(ctx, x, y)
}

func (rereading) Close() error { return nil }

func TestAWrongOrderMayOnlyBeSortedInACopy(t *testing.T) {
	sorts := hooked{load: func(m spec.Model) error {
		if g, ok := m.Network.(*spec.Graph); ok && g.Validate() != nil {
			g.Vertices = edit.Permuted(g.Vertices, edit.NewIndex(g).Sorted(func([]int) int { return 0 }))
		}
		return nil
	}}
	if f := only(t, check(t, ofArguments, sorts.open)); f.Symptom != result.ChangedArguments {
		t.Errorf("got %v", f)
	}
}

func TestAHeadMustLeaveItsRowsAlone(t *testing.T) {
	asScratch := hooked{eval: func(_ context.Context, m spec.Model, x, _ [][]float64) error {
		if m.Head != "" {
			clear(x[0])
		}
		return nil
	}}
	if f := only(t, check(t, props.Config{Run: []string{"value/head/softmax"}, Cases: 8}, asScratch.open)); f.Symptom != result.ChangedArguments {
		t.Errorf("got %v", f)
	}
}
