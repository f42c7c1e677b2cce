package shrink

import (
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// spellings takes out each ONNX spelling that the failure does not need.
func (s *shrinker) spellings() {
	for _, choice := range spelling.All {
		if c := s.current(); choice.In(c.Encoding) {
			if choice.Simplify(&c.Encoding); !s.try(c) && choice.Rare && s.thorough {
				s.tryCommonSpellings(c)
			}
		}
	}
}

// tryCommonSpellings is for a rare spelling that was only needed for what it brings with it, as rank 3 brings MatMul.
func (s *shrinker) tryCommonSpellings(c spec.Case) {
	for _, common := range spelling.All {
		if other := c; !common.Rare && common.Apply != nil && !common.In(c.Encoding) {
			if common.Apply(&other.Encoding); s.try(other) {
				return
			}
		}
	}
}

// remix tries c under other seeds, one of which may put the spellings back on the nodes that need them.
func (s *shrinker) remix(c spec.Case) bool {
	if c.Encoding.Mix == 0 {
		return false
	}
	seeds := 12
	if vertices, _ := edit.Size(c.Network); vertices > 24 {
		seeds = 3
	}
	for range seeds {
		if c.Encoding.Mix = c.Encoding.Mix%spelling.MostMix + 1; s.try(c) {
			return true
		}
	}
	return false
}
