package main

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
)

// logInterval is how often a line of progress is written where there is no terminal for a bar.
const logInterval = 30 * time.Second

// newProgress shows progress on standard error. Any goroutine may call update; stop wipes the bar.
func newProgress(cmd *cobra.Command) (update func(done, total int, label string), stop func()) {
	p := &progress{out: cmd.ErrOrStderr(), now: time.Now, started: time.Now()}
	if isTerminal(p.out) {
		p.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(p.out), progressbar.OptionSetWidth(12),
			progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	return p.update, p.stop
}

const barSteps = 1000

// A progress drops its errors: a terminal that cannot be written to is no reason to end a run.
type progress struct {
	out     io.Writer
	bar     *progressbar.ProgressBar // nil without a terminal
	now     func() time.Time
	started time.Time

	mutex   sync.Mutex
	stopped bool
	shownAt time.Duration
	label   string
}

func (p *progress) update(done, total int, label string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	elapsed, share := p.now().Sub(p.started), float64(done)/float64(max(total, 1))
	label, left := describe.Clip(escape.Line(label), 36), ""
	if elapsed > 5*time.Second && share > 0.01 {
		left = fmt.Sprintf(", about %v left", time.Duration(float64(elapsed)*(1-share)/share).Round(time.Second))
	}
	switch since := elapsed - p.shownAt; {
	case p.stopped || p.bar == nil && since < logInterval || since < 100*time.Millisecond && label == p.label:
		return
	case p.bar == nil:
		fmt.Fprintf(p.out, "ffcheck: %.0f%% done%s: %s\n", 100*share, left, label)
	default:
		p.bar.Describe(fmt.Sprintf("%-57s", label+left))
		_ = p.bar.Set(min(int(barSteps*share), barSteps-1)) // a full bar would stop drawing
	}
	p.shownAt, p.label = elapsed, label
}

func (p *progress) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.stopped && p.bar != nil {
		_ = p.bar.Clear()
	}
	p.stopped = true
}
