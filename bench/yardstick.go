package bench

import (
	"math"
	"runtime"
	"time"
)

// timeYardstick returns the nanoseconds that a fixed piece of work takes just now. The work is
// like an evaluator's, so that it feels the same clock speed and the same neighbours on the core.
// Baselines store its times: it must never change.
func timeYardstick() float64 {
	best := time.Duration(math.MaxInt64)
	for range 3 {
		// It is repeated where the clock is too coarse to see it once.
		start, runs, elapsed := time.Now(), time.Duration(0), time.Duration(0)
		for ; elapsed == 0; elapsed = time.Since(start) {
			runtime.KeepAlive(yardstick())
			runs++
		}
		best = min(best, elapsed/runs)
	}
	return float64(max(best, 1))
}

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
