package props_test

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func referenceGradient(ls spec.Layers, x, cotangent []float64) (theta, inputs []float64, err error) {
	return reference.Gradient(ls, x, cotangent)
}

func TestAWrongGradientNamesItsPlaceAndMarksItsDrawing(t *testing.T) {
	for want, spoil := range map[result.Place]func(theta, inputs []float64){
		{Vertex: "y1", From: "x1"}:  func(theta, _ []float64) { theta[0]++ },
		{Vertex: "y1"}:              func(theta, _ []float64) { theta[len(theta)-1]++ },
		{Vertex: "x1", Input: true}: func(_, inputs []float64) { inputs[0]++ },
	} {
		open := spec.GradientFunc(spec.Info{Activations: []string{spec.Identity, spec.Tanh}}, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
			theta, inputs, err := referenceGradient(ls, x, cotangent)
			spoil(theta, inputs)
			return theta, inputs, err
		})
		r := check(t, props.Config{Cases: 4}, open)
		f := only(t, r)
		var page strings.Builder
		if err := reports.HTML(&page, r); err != nil || !strings.Contains(page.String(), "the gradient 1") && !strings.Contains(page.String(), "the gradient 2") {
			t.Errorf("%v: the drawing has no mark: %v", want, err)
		}
		if *f.Gradient != want || !strings.Contains(f.String(), want.String()) || !slices.Contains(f.Properties, "gradient/layers") || strings.Contains(page.String(), `class="edge wrong"`) != (want.From != "") {
			t.Errorf("%v: got %v", want, f)
		}
	}
}

func TestTheShortestRunTriesTheSlopeAtAKink(t *testing.T) {
	open := spec.GradientFunc(spec.Info{Activations: []string{spec.ELU}}, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
		theta, inputs, err := referenceGradient(ls, x, cotangent)
		if x[0] == 0 {
			clear(inputs)
		}
		return theta, inputs, err
	})
	r := check(t, props.Config{Duration: time.Nanosecond, Run: []string{"gradient/activation/elu"}}, open)
	if f := only(t, r); f.Symptom != result.WrongGradient {
		t.Errorf("got %v", f)
	}
}

func TestABugOfValuesIsNotAlsoOneOfGradients(t *testing.T) {
	open := faults.Combine(faults.Named("sourceless").Draw(1), faults.Named("lost-fan-out").Draw(1))
	r := check(t, props.Config{Cases: 40, Run: []string{"value/graph", "gradient/graph", "gradient/fan-out"}}, open)
	blamed := map[result.Symptom][]string{}
	for _, f := range r.Findings {
		blamed[f.Symptom] = f.Properties
	}
	if len(r.Findings) != 2 || !slices.Equal(blamed[result.WrongValue], []string{"value/graph"}) || !slices.Contains(blamed[result.WrongGradient], "gradient/fan-out") {
		t.Errorf("got %v", r.Findings)
	}
}

func TestGradientsAreOnlyAskedOfThoseWhoDeclareThem(t *testing.T) {
	if r := check(t, props.Config{Cases: 1}, spec.LayersFunc(spec.Info{}, reference.Layers)); slices.ContainsFunc(r.Properties, func(p result.Property) bool { return strings.HasPrefix(p.Name, "gradient/") }) {
		t.Errorf("got %v", r.Properties)
	}
	declaring := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := reference.Open(ctx)
		return claimsGradients{e}, err
	}
	if f := check(t, props.Config{Cases: 1, Run: []string{"gradient/layers"}}, declaring).Findings; len(f) != 1 || !strings.Contains(f[0].Message, "no VJP method") {
		t.Errorf("got %v", f)
	}
}

type claimsGradients struct{ spec.Evaluator }

func (e claimsGradients) Info() spec.Info {
	info := e.Evaluator.Info()
	info.Gradients = []spec.Gradient{spec.ByTheta}
	return info
}

