package props

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/reports/result"
)

// Few cases reach a large count, such as batch times weights. If a known failure at some size strikes those, and
// taking the size out loses the count, then nothing shows a second bug there. So they come again, under that size.

// ceilingOf returns the one that keeps a layer clear of a need, if there is one.
func ceilingOf(need result.Need) (c build.Ceiling, ok bool) {
	if need.From == nil || *need.From < 2 || need.To != nil || need.Modulus > 0 { // else a size next to it will do
		return c, false
	}
	switch most := int(min(*need.From, math.MaxInt32)) - 1; need.Feature {
	case "batch":
		c.Batch = most
	case "fan-in", "inputs":
		c.FanIn = most
	case "width", "outputs", "fan-out", "level-width":
		c.Width = most
	case "layer-weights", "weights":
		c.Weights = most
	}
	return c, c != build.Ceiling{}
}

// ceilings returns some ways to keep clear of every cause that consists of sizes. Any other is taken out without losing a count.
func ceilings(causes [][]result.Need) []build.Ceiling {
	const mostWays = 4
	ways := []build.Ceiling{{}}
	for _, needs := range causes {
		var next []build.Ceiling
		for _, need := range needs {
			c, ok := ceilingOf(need)
			if !ok && feature.SpecificityOf(need) != feature.Incidental && need.Feature != feature.GradientName {
				next = nil
				break
			}
			for _, way := range ways {
				if ok && !slices.Contains(next, way.And(c)) {
					next = append(next, way.And(c))
				}
			}
		}
		if len(next) > 0 {
			ways = next[:min(len(next), mostWays)]
		}
	}
	return slices.DeleteFunc(ways, func(c build.Ceiling) bool { return c == build.Ceiling{} })
}

// addCountsBelowKnown extends the schedules of sizes, once the known failures are admitted.
func (s *search) addCountsBelowKnown() {
	var causes [][]result.Need
	for _, f := range s.tracker.Findings() {
		causes = append(causes, f.Needs)
	}
	for _, need := range s.without {
		causes = append(causes, []result.Need{need})
	}
	var added []build.Size
	for _, c := range ceilings(causes) {
		added = append(added, build.CountsUnder(c)...)
	}
	for _, r := range s.runs {
		if r.schedule == nil {
			continue
		}
		if r.end == r.property.cases && s.Cases == 0 {
			r.end += len(added)
		}
		*r.schedule = append(*r.schedule, added...)
		r.property.cases = len(*r.schedule)
	}
}
