package trial

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/placement"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// overwritten replaces the numbers of an argument once its call is over.
const overwritten = placement.Foreign

// watchesArguments reports whether the caller looks at its arguments again.
func (e *execution) watchesArguments() bool { return e.Case.OverwriteArguments && !e.racing }

// laidOut returns rows where the case's caller keeps them, which is a copy if it looks at them again.
func (e *execution) laidOut(rows [][]float64) [][]float64 {
	if !e.watchesArguments() {
		return rows
	} else if layout, ok := placement.Named(e.Case.Layout); ok {
		return layout.Copy(rows)
	}
	return placement.Spaced(rows)
}

// watchEnds returns a function that fails if the numbers past rows from [execution.laidOut] have changed.
func (e *execution) watchEnds(op string, arguments ...[][]float64) func() *Failure {
	if !e.watchesArguments() {
		return func() *Failure { return nil }
	}
	overran := placement.Watch(slices.Concat(arguments...))
	return func() *Failure {
		if overran() {
			return &Failure{Symptom: result.ChangedArguments, Message: op + " wrote past the end of a row, as append does"}
		}
		return nil
	}
}

// checkArguments notes a call that overran its rows, or left those that it was lent unlike the originals. It only returns
// that failure if the answer cannot be judged: in one table, an overrun spoils the next row.
func (e *execution) checkArguments(overran *Failure, lent, originals [][]float64, message string) *Failure {
	changed := overran
	if !slices.EqualFunc(lent, originals, slices.Equal) {
		changed = &Failure{Symptom: result.ChangedArguments, Message: message}
	}
	if overran != nil && e.Case.Layout != "" {
		return changed
	}
	e.noteChange(changed)
	return nil
}

// A buffer is the memory that a caller last passed some argument in, and what it held then.
type buffer struct{ memory, held [][]float64 }

// lend returns a copy of rows. A caller that reuses its arguments puts new numbers where the last call's were, if they fit.
func (e *execution) lend(b *buffer, rows [][]float64) [][]float64 {
	if !e.watchesArguments() {
		return edit.CloneRows(rows)
	}
	sameLength := func(a, b []float64) bool { return len(a) == len(b) }
	if slices.EqualFunc(b.held, rows, sameLength) && !slices.EqualFunc(b.held, rows, slices.Equal) {
		e.lent = slices.DeleteFunc(e.lent, func(old [][]float64) bool { return sameStart(old[0], b.memory[0]) })
		for i, row := range rows {
			copy(b.memory[i], row)
		}
	} else {
		b.memory = e.laidOut(rows)
	}
	b.held = rows
	return slices.Clone(b.memory)
}

// sameStart reports whether two rows start at one address, even if they are empty.
func sameStart(a, b []float64) bool { return cap(a) > 0 && cap(b) > 0 && &a[:1][0] == &b[:1][0] }

// overwrite spoils the arguments of a call that is over, and checks that it left those of earlier calls alone.
func (e *execution) overwrite(op string, arguments ...[][]float64) (f *Failure) {
	for _, rows := range e.lent {
		for _, row := range rows {
			if slices.ContainsFunc(row, func(x float64) bool { return x != overwritten }) {
				f = &Failure{Symptom: result.ChangedArguments, Message: op + " wrote to an argument of an earlier call"}
			}
		}
	}
	e.lent = append(e.lent, arguments...)
	for _, row := range slices.Concat(arguments...) {
		for i := range row {
			row[i] = overwritten
		}
	}
	return f
}

const (
	// RoundsPerCaller gives a race time to happen.
	RoundsPerCaller = 40
	// FreshStarts is how often the callers then meet at a program's first call, which may prepare what the others use.
	FreshStarts = 6
)

// callAtOnce repeats the valid calls to the case's network from several goroutines.
func (e *execution) callAtOnce() *Failure {
	calls := slices.DeleteFunc(slices.Clone(e.made), func(c Call) bool {
		return c.Network != 0 || c.Kind != Valid || c.Want == nil
	})
	if len(calls) == 0 || e.programs[0] == nil {
		return nil
	}
	e.racing = true
	f := e.race(calls, RoundsPerCaller)
	for start := 0; start < FreshStarts && f == nil; start++ {
		if f = e.close(0); f == nil {
			f = e.load(calls[0])
		}
		if f == nil {
			f = e.race(calls, 1)
		}
	}
	return f
}

// race has each caller start at another call.
func (e *execution) race(calls []Call, rounds int) *Failure {
	var (
		callers sync.WaitGroup
		waiting atomic.Int64
		first   atomic.Pointer[Failure]
	)
	waiting.Store(int64(e.Case.Callers))
	for caller := range e.Case.Callers {
		callers.Go(func() {
			for waiting.Add(-1); waiting.Load() > 0; { // spinning keeps every core awake for the start
				runtime.Gosched()
			}
			for round := 0; round < rounds && first.Load() == nil; round++ {
				if f := e.repeat(calls, (caller+round)%len(calls)); f != nil {
					first.CompareAndSwap(nil, f)
				}
			}
		})
	}
	callers.Wait()
	return first.Load()
}

func (e *execution) repeat(calls []Call, i int) (f *Failure) {
	x, y := e.arguments(calls[i])
	err := e.guard(e.ctx, "eval", e.Rules.Timeout, func(ctx context.Context) error { return e.programs[0].Eval(ctx, x, y) })
	if err != nil {
		f = errorFailure("eval", Valid, err)
	} else if f = new(Outcome).judgeValues(calls[i], y, e.Rules.Format()); f == nil && calls[i].Gradient != nil {
		f = e.differentiate(calls[i], 1, new(Outcome))
	}
	if f == nil {
		return nil
	}
	var failingLast []spec.Call
	for _, call := range append(edit.Cut(calls, i, i+1), calls[i]) {
		failingLast = append(failingLast, call.Call)
	}
	f.Trace = new(edit.WithCalls(e.Case, failingLast))
	f.Message = fmt.Sprintf("with %d callers at once, %s", e.Case.Callers, f.Message)
	return f
}

func bounded(row []judge.Interval) bool { return row[0].Bounded() }