func TestAKnownWrongGradientExcusesNoOther(t *testing.T) {
	c, known := props.Config{Cases: 40, Run: []string{"gradient/graph", "gradient/fan-out"}}, faults.Named("lost-fan-out").Draw(1)
	c.Known = check(t, c, known.Open).Updated(nil)
	if c.Seed = 2; check(t, c, known.Open).ExitStatus() != 0 || check(t, c, faults.Combine(known, faults.Named("pruned-gradient").Draw(1))).ExitStatus() != 1 {
		t.Error("want green alone, and red with a second fault")
	}
}

// spoilt is the reference, with its outputs and gradients changed.
func spoilt(output func(float64) float64, gradients func(theta, inputs []float64)) spec.Factory {
	return spec.GradientFunc(spec.Info{Activations: []string{spec.Identity, spec.Tanh}}, func(ls spec.Layers, x []float64) ([]float64, error) {
		y, err := reference.Layers(ls, x)
		for i := range y {
			y[i] = output(y[i])
		}
		return y, err
	}, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
		theta, inputs, err := referenceGradient(ls, x, cotangent)
		gradients(theta, inputs)
		return theta, inputs, err
	})
}

func TestAKnownFailureExcusesNoGradientUnlikeItsOwn(t *testing.T) {
	right, slightlyOff := func(y float64) float64 { return y }, func(y float64) float64 { return y + 1e-9*max(1, y, -y) }
	none, inputs := func(_, _ []float64) {}, func(_, inputs []float64) { clear(inputs) }
	theta, both := func(theta, _ []float64) { clear(theta) }, func(theta, inputs []float64) { clear(theta); clear(inputs) }
	for name, c := range map[string]struct{ recorded, worse spec.Factory }{
		"a slight value": {spoilt(slightlyOff, none), spoilt(slightlyOff, both)},
		"by the inputs":  {spoilt(right, inputs), spoilt(right, both)},
		"by theta":       {spoilt(right, theta), spoilt(right, both)},
	} {
		t.Run(name, func(t *testing.T) {
			config := props.Config{Cases: 30, Run: []string{"value/layers", "gradient/layers"}}
			config.Known = check(t, config, c.recorded).Updated(nil)
			config.Seed = 2
			if r := check(t, config, c.recorded); len(r.Findings) != 1 || !r.Findings[0].Known {
				t.Errorf("the recorded bug gives %v", r.Findings)
			}
			r := check(t, config, c.worse)
			if r.ExitStatus() != 1 || len(r.Stale) > 0 {
				t.Errorf("the worse bug gives status %d, and %v", r.ExitStatus(), r.Findings)
			}
			config.Known = r.Updated(config.Known)
			if r := check(t, config, c.worse); r.ExitStatus() == 1 {
				t.Errorf("once recorded, it gives %v", r.Findings)
			}
		})
	}
}

func TestWrongGradientsByHiddenValuesAreNotPutDownToTheInputs(t *testing.T) {
	for _, name := range []string{"lost-fan-out", "pruned-gradient"} {
		f := only(t, check(t, props.Config{Cases: 40, Run: []string{"gradient/graph", "gradient/fan-out"}}, faults.Named(name).Draw(1).Open))
		if slices.ContainsFunc(f.Needs, func(need result.Need) bool { return need.Feature == "input-gradient" }) {
			t.Errorf("got %v", f)
		}
	}
}

func TestGradientsAreAskedForAtOnce(t *testing.T) {
	var inside atomic.Int32
	shared := spec.GradientFunc(spec.Info{Concurrent: true}, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
		defer inside.Add(-1)
		crowded := inside.Add(1) > 1
		runtime.Gosched()
		theta, inputs, err := referenceGradient(ls, x, cotangent)
		if crowded {
			clear(theta)
		}
		return theta, inputs, err
	})
	r := check(t, props.Config{Run: []string{"gradient/state"}, Jobs: 1, FailFast: true}, shared)
	if len(r.Findings) == 0 || r.Findings[0].Case.Callers < 2 {
		t.Errorf("got %v", r.Findings)
	}
}

