package props_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// A recorder's programs are right, but for what spoil makes of the last call, given all of that program's.
type recorder struct {
	spec.Evaluator
	spoil func(calls []recordedCall) error
}

type recordedCall struct {
	op   string
	rows [][]float64
	// answer is the first row of outputs, or the gradient by theta.
	answer []float64
	err    error
}

type recordedProgram struct {
	spec.Program
	spoil func([]recordedCall) error
	calls []recordedCall
}

func recorded(open spec.Factory, spoil func([]recordedCall) error) spec.Factory {
	return func(ctx context.Context) (spec.Evaluator, error) {
		e, err := open(ctx)
		return recorder{e, spoil}, err
	}
}

func (e recorder) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return &recordedProgram{Program: p, spoil: e.spoil}, err
}

func (p *recordedProgram) Eval(ctx context.Context, x, y [][]float64) error {
	p.calls = append(p.calls, recordedCall{"eval", edit.CloneRows(x), y[0], p.Program.Eval(ctx, x, y)})
	return p.spoil(p.calls)
}

func (p *recordedProgram) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	err := p.Program.(spec.Differentiator).VJP(ctx, x, cotangents, theta, inputs)
	p.calls = append(p.calls, recordedCall{"vjp", edit.CloneRows(x), theta, err})
	return p.spoil(p.calls)
}

func (c recordedCall) sameRows(other recordedCall) bool {
	return slices.EqualFunc(c.rows, other.rows, slices.Equal)
}

var differentiable = spoilt(func(y float64) float64 { return y }, func(_, _ []float64) {})

func TestEvaluationsAndGradientsOfDifferentRowsTakeTurns(t *testing.T) {
	for _, ops := range []string{"eval vjp vjp", "vjp eval vjp", "eval vjp eval"} {
		open := recorded(differentiable, func(calls []recordedCall) error {
			c := calls[max(len(calls)-3, 0):]
			if len(c) == 3 && fmt.Sprint(c[0].op, " ", c[1].op, " ", c[2].op) == ops && c[0].sameRows(c[2]) && !c[0].sameRows(c[1]) {
				c[2].answer[0]++
			}
			return c[len(c)-1].err
		})
		wantNeeds(t, check(t, props.Config{Run: []string{"gradient/state"}, FailFast: true}, open), "alternates")
		wantVerified(t, open, props.Model{Network: spec.Layers{{Weights: [][]float64{{1, 2}}, Biases: []float64{3}, Activation: spec.Named(spec.Tanh)}}}, 1)
	}
}

func TestAGradientIsNotWrittenToAfterItsCall(t *testing.T) {
	open := recorded(differentiable, func(calls []recordedCall) error {
		for _, c := range calls[:len(calls)-1] {
			if c.op == "vjp" {
				clear(c.answer)
			}
		}
		return calls[len(calls)-1].err
	})
	wantNeeds(t, check(t, props.Config{Run: []string{"gradient/state"}, FailFast: true}, open), "reused-arguments")
}

// A loading evaluator has a hook before each load.
type loading struct {
	spec.Evaluator
	hook func(spec.Model) error
}

func (e loading) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	if err := e.hook(m); err != nil {
		return nil, err
	}
	return e.Evaluator.Load(ctx, m)
}

func TestGradientsMeetNamesThatCollide(t *testing.T) {
	joinsEnds := func(m spec.Model) error {
		seen := map[string]bool{}
		for _, e := range m.Network.Graph().Edges {
			if seen[e.From+e.To] {
				return errors.New("two edges have one key")
			}
			seen[e.From+e.To] = true
		}
		return nil
	}
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := gonum.Open(ctx)
		return loading{e, joinsEnds}, err
	}
	if !finds(t, props.Config{Run: []string{"gradient/graph"}}, open) {
		t.Error("not found")
	}
}

func TestARowOfTheWrongLengthIsRejectedTwice(t *testing.T) {
	open := recorded(hooked{info: &layersOnly}.open, func(calls []recordedCall) error {
		c := calls[max(len(calls)-2, 0):]
		if len(c) == 2 && c[0].sameRows(c[1]) {
			return nil
		}
		return c[len(c)-1].err
	})
	if !finds(t, props.Config{Run: []string{"reject/input"}}, open) {
		t.Error("not found")
	}
}

func TestACycleIsNotAnsweredAfterItWasRejected(t *testing.T) {
	lazy := spec.GraphFunc(spec.Info{}, reference.Graph)
	for second, wantStatus := range map[error]int{nil: 1, spec.ErrFailed: 0, errors.New("a cycle"): 0} {
		open := recorded(lazy, func(calls []recordedCall) error {
			if len(calls) > 1 && calls[0].err != nil {
				return second
			}
			return calls[len(calls)-1].err
		})
		if r := check(t, props.Config{Run: []string{"reject/cycle"}, Cases: 8}, open); r.ExitStatus() != wantStatus {
			t.Errorf("%v: got %v", second, r.Properties)
		}
	}
}

func TestALongBatchIsFollowedByAnother(t *testing.T) {
	open := recorded(hooked{info: &layersOnly}.open, func(calls []recordedCall) error {
		if c := calls[max(len(calls)-2, 0):]; len(c) == 2 && min(len(c[0].rows), len(c[1].rows)) > 1024 {
			c[1].answer[0]++
		}
		return nil
	})
	if !finds(t, props.Config{Run: []string{"state/batch"}}, open) {
		t.Error("not found")
	}
}

func TestAnEvaluatorWithOneSlotMeetsNearCopies(t *testing.T) {
	info := layersOnly
	info.Limits.Live = 1
	var last []float64
	open := hooked{info: &info, load: func(m spec.Model) error {
		theta := m.Network.Theta()
		defer func() { last = theta }()
		if len(theta) == len(last) && len(theta) > 64 && slices.Equal(theta[:64], last[:64]) && !slices.Equal(theta, last) {
			return errors.New("the slot seems to hold it")
		}
		return nil
	}}.open
	if !finds(t, props.Config{Run: []string{"state/interleave"}}, open) {
		t.Error("not found")
	}
}

func TestCallersRaceWithLongBatchesOfGradients(t *testing.T) {
	var met atomic.Bool
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := gonum.Open(ctx)
		return overlapping{e, &met}, err
	}
	if check(t, props.Config{Run: []string{"gradient/state"}, Cases: 30}, open); !met.Load() {
		t.Error("no vjp of over 256 rows began during another")
	}
}

// An overlapping evaluator notes whether a long vjp begins during another.
type overlapping struct {
	spec.Evaluator
	met *atomic.Bool
}

type overlappingProgram struct {
	spec.Program
	met     *atomic.Bool
	running *atomic.Int64
}

func (e overlapping) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return overlappingProgram{p, e.met, new(atomic.Int64)}, err
}

func (p overlappingProgram) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	defer p.running.Add(-1)
	if p.running.Add(1) > 1 && len(x) > 256 {
		p.met.Store(true)
	}
	runtime.Gosched()
	return p.Program.(spec.Differentiator).VJP(ctx, x, cotangents, theta, inputs)
}
