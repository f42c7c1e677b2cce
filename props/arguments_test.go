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

// followsAt reports whether row i lies where it would in one block.
func followsAt(rows [][]float64, i int) bool {
	start := i * len(rows[0])
	return cap(rows[0]) > start && &rows[0][:start+1][start] == &rows[i][0]
}

func isBlock(rows [][]float64) bool {
	return !slices.ContainsFunc(edit.Span(0, len(rows)), func(i int) bool { return !followsAt(rows, i) })
}

func TestRowsAreCutFromOneTableInWaysThatAreNoBlock(t *testing.T) {
	t.Parallel()
	for name, takesForBlock := range map[string]func(rows [][]float64) bool{
		"the second row":     func(rows [][]float64) bool { return len(rows) > 1 && followsAt(rows, 1) },
		"the last row":       func(rows [][]float64) bool { return followsAt(rows, len(rows)-1) },
		"a long batch's end": func(rows [][]float64) bool { return len(rows) > 256 && followsAt(rows, len(rows)-1) },
		"three rows backwards": func(rows [][]float64) bool {
			return len(rows) > 2 && isBlock([][]float64{rows[2], rows[1], rows[0]})
		},
	} {
		for _, argument := range []int{0, 1} {
			hasty := hooked{info: &layersOnly, eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
				if rows := [][][]float64{x, y}[argument]; takesForBlock(rows) && !isBlock(rows) {
					y[0][0] = math.NaN()
				}
				return nil
			}}
			r := check(t, props.Config{Run: ofArguments.Run, FailFast: true}, hasty.open)
			if f := only(t, r); !slices.ContainsFunc(f.Needs, func(need result.Need) bool { return need.Feature == "one-table" }) {
				t.Errorf("%s of argument %d: the needs are %v", name, argument, f.Needs)
			}
		}
	}
}

func TestABlockOfRowsIsNoScratchSpace(t *testing.T) {
	inPlace := hooked{info: &layersOnly, eval: func(_ context.Context, _ spec.Model, x, _ [][]float64) error {
		if len(x) > 1 && isBlock(x) {
			x[0][0]++
		}
		return nil
	}}
	if f := only(t, check(t, props.Config{Run: ofArguments.Run}, inPlace.open)); f.Symptom != result.ChangedArguments || len(f.Case.Inputs) != 2 {
		t.Errorf("got %v", f)
	}
}

func TestRowsInOneTableAreJudgedBesideAKnownChangeOfInputs(t *testing.T) {
	t.Parallel()
	scratch := func(hasty bool) spec.Factory {
		return hooked{info: &layersOnly, eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
			if x[0][0]++; hasty && len(x) > 1 && followsAt(x, 1) && !isBlock(x) {
				y[0][0] = math.NaN()
			}
			return nil
		}}.open
	}
	c := props.Config{Run: ofArguments.Run}
	c.Known, c.FailFast = check(t, c, scratch(false)).Updated(nil), true
	if r := check(t, c, scratch(true)); r.ExitStatus() != 1 {
		t.Errorf("got %v", r.Findings)
	}
}

func TestWeightsAndBiasesLieApartAndHaveSpareCapacity(t *testing.T) {
	for name, load := range map[string]func(l spec.Layer) error{
		"a bias after the weights": func(l spec.Layer) error { _ = append(l.Weights[0], 1); return nil },
		"padded biases":            func(l spec.Layer) error { _ = append(l.Biases, 0); return nil },
		"one block": func(l spec.Layer) error {
			if all := slices.Concat(l.Weights...); !slices.Equal(unsafe.Slice(&l.Weights[0][0], len(all)), all) {
				return spec.ErrFailed
			}
			return nil
		},
	} {
		e := hooked{info: &layersOnly, load: func(m spec.Model) error { return load(m.Network.(spec.Layers)[0]) }}
		if f := only(t, check(t, ofArguments, e.open)); f.Case.Layout != "" || !f.Case.OverwriteArguments {
			t.Errorf("%s: got %v", name, f)
		}
	}
}

// A packing evaluator writes the gradients by its inputs as one block, if their rows look like one.
type packing struct {
	spec.Evaluator
	takesForBlock func(rows [][]float64) bool
}

type packingProgram struct {
	spec.Program
	packing packing
}

func (e packing) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return packingProgram{p, e}, err
}

func (p packingProgram) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	if p.packing.takesForBlock(inputs) {
		inputs = slices.Collect(slices.Chunk(unsafe.Slice(&inputs[0][0], len(x)*len(x[0])), len(x[0])))
	}
	return p.Program.(spec.Differentiator).VJP(ctx, x, cotangents, theta, inputs)
}

func TestTheRowsOfGradientsLieApartToo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		takesForBlock func(rows [][]float64) bool
		wrong         bool
	}{
		"always":            {func([][]float64) bool { return true }, true},
		"by the second row": {func(rows [][]float64) bool { return len(rows) > 1 && followsAt(rows, 1) }, true},
		"by every row":      {isBlock, false},
	} {
		open := func(ctx context.Context) (spec.Evaluator, error) {
			e, err := differentiable(ctx)
			return packing{e, c.takesForBlock}, err
		}
		if found := finds(t, props.Config{Run: []string{"gradient/state"}}, open); found != c.wrong {
			t.Errorf("%s: found a bug: %v", name, found)
		}
	}
}
