package interval

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// Head returns the intervals of a row of outputs after the head, given those before it.
// With no head, or for a row that may overflow, they are the same.
func (j *Judge) Head(head spec.Head, logits []Interval) []Interval {
	if head == "" || slices.ContainsFunc(logits, func(s Interval) bool { return !s.Bounded() }) {
		return logits
	}
	n, largest := len(logits), 0.0
	mids, lows, highs := make([]float64, n), make([]float64, n), make([]float64, n)
	for i, s := range logits {
		lows[i], highs[i] = s.Ends()
		mids[i], largest = s.Mid, max(largest, s.size())
	}
	// In the logarithm, differences of logits err by their size, a sum by its length, and exp and log by a few roundings.
	roundoff := j.roundoff + ownRoundoff
	inSum := roundoff * float64(n+32)
	if j.accumulator.wider {
		inSum = roundoff*32 + (j.accumulator.roundoff+ownRoundoff)*float64(n)
	}
	slack := roundoff*8*largest + inSum
	// A class is least likely where its own logit is low and the others are high.
	othersHigh, othersLow := logSumOfOthers(highs), logSumOfOthers(lows)
	result := make([]Interval, n)
	for i, mid := range reference.Head(head, mids) {
		lower, upper := -softplus(othersHigh[i]-lows[i])-slack, -softplus(othersLow[i]-highs[i])+slack
		if head == spec.Softmax { // far below the smallest normal number, exp may give 0 or stop falling
			lower, upper = math.Exp(lower)-4*j.tiny, math.Exp(min(upper, inSum))+4*j.tiny
		}
		result[i] = Interval{mid, max(upper-mid, mid-lower)*inflate + float64(n+2)*j.grain}
		if j.kind == arithmetic.Fixed && !(result[i].size() < j.big) {
			return slices.Repeat([]Interval{unbounded}, n)
		}
	}
	return result
}

// logSumOfOthers returns, for each number, the logarithm of the sum of e to the power of each of the others.
func logSumOfOthers(s []float64) []float64 {
	largest, result := slices.Max(s), make([]float64, len(s))
	before, after := 0.0, 0.0 // taking a term from the whole sum could cancel
	for i, x := range s {
		result[i], before = before, before+math.Exp(x-largest)
	}
	for i, x := range slices.Backward(s) {
		result[i], after = largest+math.Log(result[i]+after), after+math.Exp(x-largest)
	}
	// Beside the largest, all the others may have underflowed.
	top := slices.Index(s, largest)
	if rest := slices.Delete(slices.Clone(s), top, top+1); len(rest) > 0 {
		second, sum := slices.Max(rest), 0.0
		for _, x := range rest {
			sum += math.Exp(x - second)
		}
		result[top] = second + math.Log(sum)
	}
	return result
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
