package bench_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/bench"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A learner is a fake with gradients. spoil sees its n-th answer, and took is what its own clock says.
type learner struct {
	fake
	spoil func(n int, theta []float64)
	took  time.Duration
}

func (l learner) open(context.Context) (spec.Evaluator, error) {
	l.declare = func(info *spec.Info) { info.Gradients = []spec.Gradient{spec.ByTheta, spec.ByInputs} }
	return l, nil
}

func (l learner) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := l.fake.Load(ctx, m)
	return &learnerProgram{p.(*fakeProgram), l, 0}, err
}

type learnerProgram struct {
	*fakeProgram
	of      learner
	answers int
}

func (p *learnerProgram) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	err := p.Program.(spec.Differentiator).VJP(ctx, x, cotangents, theta, inputs)
	if p.answers++; p.of.spoil != nil {
		p.of.spoil(p.answers, theta)
	}
	return err
}

func (p *learnerProgram) VJPTime() (time.Duration, bool) { return p.of.took, p.of.took > 0 }

func TestGradientsAreTimedAndJudged(t *testing.T) {
	late := learner{spoil: func(n int, theta []float64) {
		if n == 7 {
			theta[4] += 1e-6
		}
	}}
	timings := run(t, only("gradient/controller/batch=32"), gonum.Open32, late.open, fake{}.open,
		learner{fake: costing(1), took: 90 * time.Microsecond}.open, learner{fake: costing(1)}.open).Benchmark.Timings
	for i, want := range []struct {
		status result.Status
		reason string
	}{{result.Pass, ""}, {result.Fail, "the gradient by the weight x5 -> h1_1"}, {result.NotApplicable, "not declared"}, {result.Pass, ""}, {result.NotApplicable, "nanoseconds"}} {
		if got := timings[i]; got.Status != want.status || !strings.Contains(got.Reason, want.reason) || got.Status == result.Pass && got.Judged == 0 {
			t.Errorf("%d: got %s: %s", i, got.Status, got.Reason)
		}
	}
	if got := timings[3].Call.Median; got != 90e3 {
		t.Errorf("by its own clock, got %v ns", got)
	}
}

func TestARowNearAKinkDoesNotCostItsBatchTheTime(t *testing.T) {
	if got := run(t, only("gradient/mnist/batch=32"), gonum.Open32).Benchmark.Timings[0]; got.Status != result.Pass || got.Judged == 0 {
		t.Errorf("got %s: %s", got.Status, got.Reason)
	}
}

func TestGradientsAreLeftOutUnlessDeclared(t *testing.T) {
	if b := run(t, only("xor/batch=1", "gradient"), fake{}.open).Benchmark; len(b.Workloads) != 1 {
		t.Errorf("got %v", b.Workloads)
	}
	if _, err := only("gradient").Time(t.Context(), bench.Evaluator{Open: fake{}.open}); err == nil {
		t.Error("timed nothing, without an error")
	}
}

type cachingProgram struct {
	*learnerProgram
	cotangents map[string][][]float64
}

func (p cachingProgram) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	if key := fmt.Sprint(x); p.cotangents[key] == nil {
		p.cotangents[key] = cotangents
	} else {
		cotangents = p.cotangents[key]
	}
	return p.learnerProgram.VJP(ctx, x, cotangents, theta, inputs)
}

type cachingLearner struct{ learner }

func (l cachingLearner) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := l.learner.Load(ctx, m)
	return cachingProgram{p.(*learnerProgram), map[string][][]float64{}}, err
}

func TestAGradientThatIsCachedByItsRowsIsWrong(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := learner{}.open(ctx)
		return cachingLearner{e.(learner)}, err
	}
	if got := run(t, only("gradient/controller/batch=32"), open).Benchmark.Timings[0]; got.Status != result.Fail {
		t.Errorf("got %s: %s", got.Status, got.Reason)
	}
}
