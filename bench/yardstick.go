package bench

import (
	"runtime"
	"sync"
	"time"
)

const (
	// yardstickTime is about what one yardstick takes on a current processor.
	yardstickTime = 50 * time.Microsecond
	// longestYardstick outlasts a scheduler's time slice several times over.
	longestYardstick = 20 * time.Millisecond
)

// timeYardstick returns the nanoseconds that a fixed piece of work takes just now. It is repeated for about
// as long as a burst, on as many threads, so that it feels the same clock speed, neighbours and interruptions.
func timeYardstick(span time.Duration, threads int) float64 {
	repeat := int(min(max(span, burstTime), longestYardstick) / yardstickTime)
	work := func() {
		for range repeat {
			runtime.KeepAlive(yardstick())
		}
	}
	start := time.Now()
	for runs := repeat; ; runs += repeat {
		var others sync.WaitGroup
		for range threads - 1 {
			others.Go(work)
		}
		work()
		others.Wait()
		if elapsed := time.Since(start); elapsed > 0 { // a coarse clock may not have moved
			return float64(elapsed) / float64(runs)
		}
	}
}

// yardstick is work like an evaluator's. Baselines store its times, so it must never change.
//
//go:noinline
func yardstick() float64 {
	var x, y [512]float64
	for i := range x {
		x[i] = float64(i)
	}
	for range 256 {
		for i := 0; i < len(x)-3; i += 4 {
			y[i] += 0.5 * x[i]
			y[i+1] += 0.5 * x[i+1]
			y[i+2] += 0.5 * x[i+2]
			y[i+3] += 0.5 * x[i+3]
		}
	}
	return y[len(y)-1]
}
