package main

import (
	"context"
	"errors"
	"slices"
	"sync"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/spec"
)

// A shadow is a correct evaluator that also makes each call with every slip that has not shown yet, and judges that answer.
// So one run tells what a run for each slip would find.
type shadow struct {
	info     spec.Info
	standard judge.Standard
	hidden   []slip
}

func (s *shadow) open(context.Context) (spec.Evaluator, error) { return s, nil }

func (s *shadow) Info() spec.Info { return s.info }

func (s *shadow) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	j, err := s.standard.For(m.Network.Clone())
	if err != nil {
		return nil, err
	}
	return &program{s, newNetwork(m, s.info.Precision), j}, nil
}

type program struct {
	*shadow
	*network
	judge judge.Judge
}

func (*program) Close() error { return nil }

func (p *program) checkRows(x [][]float64) error {
	if slices.ContainsFunc(x, func(row []float64) bool { return len(row) != len(p.inputs) }) {
		return errors.New("a row has the wrong length")
	}
	return nil
}

func (p *program) Eval(_ context.Context, x, y [][]float64) error {
	if err := p.checkRows(x); err != nil {
		return err
	}
	for r, row := range x {
		copy(y[r], pass{network: p.network}.forward(row))
		if len(p.info.Gradients) == 0 {
			want := sync.OnceValue(func() []judge.Interval { return p.judge.Head(p.head, p.judge.Outputs(row)) })
			p.try(r, len(x), y[r], want, func(q pass) []float64 { return q.forward(row) })
		}
	}
	return nil
}

func (p *program) VJP(_ context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	if err := p.checkRows(x); err != nil {
		return err
	}
	gradients := func(q pass) []float64 {
		all := make([]float64, p.parameters)
		for q.row = range x {
			byInputs := q.backward(x[q.row], cotangents[q.row], all)
			if inputs != nil {
				all = append(all, byInputs...)
			}
		}
		if theta == nil {
			return all[p.parameters:]
		}
		return all
	}
	right := gradients(pass{network: p.network})
	rest := right[copy(theta, right):]
	for _, row := range inputs {
		rest = rest[copy(row, rest):]
	}
	p.try(len(x)-1, len(x), right, sync.OnceValue(func() []judge.Interval {
		byTheta, byInputs := p.judge.(judge.Differentiator).Gradients(x, cotangents)
		return slices.Concat(byTheta[:len(theta)], slices.Concat(byInputs[:len(inputs)]...))
	}), gradients)
	return nil
}

// try drops the slips with which the answer is not as wanted.
func (p *program) try(row, rows int, right []float64, want func() []judge.Interval, answer func(pass) []float64) {
	p.hidden = slices.DeleteFunc(p.hidden, func(s slip) bool {
		q := pass{p.network, &s, row, rows}
		if !q.slipsAnywhere() {
			return false
		}
		for k, got := range answer(q) {
			if got != right[k] && !want()[k].Contains(p.format.Round(got)) {
				return true
			}
		}
		return false
	})
}
