package bench

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"example.com/ffcheck/reports/result"
)

func newSample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

func estimate(values []float64) result.Estimate {
	s := benchmath.AssumeNothing.Summary(newSample(values), 0.95)
	if math.IsInf(s.Lo, 0) || math.IsInf(s.Hi, 0) {
		return result.Estimate{Median: s.Center}
	}
	return result.Estimate{Median: s.Center, Low: s.Lo, High: s.Hi}
}

func callTimes(samples []result.Sample) []float64 {
	return each(samples, func(s result.Sample) float64 { return s.Ns })
}

func each(samples []result.Sample, value func(result.Sample) float64) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = value(s)
	}
	return values
}

// floor returns the tenth percentile. Other work on the machine only ever adds time, so this moves far less than the median.
func floor(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/10] }

// compare says whether samples are slower or faster than before.
func compare(before *result.Timing, samples []result.Sample, margin float64) *result.Change {
	yardstick := func(s result.Sample) float64 { return s.Yardstick }
	old, now := callTimes(before.Samples), callTimes(samples)
	c := &result.Change{Before: before.Call, Verdict: result.Unchanged}
	c.Drift = floor(each(samples, yardstick)) / floor(each(before.Samples, yardstick))
	c.Ratio = floor(now) / floor(old) / c.Drift
	c.P = benchmath.AssumeNothing.Compare(newSample(old), newSample(now)).P
	if c.P < 0.01 && c.Ratio > 1+margin {
		c.Verdict = result.Slower
	}
	return c
}
