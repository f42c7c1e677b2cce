package bench

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// chunkNumbers is how many outputs are gathered between two readings of the clock:
// enough to hide the cost of reading it, and few enough to stay in cache.
const chunkNumbers = 2048

// A feed makes the calls of one workload, with inputs that rotate, and judges what they return.
type feed struct {
	*gate
	picks   [][]int
	batches [][][]float64
	// gradients, if there are any, are what the calls ask for.
	gradients []gradientBatch
	next      int // the batch that the next call takes
	// block holds the outputs of a chunk of calls in process, and rows cuts it up.
	block []float64
	rows  [][]float64
}

// A burst is a series of calls, all of them right.
type burst struct {
	calls          int
	elapsed        time.Duration
	judged         int64
	mallocs, bytes uint64
}

func (b burst) perCall() float64 { return float64(b.elapsed) / float64(b.calls) }

func (b *burst) add(other burst) {
	*b = burst{b.calls + other.calls, b.elapsed + other.elapsed, b.judged + other.judged, b.mallocs + other.mallocs, b.bytes + other.bytes}
}

func newFeed(g *gate, batch int, copies bool) *feed {
	f := &feed{gate: g, picks: pickRows(len(g.inputs), batch)}
	for _, picks := range f.picks {
		f.batches = append(f.batches, gather(g.inputs, picks, copies))
	}
	return f
}

// run makes that many calls or, on a harness's clock, a few fewer.
func (f *feed) run(ctx context.Context, p spec.Program, clock result.Clock, calls int) (burst, error) {
	if f.gradients != nil {
		return f.differentiate(ctx, p, clock, calls)
	} else if clock != result.Harness {
		return f.evaluate(ctx, p, calls)
	}
	timer, ok := p.(spec.Timer)
	if !ok {
		return burst{}, fmt.Errorf("%w: timing is declared, but a %T is no spec.Timer", spec.ErrMalformed, p)
	}
	return f.time(ctx, timer, calls)
}

// evaluate makes the calls in chunks, and counts what they allocate.
func (f *feed) evaluate(ctx context.Context, p spec.Program, calls int) (b burst, err error) {
	numbers := len(f.picks[0]) * len(f.want[0])
	most := min(calls, max(1, chunkNumbers/numbers))
	f.reserve(most)
	b.mallocs, b.bytes = allocationsOf(func() {
		for b.calls < calls {
			chunk := min(most, calls-b.calls)
			var elapsed time.Duration
			if elapsed, err = f.evaluateChunk(ctx, p, chunk); err != nil {
				return
			}
			b.calls, b.elapsed = b.calls+chunk, b.elapsed+elapsed
		}
		b.judged = int64(calls * numbers)
	})
	return b, err
}

func allocationsOf(work func()) (count, bytes uint64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.Mallocs - before.Mallocs, after.TotalAlloc - before.TotalAlloc
}

// reserve makes new room for the outputs of that many calls.
func (f *feed) reserve(calls int) {
	rows := calls * len(f.picks[0])
	f.block, f.rows = make([]float64, rows*len(f.want[0])), make([][]float64, rows)
}

// evaluateChunk gives every call outputs of its own, and judges them all while the clock is stopped.
func (f *feed) evaluateChunk(ctx context.Context, p spec.Program, calls int) (time.Duration, error) {
	rows, width := len(f.picks[0]), len(f.want[0])
	for i := range f.block {
		f.block[i] = math.NaN()
	}
	for i := range f.rows { // the evaluator may have put rows of its own there
		f.rows[i] = f.block[i*width : (i+1)*width : (i+1)*width]
	}
	first, start := f.next, time.Now()
	for i := range calls {
		if err := p.Eval(ctx, f.batches[f.next], f.rows[i*rows:(i+1)*rows:(i+1)*rows]); err != nil {
			return 0, err
		}
		if f.next++; f.next == len(f.batches) {
			f.next = 0
		}
	}
	elapsed := time.Since(start)
	for i := range calls {
		if err := f.check(f.picks[(first+i)%len(f.picks)], f.rows[i*rows:(i+1)*rows]); err != nil {
			return 0, err
		}
	}
	return elapsed, nil
}

// time lets the evaluator time itself, and judges each batch's last outputs.
func (f *feed) time(ctx context.Context, timer spec.Timer, calls int) (burst, error) {
	count := min(calls, len(f.batches))
	first, batches := f.next, make([][][]float64, count)
	for i := range batches {
		batches[i] = f.batches[(first+i)%len(f.batches)]
	}
	// No two requests in a row start with the same batch, so the reply to one is wrong for the next.
	f.next = (first + min(count, len(f.batches)-1)) % len(f.batches)
	repeat := calls / count
	elapsed, outputs, err := timer.Time(ctx, batches, repeat)
	if err != nil {
		return burst{}, err
	}
	if len(outputs) != count {
		return burst{}, fmt.Errorf("%w: outputs for %d batches, want %d", spec.ErrMalformed, len(outputs), count)
	}
	for i, y := range outputs {
		if err := f.check(f.picks[(first+i)%len(f.picks)], y); err != nil {
			return burst{}, err
		}
	}
	return burst{calls: count * repeat, elapsed: elapsed, judged: int64(count * len(f.picks[0]) * len(f.want[0]))}, nil
}
