package reports

import (
	"fmt"
	"slices"

	"example.com/ffcheck/reports/result"
)

// changeCells gives the baseline's median, and the change from it to the median beside it.
// The verdict rests on the fastest bursts, so it says so if the medians alone would not bear it out.
func changeCells(b *result.Benchmark, t result.Timing) []cell {
	c := t.Change
	if c == nil {
		return make([]cell, 2)
	}
	factor := 1.0
	if b.Baseline != nil {
		factor += b.Baseline.Margin
	}
	change := cell{Text: percent(c.Before.Median, t.Call.Median)}
	switch {
	case c.Verdict == result.Unchanged:
		change.Text = "~ " + change.Text
	case slower(t) && t.Call.Median > factor*c.Before.Median, !slower(t) && factor*t.Call.Median < c.Before.Median:
		change.Text += " " + string(c.Verdict)
	default:
		change.Text += ", but " + string(c.Verdict) + " at best"
	}
	change.Status = map[result.Verdict]result.Status{result.Slower: result.Fail, result.Faster: result.Pass}[c.Verdict]
	return []cell{{Text: duration(c.Before.Median)}, change}
}

// slowdown gives the figures behind the verdict that t is slower.
func slowdown(t result.Timing) string {
	span := func(before, now float64) string {
		return fmt.Sprintf("from %s to %s (%s)", duration(before), duration(now), percent(before, now))
	}
	text := "slower than the baseline: the median call went " + span(t.Change.Before.Median, t.Call.Median)
	if t.Change.BeforeFastest > 0 && len(t.Samples) > 0 {
		fastest := slices.Min(mapped(t.Samples, func(s result.Sample) float64 { return s.Ns }))
		text += ", and a call in the fastest burst " + span(t.Change.BeforeFastest, fastest)
	}
	return text
}

func percent(before, now float64) string { return fmt.Sprintf("%+.0f%%", 100*(now/before-1)) }