func TestAVJPIsRepeatedWithOtherCotangentsAndAfterAnOverflow(t *testing.T) {
	var lastX, lastTheta []float64
	for name, spoil := range map[string]func(x, theta []float64){
		"cached by its row": func(x, theta []float64) {
			if slices.Equal(x, lastX) && len(theta) == len(lastTheta) && theta[0] == -lastTheta[0] {
				copy(theta, lastTheta)
			}
		},
		"cleared by multiplying": func(_, theta []float64) {
			if len(theta) == len(lastTheta) {
				theta[0] += 0 * lastTheta[0]
			}
		},
	} {
		lastX, lastTheta = nil, nil
		open := spec.GradientFunc(spec.Info{}, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
			theta, inputs, err := referenceGradient(ls, x, cotangent)
			if err == nil {
				spoil(x, theta)
				lastX, lastTheta = slices.Clone(x), slices.Clone(theta)
			}
			return theta, inputs, err
		})
		if r := check(t, props.Config{Run: []string{"gradient/state"}, Jobs: 1, FailFast: true}, open); r.ExitStatus() != 1 {
			t.Errorf("%s: status %d", name, r.ExitStatus())
		}
	}
}

func TestTinyCotangentsMustNotBeSkipped(t *testing.T) {
	open := spec.GradientFunc(spec.Info{Activations: []string{spec.Identity}}, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
		if max(slices.Max(cotangent), -slices.Min(cotangent)) < 1e-10 {
			cotangent = make([]float64, len(cotangent))
		}
		return referenceGradient(ls, x, cotangent)
	})
	if r := check(t, props.Config{Run: []string{"gradient/layers"}, FailFast: true}, open); r.ExitStatus() != 1 {
		t.Errorf("got %v", r.Properties)
	}
}

// An orderly evaluator's gradients are wrong after some calls to the same program.
type orderly struct {
	spec.Evaluator
	wrongAfter func(calls []string, sameRows bool) bool
}

type orderlyProgram struct {
	spec.Program
	of    orderly
	calls []string
	rows  [][]float64
}

func (e orderly) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return &orderlyProgram{Program: p, of: e}, err
}

func (p *orderlyProgram) Eval(ctx context.Context, x, y [][]float64) error {
	p.calls = append(p.calls, "eval")
	return p.Program.Eval(ctx, x, y)
}

func (p *orderlyProgram) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	err := p.Program.(spec.Differentiator).VJP(ctx, x, cotangents, theta, inputs)
	if len(p.calls) > 0 && p.of.wrongAfter(p.calls, len(x) != len(p.rows) || slices.EqualFunc(x, p.rows, slices.Equal)) {
		theta[0]++
	}
	p.calls, p.rows = append(p.calls, "vjp"), x
	return err
}

func TestGradientsAreAskedForInEveryOrder(t *testing.T) {
	for need, wrongAfter := range map[string]func([]string, bool) bool{
		"eval-first": func(calls []string, _ bool) bool { return calls[0] == "eval" },
		"skip-evals": func(calls []string, sameRows bool) bool { return calls[len(calls)-1] == "vjp" && !sameRows },
	} {
		open := func(ctx context.Context) (spec.Evaluator, error) {
			e, err := spoilt(func(y float64) float64 { return y }, func(_, _ []float64) {})(ctx)
			return orderly{e, wrongAfter}, err
		}
		wantNeeds(t, check(t, props.Config{Run: []string{"gradient/state"}, Cases: 40}, open), need)
		wantVerified(t, open, props.Model{Network: spec.Layers{{Weights: [][]float64{{1, 2}}, Biases: []float64{3}, Activation: spec.Named(spec.Tanh)}}}, 1)
	}
}

func TestAGradientIsSummedOverThousandsOfRows(t *testing.T) {
	if batches := check(t, props.Config{Run: []string{"gradient/batch"}}, gonum.Open32).Coverage.Sizes["batch"]; slices.Max(batches) <= 4096 {
		t.Errorf("got %v", batches)
	}
}

