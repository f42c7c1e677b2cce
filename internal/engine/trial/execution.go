package trial

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// An execution is one plan being run on an evaluator.
type execution struct {
	*Plan
	Outcome
	watchdog
	ctx       context.Context
	evaluator spec.Evaluator
	programs  []spec.Program
	previous  [][]float64   // the outputs of the call before
	rejected  bool          // whether the last eval refused its call
	lent      [][][]float64 // arguments that were overwritten, and should stay so
	// inputs and cotangents are not reused once several callers are racing.
	inputs, cotangents buffer
	racing             bool
	network            networkBuffer
	// changed is the first call that changed its arguments. It only counts if nothing else fails:
	// a rewrite that spares a case this also takes out its vjp, or its reuse of arguments, and so any bug of theirs.
	changed atomic.Pointer[Failure]

	mutex sync.Mutex // guards made, which is also read after a hang
	made  []Call
}

func (e *execution) run() {
	for _, call := range e.Calls {
		if f := e.perform(e.start(call)); f != nil && !e.goesOnAfter(f) {
			break
		}
	}
	if e.Failure == nil && e.Case.Callers > 1 {
		e.Failure = e.callAtOnce()
	}
	for k := range e.programs {
		if e.Failure != nil && Fatal(e.Failure.Symptom) {
			break
		}
		if f := e.close(k); f != nil && e.Failure == nil {
			e.Failure = f
		}
	}
	if e.Failure = cmp.Or(e.Failure, e.changed.Load()); e.Failure != nil && e.Failure.Trace == nil {
		e.Failure.Trace = e.trace()
	}
}

// goesOnAfter notes a call's failure, and reports whether to make the next call. It goes on after one error, since what
// that leaves behind is another bug, which no case without the error shows. A failure of another kind then takes its place.
func (e *execution) goesOnAfter(f *Failure) bool {
	isError := func(f *Failure) bool { return f != nil && (f.Symptom == result.Failed || f.Symptom == result.Refused) }
	first := e.Failure
	repeats := isError(first) && isError(f) || first != nil && !isError(first) && f.Symptom == result.WrongValue
	if !repeats {
		e.Failure, f.Trace = f, e.trace()
	}
	if e.Rules.KeepGoing {
		return f.Symptom == result.WrongValue
	}
	return isError(f) && first == nil
}

// noteChange keeps f, which may be nil, for the end of the case.
func (e *execution) noteChange(f *Failure) {
	if f != nil && e.changed.Load() == nil {
		f.Trace = e.trace()
		e.changed.CompareAndSwap(nil, f)
	}
}

