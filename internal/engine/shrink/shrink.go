// Package shrink makes a failing case smaller by editing the case itself,
// so it serves generated cases, fuzz inputs and users' own models alike.
package shrink

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

type shrinker struct {
	best *trial.Failure
	cost cost
	test func(*trial.Plan) *trial.Failure
	stop func() bool
	// thorough adds the costlier moves, once the cheap ones have stalled.
	thorough bool
	// selected chooses the networks that edits apply to, and lead is the one whose sizes they go by.
	selected func(int) bool
	lead     int
}

// Failure returns the smallest failure that it finds before stop says so. Test returns a plan's
// failure if that is still the same bug. No plan is invalid, or unjudged, in a way that f's was not.
func Failure(f *trial.Failure, test func(*trial.Plan) *trial.Failure, stop func() bool) *trial.Failure {
	s := &shrinker{best: f, cost: costOf(f.Plan), test: test, stop: stop}
	for !stop() {
		before := s.best
		s.round()
		if s.best == before {
			if s.thorough {
				break
			}
			s.thorough = true
		}
	}
	return s.best
}

func (s *shrinker) round() {
	s.selected, s.lead = edit.Every, 0
	s.heads()
	s.calls()
	s.rows()
	if s.current().Encoding.Mix != 0 { // under it, dropping a node respells those after it
		s.spellings()
	}
	s.isolateNeuron()
	s.eachNetwork(func() {
		s.simplifyAllAtOnce()
		if _, layered := edit.LayersOf(s.network()); layered {
			s.layers()
		} else {
			s.graph()
		}
	})
	s.presentation()
	s.eachNetwork(s.activations)
	s.eachNetwork(s.quantization)
	s.eachNetwork(s.numbers)
}

// eachNetwork runs a pass on all the networks in step, since a fault may need them to match, and then on each.
func (s *shrinker) eachNetwork(pass func()) {
	s.selected, s.lead = edit.Every, 0
	pass()
	for k := 0; k < len(s.best.Plan.Networks) && len(s.best.Plan.Networks) > 1 && k < trial.MostLive; k++ {
		s.selected, s.lead = func(network int) bool { return network == k }, k
		pass()
	}
	s.selected, s.lead = edit.Every, 0
}

func (s *shrinker) current() spec.Case { return s.best.Plan.Case }

func (s *shrinker) info() spec.Info { return s.best.Plan.Rules.Info }

func (s *shrinker) network() spec.Network {
	networks := s.best.Plan.Networks
	return networks[min(s.lead, len(networks)-1)].Network
}

// try keeps c if it is smaller, and fails.
func (s *shrinker) try(c spec.Case) bool {
	if s.stop() {
		return false
	}
	old := s.best.Plan
	p, err := old.With(c)
	if err != nil || newlyInvalid(old, p, s.best.Symptom) || !costOf(p).less(s.cost) {
		return false
	}
	f := s.test(p)
	if f == nil || newlyInvalid(old, f.Plan, f.Symptom) {
		return false
	}
	after := costOf(f.Plan)
	if !after.less(s.cost) {
		return false
	}
	s.best, s.cost = f, after
	return true
}

func (s *shrinker) edited(c spec.Case, change func(*edit.Net)) spec.Case {
	return edit.Nets(c, s.selected, func(n *edit.Net) {
		change(n)
		n.Round(s.info().Precision)
	})
}

func (s *shrinker) edit(change func(*edit.Net)) bool {
	return !s.stop() && s.try(s.edited(s.current(), change))
}

// reshape is like edit, for a change that may hide the fault behind the old numbers or the old Mix. When thorough, it tries others.
func (s *shrinker) reshape(change func(*edit.Net)) bool {
	if s.stop() {
		return false
	}
	c := s.edited(s.current(), change)
	return s.try(c) || s.thorough && (s.remix(c) || s.refill(c))
}

func (s *shrinker) refill(c spec.Case) bool {
	variants := 6
	if vertices, _ := edit.Size(c.Network); vertices > 24 {
		variants = 1
	}
	if p, err := s.best.Plan.With(c); err != nil || !costOf(p).lessInShape(s.cost) {
		return false
	}
	for variant := range variants {
		network, roles := 0, edit.AnyRole
		if variant >= 4 {
			roles = edit.Weight | edit.Bias
		}
		if s.try(s.edited(c, func(n *edit.Net) { n.Vary(roles, variant+4*network); network++ })) {
			return true
		}
	}
	return s.try(s.edited(c, func(n *edit.Net) { n.Numbers(edit.AnyRole, func(x *float64) { *x = 1 }) }))
}

// reduce removes stretches of a list, from its end to its start, in lengths that halve.
// Removing a power of two keeps the size's remainder modulo smaller ones, so a fault in a tiled loop still shows.
func (s *shrinker) reduce(count func() int, unit int, remove func(lo, hi int) bool) {
	if n := count(); n > unit && !remove(0, n) && !remove(unit, n) {
		remove(0, n-unit)
	}
	length := unit
	for 2*length <= count() {
		length *= 2
	}
	for ; length >= unit; length /= 2 {
		misses := 0
		for hi := count(); hi >= length && !s.stop(); hi = min(hi-length, count()) {
			if remove(hi-length, hi) {
				misses = 0
			} else if misses++; count() > 24 && misses >= 4 && hi > 2*length {
				hi = 2 * length // a long list that resists is likely needed whole: only its start is still tried
			}
		}
	}
}

// truncate cuts a list's end by lengths that are not powers of two, for tiles of 3, 6, 12 or 10.
func (s *shrinker) truncate(count func() int, remove func(lo, hi int) bool) {
	if !s.thorough {
		return
	}
	for kept := 1; kept < min(count(), 34); kept++ {
		remove(kept, count())
	}
	for _, odd := range []int{3, 5, 7} {
		for length := odd << 10; length >= odd; length /= 2 {
			if n := count(); n > length && n > 34 {
				remove(n-length, n)
			}
		}
	}
}

func window[T any](items []T, lo, hi int) []T {
	return slices.Clone(items[min(lo, len(items)):min(hi, len(items))])
}

// newlyInvalid reports whether p is invalid in a way that old is not, or fails in a call that is.
func newlyInvalid(old, p *trial.Plan, symptom result.Symptom) bool {
	return p.Kinds&^old.Kinds != 0 || p.Final().Kind&trial.Invalid&^old.Final().Kind != 0 && !trial.Fatal(symptom)
}
