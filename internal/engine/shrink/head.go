package shrink

import "example.com/ffcheck/internal/engine/edit"

// heads takes each head off, which shows the outputs themselves.
func (s *shrinker) heads() {
	for _, n := range s.best.Plan.Networks {
		if n.Head != "" {
			s.try(edit.WithoutHead(s.current(), n.Head))
		}
	}
}
