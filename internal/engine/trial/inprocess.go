package trial

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// overwritten replaces the numbers of an argument once its call is over. A NaN could be lost in a comparison.
const overwritten = -77

func overwriteNetwork(lent, original spec.Network) *Failure {
	if original.Validate() == nil && !reflect.DeepEqual(lent, original.Clone()) {
		return &Failure{Symptom: result.ChangedArguments, Message: "load changed the network that it was given"}
	}
	(&edit.Net{Network: lent}).Numbers(edit.AnyRole, func(x *float64) { *x = overwritten })
	return nil
}

func (s *script) overwriteRows(x, y, inputs [][]float64) *Failure {
	if !slices.EqualFunc(x, inputs, slices.Equal) {
		return &Failure{Symptom: result.ChangedArguments, Message: "eval changed the inputs that it was given"}
	}
	for _, rows := range s.lent {
		for _, row := range rows {
			if slices.ContainsFunc(row, func(x float64) bool { return x != overwritten }) {
				return &Failure{Symptom: result.ChangedArguments, Message: "eval wrote to an argument of an earlier call"}
			}
		}
	}
	s.lent = append(s.lent, x, y)
	for _, row := range slices.Concat(x, y) {
		for i := range row {
			row[i] = overwritten
		}
	}
	return nil
}

// RoundsPerCaller gives a race time to happen.
const RoundsPerCaller = 40

// callAtOnce repeats the valid calls to the case's network from several goroutines, each starting at another.
func (s *script) callAtOnce() *Failure {
	calls := slices.DeleteFunc(slices.Clone(s.made), func(c Call) bool {
		return c.Network != 0 || c.Kind != Valid || c.Want == nil
	})
	if len(calls) == 0 || s.programs[0] == nil {
		return nil
	}
	var (
		callers sync.WaitGroup
		waiting atomic.Int64
		first   atomic.Pointer[Failure]
	)
	waiting.Store(int64(s.Case.Callers))
	for caller := range s.Case.Callers {
		callers.Go(func() {
			for waiting.Add(-1); waiting.Load() > 0; { // spinning keeps every core awake for the start
				runtime.Gosched()
			}
			for round := 0; round < RoundsPerCaller && first.Load() == nil; round++ {
				if f := s.repeat(calls, (caller+round)%len(calls)); f != nil {
					first.CompareAndSwap(nil, f)
				}
			}
		})
	}
	callers.Wait()
	return first.Load()
}

func (s *script) repeat(calls []Call, i int) (f *Failure) {
	x, y := s.arguments(calls[i])
	err := s.guard(s.ctx, "eval", s.Rules.Timeout, func(ctx context.Context) error { return s.programs[0].Eval(ctx, x, y) })
	if err != nil {
		f = errorFailure("eval", Valid, err)
	} else if f = new(Outcome).judgeValues(calls[i], y, s.Rules.Info.Precision); f == nil {
		return nil
	}
	var failingLast []spec.Call
	for _, call := range append(edit.Cut(calls, i, i+1), calls[i]) {
		failingLast = append(failingLast, call.Call)
	}
	f.Trace = new(edit.WithCalls(s.Case, failingLast))
	f.Message = fmt.Sprintf("with %d callers at once, %s", s.Case.Callers, f.Message)
	return f
}

func bounded(row []interval.Interval) bool { return row[0].Bounded() }
