package trial_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/ffcheck/gen"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/testbed/cases"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var info = spec.Info{Forms: []spec.Form{spec.FormGraph, spec.FormLayers}, Precision: spec.Float64, Activations: spec.AllActivationNames()}

// hooked opens the reference with a hook after each call, and counts how often it was opened.
type hooked struct {
	spec.Evaluator
	after func(y [][]float64, err error) error
	opens int
}

type hookedProgram struct {
	spec.Program
	*hooked
}

func (h *hooked) open(ctx context.Context) (_ spec.Evaluator, err error) {
	if h.opens++; h.Evaluator == nil {
		h.Evaluator, err = reference.Open(ctx)
	}
	return h, err
}

func (h *hooked) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := h.Evaluator.Load(ctx, m)
	return hookedProgram{p, h}, err
}

func (p hookedProgram) Eval(ctx context.Context, x, y [][]float64) error {
	return p.after(y, p.Program.Eval(ctx, x, y))
}

func run(t rapid.TB, open spec.Factory, p *trial.Plan) trial.Outcome {
	runner := &trial.Runner{Open: open}
	defer runner.Close()
	outcome, err := runner.Run(context.Background(), p)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestTheReferencePassesEveryCase(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		concurrent := info
		concurrent.Concurrent = true
		if o := run(t, reference.Open, cases.Any(concurrent).Draw(t, "case")); o.Failure != nil || o.Handled == 0 && o.Outputs == (result.Outputs{}) {
			t.Fatalf("got %+v, %+v", o.Failure, o.Tally)
		}
	})
}

func TestAReusedBufferMayStartWithAnEmptyRow(t *testing.T) {
	p, _, err := cases.Rules(info).Fit(spec.Case{
		Network: spec.Layers{edit.PassThrough(1, spec.Named(spec.Identity))}, OverwriteArguments: true,
		Steps: []spec.Call{{Inputs: [][]float64{{}, {1}}}, {Inputs: [][]float64{{}, {2}}}}, Inputs: [][]float64{{3}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if f := run(t, reference.Open, p).Failure; f != nil {
		t.Error(f.Message)
	}
}

func TestAnyOutputOutsideItsIntervalIsLocated(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := cases.Valid(info).Draw(t, "case")
		want := p.Final().Want
		row, output := rapid.IntRange(0, len(want)-1).Draw(t, "row"), rapid.IntRange(0, len(want[0])-1).Draw(t, "output")
		if !want[row][output].Bounded() {
			t.Skip("the row may overflow")
		}
		_, upper := want[row][output].Ends()
		wrong := rapid.SampledFrom([]float64{math.NaN(), math.Nextafter(upper+want[row][output].Radius, math.Inf(1))}).Draw(t, "wrong")
		f := run(t, (&hooked{after: func(y [][]float64, err error) error { y[row][output] = wrong; return err }}).open, p).Failure
		if f == nil || f.Symptom != result.WrongValue || f.Row != row || f.Output != output {
			t.Fatalf("got %+v", f)
		}
	})
}

func TestVerdictTable(t *testing.T) {
	const pass = result.Symptom("")
	errs := []error{nil, errors.New("refused"), errors.ErrUnsupported, spec.ErrFailed, spec.ErrCrashed}
	neuron := spec.Layers{edit.PassThrough(1, spec.Named(spec.Identity))}
	invalid := func(reason spec.Reason) spec.Case {
		n := gen.Invalid(info, reason).Example(1)
		return spec.Case{Network: n, Inputs: gen.Inputs(info, n).Example(1)}
	}
	for name, row := range map[string]struct {
		spec.Case
		want []result.Symptom
	}{
		"valid":        {spec.Case{Network: neuron, Inputs: [][]float64{{1}}}, []result.Symptom{pass, result.Refused, result.Unsupported, result.Failed, result.Crashed}},
		"overflow":     {spec.Case{Network: neuron, Inputs: [][]float64{{1e308}}}, []result.Symptom{pass, pass, pass, pass, result.Crashed}},
		"wrong length": {spec.Case{Network: neuron, Inputs: [][]float64{{1, 2}}}, []result.Symptom{result.Accepted, pass, pass, result.Failed, result.Crashed}},
		"cycle":        {invalid(spec.Cycle), []result.Symptom{result.Accepted, pass, pass, result.Failed, result.Crashed}},
		"wrong order":  {invalid(spec.Order), []result.Symptom{result.WrongValue, pass, pass, result.Failed, result.Crashed}},
		"malformed":    {invalid(spec.DuplicateEdge), []result.Symptom{pass, pass, pass, pass, result.Crashed}},
	} {
		p, _, err := cases.Rules(info).Fit(row.Case)
		if err != nil {
			t.Fatal(err)
		}
		for i, answer := range errs {
			f := run(t, (&hooked{after: func([][]float64, error) error { return answer }}).open, p).Failure
			if got := cmp.Or(f, &trial.Failure{}).Symptom; got != row.want[i] {
				t.Errorf("%s, answered with %v: got %q, want %q", name, answer, got, row.want[i])
			}
		}
	}
}

func TestOnlyAFatalFailureOpensAnotherEvaluator(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	for _, c := range []struct {
		fault   func() error
		symptom result.Symptom
		opens   int
	}{
		{func() error { panic("oops") }, result.Failed, 1},
		{func() error { runtime.Goexit(); return nil }, result.Crashed, 2},
		{func() error { <-release; return nil }, result.Hung, 2},
	} {
		var calls atomic.Int64
		h := &hooked{after: func(_ [][]float64, err error) error {
			if calls.Add(1) == 1 {
				return c.fault()
			}
			return err
		}}
		runner, p := &trial.Runner{Open: h.open}, cases.Valid(info).Example(1)
		first, _ := runner.Run(t.Context(), p.WithTimeouts(200*time.Millisecond, time.Minute))
		second, err := runner.Run(t.Context(), p)
		if runner.Close(); first.Failure == nil || first.Failure.Symptom != c.symptom || second.Failure != nil || err != nil || h.opens != c.opens {
			t.Errorf("%s: got %+v, then %+v, %v, after %d opens", c.symptom, first.Failure, second.Failure, err, h.opens)
		}
	}
}

func TestAChainedCallGetsTheEvaluatorsOwnAnswer(t *testing.T) {
	double := spec.Layers{{Weights: [][]float64{{2}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}
	rules := cases.Rules(info)
	rules.KeepAnswers = true
	p, _, err := rules.Fit(spec.Case{Network: double, Inputs: [][]float64{{1}}, Steps: []spec.Call{{Inputs: [][]float64{{3}}}, {Chained: true}}})
	if err != nil {
		t.Fatal(err)
	}
	if got := run(t, reference.Open, p).Answers; !reflect.DeepEqual(got, [][][]float64{{{6}}, {{12}}, {{2}}}) {
		t.Errorf("got %v", got)
	}
}
