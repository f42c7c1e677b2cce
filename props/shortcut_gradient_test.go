package props_test

import (
	"context"
	"slices"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

// A vjpChange may replace the rows and cotangents of a program's vjp, of which it is told the number.
type vjpChange func(call int, x, cotangents [][]float64)

type changingVJP struct {
	spec.Evaluator
	change  vjpChange
	declare func(*spec.Info)
}

type changingProgram struct {
	spec.Program
	change vjpChange
	calls  int
}

func (change vjpChange) open(ctx context.Context) (spec.Evaluator, error) {
	return change.declaring(func(info *spec.Info) { info.Limits = oneLayer })(ctx)
}

func (change vjpChange) declaring(declare func(*spec.Info)) spec.Factory {
	return func(ctx context.Context) (spec.Evaluator, error) {
		e, err := gonum.Open(ctx)
		return changingVJP{e, change, declare}, err
	}
}

func (e changingVJP) Info() spec.Info {
	info := e.Evaluator.Info()
	info.Concurrent = false
	e.declare(&info)
	return info
}

func (e changingVJP) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return &changingProgram{Program: p, change: e.change}, err
}

func (p *changingProgram) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	x, cotangents = slices.Clone(x), slices.Clone(cotangents)
	p.calls++
	p.change(p.calls, x, cotangents)
	return p.Program.(spec.Differentiator).VJP(ctx, x, cotangents, theta, inputs)
}

func isOneHot(row []float64) bool {
	live := liveOf(row, 0)
	return len(row) > 1 && len(live) == 1 && row[live[0]] == 1
}

func TestTheGradientOfARepeatedTokenAddsUp(t *testing.T) {
	eachTokenOnce := vjpChange(func(_ int, x, cotangents [][]float64) {
		if slices.ContainsFunc(x, func(row []float64) bool { return !isOneHot(row) }) {
			return
		}
		for r, row := range x {
			if slices.ContainsFunc(x[:r], func(earlier []float64) bool { return slices.Equal(earlier, row) }) {
				cotangents[r] = make([]float64, len(cotangents[r]))
			}
		}
	})
	if f := only(t, check(t, props.Config{Run: []string{"gradient/large"}, FailFast: true}, eachTokenOnce.open)); len(f.Case.Inputs) != 2 {
		t.Errorf("got %v", f)
	}
}

func TestAShortCutForOneKindOfCotangentsIsChecked(t *testing.T) {
	diagonal := func(cotangents [][]float64) bool {
		for r, row := range cotangents {
			if len(row) < 4 || len(row) != len(cotangents) || !slices.Equal(liveOf(row, 0), []int{r}) {
				return false
			}
		}
		return true
	}
	for name, change := range map[string]vjpChange{
		"a Jacobian is taken at the first row": func(_ int, x, cotangents [][]float64) {
			if diagonal(cotangents) {
				copy(x, slices.Repeat(x[:1], len(x)))
			}
		},
		"a diagonal is taken for the identity": func(_ int, _, cotangents [][]float64) {
			if diagonal(cotangents) {
				cotangents[1] = make([]float64, len(cotangents))
				cotangents[1][1] = 1
			}
		},
		"a mean is taken for a sum": func(_ int, _, cotangents [][]float64) {
			if all := slices.Concat(cotangents...); len(cotangents) >= 4 && len(cotangents[0]) >= 4 && all[0] > 0 && slices.Min(all) == slices.Max(all) {
				cotangents[0] = slices.Repeat([]float64{1}, len(cotangents[0]))
			}
		},
	} {
		if !finds(t, props.Config{Run: []string{"gradient/large"}}, change.open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestATapeThatFillsAfterAThousandCallsIsFound(t *testing.T) {
	full := vjpChange(func(call int, _, cotangents [][]float64) {
		if call > 1024 {
			cotangents[0] = make([]float64, len(cotangents[0]))
		}
	})
	if !finds(t, props.Config{Run: []string{"gradient/state"}}, full.open) {
		t.Error("not found")
	}
}

func TestABackwardPassOfFourMillionMultiplicationsIsChecked(t *testing.T) {
	t.Parallel()
	losesAShare := vjpChange(func(_ int, x, cotangents [][]float64) {
		if len(x)*len(x[0])*len(cotangents[0]) >= 1<<22 {
			cotangents[0] = make([]float64, len(cotangents[0]))
		}
	})
	open := losesAShare.declaring(func(info *spec.Info) { info.Forms = []spec.Form{spec.FormLayers} })
	if !finds(t, props.Config{Run: []string{"gradient/large"}}, open) {
		t.Error("not found")
	}
}
