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

func each(samples []result.Sample, value func(result.Sample) float64) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = value(s)
	}
	return values
}

// significance is the chance of a false alarm in one test. It is low because a run has dozens of workloads.
const significance = 0.01

// compare says whether samples are slower or faster than before.
func compare(before *result.Timing, samples []result.Sample, margin float64) *result.Change {
	old, now := newSeries(before.Samples), newSeries(samples)
	c := &result.Change{
		Before: before.Call, BeforeFastest: old.times[0],
		// Noise can spoil any one of these, but seldom two in the same direction.
		Ratio: median([]float64{
			median(now.times) / median(old.times),
			median(now.paced) / median(old.paced),
			now.times[0] / old.times[0] / (now.yardsticks[0] / old.yardsticks[0]),
		}),
		Drift:   median(now.yardsticks) / median(old.yardsticks),
		P:       min(chance(old.times, now.times, 1), chance(old.paced, now.paced, 1)),
		Verdict: result.Unchanged,
	}
	if ratio, ok := slowdown(old, now, margin); ok && c.P < significance {
		c.Ratio, c.Verdict = ratio, result.Slower
	} else if ratio, ok := slowdown(now, old, margin); ok && c.P < significance {
		c.Ratio, c.Verdict = 1/ratio, result.Faster
	} else if ratio := now.times[0] / old.times[0]; old.settled() && now.settled() && max(ratio, 1/ratio) <= 1+margin {
		c.Ratio = ratio
	}
	return c
}

// slowdown returns how many times slower b is than a, and whether that is surely past the margin.
//
// Other work on the machine only ever adds time, so the fastest burst must be slower, whatever else is.
// That is enough if both runs met quiet spells, and the yardstick did not slow as well. On a machine
// that is never quiet, the times in yardsticks must be past the margin by a U test.
func slowdown(a, b series, margin float64) (ratio float64, sure bool) {
	fastest := b.times[0] / a.times[0]
	if ratio = fastest / max(1, b.yardsticks[0]/a.yardsticks[0]); ratio > 1+margin && a.settled() && b.settled() {
		return ratio, true
	}
	ratio = min(fastest, median(b.paced)/median(a.paced))
	return ratio, ratio > 1+margin && chance(a.paced, b.paced, 1+margin) < significance
}

// A series is a timing's samples, in ascending order three ways.
type series struct {
	times, yardsticks []float64
	paced             []float64 // each time over its own yardstick
}

func newSeries(samples []result.Sample) series {
	sorted := func(value func(result.Sample) float64) []float64 { return newSample(each(samples, value)).Values }
	return series{
		sorted(func(s result.Sample) float64 { return s.Ns }),
		sorted(func(s result.Sample) float64 { return s.Yardstick }),
		sorted(func(s result.Sample) float64 { return s.Ns / s.Yardstick }),
	}
}

// settled reports whether the three fastest bursts agree, as undisturbed ones do.
func (s series) settled() bool { return len(s.times) >= 3 && s.times[2] < 1.02*s.times[0] }

func median(values []float64) float64 { return estimate(values).Median }

// chance returns the p-value of Mann and Whitney's test that b is like a times factor.
func chance(a, b []float64, factor float64) float64 {
	scaled := newSample(a)
	for i := range scaled.Values {
		scaled.Values[i] *= factor
	}
	return benchmath.AssumeNothing.Compare(scaled, newSample(b)).P
}
