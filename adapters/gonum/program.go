package gonum

import (
	"context"
	"fmt"
	"sync"

	"example.com/ffcheck/spec"
)

const (
	// tileRows rows go through the whole network together, so that their values stay in cache.
	tileRows = 64
	// tileNumbers caps a tile's scratch space: a huge network takes fewer rows at a time.
	tileNumbers = 1 << 19
	// threadWork is the number of multiplications that repays waking another thread.
	threadWork = 1 << 20
)

// A kernel evaluates one tile of rows.
type kernel[T float] interface {
	run(x, y [][]float64, scratch []T)
	// differentiate writes the gradients by the inputs, and adds those by theta to the totals.
	differentiate(x, cotangents, inputs [][]float64, totals, tape []T)
}

// A plan is what one row asks of a kernel.
type plan struct {
	// scratch is the room to evaluate it, and tape to differentiate it.
	scratch, tape, parameters int
	// custom says that the network calls a user's function, which may panic or be unsafe
	// for concurrent use, and so must stay on the caller's goroutine.
	custom bool
}

type program[T float] struct {
	kernel[T]
	plan
	inputs, outputs, threads int
	head                     spec.Head

	mu   sync.Mutex
	idle *worker[T] // a free list; a sync.Pool would allocate again after each collection
}

// A worker evaluates a share of one call's rows.
type worker[T float] struct {
	scratch []T
	x, y    [][]float64
	next    *worker[T]
	// start is made once, because a go statement with arguments allocates.
	start func()
	done  sync.WaitGroup
}

func (p *program[T]) checkRows(x, y [][]float64) error {
	if len(x) != len(y) {
		return fmt.Errorf("%d rows of inputs, but room for %d rows of outputs", len(x), len(y))
	}
	for i := range x {
		if len(x[i]) != p.inputs {
			return fmt.Errorf("row %d has %d numbers, but the network has %d inputs", i+1, len(x[i]), p.inputs)
		}
		if len(y[i]) != p.outputs {
			return fmt.Errorf("row %d has room for %d numbers, but the network has %d outputs", i+1, len(y[i]), p.outputs)
		}
	}
	return nil
}

func (p *program[T]) Eval(_ context.Context, x, y [][]float64) error {
	if err := p.checkRows(x, y); err != nil {
		return err
	}
	shares := 1
	if !p.custom {
		shares = min(p.threads, len(x), len(x)*p.parameters/threadWork)
	}
	p.share(x, y, shares)
	return nil
}

// share splits the rows among that many goroutines, the caller's included.
func (p *program[T]) share(x, y [][]float64, shares int) {
	w := p.take()
	if shares <= 1 {
		p.runTiles(w, x, y)
	} else {
		if w.start == nil {
			w.start = func() { p.runTiles(w, w.x, w.y); w.done.Done() }
		}
		n := len(x) / shares
		w.x, w.y = x[:n], y[:n]
		w.done.Add(1)
		go w.start()
		p.share(x[n:], y[n:], shares-1)
		w.done.Wait()
		w.x, w.y = nil, nil
	}
	p.release(w)
}

func (p *program[T]) release(w *worker[T]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.next, p.idle = p.idle, w
}

func (p *program[T]) take() *worker[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.idle
	if w == nil {
		return new(worker[T])
	}
	p.idle = w.next
	return w
}

// tileHeight is how many of a batch's rows go together, if each needs room for that many numbers.
func tileHeight(batch, numbers int) int { return min(batch, tileRows, max(1, tileNumbers/numbers)) }

func (w *worker[T]) reserve(numbers int) []T {
	if len(w.scratch) < numbers {
		w.scratch = make([]T, numbers)
	}
	return w.scratch
}

func (p *program[T]) runTiles(w *worker[T], x, y [][]float64) {
	rows := tileHeight(len(x), p.scratch)
	w.reserve(rows * p.scratch)
	for len(x) > 0 {
		n := min(rows, len(x))
		p.run(x[:n], y[:n], w.scratch[:n*p.scratch])
		applyHead[T](p.head, y[:n])
		x, y = x[n:], y[n:]
	}
}

func (*program[T]) Close() error { return nil }
