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

// yardstick is work like an evaluator's: calls, loads and products that fill the core. A plainer loop
// loses far less than evaluators do when another thread shares it. Baselines store its times, so it must never change.
//
//go:noinline
func yardstick() float64 {
	var x, y [512]float64
	for range 50 {
		for i := range len(x) - 5 {
			y[i] = dot4(x[i:], x[i+1:])
		}
	}
	return y[0]
}

//go:noinline
func dot4(x, y []float64) float64 { return x[0]*y[0] + x[1]*y[1] + x[2]*y[2] + x[3]*y[3] }
