package props

import (
	"sync"

	"example.com/ffcheck/internal/engine/trial"
)

// A preparedCase is a case as it was made, and as it is run. See [search.prepare].
type preparedCase struct{ whole, plan *trial.Plan }

// A lookAhead prepares a worker's next case while the evaluator is busy with the present one.
type lookAhead struct {
	prepare func(i int) preparedCase

	busy    sync.WaitGroup
	started bool
	index   int
	ready   preparedCase
}

// start begins to prepare case i.
func (a *lookAhead) start(i int) {
	a.started, a.index = true, i
	a.busy.Go(func() { a.ready = a.prepare(i) })
}

// take returns case i, whether or not that was started.
func (a *lookAhead) take(i int) preparedCase {
	if a.wait(); a.started && a.index == i {
		return a.ready
	}
	return a.prepare(i)
}

// wait must be called before anything changes that prepare reads.
func (a *lookAhead) wait() { a.busy.Wait() }
