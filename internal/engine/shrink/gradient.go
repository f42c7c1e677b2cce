package shrink

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
)

// cotangents takes them out, or makes them plain and few, and their calls the usual ones.
func (s *shrinker) cotangents() {
	try := func(cotangents [][]float64) bool {
		c := s.current()
		c.Cotangents = cotangents
		return s.try(c)
	}
	if c := s.current(); c.EvalFirst {
		c.EvalFirst = false
		s.try(c)
	}
	if c := s.current(); c.SkipEvals {
		c.SkipEvals = false
		s.try(c)
	}
	if c := s.current(); c.Alternates {
		if c.Alternates = false; !s.try(c) {
			c.SkipEvals = true // the plainer way to one batch's gradients after another's
			s.try(c)
		}
	}
	old := s.current().Cotangents
	if len(old) == 0 || try(nil) {
		return
	}
	for _, plain := range [][][]float64{{{1}}, {{2}}, {{-1}}, {{1, 2}}, {{1}, {2}}, {{0, 1}}, {{1, 0}}, {{0}}} {
		if try(plain) {
			return
		}
	}
	_, r := s.current().Network.Dims()
	try(edit.Cotangents(old, min(len(old), len(s.current().Inputs)), min(len(old[0]), r)))
	whole := edit.CloneRows(s.current().Cotangents)
	for _, row := range whole {
		for i := range row {
			row[i] = math.Round(row[i])
		}
	}
	if !slices.EqualFunc(whole, s.current().Cotangents, slices.Equal) {
		try(whole)
	}
}
