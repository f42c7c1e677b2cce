package shrink

// head takes the head off, which shows the outputs themselves.
func (s *shrinker) head() {
	if c := s.current(); c.Head != "" {
		c.Head = ""
		s.try(c)
	}
}
