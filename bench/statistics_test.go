package bench

import (
	"math/rand/v2"
	"testing"

	"example.com/ffcheck/reports/result"
)

// A machine gives the factors by which one burst and its yardstick are slowed.
type machine func(*rand.Rand) (burst, yardstick float64)

func quiet(r *rand.Rand) (float64, float64) { return 1 + r.Float64()/50, 1 + r.Float64()/50 }

// busy shares the core for that part of the time, and is now and then interrupted.
func busy(part float64) machine {
	return func(r *rand.Rand) (float64, float64) {
		burst, yardstick := quiet(r)
		if r.Float64() < part {
			burst, yardstick = burst*(1.4+r.Float64()/5), yardstick*(1.4+r.Float64()/5)
		}
		return burst + 3*float64(r.IntN(8)/7), yardstick + 3*float64(r.IntN(8)/7)
	}
}

func throttled(r *rand.Rand) (float64, float64) {
	burst, yardstick := quiet(r)
	return 1.3 * burst, 1.3 * yardstick
}

// waiting is an evaluator that waits on a device, and so does not feel the busy processor.
func waiting(r *rand.Rand) (float64, float64) {
	burst, _ := quiet(r)
	_, yardstick := busy(0.8)(r)
	return burst, yardstick
}

func TestComparisonOnSimulatedMachines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(m machine, cost float64) (samples []result.Sample) {
		for range 120 {
			burst, yardstick := m(random)
			samples = append(samples, result.Sample{Ns: 1000 * cost * burst, Yardstick: 50_000 * yardstick})
		}
		return samples
	}
	for _, test := range []struct {
		name        string
		before, now machine
	}{
		{"quiet", quiet, quiet},
		{"turned busy", quiet, busy(0.9)},
		{"turned quiet", busy(0.8), quiet},
		{"never quiet", busy(1), busy(1)},
		{"no longer ever quiet", quiet, busy(1)},
		{"throttled", quiet, throttled},
		{"waiting", quiet, waiting},
	} {
		for _, want := range []struct {
			cost    float64
			verdict result.Verdict
		}{{1, result.Unchanged}, {1.05, result.Unchanged}, {1.25, result.Slower}, {0.5, result.Faster}} {
			for range 20 {
				if c := compare(&result.Timing{Samples: draw(test.before, 1)}, draw(test.now, want.cost), 0.1); c.Verdict != want.verdict {
					t.Errorf("%s, %v times the cost: %+v, want %s", test.name, want.cost, c, want.verdict)
					break
				}
			}
		}
	}
}

func TestTwoSamplesProveNothing(t *testing.T) {
	before := &result.Timing{Samples: []result.Sample{{Ns: 1, Yardstick: 1}, {Ns: 1, Yardstick: 1}}}
	if c := compare(before, []result.Sample{{Ns: 2, Yardstick: 1}, {Ns: 2, Yardstick: 1}}, 0.1); c.Verdict != result.Unchanged {
		t.Errorf("got %+v", c)
	}
}

func TestEstimate(t *testing.T) {
	if got, want := estimate([]float64{6, 1, 5, 2, 4, 3}), (result.Estimate{Median: 3.5, Low: 1, High: 6}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := estimate([]float64{1, 3}), (result.Estimate{Median: 2}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
