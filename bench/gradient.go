package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var errNoGradientTime = errors.New(`timing is declared, but the reply to vjp has no "nanoseconds"`)

// gradientWorkloads returns a workload of vjp for each of those that is worth one.
// Larger batches would take seconds to judge, and deep networks have wide intervals.
func gradientWorkloads(forward []Workload) (workloads []Workload) {
	for _, w := range forward {
		if w.Batch <= 32 && w.Sweep == "" && slices.Contains([]string{"controller", "mnist", "sparse-1000", ownName}, w.Network) {
			w.Name, w.Network, w.gradient = "gradient/"+w.Name, "gradient/"+w.Network, true
			workloads = append(workloads, w)
		}
	}
	return workloads
}

// A gradientBatch is the arguments of a vjp, and the intervals of its answer: by theta, and then by the inputs, as far as declared.
type gradientBatch struct {
	x, cotangents [][]float64
	want          []judge.Interval
	theta         int
	network       spec.Network
	judged        int64
}

// gradientBatches draws batches from the gate's rows. Each has cotangents of its own, and the first rows come twice, so an old answer is a wrong answer.
func (g *gate) gradientBatches(n spec.Network, batch int, declared []spec.Gradient) ([]gradientBatch, error) {
	batches, err := g.drawGradients(n, batch, declared)
	if err != nil {
		if kept := g.clearOfKinks(); len(kept.inputs) >= minPool && len(kept.inputs) < len(g.inputs) {
			return kept.drawGradients(n, batch, declared)
		}
	}
	return batches, err
}

// clearOfKinks keeps the rows whose own gradients are all conclusive. One sum near a kink widens those of its whole batch.
func (g *gate) clearOfKinks() *gate {
	kept := &gate{format: g.format, judge: g.judge}
	for i, x := range g.inputs {
		theta, _ := g.judge.(judge.Differentiator).Gradients([][]float64{x}, edit.NewRows(1, len(g.want[i]), 1))
		if !slices.ContainsFunc(theta, func(v judge.Interval) bool { return !g.judge.Conclusive(v) }) {
			kept.inputs, kept.want = append(kept.inputs, x), append(kept.want, g.want[i])
		}
	}
	return kept
}

func (g *gate) drawGradients(n spec.Network, batch int, declared []spec.Gradient) (batches []gradientBatch, err error) {
	random, pool := seeded(batch), pickRows(len(g.inputs), batch)
	for _, picks := range slices.Concat(pool[:1], pool[:minPool]) {
		b := gradientBatch{network: n, x: gather(g.inputs, picks, true), cotangents: split(make([]float64, batch*len(g.want[0])), len(g.want[0]))}
		for _, row := range b.cotangents {
			for i := range row {
				row[i] = float64(float32(random.signed()))
			}
		}
		theta, inputs := g.judge.(judge.Differentiator).Gradients(b.x, b.cotangents)
		if slices.Contains(declared, spec.ByTheta) {
			b.want, b.theta = theta, len(theta)
		}
		if slices.Contains(declared, spec.ByInputs) {
			b.want = append(b.want, slices.Concat(inputs...)...)
		}
		for _, want := range b.want {
			if g.judge.Conclusive(want) {
				b.judged++
			}
		}
		if 2*b.judged < int64(len(b.want)) {
			return nil, errInconclusive
		}
		batches = append(batches, b)
	}
	return batches, nil
}

// A gradientAnswer is the room for one vjp.
type gradientAnswer struct {
	numbers, theta []float64
	inputs         [][]float64
}

func (b *gradientBatch) room() gradientAnswer {
	a := gradientAnswer{numbers: make([]float64, len(b.want))}
	if a.inputs = split(a.numbers[b.theta:], len(b.x[0])); b.theta > 0 {
		a.theta = a.numbers[:b.theta:b.theta]
	}
	return a
}

// differentiate makes that many calls of vjp, and judges every answer while the clock is stopped.
func (f *feed) differentiate(ctx context.Context, p spec.Program, clock result.Clock, calls int) (b burst, err error) {
	differentiator, ok := p.(spec.Differentiator)
	if !ok {
		return b, fmt.Errorf("%w: gradients are declared, but a %T is no spec.Differentiator", spec.ErrMalformed, p)
	}
	answer := f.gradients[0].room()
	b.mallocs, b.bytes = allocationsOf(func() {
		for ; b.calls < calls && err == nil; b.calls++ {
			batch := &f.gradients[f.next]
			f.next = (f.next + 1) % len(f.gradients)
			var elapsed time.Duration
			if elapsed, err = batch.call(ctx, differentiator, clock, answer); err == nil {
				b.elapsed, b.judged, err = b.elapsed+elapsed, b.judged+batch.judged, batch.check(f.format, answer)
			}
		}
	})
	return b, err
}

func (b *gradientBatch) call(ctx context.Context, p spec.Differentiator, clock result.Clock, a gradientAnswer) (time.Duration, error) {
	for i := range a.numbers {
		a.numbers[i] = math.NaN()
	}
	start := time.Now()
	err := p.VJP(ctx, b.x, b.cotangents, a.theta, a.inputs)
	if elapsed := time.Since(start); err != nil || clock != result.Harness {
		return elapsed, err
	}
	if timer, ok := p.(interface{ VJPTime() (time.Duration, bool) }); ok {
		if elapsed, said := timer.VJPTime(); said {
			return elapsed, nil
		}
	}
	return 0, errNoGradientTime
}

func (b *gradientBatch) check(format *arithmetic.Format, a gradientAnswer) error {
	for k, want := range b.want {
		if got := a.numbers[k]; !want.Contains(format.Answer(got)) {
			by := trial.PlaceOf(b.network, b.theta, k)
			return fmt.Errorf("%w: the gradient by %v is %v, want %v within %.2g", errWrongValue, by, got, want.Mid, want.Radius)
		}
	}
	return nil
}

// forEvaluators leaves out the workloads of gradients, unless one of the evaluators declares any.
func forEvaluators(workloads []Workload, sessions ...*session) []Workload {
	declared := slices.ContainsFunc(sessions, func(s *session) bool { return len(s.Info.Gradients) > 0 })
	return slices.DeleteFunc(workloads, func(w Workload) bool { return w.gradient && !declared })
}