// start records a call. A chained one gets its inputs, or only loads if they cannot be sent.
func (e *execution) start(call Call) Call {
	if call.Chained {
		call.Chained = false
		if chained, err := e.planCall(spec.Call{Network: call.Network, Inputs: e.previous, Close: call.Close}); err == nil && chained.Kind&WrongLength == 0 {
			call = chained
		}
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.made = append(e.made, call)
	return call
}

// trace returns the calls made so far, or nil if they are the whole case as planned.
func (e *execution) trace() *spec.Case {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(e.made) == 0 || len(e.made) == len(e.Calls) && !slices.ContainsFunc(e.Calls, func(c Call) bool { return c.Chained }) {
		return nil
	}
	calls := make([]spec.Call, len(e.made))
	for i, call := range e.made {
		calls[i] = call.Call
	}
	c := edit.WithCalls(e.Case, calls)
	return &c
}

func (e *execution) perform(call Call) (f *Failure) {
	e.previous = nil
	if e.programs[call.Network] == nil {
		f = e.load(call)
	}
	if f == nil && e.programs[call.Network] != nil && len(call.Inputs) > 0 {
		f = e.differentiateAndEval(call)
	}
	if e.Rules.KeepAnswers {
		e.Answers = append(e.Answers, e.previous)
	}
	if f == nil && call.Close {
		f = e.close(call.Network)
	}
	return f
}

func (e *execution) load(call Call) *Failure {
	n := e.Networks[call.Network]
	m := spec.Model{Form: n.Form, Network: n.Network, Head: n.Head}
	if n.Form == spec.FormONNX {
		m.Encoding, m.Batch = e.Case.Encoding, edit.FixedBatch(e.Case, call.Network)
		if e.Rules.File != nil {
			m.File, m.Batch, m.Head = e.Rules.File, e.Rules.FileBatch, "" // the file has its own
		}
	}
	if !e.Rules.Info.Remote {
		m.Network = e.network.lend(n.Network, e.laidOut)
	}
	overran := e.watchEnds("load", rowsOf(m.Network))
	var program spec.Program
	err := e.guard(e.ctx, "load", e.Rules.LoadTimeout, func(ctx context.Context) (err error) {
		program, err = e.evaluator.Load(ctx, m)
		return err
	})
	if err == nil && program == nil {
		err = errNoProgram
	}
	if err != nil {
		kind := n.Kind
		if call.Kind&Overflow != 0 && !slices.ContainsFunc(call.Want, bounded) {
			kind |= Overflow // a library that folds constants meets the overflow while it loads
		}
		return e.judgeError("load", kind, err)
	}
	e.programs[call.Network] = program
	if e.Case.OverwriteArguments {
		e.noteChange(overran())
		e.noteChange(e.network.takeBack(m.Network, n.Network, n.Kind))
	}
	return nil
}

// differentiateAndEval prefers a failure of the evaluation, since a wrong value makes the gradients wrong too.
func (e *execution) differentiateAndEval(call Call) *Failure {
	if call.Gradient == nil {
		return e.evalAndRetry(call)
	}
	if misordered := call.Kind&WrongOrder != 0; misordered || e.Case.EvalFirst {
		// Only an evaluator that has taken a wrong order is asked for its gradients.
		if f := e.evalUncounted(call); f != nil || misordered && !e.answered() {
			return f
		}
	}
	f, last := e.differentiate(call, 1, &e.Outcome), len(e.made) == len(e.Calls)
	if f == nil && last && e.AsksTwice() {
		f = e.differentiateAgain(call)
	}
	if f != nil && Fatal(f.Symptom) || f == nil && e.Case.SkipEvals && !last {
		return f
	}
	if value := e.evalUncounted(call); value != nil {
		value.Backward, f = f, value
	}
	if f == nil && e.Case.Alternates && last {
		return e.alternate(call)
	}
	return f
}

// answered reports whether an eval of the current call has given outputs.
func (e *execution) answered() bool { return e.previous != nil }

// evalAndRetry calls a program again that has refused its graph, since it may only check that once. Any error will do the second time.
func (e *execution) evalAndRetry(call Call) *Failure {
	if f := e.eval(call); f != nil || !e.rejected || call.Kind&(Cycle|WrongOrder) == 0 {
		return f
	}
	defer func(first Tally) { e.Tally = first }(e.Tally)
	f := e.eval(call)
	if f == nil || f.Symptom == result.Failed {
		return nil
	}
	f.Message += ", in a second eval after it had rejected the first"
	return f
}

// evalUncounted keeps a property of gradients from passing on values alone.
func (e *execution) evalUncounted(call Call) *Failure {
	judged := e.Outputs
	defer func() { e.Outputs = judged }()
	return e.eval(call)
}

func (e *execution) eval(call Call) *Failure {
	x, y := e.arguments(call)
	overran := e.watchEnds("eval", x, y)
	err := e.guard(e.ctx, "eval", e.Rules.Timeout, func(ctx context.Context) error {
		return e.programs[call.Network].Eval(ctx, x, y)
	})
	e.rejected = err != nil && SymptomOf(err) == result.Refused
	if e.Case.OverwriteArguments {
		got := edit.CloneRows(y)
		if f := e.checkArguments(overran(), x, call.Inputs, "eval changed the inputs that it was given"); f != nil {
			return f
		}
		e.noteChange(e.overwrite("eval", x, y))
		y = got
	}
	if err != nil {
		if call.Kind == Overflow { // it may be refused, with all its rows
			e.Outputs.Unjudged += int64(len(call.Want) * len(call.Want[0]))
		}
		return e.judgeError("eval", call.Kind, err)
	}
	e.previous = y
	return e.judgeValues(call, y, e.Rules.Format())
}

func (e *execution) arguments(call Call) (x, y [][]float64) {
	if x = call.Inputs; !e.Rules.Info.Remote {
		x = e.lend(&e.inputs, x)
	}
	_, r := e.Networks[call.Network].Network.Dims()
	return x, e.laidOut(edit.NewRows(len(x), r, math.NaN()))
}

func (e *execution) close(network int) *Failure {
	program, kind := e.programs[network], e.Networks[network].Kind
	if program == nil {
		return nil
	}
	e.programs[network] = nil
	err := e.guard(e.ctx, "close", e.Rules.Timeout, func(ctx context.Context) error { return Close(ctx, program) })
	if err == nil {
		return nil
	}
	if symptom := SymptomOf(err); Fatal(symptom) || symptom == result.Failed && kind == Valid {
		return errorFailure("close", kind, err)
	}
	e.note("answers close with an error")
	return nil
}
