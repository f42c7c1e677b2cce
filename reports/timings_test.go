package reports

import (
	"strings"
	"testing"

	"example.com/ffcheck/reports/result"
)

func words(t *testing.T, r *result.Results) string {
	t.Helper()
	return strings.Join(strings.Fields(render(t, Text, r)), " ")
}

func TestAChangeFollowsFromTheTimesBesideIt(t *testing.T) {
	for _, test := range []struct {
		before, now float64
		verdict     result.Verdict
		want        []string
	}{
		{1.15e6, 1.26e6, result.Slower, []string{"1.26 ms 1.15 ms +10%, but slower at best", "from 1.15 ms to 1.26 ms (+10%)", "fastest burst from 1 ms to 1.18 ms (+18%)"}},
		{1.4e6, 1.26e6, result.Slower, []string{"1.26 ms 1.4 ms -10%, but slower at best"}},
		{48.7e6, 43.6e6, result.Unchanged, []string{"43.6 ms 48.7 ms ~ -10%"}},
		{1e6, 2e6, result.Slower, []string{"2 ms 1 ms +100% slower"}},
		{4e6, 2e6, result.Faster, []string{"2 ms 4 ms -50% faster"}},
	} {
		r := benchmark()
		r.Benchmark.Baseline = &result.Baseline{Margin: 0.1}
		timing := &r.Benchmark.Timings[1]
		timing.Call, timing.Samples = result.Estimate{Median: test.now}, []result.Sample{{Ns: test.now}, {Ns: 1.18e6}}
		timing.Change = &result.Change{Before: result.Estimate{Median: test.before}, BeforeFastest: 1e6, Ratio: 1.08, Verdict: test.verdict}
		expect(t, words(t, r), test.want...)
	}
}

func TestOverlappingIntervalsTie(t *testing.T) {
	for want, intervals := range map[string][][2]float64{
		"1, 2, 3":                   {{1, 2}, {3, 4}, {5, 6}},
		"1, tie 2-3, tie 2-3":       {{1, 2}, {3, 5}, {5, 6}},
		"tie 1-2, tie 1-3, tie 2-3": {{1, 2}, {1, 12}, {5, 6}},
		"tie 1-2, tie 1-2":          {{}, {3, 4}}, // too few samples for an interval
	} {
		contest := mapped(intervals, func(v [2]float64) result.Timing { return result.Timing{Call: result.Estimate{Low: v[0], High: v[1]}} })
		var places []string
		for i := range contest {
			places = append(places, placeOf(i, contest))
		}
		if got := strings.Join(places, ", "); got != want {
			t.Errorf("%v: got %s, want %s", intervals, got, want)
		}
	}
}

func TestUnequalSetupsAreNamed(t *testing.T) {
	r := benchmark()
	if text := words(t, r); strings.Contains(text, "Warning") {
		t.Errorf("got %s", text)
	}
	quick, slow := &r.Benchmark.Evaluators[1], &r.Benchmark.Evaluators[2]
	quick.Info.Threads, slow.Info.Threads, quick.ClockDoubt = 2, 1, "it stands still"
	text := words(t, r)
	if expect(t, text, "2 threads for quick; 1 thread for slow", "the clock of quick disagrees", "it stands still"); strings.Contains(text, "Ratio") {
		t.Errorf("a doubted clock is ranked: %s", text)
	}
}

func TestSingleCallsAndMemory(t *testing.T) {
	r := benchmark()
	r.Benchmark.Evaluators[1].PeakBytes = 52_400_000
	r.Benchmark.Timings[1].Single = &result.SingleCalls{Count: 1000, Median: 3500, P99: 41_000}
	expect(t, words(t, r), "peak memory 52.4 MB", "Single calls Median 99% Count xor/batch=1 quick 3.5 µs 41 µs 1,000")
}
