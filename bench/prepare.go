package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A preparer sets up jobs. It fits a network to an evaluator once for all batch sizes,
// and judges it once for all evaluators that are held to the same arithmetic.
type preparer struct {
	config Config
	fitted map[fitKey]*fitted
	gates  map[string]judged
}

type fitKey struct {
	*recipe
	*session
}

type fitted struct {
	model                spec.Model
	adapted, fingerprint string
	judged
}

type judged struct {
	gate *gate
	err  error
}

func newPreparer(c Config) *preparer {
	return &preparer{c, map[fitKey]*fitted{}, map[string]judged{}}
}

func (p *preparer) job(ctx context.Context, w Workload, s *session) *job {
	f := p.fit(ctx, w.recipe, s)
	j := &job{session: s, config: p.config, model: f.model, batch: w.Batch}
	j.Workload, j.Evaluator = w.Name, s.Name
	switch err := admitsBatch(s.Info, f.model, w.Batch); {
	case ctx.Err() != nil:
		j.stop(result.NotRun, errors.New("the run ended first"))
	case w.gradient && len(s.Info.Gradients) == 0:
		j.stop(result.NotApplicable, errors.New("gradients are not declared"))
	case w.gradient && f.model.Form == spec.FormONNX:
		j.stop(result.NotApplicable, errors.New("the network goes as ONNX, which has no theta"))
	case err != nil:
		j.stop(result.NotApplicable, err)
	case errors.Is(f.err, errInconclusive):
		j.stop(result.Inconclusive, f.err)
	case f.err != nil:
		j.stop(result.NotApplicable, f.err)
	default:
		j.Form, j.Adapted, j.Fingerprint, j.Edges = f.model.Form, f.adapted, f.fingerprint, countEdges(f.model.Network)
		j.feed = newFeed(f.gate, w.Batch, !s.Info.Remote)
	}
	if w.gradient && j.active() {
		var err error
		if j.feed.gradients, err = f.gate.gradientBatches(f.model.Network, w.Batch, s.Info.Gradients); err != nil {
			j.stop(result.Inconclusive, err)
		}
	}
	return j
}

func (p *preparer) fit(ctx context.Context, r *recipe, s *session) *fitted {
	if f, ok := p.fitted[fitKey{r, s}]; ok {
		return f
	}
	f := p.fitOnce(ctx, r, s)
	if twin := r.exactTwin(s.Info); twin != nil && errors.Is(f.err, errInconclusive) {
		f = p.fitOnce(ctx, twin, s)
		f.adapted = cmp.Or(f.adapted, twin.shape()) + ", mostly zero weights"
	}
	p.fitted[fitKey{r, s}] = f
	return f
}

func (p *preparer) fitOnce(ctx context.Context, r *recipe, s *session) *fitted {
	f := new(fitted)
	if f.model, f.adapted, f.err = r.fit(s.Info); f.err != nil {
		return f
	}
	f.fingerprint = fingerprint(f.model.Network)
	folds := p.config.Folds && f.model.File != nil
	key := fmt.Sprint(f.fingerprint, folds, f.model.Form == spec.FormONNX, judge.Declared(s.Info), s.Info.Limits.Sum)
	var ok bool
	if f.judged, ok = p.gates[key]; !ok {
		f.gate, f.err = newGate(ctx, f.model, r.inputs(s.Info.Precision, f.model.Network), s.Info, folds)
		p.gates[key] = f.judged
	}
	return f
}
