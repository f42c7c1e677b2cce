package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
)

// newProgress shows a bar on standard error, if that is a terminal. Any goroutine may call update; stop wipes the bar.
func newProgress(cmd *cobra.Command) (update func(done, total int, label string), stop func()) {
	w := cmd.ErrOrStderr()
	if !isTerminal(w) {
		return func(int, int, string) {}, func() {}
	}
	const steps = 1000
	var (
		mu      sync.Mutex
		stopped bool
		shown   time.Time
		last    string
	)
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(24),
		progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	// A terminal that cannot be written to is no reason to end a run, so the bar's errors are dropped.
	update = func(done, total int, label string) {
		mu.Lock()
		defer mu.Unlock()
		if stopped || time.Since(shown) < 100*time.Millisecond && label == last {
			return
		}
		shown, last = time.Now(), label
		bar.Describe(fmt.Sprintf("%-36s", describe.Clip(escape.Line(label), 36)))
		_ = bar.Set(min(int(steps*float64(done)/float64(max(total, 1))), steps-1)) // a full bar would stop drawing
	}
	stop = func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			stopped = true
			_ = bar.Clear()
		}
	}
	return update, stop
}
