package reference

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// Head returns a row of outputs after the head, by clause 8. With no head, that is the row itself.
func Head(head spec.Head, s []float64) []float64 {
	if head == "" {
		return s
	}
	largest, sum := slices.Max(s), 0.0 // taking it from every logit changes nothing, and keeps each power within range
	for _, logit := range s {
		sum += math.Exp(logit - largest)
	}
	y := make([]float64, len(s))
	for i, logit := range s {
		if y[i] = math.Exp(logit-largest) / sum; head == spec.LogSoftmax {
			y[i] = logit - largest - math.Log(sum)
		}
	}
	return y
}
