package bench

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestClocksOfSimulatedHarnesses(t *testing.T) {
	const call, protocol, tick = 3 * time.Microsecond, 20 * time.Millisecond, 15625 * time.Microsecond
	for name, test := range map[string]struct {
		// read gets the number of the request, and the time that its calls should take.
		read  func(n int, work time.Duration) reading
		doubt string
	}{
		"right":  {func(_ int, w time.Duration) reading { return reading{w, w} }, ""},
		"coarse": {func(_ int, w time.Duration) reading { return reading{w.Truncate(tick), w} }, ""},
		"often delayed": {func(n int, w time.Duration) reading {
			return reading{w, w + time.Duration(min(1, n%3))*500*time.Millisecond}
		}, ""},
		"in microseconds":       {func(_ int, w time.Duration) reading { return reading{w / 1000, w} }, "65534 more calls took 0.197 ms, but they took 197 ms"},
		"two threads' CPU time": {func(_ int, w time.Duration) reading { return reading{2 * w, w} }, "took 393 ms, but they took 197 ms"},
		"timing one call":       {func(_ int, w time.Duration) reading { return reading{call, w} }, "took 0 ms"},
		"making one call":       {func(int, time.Duration) reading { return reading{call, call} }, "does not make them"},
	} {
		n := 0
		doubt, done, err := compareClocks(time.Second, func(calls int) (reading, error) {
			r := test.read(n, time.Duration(calls)*call)
			n++
			return reading{r.theirs, r.ours + protocol}, nil
		})
		if !done || err != nil || !strings.Contains(doubt, test.doubt) || (doubt == "") != (test.doubt == "") {
			t.Errorf("%s: got %q, %v, %v; want %q", name, doubt, done, err, test.doubt)
		}
	}
}

func TestAHarnessMayEncodeItsLastRoundApart(t *testing.T) {
	const encode, call = time.Second, 85 * time.Millisecond
	doubt, done, err := compareClocks(time.Minute, func(calls int) (reading, error) {
		working := time.Duration(calls) * call
		return reading{working, working + time.Duration(min(calls, 2))*encode}, nil
	})
	if doubt != "" || !done || err != nil {
		t.Errorf("got %q, %v, %v", doubt, done, err)
	}
}

func TestAClockIsNotCheckedAtTheRiskOfAHang(t *testing.T) {
	doubt, done, err := compareClocks(time.Second, func(calls int) (reading, error) {
		if calls > fewCalls {
			return reading{}, errors.New("hung")
		}
		return reading{0, time.Second}, nil
	})
	if doubt != "" || done || err != nil {
		t.Errorf("got %q, %v, %v", doubt, done, err)
	}
}
