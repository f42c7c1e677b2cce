package bench

import (
	"errors"
	"fmt"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A preparer sets up trials. It fits a network to an evaluator once for all batch sizes,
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

func (p *preparer) trial(w Workload, s *session) *trial {
	f := p.fit(w.recipe, s)
	t := &trial{session: s, config: p.config, model: f.model, batch: w.Batch}
	t.Workload, t.Evaluator = w.Name, s.Name
	switch err := admitsBatch(s.Info, f.model, w.Batch); {
	case err != nil:
		t.stop(result.NotApplicable, err)
	case errors.Is(f.err, errInconclusive):
		t.stop(result.Inconclusive, f.err)
	case f.err != nil:
		t.stop(result.NotApplicable, f.err)
	default:
		t.Form, t.Adapted, t.Fingerprint, t.Edges = f.model.Form, f.adapted, f.fingerprint, countEdges(f.model.Network)
		t.feed = newFeed(f.gate, w.Batch, !s.Info.Remote)
	}
	return t
}

func (p *preparer) fit(r *recipe, s *session) *fitted {
	if f, ok := p.fitted[fitKey{r, s}]; ok {
		return f
	}
	f := new(fitted)
	p.fitted[fitKey{r, s}] = f
	if f.model, f.adapted, f.err = r.fit(s.Info); f.err != nil {
		return f
	}
	f.fingerprint = fingerprint(f.model.Network)
	key := fmt.Sprint(f.fingerprint, f.model.File != nil, s.Info.Precision, s.Info.ActivationError, s.Info.Limits.Sum)
	var ok bool
	if f.judged, ok = p.gates[key]; !ok {
		f.gate, f.err = newGate(f.model, s.Info)
		p.gates[key] = f.judged
	}
	return f
}
