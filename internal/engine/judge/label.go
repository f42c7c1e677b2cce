package judge

import (
	"math"
	"slices"
)

// Label returns the interval of the label of the largest score, once for each score.
// It is a point if the scores' intervals decide the label, and otherwise spans the labels that may win.
func Label(labels []float64, scores []Interval) []Interval {
	if !scores[0].Bounded() {
		return scores
	}
	bar := math.Inf(-1)
	for _, score := range scores {
		lower, _ := score.Ends()
		bar = max(bar, lower)
	}
	least, most := math.Inf(1), math.Inf(-1)
	for i, score := range scores {
		if _, upper := score.Ends(); upper >= bar {
			least, most = min(least, labels[i]), max(most, labels[i])
		}
	}
	return slices.Repeat([]Interval{{Mid: (least + most) / 2, Radius: (most - least) / 2}}, len(scores))
}
