package feature

import (
	"maps"
	"slices"

	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// Coverage tallies the features of many cases. It is not safe for concurrent use.
type Coverage struct {
	survey Survey
	cases  [count]int
	seen   [count][]bool
}

// Counted reports whether a Coverage counts the cases that have a feature. A large sum takes an evaluation to find.
func Counted(need result.Need) bool { return need.Feature != LargeSum }

// Add counts a case.
func (c *Coverage) Add(p *trial.Plan) {
	c.survey.take(p)
	for f, has := range c.survey.has {
		if has {
			c.cases[f]++
		}
	}
	for _, s := range c.survey.sizes {
		if s.feature == weights || s.feature == vertices {
			continue // a list of these would be long, and say little
		}
		if missing := s.value + 1 - len(c.seen[s.feature]); missing > 0 {
			c.seen[s.feature] = append(c.seen[s.feature], make([]bool, missing)...)
		}
		c.seen[s.feature][s.value] = true
	}
}

// Total adds up the tallies of several workers.
func Total(parts ...*Coverage) result.Coverage {
	total := result.Coverage{Features: map[string]int{}, Sizes: map[string][]int{}}
	for f, feature := range table {
		sizes := map[int]bool{}
		for _, part := range parts {
			if part.cases[f] > 0 {
				total.Features[feature.name] += part.cases[f]
			}
			for n, seen := range part.seen[f] {
				if seen {
					sizes[n] = true
				}
			}
		}
		if len(sizes) > 0 {
			total.Sizes[feature.name] = slices.Sorted(maps.Keys(sizes))
		}
	}
	return total
}
