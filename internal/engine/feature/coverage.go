package feature

import (
	"slices"

	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
)

// Coverage tallies the features of many cases. It is not safe for concurrent use.
type Coverage struct {
	survey Survey
	// By place in the table: the cases that had the feature, and which of its sizes occurred.
	cases []int
	seen  [][]bool
	// most has the largest value of each count.
	most []int
}

// Counted reports whether a Coverage counts the cases that have a feature.
func Counted(need Need) bool { return Of(need).test != nil && !Of(need).costly }

// Add counts a case.
func (c *Coverage) Add(p *trial.Plan) {
	if c.survey.reset(p); c.cases == nil {
		c.cases, c.seen, c.most = make([]int, len(table)), make([][]bool, len(table)), make([]int, len(table))
	}
	var i, largest int
	record := func(n int) {
		if largest = max(largest, n); n > 0 && (n >= len(c.seen[i]) || !c.seen[i][n]) && !table[i].size.isCount {
			c.seen[i] = append(c.seen[i], make([]bool, max(n+1-len(c.seen[i]), 0))...)
			c.seen[i][n] = true
		}
	}
	for i = range table {
		if f := table[i]; f.size != nil {
			largest = 0
			if f.size.measure(&c.survey, record); largest >= f.size.least {
				c.cases[i], c.most[i] = c.cases[i]+1, max(c.most[i], largest)
			}
		} else if f.test != nil && !f.costly && f.test(&c.survey) {
			c.cases[i]++
		}
	}
}

// Total adds up the tallies of several workers.
func Total(parts ...*Coverage) result.Coverage {
	total := result.Coverage{Features: map[string]int{}, Sizes: map[string][]int{}}
	for _, part := range parts {
		for i, cases := range part.cases {
			name := table[i].name
			if cases > 0 {
				total.Features[name] += cases
			}
			if z := table[i].size; z != nil && z.isCount && cases > 0 {
				total.Sizes[name] = []int{slices.Max(append(total.Sizes[name], part.most[i]))}
			}
			for n, seen := range part.seen[i] {
				if at, listed := slices.BinarySearch(total.Sizes[name], n); seen && !listed {
					total.Sizes[name] = slices.Insert(total.Sizes[name], at, n)
				}
			}
		}
	}
	return total
}