func TestACotangentOfZeroFollowsOneThatIsNot(t *testing.T) {
	// It only writes the cotangents that are not 0, into a buffer that it never clears.
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := gonum.Open(ctx)
		return staleSeeds{e}, err
	}
	if f := only(t, check(t, props.Config{Run: []string{"gradient/state"}, FailFast: true}, open)); !strings.Contains(f.Message, "1 for each that is 0") {
		t.Errorf("got %v", f)
	}
	model := props.Model{Network: spec.Layers{{Weights: [][]float64{{2}, {3}}, Biases: []float64{0, 0}, Activation: spec.Named(spec.Identity)}}}
	if r, err := (props.Config{}).Verify(t.Context(), open, model); err != nil || r.ExitStatus() != 1 {
		t.Errorf("verify gives %v, %v", r, err)
	}
}

type staleSeeds struct{ spec.Evaluator }

type staleSeedsProgram struct {
	spec.Program
	seeds map[[2]int]float64
}

func (e staleSeeds) Info() spec.Info {
	info := e.Evaluator.Info()
	info.Concurrent = false
	return info
}

func (e staleSeeds) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return staleSeedsProgram{p, map[[2]int]float64{}}, err
}

func (p staleSeedsProgram) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	seeds := make([][]float64, len(cotangents))
	for i, row := range cotangents {
		for k, c := range row {
			if c != 0 {
				p.seeds[[2]int{i, k}] = c
			}
			seeds[i] = append(seeds[i], p.seeds[[2]int{i, k}])
		}
	}
	return p.Program.(spec.Differentiator).VJP(ctx, x, seeds, theta, inputs)
}

func TestTheBackwardPassOfAnMLPIsTriedDeepAndLarge(t *testing.T) {
	t.Parallel()
	info := spec.Info{Forms: []spec.Form{spec.FormMLP}, Activations: []string{spec.ReLU}}
	for property, spoil := range map[string]func(ls spec.Layers, cotangent []float64){
		"gradient/large": func(ls spec.Layers, _ []float64) { // a mask of 64 bits
			for i := 64; i < len(ls); i++ {
				ls[i].Activation = spec.Named(spec.Identity)
			}
		},
		"gradient/layers": func(ls spec.Layers, cotangent []float64) {
			if len(cotangent) > 128 {
				spec.Float32.RoundRows([][]float64{cotangent})
			}
		},
	} {
		open := spec.GradientFunc(info, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
			ls, cotangent = ls.Clone().(spec.Layers), slices.Clone(cotangent)
			spoil(ls, cotangent)
			return referenceGradient(ls, x, cotangent)
		})
		if !finds(t, props.Config{Run: []string{property}, MaxWidth: map[string]int{"gradient/large": 4}[property]}, open) {
			t.Errorf("%s: not found", property)
		}
	}
}

func TestTheBackwardPassIsTriedDeepAndWideAtOnce(t *testing.T) {
	t.Parallel()
	for name, strikes := range map[string]func(widths []int) bool{
		"deep and a vector wide": func(w []int) bool { return len(w) > 32 && w[1] >= 16 },
		"wide, and feeding on":   func(w []int) bool { return len(w) > 3 && w[1] > 256 && w[2] > 1 },
	} {
		info := spec.Info{Precision: spec.Float32, Activations: []string{spec.Identity, spec.ReLU}, Limits: spec.Limits{Width: 300, Depth: 40}}
		if !finds(t, props.Config{Cases: 150, Run: []string{"gradient/large"}}, losingInputGradients(info, strikes)) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestAWrongGradientOfAnMLPWithOneLayerIsDiagnosed(t *testing.T) {
	info := spec.Info{Forms: []spec.Form{spec.FormMLP}, Activations: []string{spec.ReLU}}
	open := spec.GradientFunc(info, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
		theta, inputs, err := referenceGradient(ls, x, cotangent)
		theta[len(theta)-1] = 0
		return theta, inputs, err
	})
	f := only(t, check(t, props.Config{Cases: 4, Run: []string{"gradient/layers"}}, open))
	if !slices.ContainsFunc(f.Needs, func(n result.Need) bool { return n.Feature == "bias-gradient" }) {
		t.Errorf("got %v", f)
	}
}
