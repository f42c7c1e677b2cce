package trial

import (
	"context"
	"math"
	"slices"
	"sync"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A script is one plan being run on an evaluator.
type script struct {
	*Plan
	Outcome
	watchdog
	ctx       context.Context
	evaluator spec.Evaluator
	programs  []spec.Program
	previous  [][]float64   // the outputs of the call before
	lent      [][][]float64 // arguments that were overwritten, and should stay so

	mutex sync.Mutex // guards made, which is also read after a hang
	made  []Call
}

func (s *script) run() {
	for i := 0; i < len(s.Calls) && s.Failure == nil; i++ {
		s.Failure = s.make(s.start(s.Calls[i]))
	}
	if s.Failure == nil && s.Case.Callers > 1 {
		s.Failure = s.callAtOnce()
	}
	for k := range s.programs {
		if s.Failure != nil && Fatal(s.Failure.Symptom) {
			break
		}
		if f := s.close(k); f != nil && s.Failure == nil {
			s.Failure = f
		}
	}
	if s.Failure != nil && s.Failure.Trace == nil {
		s.Failure.Trace = s.trace()
	}
}

// start records a call. A chained one gets its inputs, or only loads if they cannot be sent.
func (s *script) start(call Call) Call {
	if call.Chained {
		call.Chained = false
		if chained, err := s.planCall(spec.Call{Network: call.Network, Inputs: s.previous, Close: call.Close}); err == nil && chained.Kind&WrongLength == 0 {
			call = chained
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.made = append(s.made, call)
	return call
}

// trace returns the calls made so far, or nil if they are the whole case as planned.
func (s *script) trace() *spec.Case {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.made) == 0 || len(s.made) == len(s.Calls) && !slices.ContainsFunc(s.Calls, func(c Call) bool { return c.Chained }) {
		return nil
	}
	calls := make([]spec.Call, len(s.made))
	for i, call := range s.made {
		calls[i] = call.Call
	}
	c := edit.WithCalls(s.Case, calls)
	return &c
}

func (s *script) make(call Call) (f *Failure) {
	s.previous = nil
	if s.programs[call.Network] == nil {
		f = s.load(call)
	}
	if f == nil && s.programs[call.Network] != nil && len(call.Inputs) > 0 {
		f = s.eval(call)
	}
	if s.Rules.KeepAnswers {
		s.Answers = append(s.Answers, s.previous)
	}
	if f == nil && call.Close {
		f = s.close(call.Network)
	}
	return f
}

func (s *script) load(call Call) *Failure {
	n := s.Networks[call.Network]
	m := spec.Model{Form: n.Form, Network: n.Network}
	if n.Form == spec.FormONNX {
		m.Encoding, m.Batch = s.Case.Encoding, s.fixedBatch(call.Network)
		if s.Rules.File != nil {
			m.File, m.Batch = s.Rules.File, s.Rules.FileBatch
		}
	}
	if !s.Rules.Info.Remote {
		m.Network = n.Network.Clone()
	}
	var program spec.Program
	err := s.guard(s.ctx, "load", s.Rules.LoadTimeout, func(ctx context.Context) (err error) {
		program, err = s.evaluator.Load(ctx, m)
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
		return s.judgeError("load", kind, err)
	}
	s.programs[call.Network] = program
	if s.Case.OverwriteArguments {
		return overwriteNetwork(m.Network, n.Network)
	}
	return nil
}

// fixedBatch returns the size of all the calls to a network, if the encoding fixes it and they agree.
func (s *script) fixedBatch(network int) (size int) {
	rows := 0
	for _, call := range s.Calls {
		if !call.Chained {
			rows = len(call.Inputs)
		}
		if call.Network != network || rows == 0 {
			continue
		}
		if !s.Case.Encoding.FixedBatch || size != 0 && size != rows {
			return 0
		}
		size = rows
	}
	return size
}

func (s *script) eval(call Call) *Failure {
	x, y := s.arguments(call)
	err := s.guard(s.ctx, "eval", s.Rules.Timeout, func(ctx context.Context) error {
		return s.programs[call.Network].Eval(ctx, x, y)
	})
	if s.Case.OverwriteArguments {
		got := edit.CloneRows(y)
		if f := s.overwriteRows(x, y, call.Inputs); f != nil {
			return f
		}
		y = got
	}
	if err != nil {
		return s.judgeError("eval", call.Kind, err)
	}
	s.previous = y
	return s.judgeValues(call, y, s.Rules.Info.Precision)
}

func (s *script) arguments(call Call) (x, y [][]float64) {
	if x = call.Inputs; !s.Rules.Info.Remote {
		x = edit.CloneRows(x)
	}
	_, r := s.Networks[call.Network].Network.Dims()
	block := slices.Repeat([]float64{math.NaN()}, len(x)*r)
	y = make([][]float64, len(x))
	for i := range y {
		y[i] = block[i*r : (i+1)*r : (i+1)*r]
	}
	return x, y
}

func (s *script) close(network int) *Failure {
	program, kind := s.programs[network], s.Networks[network].Kind
	if program == nil {
		return nil
	}
	s.programs[network] = nil
	err := s.guard(s.ctx, "close", s.Rules.Timeout, func(ctx context.Context) error {
		if closer, ok := program.(interface{ CloseContext(context.Context) error }); ok {
			return closer.CloseContext(ctx)
		}
		return program.Close()
	})
	if err == nil {
		return nil
	}
	if symptom := SymptomOf(err); Fatal(symptom) || symptom == result.Failed && kind == Valid {
		return errorFailure("close", kind, err)
	}
	s.note("answers close with an error")
	return nil
}
